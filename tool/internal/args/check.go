package args

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-playground/validator/v10"
)

// checkRules applies the validate tags of these fields of the object v. It does
// not descend into other objects, which were checked as they were decoded.
func (d *decoder) checkRules(s *shape, fields []*field, members map[string]json.RawMessage, v reflect.Value, path string) {
	goPath := func(namespace string) string { return strings.TrimPrefix(namespace, s.typ.Name()+".") }
	err := checker().StructFiltered(v.Addr().Interface(), func(namespace []byte) (skip bool) {
		name := goPath(string(namespace))
		return !slices.ContainsFunc(fields, func(f *field) bool {
			return f.goPath == name || strings.HasPrefix(f.goPath, name+".")
		})
	})
	failures, _ := errors.AsType[validator.ValidationErrors](err)
	for _, failure := range failures {
		name, indexes := cutIndexes(goPath(failure.StructNamespace()))
		i := slices.IndexFunc(fields, func(f *field) bool { return f.goPath == name })
		if i < 0 {
			continue // a rule on an embedded struct, which JSON does not have
		}
		f, broken := fields[i], rule{failure.Tag(), failure.Param()}
		if member := members[f.name]; (member == nil || isNull(member)) && !broken.conditional() {
			continue
		}
		d.refuse(join(path, f.name)+printable(indexes), s.demand(broken, failure.Kind(), failure.Type()))
	}
}

// cutIndexes splits Items[2][0] into Items and [2][0].
func cutIndexes(path string) (name, indexes string) {
	name, _, _ = strings.Cut(path, "[")
	return name, path[len(name):]
}

// checkMethod asks the object v itself, if it has a Validate method.
func (d *decoder) checkMethod(v reflect.Value, path string) {
	self, ok := reflect.TypeAssert[interface{ Validate() error }](v.Addr())
	if !ok {
		return
	}
	switch err := self.Validate(); {
	case err == nil:
	case path == "":
		d.add(err)
	default:
		d.add(fmt.Errorf("'%s': %w", path, err))
	}
}
