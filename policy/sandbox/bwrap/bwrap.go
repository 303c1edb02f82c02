// Package bwrap confines commands with bubblewrap, on Linux.
//
// Each command gets namespaces of its own, in which only the runner's paths
// exist. Nothing it starts survives it, or the host.
package bwrap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/internal/probe"
)

type backend struct {
	program string
	// modern is set for bubblewrap 0.8 and later, which can cap a tmpfs and forbid user namespaces.
	modern bool
	// setuid is set for one that needs privileges, which it cannot gain under a filter of system calls.
	setuid bool
	// nsenter starts commands in a network of their own, unless noNetwork says why not.
	nsenter   string
	noNetwork error
	nesting   bool // see NewNesting
}

// New finds bwrap on PATH and runs a command in it. If that fails, the error
// says why and what to do.
func New(ctx context.Context) (sandbox.Backend, error) {
	if runtime.GOOS != "linux" {
		return nil, errors.New("bubblewrap needs Linux: run in a Linux container, or choose the sandbox `none`")
	}
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, fmt.Errorf("bubblewrap is missing: install the package `bubblewrap` (%w)", err)
	}
	ctx, cancel := context.WithTimeout(ctx, probe.Timeout)
	defer cancel()
	help, _ := exec.CommandContext(ctx, program, "--help").Output() // the probe explains a broken one
	b := &backend{program: program, modern: strings.Contains(string(help), "--disable-userns")}
	if info, err := os.Stat(program); err == nil {
		b.setuid = info.Mode()&os.ModeSetuid != 0
	}
	if b.nsenter, err = exec.LookPath("nsenter"); err != nil {
		b.noNetwork = errors.New("nsenter is missing: install the package `util-linux`")
	} else if err := probe.RunProxied(ctx, b); err != nil {
		b.noNetwork = fmt.Errorf("bubblewrap cannot give them one of their own here (%w)", err)
	} else {
		return b, nil
	}
	if err := probe.Run(ctx, b); ctx.Err() != nil {
		return nil, fmt.Errorf("try bubblewrap: %w", context.Cause(ctx))
	} else if err != nil {
		return nil, fmt.Errorf("bubblewrap does not work here (%w): allow unprivileged user namespaces, "+
			"which Docker's default profile and Ubuntu's AppArmor restrict, or choose another sandbox", err)
	}
	return b, nil
}

func (b *backend) Info() sandbox.Info {
	gaps := []string{
		"Commands can connect to any Unix socket in a tree that they are shown.",
		"Commands share the host's kernel, and so its bugs.",
	}
	if os.Geteuid() == 0 && !canFilter {
		gaps = append(gaps, "The host runs as root: the files that commands leave are root's and may be setuid, "+
			"and commands own the devices they see, such as /dev/null. Run it as an ordinary user.")
	}
	if !b.modern {
		gaps = append(gaps, "This bubblewrap is older than 0.8: commands can create user namespaces, and /tmp has no size limit.")
	}
	return sandbox.Info{Backend: "bwrap", Proxy: b.noNetwork == nil, Alias: true, Limits: true, SeesWrites: canFilter && !b.setuid, Gaps: gaps}
}

// options translates spec into bubblewrap's options.
func (b *backend) options(spec *sandbox.Spec) []string {
	opts := []string{"--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session"}
	if spec.Network || spec.OwnNetwork != nil {
		opts = append(opts, "--share-net")
	}
	if b.nesting { // without capabilities, user 0 could not be mapped into another namespace
		opts = append(opts, "--uid", "1000", "--gid", "1000")
	} else if b.modern {
		opts = append(opts, "--disable-userns")
	}
	for _, entry := range spec.Env {
		name, value, _ := strings.Cut(entry, "=")
		opts = append(opts, "--setenv", name, value)
	}
	return slices.Concat(opts,
		[]string{"--proc", "/proc", "--dev", "/dev"},
		b.tmpfs("/tmp", "268435456"), b.tmpfs("/dev/shm", "67108864"),
		mounts(spec), b.sealProc(),
		[]string{"--chdir", spec.Dir})
}

func (b *backend) tmpfs(path, size string) []string {
	if b.modern {
		return []string{"--size", size, "--tmpfs", path}
	}
	return []string{"--tmpfs", path}
}

func mounts(spec *sandbox.Spec) (opts []string) {
	// These stay writable until the mount points in them have been made.
	seal := []string{"/", "/dev"}
	mount := func(rule sandbox.Rule, at string) {
		switch rule.Access {
		case sandbox.Writable:
			opts = append(opts, "--bind", rule.Path, at)
		case sandbox.ReadOnly:
			opts = append(opts, "--ro-bind-try", cmp.Or(rule.From, rule.Path), at)
		case sandbox.Hidden:
			if info, err := os.Stat(rule.Path); err == nil && !info.IsDir() {
				opts = append(opts, "--ro-bind", os.DevNull, at)
			} else {
				opts = append(opts, "--tmpfs", at)
				seal = append(seal, at)
			}
		}
	}
	for _, rule := range spec.Rules {
		mount(rule, rule.Path)
	}
	mountAgain := func(alias sandbox.Link) {
		mount(sandbox.Rule{Path: alias.Target, Access: sandbox.Writable}, alias.Path)
		for _, rule := range spec.Rules {
			if below, ok := strings.CutPrefix(rule.Path, alias.Target+"/"); ok {
				mount(rule, alias.Path+"/"+below)
			}
		}
	}
	if spec.Alias.Path != "" {
		mountAgain(spec.Alias)
	}
	for _, link := range spec.Links {
		if link == spec.ShortScratch {
			mountAgain(link) // so that TMPDIR is short for programs that resolve links too
		} else {
			opts = append(opts, "--symlink", link.Target, link.Path)
		}
	}
	for _, path := range seal {
		opts = append(opts, "--remount-ro", path)
	}
	return opts
}
