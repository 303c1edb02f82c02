//go:build linux

package compat

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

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
	var facts []string
	for _, path := range public {
		pkg, err := compiled.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		facts = append(facts, describe(pkg)...)
	}
	holdTo(t, "api.txt", facts)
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
		{"type S struct{ A int }", "type S struct{ A int; B []int }", true},
		{"type S struct{ A int `json:\"a\"` }", "type S struct{ A int `json:\"b\"` }", true},
		{"type S struct{ s }; type s struct{ A int }", "type S struct{ s }; type s struct{}", true},
		{"type S int; func (S) M()", "type S int; func (*S) M()", true},
		{"type I interface{ M() }", "type I interface{ M(); N() }", true},
		{"type I interface{ M(); m() }", "type I interface{ M(); N(); m() }", false},
		{"type A = a; type a struct{ F int }", "type A = a; type a struct{}", true},
	} {
		if broken := without(describeSource(t, c.before), describeSource(t, c.after)); (len(broken) > 0) != c.breaks {
			t.Errorf("from %q to %q, these facts are lost: %q", c.before, c.after, broken)
		}
	}
}

func describeSource(t *testing.T, declarations string) []string {
	t.Helper()
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "p.go", "package p; "+declarations, 0)
	if err != nil {
		t.Fatal(err)
	}
	pkg, err := (&types.Config{IgnoreFuncBodies: true}).Check("p", fset, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	return describe(pkg)
}

func internal(path string) bool { return slices.Contains(strings.Split(path, "/"), "internal") }

// A description collects what another program could rely on in a package.
type description struct {
	pkg   *types.Package
	facts []string
}

func describe(pkg *types.Package) []string {
	d := description{pkg: pkg}
	for _, name := range pkg.Scope().Names() {
		if !token.IsExported(name) {
			continue
		}
		switch object := pkg.Scope().Lookup(name).(type) {
		case *types.Const:
			d.add("const %s %s = %s", name, d.text(object.Type()), object.Val().ExactString())
		case *types.Var:
			d.add("var %s %s", name, d.text(object.Type()))
		case *types.Func:
			d.add("func %s%s", name, strings.TrimPrefix(d.text(object.Type()), "func"))
		case *types.TypeName:
			d.addType(name, object)
		}
	}
	return d.facts
}

func (d *description) add(format string, args ...any) {
	d.facts = append(d.facts, strings.TrimPrefix(d.pkg.Path(), module)+": "+fmt.Sprintf(format, args...))
}

func (d *description) addType(name string, object *types.TypeName) {
	typ := types.Unalias(object.Type())
	named, isNamed := typ.(*types.Named)
	// An alias of a type that callers cannot name stands for that type.
	if object.IsAlias() && (!isNamed || named.Obj().Exported() && !internal(named.Obj().Pkg().Path())) {
		d.add("type %s = %s", name, d.text(typ))
		return
	}
	name += d.typeParameters(named.TypeParams())
	switch underlying := typ.Underlying().(type) {
	case *types.Struct:
		d.add("type %s struct", name)
		if types.Comparable(typ) {
			d.add("type %s is comparable", name)
		}
		d.addFields(name, underlying)
	case *types.Interface:
		d.add("type %s interface", name)
		if methods := slices.Collect(underlying.Methods()); !slices.ContainsFunc(methods, func(m *types.Func) bool { return !m.Exported() }) {
			d.add("type %s is implemented by %d methods", name, len(methods))
		}
	default:
		d.add("type %s %s", name, d.text(underlying))
	}
	d.addMethods(name, typ)
}

func (d *description) addFields(name string, s *types.Struct) {
	for i := range s.NumFields() {
		field := s.Field(i)
		if field.Exported() {
			d.add("field %s.%s %s", name, field.Name(), d.text(field.Type()))
			if key, _, _ := strings.Cut(reflect.StructTag(s.Tag(i)).Get("json"), ","); key != "" && key != "-" {
				d.add("field %s.%s is %q in JSON", name, field.Name(), key)
			}
		}
		if promoted, ok := field.Type().Underlying().(*types.Struct); ok && field.Embedded() {
			d.addFields(name, promoted)
		}
	}
}

func (d *description) addMethods(name string, typ types.Type) {
	for _, receiver := range []types.Type{typ, types.NewPointer(typ)} {
		for method := range types.NewMethodSet(receiver).Methods() {
			m := method.Obj()
			if inherited := receiver != typ && types.NewMethodSet(typ).Lookup(m.Pkg(), m.Name()) != nil; m.Exported() && !inherited {
				d.add("method (%s) %s%s", name, m.Name(), strings.TrimPrefix(d.text(m.Type()), "func"))
			}
		}
		name = "*" + name
	}
}

// text prints a type without the names of parameters, which may change.
func (d *description) text(typ types.Type) string {
	signature, ok := typ.(*types.Signature)
	if !ok {
		return types.TypeString(typ, func(p *types.Package) string {
			if p == d.pkg {
				return ""
			}
			return strings.TrimPrefix(p.Path(), module)
		})
	}
	parameters, results := d.texts(signature.Params()), d.texts(signature.Results())
	if last := len(parameters) - 1; signature.Variadic() {
		parameters[last] = "..." + strings.TrimPrefix(parameters[last], "[]")
	}
	text := "func" + d.typeParameters(signature.TypeParams()) + "(" + strings.Join(parameters, ", ") + ")"
	if len(results) > 1 {
		return text + " (" + strings.Join(results, ", ") + ")"
	}
	return strings.Join(append([]string{text}, results...), " ")
}

func (d *description) texts(tuple *types.Tuple) (texts []string) {
	for v := range tuple.Variables() {
		texts = append(texts, d.text(v.Type()))
	}
	return texts
}

func (d *description) typeParameters(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	var texts []string
	for p := range list.TypeParams() {
		texts = append(texts, p.String()+" "+d.text(p.Constraint()))
	}
	return "[" + strings.Join(texts, ", ") + "]"
}
