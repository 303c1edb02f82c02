package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	// scratchElan is a command's ELAN_HOME, relative to the scratch directory.
	scratchElan    = ".elan"
	installTimeout = 30 * time.Minute
)

var leanRelease = regexp.MustCompile(`^(?:leanprover/lean4:)?v?(4\.\d{1,3}\.\d{1,3}(?:-rc\d{1,3})?)$`)

// elanHome is where the host's elan keeps its toolchains, or "".
func (r *Runner) elanHome() string {
	if home := cmp.Or(r.host["ELAN_HOME"], r.home(".elan")); filepath.IsAbs(home) {
		return home
	}
	return ""
}

// elanTrees lists elan's home and the targets of its linked toolchains. It is
// asked for each command, since toolchains come and go while the host runs.
func (r *Runner) elanTrees() []route {
	home := r.elanHome()
	if home == "" {
		return nil
	}
	toolchains := filepath.Join(home, "toolchains")
	paths := []string{home, toolchains}
	entries, _ := os.ReadDir(toolchains) // there may be none yet
	for _, entry := range entries {
		paths = append(paths, filepath.Join(toolchains, entry.Name()))
	}
	return follow(paths...)
}

// mirrorElan gives elan a home that it can keep notes in, made of links to the
// host's, which is read-only.
func (r *Runner) mirrorElan(scratch *os.Root) {
	home := r.elanHome()
	if home == "" {
		return
	}
	for _, name := range []string{"bin", "toolchains", "settings.toml"} {
		target, link := filepath.Join(home, name), filepath.Join(scratchElan, name)
		if old, _ := scratch.Readlink(link); old == target {
			continue
		}
		if _, err := os.Stat(target); err == nil {
			_ = scratch.Mkdir(scratchElan, 0o700)
			_ = scratch.RemoveAll(link)
			_ = scratch.Symlink(target, link)
		}
	}
}

// InstallToolchain has the host's elan install the Lean toolchain that a
// lean-toolchain file names, which a command cannot do for itself. It does
// nothing if elan has the toolchain, or if lake does not come from elan.
//
// elan runs outside the sandbox, whatever Options.Network says, and the name
// comes from a repository. So only official releases are installed, such as
// leanprover/lean4:v4.33.0 or leanprover/lean4:v4.34.0-rc1.
func (b *Box) InstallToolchain(ctx context.Context, name string) error {
	if b == nil || b.runner == nil {
		return ErrNoBackend
	}
	r := b.runner
	elan, ok := r.findElan()
	name = strings.TrimSpace(strings.TrimPrefix(name, "\uFEFF"))
	if !ok || name == "" || r.hasToolchain(name) {
		return nil
	}
	release := leanRelease.FindStringSubmatch(name)
	if release == nil {
		return fmt.Errorf("the Lean toolchain %.80q is not installed, and is not an official release such as leanprover/lean4:v4.33.0: pin one, or install it with `elan toolchain install`", name)
	}
	name = "leanprover/lean4:v" + release[1]
	if b.mounts.couldPlant(elan) {
		return fmt.Errorf("%s is not run outside the sandbox, since commands can change it: install %s yourself", elan, name)
	}
	select {
	case r.installing <- struct{}{}:
		defer func() { <-r.installing }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if r.hasToolchain(name) {
		return nil
	}
	if err := r.install(ctx, elan, name); err != nil {
		return fmt.Errorf("install the Lean toolchain %s: %w", name, err)
	}
	return nil
}

// couldPlant reports whether commands decide what is at path.
func (m Mounts) couldPlant(path string) bool {
	r := trace(path)
	return slices.ContainsFunc(follow(m.Dir, m.Scratch), func(dir route) bool {
		return within(r.resolved, dir.resolved) || slices.ContainsFunc(r.links, func(l Link) bool { return within(l.Path, dir.resolved) })
	})
}

// findElan returns elan if the lake that commands get is its proxy, which lies beside it.
func (r *Runner) findElan() (path string, ok bool) {
	dirs := r.searchPath()
	if lake, err := lookPath("lake", dirs, "/"); err == nil {
		dirs = []string{filepath.Dir(realPath(lake))}
	}
	path, err := lookPath("elan", dirs, "/")
	return path, err == nil && r.elanHome() != ""
}

func (r *Runner) hasToolchain(name string) bool { return r.elanToolchain(name) != "" }

// elanToolchain returns the directory of a toolchain that elan has, or "".
func (r *Runner) elanToolchain(name string) string {
	dir := strings.NewReplacer("/", "--", ":", "---").Replace(name) // as elan names it
	if !filepath.IsLocal(dir) || !isDir(r.elanHome(), "toolchains", dir, "bin") {
		return ""
	}
	return filepath.Join(r.elanHome(), "toolchains", dir)
}

// LeanToolchain returns the directory of the Lean that commands get where a
// lean-toolchain file has that name in it. It starts nothing. It returns "" if
// only elan could tell, or if commands can change what is there.
func (b *Box) LeanToolchain(name string) string {
	lake, err := b.LookPath("lake")
	if err != nil {
		return ""
	}
	dir := filepath.Dir(filepath.Dir(realPath(lake)))
	if _, ok := b.runner.findElan(); ok {
		if release := leanRelease.FindStringSubmatch(name); release != nil {
			name = "leanprover/lean4:v" + release[1]
		}
		dir = b.runner.elanToolchain(name)
	}
	if dir == "" || b.mounts.couldPlant(dir) {
		return ""
	}
	return dir
}

func (r *Runner) install(ctx context.Context, elan, name string) error {
	env := environ{"ELAN_HOME": r.elanHome(), "PATH": strings.Join(r.searchPath(), string(filepath.ListSeparator))}
	for _, name := range slices.Concat(proxyVariables(), certificateVariables(), []string{"HOME"}) {
		if value := r.host[name]; value != "" {
			env[name] = value
		}
	}
	output := NewTail(500)
	spec := &Spec{Args: []string{elan, "toolchain", "install", name}, Dir: "/", Env: env.list(), Grace: grace}
	exit, err := run(ctx, None(), spec, Command{Args: spec.Args, Stdout: output, Stderr: output, Timeout: installTimeout})
	switch {
	case err != nil:
		return err
	case exit.Canceled:
		return context.Cause(ctx)
	case exit.TimedOut:
		return fmt.Errorf("elan did not finish in %v", installTimeout)
	case exit.Code != 0:
		return fmt.Errorf("elan exited with %d: %s", exit.Code, strings.Join(strings.Fields(output.String()), " "))
	}
	return nil
}
