package lean

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/lean/internal/kernel"
	"github.com/lode-agent/lode/tool/lean/internal/olean"
)

// A ground is a toolchain and locked dependencies, in a sandbox that holds
// nothing of the work. A build can change its own copy of the dependencies, so
// the kernel gets this one.
type ground struct {
	ws       *repo.Workspace
	env      []string
	libDir   string // the toolchain's modules
	compiler olean.Compiler
	program  kernel.Program

	dependencies preparation
	searchPath   []string // of the dependencies; nil until they are needed
}

func (e *examiner) groundOf(ctx context.Context, s *setup) (*ground, error) {
	if s.ground != nil {
		return s.ground, nil
	}
	prep, err := s.newPreparation(s.manifest, s.manifest.pins, nil)
	if err != nil {
		return nil, err
	}
	prep.Toolchain = s.pinned // as it was before the build
	if s.ground = e.grounds[prep.key()]; s.ground != nil {
		return s.ground, nil
	}
	dir := filepath.Join(e.Dir, fmt.Sprint("ground-", len(e.grounds)))
	mounts := sandbox.Mounts{Dir: filepath.Join(dir, "project"), Scratch: filepath.Join(dir, "scratch")}
	if err := os.MkdirAll(mounts.Dir, 0o700); err != nil {
		return nil, err
	}
	g := &ground{ws: &repo.Workspace{Root: mounts.Dir, Box: e.runner.Hiding(e.Known, e.Dir).Box(mounts)}, env: s.lean.env, dependencies: prep}
	if g.libDir, err = g.output(ctx, "lean", "--print-libdir"); err != nil {
		return nil, err
	}
	if e.strict { // before any dependency's code runs here
		if err := g.compileKernel(ctx, e.Known); err != nil {
			return nil, err
		}
	}
	s.ground, e.grounds[prep.key()] = g, g
	return g, nil
}

func (g *ground) compileKernel(ctx context.Context, cache string) error {
	info, err := os.Stat(filepath.Join(g.libDir, "Init.olean"))
	if err != nil {
		return err
	}
	if g.program, err = kernel.Compile(ctx, g.ws.Box, g.ws.Root, g.env, cache, fmt.Sprint(g.libDir, " ", info.Size(), " ", info.ModTime().Unix())); err != nil {
		return err
	}
	g.compiler, err = g.program.Compiler()
	return err
}

func (g *ground) output(ctx context.Context, args ...string) (string, error) {
	stdout, stderr := sandbox.NewHead(1<<20), sandbox.NewTail(2<<10)
	exit, err := g.ws.Box.Run(ctx, sandbox.Command{Args: args, Env: g.env, Stdout: stdout, Stderr: stderr})
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("%s %s ended with status %d: %s", args[0], args[1], exit.Code, stderr)
	}
	return strings.TrimSpace(stdout.String()), err
}

// provides reports whether the toolchain has a module, given as a slash path.
func (g *ground) provides(module string) bool { return hasModule([]string{g.libDir}, module) }

func hasModule(searchPath []string, module string) bool {
	return slices.ContainsFunc(searchPath, func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, module+".olean"))
		return err == nil
	})
}

// kernelFor returns a kernel that can import these modules, if the ground has
// them, and the project's own from checked.
func (e *examiner) kernelFor(ctx context.Context, s *setup, modules []olean.Name, checked string) (kernel.Kernel, error) {
	g, err := e.groundOf(ctx, s)
	if err != nil {
		return kernel.Kernel{}, err
	}
	var outside []string // the host's own, which commands can only read
	for _, entry := range s.manifest.entries {
		if entry.Type == "path" && filepath.IsAbs(entry.Dir) {
			outside = append(outside, libDirs(entry.Dir)...)
		}
	}
	lacking := func() (targets []string) {
		for _, name := range modules {
			if !hasModule(slices.Concat([]string{g.libDir}, g.searchPath, outside), filepath.Join(name.Unquoted()...)) {
				targets = append(targets, "+"+string(name))
			}
		}
		return targets
	}
	if len(lacking()) > 0 && len(g.dependencies.Packages) > 0 {
		if err := g.fetch(ctx, e.Options); err != nil {
			return kernel.Kernel{}, fmt.Errorf("prepare the dependencies for the kernel: %w", err)
		}
		if targets := lacking(); len(targets) > 0 {
			_, _ = g.output(ctx, append([]string{"lake", "build"}, targets...)...) // the kernel names what it lacks
		}
	}
	return kernel.Kernel{Box: g.ws.Box.Reading(checked), Program: g.program, Env: g.env, SearchPath: slices.Concat([]string{checked}, g.searchPath, outside)}, nil
}

// libDirs returns where Lake puts a package's modules by default, now and in older versions.
func libDirs(pkg string) []string {
	lib := filepath.Join(pkg, ".lake", "build", "lib")
	return []string{filepath.Join(lib, "lean"), lib}
}

// fetch makes the dependencies those of an empty project.
func (g *ground) fetch(ctx context.Context, opts Options) error {
	if g.searchPath != nil {
		return nil
	}
	p, err := openProject(g.ws)
	if err != nil {
		return err
	}
	defer p.close()
	if err := g.dependencies.writeProject(p.root); err != nil {
		return err
	}
	seedErr := p.seed(ctx, opts) // Lake fetches what is missing
	searchPath, err := g.output(ctx, "lake", "env", "printenv", "LEAN_PATH")
	if err != nil {
		return errors.Join(err, seedErr)
	}
	g.searchPath = filepath.SplitList(searchPath[strings.LastIndex(searchPath, "\n")+1:])
	return nil
}
