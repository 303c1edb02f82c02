package lean

import (
	"cmp"
	"context"
	_ "embed"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/tool/lean/internal/claims"
)

//go:embed judge_salvage.lean
var salvageProgram []byte

var importLine = regexp.MustCompile(`(?m)^[ \t]*(?:(?:public|meta)\s+)*import\s+(?:all\s+)?([^\s]+)`)

// salvage compiles the failed files in spite of their errors. Otherwise a
// repair could change what they state, unseen. It does without Lake, since the
// lakefile may be what is broken.
func (x *examination) salvage(ctx context.Context) error {
	failed := slices.DeleteFunc(x.sortedFresh(), func(f *freshFile) bool { return !f.Failed })
	begun := map[*freshFile]bool{}
	var visit func(f *freshFile) error
	visit = func(f *freshFile) error {
		if begun[f] {
			return nil
		}
		begun[f] = true
		for _, m := range importLine.FindAllStringSubmatch(f.text, -1) {
			if imported := moduleAmong(failed, f.Package, unquoteName.Replace(m[1])); imported != nil {
				if err := visit(imported); err != nil {
					return err
				}
			}
		}
		return x.salvageFile(ctx, f)
	}
	// A file's module has to be known before it is compiled.
	for _, f := range failed {
		for _, m := range importLine.FindAllStringSubmatch(f.text, -1) {
			if imported := moduleAmong(failed, f.Package, unquoteName.Replace(m[1])); imported != nil {
				imported.Module = unquoteName.Replace(m[1])
			}
		}
	}
	for _, f := range failed {
		if err := visit(f); err != nil {
			return err
		}
	}
	return nil
}

// moduleAmong guesses which file a module's name means: the one with the shortest path that ends so.
func moduleAmong(files []*freshFile, pkg, module string) (found *freshFile) {
	suffix := "/" + strings.ReplaceAll(module, ".", "/") + ".lean"
	for _, f := range files {
		if f.Package == pkg && cmp.Or(f.Module, module) == module && strings.HasSuffix("/"+f.Path, suffix) && (found == nil || len(f.Path) < len(found.Path)) {
			found = f
		}
	}
	return found
}

func (x *examination) salvageFile(ctx context.Context, f *freshFile) error {
	s := x.setups[cmp.Or(f.builder, f.Package)]
	if s == nil {
		return nil
	}
	g, err := x.groundOf(ctx, s)
	if err != nil {
		return err
	}
	searchPath := libDirs(s.ws.ProjectDir())
	for _, entry := range s.manifest.entries {
		dir := cmp.Or(entry.Dir, path.Join(s.manifest.packagesDir, entry.pin().name, entry.SubDir))
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(s.ws.ProjectDir(), dir)
		}
		searchPath = append(searchPath, libDirs(dir)...)
	}
	text := importLine.ReplaceAllStringFunc(f.text, func(line string) string {
		module := importLine.FindStringSubmatch(line)[1]
		if hasModule(append(searchPath, g.libDir), strings.ReplaceAll(unquoteName.Replace(module), ".", "/")) {
			return line
		}
		x.Incomplete[f.Path] = true
		f.Errors = append(f.Errors, claims.Problem{Text: "it imports " + module + ", which does not exist or does not compile."})
		return strings.Repeat("\n", strings.Count(line, "\n"))
	})

	module := cmp.Or(f.Module, checkedName(f.Path))
	program, olean := s.path(".lake", "Salvage.lean"), s.path(".lake/build/lib/lean", strings.ReplaceAll(module, ".", "/")+".olean")
	if !s.placeProgram(program, path.Dir(olean)) {
		return nil
	}
	args := []string{"lean", "--run", filepath.Join(s.ws.Root, program), module, filepath.Join(s.ws.Root, olean)}
	if x.Incomplete[f.Path] {
		args = append(args, "strict")
	}
	exit, err := s.ws.Box.Run(ctx, sandbox.Command{
		Args: args, Dir: s.ws.ProjectDir(), Stdin: strings.NewReader(text),
		Env: append(slices.Clone(s.lean.env), "LEAN_PATH="+strings.Join(append([]string{g.libDir}, searchPath...), ":")),
	})
	if err == nil && exit.Code == 0 {
		f.olean, f.builder = olean, s.path()
	}
	return cmp.Or(err, ctx.Err())
}

// placeProgram writes the program anew, whatever the build has put in its place.
func (s *setup) placeProgram(name, outputDir string) bool {
	return s.root.MkdirAll(outputDir, 0o755) == nil && s.root.RemoveAll(name) == nil && s.root.WriteFile(name, salvageProgram, 0o600) == nil
}
