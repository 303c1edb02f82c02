package lean

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
)

// Seed copies into the workspace each git dependency that the project's
// manifest locks and the checkout lacks, with its build outputs. It takes the
// first it finds in opts.Cache, opts.PackageCache and opts.Seed.
//
// Call it when a session opens; [Build] calls it too. With nothing to copy it
// starts no process. A package appears whole or not at all, so an error costs
// only time: Lake fetches and builds whatever is missing.
func Seed(ctx context.Context, ws *repo.Workspace, opts Options) error {
	p, err := openProject(ws)
	if err != nil {
		return err
	}
	defer p.close()
	return p.seed(ctx, opts)
}

func (p *project) seed(ctx context.Context, opts Options) error {
	if opts.Cache == "" && opts.PackageCache == "" && opts.Seed == "" {
		return nil
	}
	m, err := readManifest(p.root, p.path())
	if err != nil {
		return err
	}
	var errs []error
	for _, pin := range m.pins {
		if p.has(path.Join(m.packagesDir, pin.name)) {
			continue
		}
		if err := p.seedPackage(ctx, opts, m, pin); err != nil {
			errs = append(errs, fmt.Errorf("seed package %s: %w", pin.name, err))
		}
	}
	return errors.Join(errs...)
}

// unfetched names the first locked package that the checkout lacks, or is "".
func (p *project) unfetched() string {
	m, _ := readManifest(p.root, p.path()) // Lake reports a bad one
	for _, pin := range m.pins {
		if !p.has(path.Join(m.packagesDir, pin.name)) {
			return pin.name
		}
	}
	return ""
}

func (p *project) seedPackage(ctx context.Context, opts Options, m manifest, pin pin) error {
	install := func(from *os.Root) error { return p.install(ctx, m.packagesDir, pin.name, from) }
	sources := []func() error{
		func() error { return opts.cache().lend(ctx, cacheKey(p.pinnedToolchain(), m, pin.name), install) },
		func() error { return lendFromOperator(opts.PackageCache, pin, install) },
		func() error { return lendFromClone(ctx, p.ws.Box, opts.Seed, pin, install) },
	}
	var failure error
	for _, source := range sources {
		err := source()
		if err == nil {
			return nil
		}
		if !errors.Is(err, fs.ErrNotExist) {
			failure = err
		}
	}
	return failure
}

func lendFromOperator(dir string, pin pin, use func(*os.Root) error) error {
	if dir == "" {
		return fs.ErrNotExist
	}
	pkg, err := os.OpenRoot(filepath.Join(dir, pin.name, pin.rev))
	if err != nil {
		return err
	}
	defer pkg.Close()
	return use(pkg)
}

func lendFromClone(ctx context.Context, box *sandbox.Box, dir string, pin pin, use func(*os.Root) error) error {
	if dir == "" {
		return fs.ErrNotExist
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return err
	}
	clone, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer clone.Close()
	m, err := readManifest(clone, ".")
	if err != nil {
		return err
	}
	if !slices.Contains(m.pins, pin) {
		return fs.ErrNotExist
	}
	pkg, err := openDir(clone, path.Join(m.packagesDir, pin.name), false)
	if err != nil {
		return err
	}
	defer pkg.Close()
	dir = filepath.Join(dir, m.packagesDir, pin.name)
	if !pristine(ctx, box.Reading(dir), dir, pin.rev) {
		return fs.ErrNotExist
	}
	return use(pkg)
}

// install copies a package into the checkout, unless it is there by now.
func (p *project) install(ctx context.Context, packagesDir, name string, from *os.Root) error {
	packages, err := openDir(p.root, p.path(packagesDir), true)
	if err != nil {
		return err
	}
	defer packages.Close()
	lock, err := lockDir(ctx, packages, syscall.LOCK_EX)
	if err != nil {
		return err
	}
	defer lock.Close()

	if _, err := packages.Lstat(name); err == nil {
		return nil
	}
	if err := packages.RemoveAll(stagingDir); err != nil {
		return err
	}
	if err := copyTree(ctx, packages, stagingDir, from, math.MaxInt64); err != nil {
		return errors.Join(err, packages.RemoveAll(stagingDir))
	}
	return packages.Rename(stagingDir, name)
}

// fill offers the checkout's dependencies to the cache.
func (p *project) fill(ctx context.Context, c cache) error {
	if c.dir == "" {
		return nil
	}
	m, err := readManifest(p.root, p.path())
	if err != nil {
		return err
	}
	var errs []error
	for _, pin := range m.pins {
		if err := p.fillPackage(ctx, c, m, pin); err != nil && !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, fmt.Errorf("cache package %s: %w", pin.name, err))
		}
	}
	return errors.Join(errs...)
}

func (p *project) fillPackage(ctx context.Context, c cache, m manifest, pin pin) error {
	name := p.path(m.packagesDir, pin.name)
	pkg, err := openDir(p.root, name, false)
	if err != nil {
		return err
	}
	defer pkg.Close()
	have, err := measure(ctx, pkg)
	if err != nil {
		return err
	}
	key := cacheKey(p.pinnedToolchain(), m, pin.name)
	if !c.wants(key, have) || !pristine(ctx, p.ws.Box, filepath.Join(p.ws.Root, name), pin.rev) {
		return nil
	}
	return c.store(ctx, key, pkg, have)
}

// pristine reports whether git finds the clone in dir at rev, with nothing
// changed or added outside .lake. Git runs confined, as it obeys that clone's config.
func pristine(ctx context.Context, box *sandbox.Box, dir, rev string) bool {
	out := sandbox.NewHead(4 << 10)
	exit, err := box.Run(ctx, sandbox.Command{
		Args: []string{
			"git", "--no-optional-locks", "-C", dir, "--git-dir=.git", "--work-tree=.",
			"status", "--porcelain=v2", "--branch", "--untracked-files=all", "--", ":(exclude,glob)**/.lake/**",
		},
		Stdout:  out,
		Timeout: 5 * time.Minute,
	})
	if err != nil || outcomeOf(exit) != Succeeded {
		return false
	}
	for line := range strings.Lines(out.String()) {
		if !strings.HasPrefix(line, "# ") {
			return false
		}
	}
	return strings.HasPrefix(out.String(), "# branch.oid "+rev+"\n")
}
