//go:build linux

package compat

import (
	"flag"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var docsRoot = flag.String("docs", "../../..", "the tree whose docs and examples say what to record")

func TestGoAPI(t *testing.T) {
	t.Parallel()
	exports := map[string]string{}
	var public []string
	for line := range strings.Lines(output(t, "go", "list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Name}} {{.Export}}", module+"...")) {
		columns := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 3)
		path := columns[0]
		exports[path] = columns[2]
		if strings.HasPrefix(path, module) && columns[1] != "main" && !internal(path) {
			public = append(public, path)
		}
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(exports[path])
	})
	var packages []*types.Package
	for _, path := range public {
		pkg, err := compiled.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		packages = append(packages, pkg)
	}
	facts := describe(packages...)
	holdTo(t, "api.txt", lines(facts), lines(shown(facts, readDocs(t, os.DirFS(*docsRoot)))))
}

func TestWhatCountsAsABreak(t *testing.T) {
	for _, c := range []struct {
		before, after string
		breaks        bool
	}{
		{"func F(a int) (n int)", "func F(b int) int; func G()", false},
		{"func F(int)", "func F(int, ...int)", true},
		{"func F[T any](T) {}", "func F[T comparable](T) {}", true},
		{"var V func(a int)", "var V func(b int)", false},
		{"const C = 1", "const C = 2", true},
		{"type S struct{ A int; b int }", "type S struct{ A, B int }", false},
		{"type S struct{ A int }", "type S struct{ A int64 }", true},
		{"type S struct{ A int }", "type S struct{ A int; B []int }", false},
		{"type S struct{ A int `json:\"a\"` }", "type S struct{ A int `json:\"b\"` }", true},
		{"type S struct{ s }; type s struct{ A int }", "type S struct{ s }; type s struct{}", true},
		{"type S int; func (S) M()", "type S int; func (*S) M()", true},
		{"type I interface{ M() }", "type I interface{ M(); N() }", true},
		{"type I interface{ M(); m() }", "type I interface{ M(); N(); m() }", false},
		{"type A = a; type a struct{ F int }", "type A = a; type a struct{}", true},
		{"type A struct{ F *A }; func F([]A)", "type A = a; type a struct{ F *a }; func F([]a)", false},
	} {
		if broken := without(lines(describeSource(t, c.before)), lines(describeSource(t, c.after))); (len(broken) > 0) != c.breaks {
			t.Errorf("from %q to %q, these facts are lost: %q", c.before, c.after, broken)
		}
	}
}

func TestWhatTheDocsShow(t *testing.T) {
	facts := describeSource(t, `
		type Engine struct{ Size, Hidden int }
		type Options = options
		type options struct{ Dir string }
		type Store interface{ Load() }
		func Open(Options, Store) *Engine
		func Other()`)
	for _, c := range []struct{ file, text, want string }{
		{"README.md", "Open the Engine of p.", ""},
		{"README.md", "`Other`", ""},
		{"README.md", "`lode/p` has `Other`", "Other"},
		{"README.md", "`q.Other` and `p.Options`", "Options Options.Dir"},
		{"docs/a.md", "```go\np.Open(o, s).Size\n```", "Engine Engine.Size Open Options Store Store.Load"},
		{"examples/a/main.go", "var e p.Engine", "Engine Engine.Hidden Engine.Size"},
		{"p/example_test.go", "p.Other()", "Other"},
		{"p/p_test.go", "func Example() {\n\tp.Other()\n}\nvar e p.Engine", "Other"},
	} {
		var names []string
		for _, f := range shown(facts, readDocs(t, fstest.MapFS{c.file: {Data: []byte(c.text)}})) {
			names = append(names, strings.TrimSuffix(f.about.name+"."+f.member, "."))
		}
		if got := strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), " "); got != c.want {
			t.Errorf("%s with %q shows %q, want %q", c.file, c.text, got, c.want)
		}
	}
}

func describeSource(t *testing.T, declarations string) []fact {
	t.Helper()
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "p.go", "package p; "+declarations, 0)
	if err != nil {
		t.Fatal(err)
	}
	pkg, err := (&types.Config{IgnoreFuncBodies: true}).Check(module+"p", fset, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return describe(pkg)
}
