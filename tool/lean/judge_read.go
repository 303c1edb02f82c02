package lean

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool/lean/internal/claims"
	"github.com/lode-agent/lode/tool/lean/internal/kernel"
	"github.com/lode-agent/lode/tool/lean/internal/olean"
	"github.com/lode-agent/lode/tool/ledger"
)

// A reading turns the compiled forms of an examination's fresh files into declarations.
type reading struct {
	*examination
	modules map[string][]*claims.File // by name; packages can share one
	begun   map[string]bool
	listed  map[string][]string // directories of outputs
	// safe has the declarations that the kernel is to check, by file.
	safe map[string][]*claims.Decl
}

// checkedName is the name under which the kernel knows a file's module. It
// cannot be taken for another package's, or for a dependency's.
func checkedName(file string) string { return fmt.Sprintf("M%.16x", sha256.Sum256([]byte(file))) }

func checkedFile(recordDir, file string) string {
	return filepath.Join(recordDir, checkedDir, kernel.Root, checkedName(file)+".olean")
}

func (x *examination) read(ctx context.Context) error {
	r := &reading{examination: x, modules: map[string][]*claims.File{}, begun: map[string]bool{}, listed: map[string][]string{}, safe: map[string][]*claims.Decl{}}
	if x.strict {
		if err := os.MkdirAll(filepath.Dir(checkedFile(x.dir, "")), 0o700); err != nil {
			return err
		}
	}
	for name, f := range x.Snapshot.Files {
		r.modules[f.Module] = append(r.modules[f.Module], f)
		if x.strict {
			if err := os.Link(checkedFile(x.from.dir, name), checkedFile(x.dir, name)); err != nil {
				return err
			}
		}
	}
	for _, f := range x.sortedFresh() {
		r.modules[f.Module] = append(r.modules[f.Module], f.File)
	}
	for _, f := range x.sortedFresh() {
		if err := cmp.Or(ctx.Err(), r.readFile(ctx, f)); err != nil {
			return err
		}
	}
	if !x.strict {
		return nil
	}
	for _, dir := range x.listing.packages {
		if err := r.replay(ctx, dir); err != nil {
			return err
		}
	}
	return nil
}

func (f *freshFile) fault(rule ledger.Rule, format string, args ...any) {
	f.Faults = append(f.Faults, claims.Fault{Rule: rule, Detail: fmt.Sprintf(format, args...)})
}

// readFile adds a file to the snapshot, after its imports.
func (r *reading) readFile(ctx context.Context, f *freshFile) error {
	if f == nil || r.begun[f.Path] {
		return nil
	}
	r.begun[f.Path] = true
	defer func() { r.Snapshot.Files[f.Path] = f.File }()
	if f.olean == "" {
		return nil
	}
	if f.misreported {
		f.fault(ledger.RuleKernel, "the build's log contradicts itself about where its compiled file is. Remove what prints lines like Lake's.")
		return nil
	}
	m, err := olean.Open(r.copy.root, f.olean)
	if err != nil {
		f.fault(ledger.RuleKernel, "its compiled file cannot be used: %v. Remove the code that tampers with it.", err)
		return nil
	}
	for _, name := range m.Imports {
		if imported := r.resolve(f, name); imported == nil {
			f.External = append(f.External, name)
		} else if !slices.Contains(f.Imports, imported.Path) {
			f.Imports = append(f.Imports, imported.Path)
		}
	}
	for _, name := range f.Imports {
		if err := r.readFile(ctx, r.fresh[name]); err != nil {
			return err
		}
		if imported := r.Snapshot.Files[name]; imported == nil || imported.Reading == "" {
			f.fault(ledger.RuleKernel, "it imports %s, which cannot be checked before it.", name)
			return nil
		}
	}
	if r.strict {
		if err := r.vet(ctx, f, m); err != nil || len(f.Faults) > 0 && f.Faults[0].Rule == ledger.RuleKernel {
			return err
		}
	}
	constants := r.Snapshot.Add(f.File, m, f.text)
	if !f.Failed && f.Module != "" {
		r.Outputs[f.Path] = outputsOf(r.copy.root, r.listed, f)
	}
	if !r.strict {
		return nil
	}
	return r.rewrite(f, m, constants)
}

// resolve returns the project's file that an import means, or nil. A package
// sees its own modules, and those of the packages that it requires by path.
func (r *reading) resolve(f *freshFile, name olean.Name) (found *claims.File) {
	dirs := []string{f.Package, f.builder}
	if s := r.setups[f.builder]; s != nil {
		for _, entry := range s.manifest.entries {
			if entry.Type == "path" {
				dirs = append(dirs, s.path(entry.Dir))
			}
		}
	}
	for _, dir := range dirs {
		for _, candidate := range r.modules[strings.Join(name.Unquoted(), ".")] {
			if candidate.Package == dir && candidate.Module != "" {
				return candidate
			}
		}
	}
	return nil
}

