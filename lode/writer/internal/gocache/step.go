package gocache

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode-agent/lode/policy/sandbox"
)

// The packages that the step adds to each module.
const (
	importsPackage = "lode.imports"
	testsPackage   = "lode.tests"
)

// A step compiles what a project imports, in modules that have none of its code.
type step struct {
	box *sandbox.Box
	dir *os.Root
	env []string

	trace   trace
	modules map[string]bool // the go.mod files of the dependencies
}

// compile runs the step in dir, which must be empty, and returns what it left in home.
func compile(ctx context.Context, runner *sandbox.Runner, p *project, dir, home string) (manifest, error) {
	o, err := p.outline(ctx)
	if err != nil {
		return manifest{}, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return manifest{}, err
	}
	defer root.Close()
	s := &step{
		box: runner.WithCache(nil).ListedOnly().Box(sandbox.Mounts{Dir: dir, Scratch: home}), dir: root,
		env: []string{"GOCACHE=" + filepath.Join(home, buildCache)}, modules: map[string]bool{},
	}
	if p.vendored { // so its dependencies are files of the checkout
		s.env = append(s.env, "GOPROXY=off")
	}
	for name, content := range o.manifests {
		if err := s.write(name, content); err != nil {
			return manifest{}, err
		}
	}
	for _, module := range slices.Sorted(maps.Keys(o.imports)) {
		if err := s.compileModule(ctx, module, o.imports[module], o.hasTests); err != nil {
			return manifest{}, err
		}
	}
	m := manifest{Home: home, Actions: s.trace.actions}
	for file := range s.modules {
		if name, ok := strings.CutPrefix(file, filepath.Join(home, downloads)+"/"); ok {
			m.Modules = append(m.Modules, strings.TrimSuffix(name, ".mod"))
		}
	}
	return m, nil
}

func (s *step) compileModule(ctx context.Context, module string, imports []string, hasTests bool) error {
	// One import that cannot be had, as each of the project's own packages, would stop the whole build.
	const format = `{{if not (or .Error .DepsErrors (eq .Name "main"))}}{{.ImportPath}} {{with .Module}}{{.GoMod}}{{end}}{{end}}`
	imports = slices.Compact(slices.Sorted(slices.Values(imports)))
	var listing bytes.Buffer
	err := cmp.Or(s.writeImports(module, imports), s.run(ctx, module, &listing, "list", "-e", "-deps", "-f", format, "./"+importsPackage))
	if err != nil {
		return err
	}
	usable := map[string]bool{}
	for line := range strings.Lines(listing.String()) {
		pkg, goMod, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
		usable[pkg], s.modules[goMod] = true, true
	}
	if err := s.writeImports(module, slices.DeleteFunc(imports, func(pkg string) bool { return !usable[pkg] })); err != nil {
		return err
	}

	// Only go test runs vet with the flags of go test. No test is run, and no dependency is linked into one.
	args := []string{"test", "-exec=true", "./" + importsPackage}
	if hasTests {
		args = append(args, "./"+testsPackage)
		if err := s.write(path.Join(module, testsPackage, "empty_test.go"), []byte("package tests\n")); err != nil {
			return err
		}
	}
	return s.run(ctx, module, nil, args...)
}

func (s *step) writeImports(module string, imports []string) error {
	source := []byte("package imports\n")
	for _, pkg := range imports {
		source = fmt.Appendf(source, "import _ %q\n", pkg)
	}
	return s.write(path.Join(module, importsPackage, "imports.go"), source)
}

func (s *step) write(name string, content []byte) error {
	return cmp.Or(s.dir.MkdirAll(path.Dir(name), 0o700), s.dir.WriteFile(name, content, 0o600))
}

// run adds to the trace. That the go command fails is no error: what it did compile is good.
func (s *step) run(ctx context.Context, module string, stdout io.Writer, args ...string) error {
	exit, err := s.box.Run(ctx, sandbox.Command{
		Args: append([]string{"go"}, args...), Dir: filepath.Join(s.dir.Name(), module),
		Env: append([]string{"GODEBUG=gocachehash=1"}, s.env...), Stdout: stdout, Stderr: &s.trace,
	})
	return errors.Join(err, context.Cause(ctx), exit.Cap.Err())
}
