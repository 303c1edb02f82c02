package openapi

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/invopop/jsonschema"
)

const schemaPath = "#/components/schemas/"

// Schemas gathers the schemas of Go types, each named type once.
type Schemas struct {
	defs  jsonschema.Definitions
	types map[string]reflect.Type // by the name of their schema
}

func newSchemas() *Schemas {
	return &Schemas{jsonschema.Definitions{}, map[string]reflect.Type{}}
}

// of returns the schema of v's type, having defined those that it refers to.
func (s *Schemas) of(v any) *jsonschema.Schema {
	// Objects are open: requests may have unknown members, and responses will gain some.
	reflector := jsonschema.Reflector{Anonymous: true, AllowAdditionalProperties: true, Namer: s.name}
	root := reflector.Reflect(v)
	for name, def := range root.Definitions {
		if s.defs[name] == nil {
			s.defs[name] = def
			adapt(def, s.types[name])
		}
	}
	root.Version, root.Definitions = "", nil
	adapt(root, reflect.TypeOf(v))
	return root
}

// name names a type's schema, apart from any other type's.
func (s *Schemas) name(t reflect.Type) string {
	base, _, _ := strings.Cut(t.Name(), "[")
	if base == "" {
		return ""
	}
	base = strings.ToUpper(base[:1]) + base[1:]
	name := base
	for n := 2; s.types[name] != nil && s.types[name] != t; n++ {
		name = base + strconv.Itoa(n)
	}
	s.types[name] = t
	return name
}

// adapt points a schema's references into the document, and admits null
// wherever encoding/json writes it for a nil pointer or map.
func adapt(schema *jsonschema.Schema, t reflect.Type) {
	if schema == nil || schema == jsonschema.TrueSchema || schema == jsonschema.FalseSchema {
		return
	}
	if name, ok := strings.CutPrefix(schema.Ref, "#/$defs/"); ok {
		schema.Ref = schemaPath + name
		return
	}
	for _, choice := range slices.Concat(schema.OneOf, schema.AnyOf) {
		adapt(choice, t)
	}
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch t.Kind() {
	case reflect.Slice, reflect.Array, reflect.Map:
		adapt(schema.Items, t.Elem())
		adapt(schema.AdditionalProperties, t.Elem())
		for _, value := range schema.PatternProperties {
			adapt(value, t.Elem())
		}
	case reflect.Struct:
		for _, field := range reflect.VisibleFields(t) {
			adaptField(schema, field)
		}
	}
}

func adaptField(object *jsonschema.Schema, field reflect.StructField) {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	if name == "" {
		name = field.Name
	}
	if object.Properties == nil || object.Properties.Value(name) == nil {
		return
	}
	member := object.Properties.Value(name)
	adapt(member, field.Type)
	t := field.Type
	if strings.Contains(field.Tag.Get("json"), ",omit") { // one nil is left out, not null
		if t.Kind() != reflect.Pointer {
			return
		}
		t = t.Elem()
	}
	if t.Kind() == reflect.Pointer || t.Kind() == reflect.Map {
		nullable := &jsonschema.Schema{Description: member.Description, AnyOf: []*jsonschema.Schema{member, {Type: "null"}}}
		member.Description = ""
		object.Properties.Set(name, nullable)
	}
}

// Extend gives the schema of base the members of extra, unless that is nil.
// Nothing refers to extra itself, so it gets no place in the document.
func (s *Schemas) Extend(base, extra any) {
	if extra == nil {
		return
	}
	name := s.name(reflect.TypeOf(extra))
	_, inUse := s.defs[name]
	s.merge(s.of(base), s.of(extra))
	if !inUse {
		delete(s.defs, name)
	}
}

func (s *Schemas) merge(into, from *jsonschema.Schema) {
	into, from = s.resolve(into), s.resolve(from)
	if into == from || into.Properties == nil || from.Properties == nil {
		return
	}
	for name, member := range from.Properties.FromOldest() {
		if own, ok := into.Properties.Get(name); ok {
			s.merge(own, member)
			continue
		}
		into.Properties.Set(name, member)
		if slices.Contains(from.Required, name) {
			into.Required = append(into.Required, name)
		}
	}
}

func (s *Schemas) resolve(schema *jsonschema.Schema) *jsonschema.Schema {
	if name, ok := strings.CutPrefix(schema.Ref, schemaPath); ok {
		return s.defs[name]
	}
	return schema
}