// vet sees that a module stands on the ground that the kernel will be given.
func (r *reading) vet(ctx context.Context, f *freshFile, m *olean.Module) error {
	s := r.setups[f.builder]
	g, err := r.groundOf(ctx, s)
	if err != nil {
		return err
	}
	if m.Compiler != g.compiler {
		f.fault(ledger.RuleKernel, "its compiled file was not written by the project's Lean %s.", g.compiler.Version())
	}
	for _, name := range f.External {
		if parts := name.Unquoted(); parts[0] == kernel.Root || slices.ContainsFunc(parts, func(part string) bool { return !directoryName.MatchString(part) }) {
			f.fault(ledger.RuleKernel, "it imports %.200s, which is not the name of a module.", name)
		}
	}
	if !slices.Contains(m.Imports, "Init") {
		f.fault(ledger.RuleGround, "it starts with prelude, and so can redefine what the kernel has built in. Remove that line.")
	}
	if source := strings.ReplaceAll(f.Module, ".", "/"); f.Module != "" && (g.provides(source) || s.fetchedHas(source+".lean")) {
		f.fault(ledger.RuleGround, "it takes the name of the module %s of Lean or of a dependency. Rename it.", f.Module)
	}
	return nil
}

// fetchedHas reports whether a dependency has a source file that the project could import.
// Dependencies' tests and programs, which have names like Main, are not compiled.
func (s *setup) fetchedHas(source string) bool {
	return strings.Contains(source, "/") && slices.ContainsFunc(s.manifest.pins, func(p pin) bool {
		root, _, _ := strings.Cut(source, "/")
		dir := s.manifest.packagesDir + "/" + p.name + "/"
		return s.has(dir+source) && s.has(dir+".lake/build/lib/lean/"+root)
	})
}

// rewrite writes the file that the kernel sees. It always imports Init, so that
// nothing can redefine what the kernel has built in.
func (r *reading) rewrite(f *freshFile, m *olean.Module, constants []*olean.Constant) error {
	imports := [][]string{{"Init"}}
	for _, name := range f.External {
		imports = append(imports, name.Unquoted())
	}
	for _, name := range f.Imports {
		imports = append(imports, []string{kernel.Root, checkedName(name)})
	}
	var safe []*olean.Constant
	for i, c := range constants {
		if !c.Unsafe {
			safe, r.safe[f.Path] = append(safe, c), append(r.safe[f.Path], f.Decls[i])
		}
	}
	return os.WriteFile(checkedFile(r.dir, f.Path), m.Rewrite(f.Path, imports, safe), 0o600)
}

// replay has the kernel check what one package's Lake compiled.
func (r *reading) replay(ctx context.Context, dir string) error {
	files := slices.DeleteFunc(r.sortedFresh(), func(f *freshFile) bool { return f.builder != dir || len(r.safe[f.Path]) == 0 })
	if len(files) == 0 {
		return nil
	}
	var paths []string
	for _, f := range files {
		paths = append(paths, checkedFile(r.dir, f.Path))
	}
	k, err := r.kernelFor(ctx, r.setups[dir], r.externalImports(files), filepath.Join(r.dir, checkedDir))
	if err != nil {
		return err
	}
	results, err := k.Replay(ctx, paths)
	if err != nil {
		return err
	}
	for i, f := range files {
		result, decls := results[i], r.safe[f.Path]
		if len(result.Constants) != len(decls) {
			f.fault(ledger.RuleKernel, "the kernel could not check it against Lean and the locked dependencies: %.1000s", strings.ReplaceAll(result.Error, r.dir, ""))
			result.Constants = slices.Repeat([]kernel.Constant{{Rejected: claims.Unchecked}}, len(decls))
		}
		f.Origins = result.Origins
		for i, c := range result.Constants {
			decls[i].Rejected, decls[i].Predicate, decls[i].Trusts = c.Rejected, c.Predicate, append(decls[i].Trusts, c.Trusts...)
			decls[i].Proof = c.Proof
		}
	}
	return nil
}

// externalImports lists the modules from outside the project that the files import, however indirectly.
func (r *reading) externalImports(files []*freshFile) (modules []olean.Name) {
	seen := map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		if !seen[name] {
			seen[name] = true
			modules = append(modules, r.Snapshot.Files[name].External...)
			for _, imported := range r.Snapshot.Files[name].Imports {
				visit(imported)
			}
		}
	}
	for _, f := range files {
		visit(f.Path)
	}
	slices.Sort(modules)
	return slices.Compact(modules)
}
