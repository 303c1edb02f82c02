package args

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"net/url"
	"reflect"
	"slices"
	"strings"
)

// A kind is a way to decode a value.
type kind int

const (
	anything kind = iota // an empty interface, or a type with UnmarshalJSON
	encoded              // a string that is not a Go string: bytes, or a type with UnmarshalText
	text
	boolean
	integer
	number
	list
	dictionary
	object
)

// A shape is a Go type as JSON sees it.
type shape struct {
	kind    kind
	typ     reflect.Type // without pointers
	pointer bool
	elem    *shape   // of a list or dictionary
	fields  []*field // of an object, with those of embedded structs
	keys    []string // the fields' JSON names
}

type field struct {
	*shape
	name     string // in JSON
	goName   string
	goPath   string // below the object, as the validator spells it: Embedded.Field
	index    []int
	rules    []rule
	required bool
}

// shapeOf describes t, which lies inside the enclosing types.
func shapeOf(t reflect.Type, enclosing []reflect.Type) (*shape, error) {
	if slices.Contains(enclosing, t) {
		return nil, fmt.Errorf("%s contains itself, which an inline schema cannot say; use json.RawMessage", t)
	}
	enclosing = append(enclosing, t)
	if t.Kind() == reflect.Pointer {
		s, err := shapeOf(t.Elem(), enclosing)
		if err != nil {
			return nil, err
		}
		s.pointer = true
		return s, nil
	}
	k, ok := kindOf(t)
	if !ok {
		return nil, fmt.Errorf("the type %s is not supported in arguments", t)
	}
	s := &shape{kind: k, typ: t}
	var err error
	switch k {
	case list, dictionary:
		s.elem, err = shapeOf(t.Elem(), enclosing)
	case object:
		if err = s.addFields(t, nil, "", enclosing); err == nil {
			err = s.vetRules()
		}
	}
	return s, err
}

func kindOf(t reflect.Type) (k kind, supported bool) {
	zero := reflect.Zero(t)
	switch {
	case t == reflect.TypeFor[url.URL](), implements[aliased](t), implements[propertyAliased](t):
		return 0, false // their schemas do not describe how they decode
	case implements[encoding.TextUnmarshaler](t) && (t == timeType || !implements[json.Unmarshaler](t)):
		return encoded, true
	case implements[json.Unmarshaler](t):
		return anything, true
	case zero.CanInt(), zero.CanUint():
		return integer, t.Kind() != reflect.Uintptr
	case zero.CanFloat(), t == reflect.TypeFor[json.Number]():
		return number, true
	}
	switch t.Kind() {
	case reflect.String:
		return text, true
	case reflect.Bool:
		return boolean, true
	case reflect.Slice, reflect.Array:
		if t.Kind() == reflect.Slice && t.Elem() == reflect.TypeFor[byte]() {
			return encoded, true
		}
		return list, true
	case reflect.Map:
		return dictionary, t.Key().Kind() == reflect.String
	case reflect.Struct:
		return object, true
	case reflect.Interface:
		return anything, t.NumMethod() == 0
	}
	return 0, false
}

// addFields adds the fields of t, which is s's own type or a struct embedded
// in it at index.
func (s *shape) addFields(t reflect.Type, index []int, goPrefix string, enclosing []reflect.Type) error {
	for f := range t.Fields() {
		f.Index = slices.Concat(index, f.Index)
		if err := s.addField(f, goPrefix, enclosing); err != nil {
			return fmt.Errorf("field %s: %w", f.Name, err)
		}
	}
	return nil
}

func (s *shape) addField(f reflect.StructField, goPrefix string, enclosing []reflect.Type) error {
	name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
	keywords := strings.Split(f.Tag.Get("jsonschema"), ",")
	switch {
	case name == "-", keywords[0] == "-", !f.IsExported() && !f.Anonymous:
		return nil
	case f.Anonymous && name == "" && f.Type.Kind() == reflect.Struct:
		return s.addFields(f.Type, f.Index, goPrefix+f.Name+".", enclosing)
	case f.Anonymous && (!f.IsExported() || name == "" && f.Type.Kind() == reflect.Pointer):
		return fmt.Errorf("%s cannot be embedded this way; embed a struct by value, or name the field", f.Type)
	}
	name = cmp.Or(name, f.Name)
	if slices.Contains(s.keys, name) {
		return fmt.Errorf("the JSON name %q is used twice", name)
	}
	inner, err := shapeOf(f.Type, enclosing)
	if err != nil {
		return err
	}
	rules := parseRules(f.Tag.Get("validate"))
	own, _, _ := splitDive(rules)
	optional := slices.ContainsFunc(slices.Concat(parseRules(options), own), rule.omits)
	s.keys = append(s.keys, name)
	s.fields = append(s.fields, &field{
		shape: inner, name: name, goName: f.Name, goPath: goPrefix + f.Name, index: f.Index, rules: rules,
		required: !optional || slices.Contains(own, rule{name: "required"}) || slices.Contains(keywords, "required"),
	})
	return nil
}

func (s *shape) fieldByGoName(name string) *field {
	if i := slices.IndexFunc(s.fields, func(f *field) bool { return f.goName == name }); i >= 0 {
		return s.fields[i]
	}
	return nil
}

func decodesItself(t reflect.Type) bool {
	return implements[json.Unmarshaler](t) || implements[encoding.TextUnmarshaler](t)
}

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}
