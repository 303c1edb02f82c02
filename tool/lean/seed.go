package lean

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
)

// stagingDir is where a package lies until its copy is whole.
const stagingDir = ".incoming"

// Seed copies into the workspace each git dependency that the project's
// manifest locks and the checkout lacks, with its build outputs. It takes them
// from opts.PackageCache or opts.Seed, and the rest from opts.Cache.
//
// What opts.Cache lacks is first fetched and built there, if opts.Sandbox is
// set. That runs the dependencies' code and can take long, so leave it nil for
// a session that may run nothing. [Build] calls Seed.
//
// With nothing to copy it starts no process. A package appears whole or not at
// all, so an error costs only time: Lake fetches and builds whatever is missing.
func Seed(ctx context.Context, ws *repo.Workspace, opts Options) error {
	p, err := openProject(ws)
	if err != nil {
		return err
	}
	defer p.close()
	ctx, cancel := context.WithTimeout(ctx, opts.timeout())
	defer cancel()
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
	errs := []error{opts.store().discardUntrusted()}
	lacks := func(pin pin) bool { return !p.has(path.Join(m.packagesDir, pin.name)) }
	if !slices.ContainsFunc(m.pins, lacks) {
		return errors.Join(errs...)
	}

	// The others may need the operator's packages to be built. The working
	// clone's stay out of the store, which is for more than this repository.
	var stored []pin
	var provided []string
	for _, pin := range m.pins {
		install := func(from *os.Root) error { return p.install(ctx, m.packagesDir, pin.name, from) }
		err := lendFromOperator(opts.PackageCache, pin, install)
		if err == nil {
			stored, provided = append(stored, pin), append(provided, pin.name)
			continue
		}
		if errors.Is(err, fs.ErrNotExist) {
			err = lendFromClone(ctx, p.ws.Box, opts.Seed, pin, install)
		}
		if err != nil {
			stored = append(stored, pin)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, fmt.Errorf("copy package %s: %w", pin.name, err))
		}
	}
	if opts.Cache != "" && slices.ContainsFunc(m.pins, lacks) {
		errs = append(errs, p.seedFromStore(ctx, opts, m, stored, provided))
	}
	return errors.Join(errs...)
}

func (p *project) seedFromStore(ctx context.Context, opts Options, m manifest, pins []pin, provided []string) error {
	prep, err := p.newPreparation(m, pins, provided)
	if err != nil {
		return err
	}
	var prepare func(entry string) error
	if opts.Sandbox != nil {
		prepare = func(entry string) error {
			return prep.run(ctx, opts.Sandbox.Hiding(p.ws.Root, filepath.Dir(entry)), entry, opts)
		}
	}
	err = opts.store().lend(ctx, prep.key(), prepare, func(work *os.Root) error {
		for _, pin := range pins {
			if slices.Contains(provided, pin.name) {
				continue
			}
			pkg, err := openDir(work, path.Join(defaultPackagesDir, pin.name), false)
			if err == nil {
				err = errors.Join(p.install(ctx, m.packagesDir, pin.name, pkg), pkg.Close())
			}
			if err != nil {
				return fmt.Errorf("copy package %s: %w", pin.name, err)
			}
		}
		return nil
	})
	if prepare == nil && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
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
	dir, err := realDir(dir)
	if err != nil {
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
	if err := copyTree(ctx, packages, stagingDir, from); err != nil {
		return errors.Join(err, packages.RemoveAll(stagingDir))
	}
	return packages.Rename(stagingDir, name)
}

// pristine reports whether git finds the clone in dir at rev, with nothing
// changed or added outside .lake. Git runs confined, as it obeys that clone's config.
func pristine(ctx context.Context, box *sandbox.Box, dir, rev string) bool {
	out := sandbox.NewHead(4 << 10)
	err := box.Git(ctx, sandbox.Git{Stdout: out, Args: []string{
		"--no-optional-locks", "-C", dir, "--git-dir=.git", "--work-tree=.",
		"status", "--porcelain=v2", "--branch", "--untracked-files=all", "--", ":(exclude,glob)**/.lake/**",
	}})
	if err != nil {
		return false
	}
	for line := range strings.Lines(out.String()) {
		if !strings.HasPrefix(line, "# ") {
			return false
		}
	}
	return strings.HasPrefix(out.String(), "# branch.oid "+rev+"\n")
}
