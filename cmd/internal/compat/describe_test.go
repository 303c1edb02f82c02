//go:build linux

package compat

import (
	"fmt"
	"go/token"
	"go/types"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// A symbol is a top-level name of a package, whose path lacks the module's.
type symbol struct{ pkg, name string }

// A fact is one thing that another program could rely on.
type fact struct {
	about  symbol
	member string   // the field or method, if it is about one
	always bool     // it matters to every user of the symbol, as an interface's methods do
	uses   []symbol // our types that it mentions
	line   string
}

func lines(facts []fact) (all []string) {
	for _, f := range facts {
		all = append(all, f.line)
	}
	return all
}

func internal(path string) bool { return slices.Contains(strings.Split(path, "/"), "internal") }

// A description collects facts.
type description struct {
	// aliases has the public names of types that callers cannot name otherwise.
	// Facts use those, so that a type can move to an internal package.
	aliases map[symbol]symbol
	current symbol
	facts   []fact
}

func describe(packages ...*types.Package) []fact {
	var exported []types.Object
	for _, pkg := range packages {
		for _, name := range pkg.Scope().Names() {
			if token.IsExported(name) {
				exported = append(exported, pkg.Scope().Lookup(name))
			}
		}
	}
	d := description{aliases: map[symbol]symbol{}}
	for _, object := range exported {
		if alias, ok := object.(*types.TypeName); ok && alias.IsAlias() && hidden(alias.Type()) {
			d.aliases[symbolOf(types.Unalias(alias.Type()).(*types.Named).Obj())] = symbolOf(alias)
		}
	}
	for _, object := range exported {
		d.current = symbolOf(object)
		switch name := object.Name(); object := object.(type) {
		case *types.Const:
			d.add(nil, "const %s %s = %s", name, text(object.Type()), object.Val().ExactString())
		case *types.Var:
			d.add(nil, "var %s %s", name, text(object.Type()))
		case *types.Func:
			d.add(nil, "func %s%s", name, strings.TrimPrefix(text(object.Type()), "func"))
		case *types.TypeName:
			d.addType(name, object)
		}
	}
	return d.facts
}

func symbolOf(object types.Object) symbol {
	return symbol{strings.TrimPrefix(object.Pkg().Path(), module), object.Name()}
}

// hidden reports whether callers cannot write a type's own name.
func hidden(typ types.Type) bool {
	named, ok := types.Unalias(typ).(*types.Named)
	return ok && named.Obj().Pkg() != nil && (!named.Obj().Exported() || internal(named.Obj().Pkg().Path()))
}

var ourType = regexp.MustCompile(regexp.QuoteMeta(module) + `([\w/]+)\.(\w+)`)

// add records a fact about the current symbol, or about a member of it.
func (d *description) add(member types.Object, format string, args ...any) {
	f := fact{about: d.current, always: member == nil}
	if member != nil {
		method, ok := member.(*types.Func)
		f.member, f.always = member.Name(), ok && types.IsInterface(method.Signature().Recv().Type())
	}
	f.line = d.current.pkg + ": " + ourType.ReplaceAllStringFunc(fmt.Sprintf(format, args...), func(name string) string {
		match := ourType.FindStringSubmatch(name)
		used := symbol{match[1], match[2]}
		if alias, ok := d.aliases[used]; ok {
			used = alias
		}
		if f.uses = append(f.uses, used); used.pkg == d.current.pkg {
			return used.name
		}
		return used.pkg + "." + used.name
	})
	d.facts = append(d.facts, f)
}

func (d *description) addType(name string, object *types.TypeName) {
	typ := types.Unalias(object.Type())
	if object.IsAlias() && !hidden(typ) {
		d.add(nil, "type %s = %s", name, text(typ))
		return
	}
	name += typeParameters(typ.(*types.Named).TypeParams())
	switch underlying := typ.Underlying().(type) {
	case *types.Struct:
		d.add(nil, "type %s struct", name)
		d.addFields(name, underlying)
	case *types.Interface:
		d.add(nil, "type %s interface", name)
		if methods := slices.Collect(underlying.Methods()); !slices.ContainsFunc(methods, func(m *types.Func) bool { return !m.Exported() }) {
			d.add(nil, "type %s is implemented by %d methods", name, len(methods))
		}
	default:
		d.add(nil, "type %s %s", name, text(underlying))
	}
	d.addMethods(name, typ)
}

func (d *description) addFields(name string, s *types.Struct) {
	for i := range s.NumFields() {
		field := s.Field(i)
		if field.Exported() {
			d.add(field, "field %s.%s %s", name, field.Name(), text(field.Type()))
			if key, _, _ := strings.Cut(reflect.StructTag(s.Tag(i)).Get("json"), ","); key != "" && key != "-" {
				d.add(field, "field %s.%s is %q in JSON", name, field.Name(), key)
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
				d.add(m, "method (%s) %s%s", name, m.Name(), strings.TrimPrefix(text(m.Type()), "func"))
			}
		}
		name = "*" + name
	}
}

// text prints a type without the names of parameters, which may change.
func text(typ types.Type) string {
	signature, ok := typ.(*types.Signature)
	if !ok {
		return types.TypeString(typ, nil)
	}
	parameters, results := texts(signature.Params()), texts(signature.Results())
	if last := len(parameters) - 1; signature.Variadic() {
		parameters[last] = "..." + strings.TrimPrefix(parameters[last], "[]")
	}
	head := "func" + typeParameters(signature.TypeParams()) + "(" + strings.Join(parameters, ", ") + ")"
	if len(results) > 1 {
		return head + " (" + strings.Join(results, ", ") + ")"
	}
	return strings.Join(append([]string{head}, results...), " ")
}

func texts(tuple *types.Tuple) (all []string) {
	for v := range tuple.Variables() {
		all = append(all, text(v.Type()))
	}
	return all
}

func typeParameters(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	var all []string
	for p := range list.TypeParams() {
		all = append(all, p.String()+" "+text(p.Constraint()))
	}
	return "[" + strings.Join(all, ", ") + "]"
}
