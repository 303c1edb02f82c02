// Package bwrap confines commands with bubblewrap, on Linux.
//
// Each command gets namespaces of its own, in which only the runner's paths
// exist. Nothing it starts survives it, or the host.
package bwrap

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
)

const probeTimeout = 30 * time.Second

type backend struct {
	program string
	// modern is set for bubblewrap 0.8 and later, which can cap a tmpfs and forbid user namespaces.
	modern bool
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
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	help, _ := exec.CommandContext(ctx, program, "--help").Output() // the probe explains a broken one
	b := &backend{program: program, modern: strings.Contains(string(help), "--disable-userns")}
	if err := b.probe(ctx); err != nil {
		return nil, err
	}
	return b, nil
}

func (b *backend) probe(ctx context.Context) error {
	runner, err := sandbox.New(b, sandbox.Options{})
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "lode-probe-")
	if err != nil {
		return fmt.Errorf("try bubblewrap: %w", err)
	}
	defer os.RemoveAll(dir)
	box := runner.Box(sandbox.Mounts{Dir: dir, Scratch: dir})
	exit, err := box.Run(ctx, sandbox.Command{Args: []string{"/bin/sh", "-c", ":"}})
	switch {
	case exit.Canceled:
		return fmt.Errorf("try bubblewrap: %w", context.Cause(ctx))
	case err != nil:
		return fmt.Errorf("bubblewrap does not work here (%w): allow unprivileged user namespaces, "+
			"which Docker's default profile and Ubuntu's AppArmor restrict, or choose another sandbox", err)
	case exit.Code != 0:
		return fmt.Errorf("bubblewrap does not work here: /bin/sh exited with %d in it; choose another sandbox", exit.Code)
	}
	return nil
}

func (b *backend) Info() sandbox.Info {
	gaps := []string{
		"Memory, processes and disk space are not capped.",
		"Commands share the host's kernel, and so its bugs.",
	}
	if os.Geteuid() == 0 {
		gaps = append(gaps, "The host runs as root: the files that commands leave are root's and may be setuid, "+
			"and commands own the devices they see, such as /dev/null. Run it as an ordinary user.")
	}
	if !b.modern {
		gaps = append(gaps, "This bubblewrap is older than 0.8: commands can create user namespaces, and /tmp has no size limit.")
	}
	return sandbox.Info{Backend: "bwrap", Gaps: gaps}
}

// options translates spec into bubblewrap's options.
func (b *backend) options(spec *sandbox.Spec) []string {
	opts := []string{"--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--die-with-parent", "--new-session"}
	if spec.Network {
		opts = append(opts, "--share-net")
	}
	if b.modern {
		opts = append(opts, "--disable-userns")
	}
	for _, entry := range spec.Env {
		name, value, _ := strings.Cut(entry, "=")
		opts = append(opts, "--setenv", name, value)
	}
	return slices.Concat(opts,
		[]string{"--proc", "/proc", "--dev", "/dev"},
		b.tmpfs("/tmp", "268435456"), b.tmpfs("/dev/shm", "67108864"),
		mounts(spec),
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
	seal := []string{"/", "/dev", "/proc"}
	for _, rule := range spec.Rules {
		switch rule.Access {
		case sandbox.Writable:
			opts = append(opts, "--bind", rule.Path, rule.Path)
		case sandbox.ReadOnly:
			opts = append(opts, "--ro-bind-try", rule.Path, rule.Path)
		case sandbox.Hidden:
			if info, err := os.Stat(rule.Path); err == nil && !info.IsDir() {
				opts = append(opts, "--ro-bind", os.DevNull, rule.Path)
			} else {
				opts = append(opts, "--tmpfs", rule.Path)
				seal = append(seal, rule.Path)
			}
		}
	}
	for _, link := range spec.Links {
		opts = append(opts, "--symlink", link.Target, link.Path)
	}
	for _, path := range seal {
		opts = append(opts, "--remount-ro", path)
	}
	return opts
}
