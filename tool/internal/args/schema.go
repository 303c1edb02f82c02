package args

import (
	"encoding/json"
	"reflect"
	"strconv"
	"time"

	"github.com/invopop/jsonschema"
)

// The methods by which a type changes what the schema library makes of it.
type (
	selfDescribing  interface{ JSONSchema() *jsonschema.Schema }
	aliased         interface{ JSONSchemaAlias() any }
	propertyAliased interface{ JSONSchemaProperty(string) any }
)

var (
	timeType     = reflect.TypeFor[time.Time]()
	durationType = reflect.TypeFor[time.Duration]()
)

func schemaOf(root *shape, strict bool) (json.RawMessage, error) {
	reflector := jsonschema.Reflector{
		Anonymous:                 true,
		DoNotReference:            true,
		AllowAdditionalProperties: !strict,
		Mapper:                    specialSchema,
	}
	schema := reflector.ReflectFromType(root.typ)
	annotate(schema, root, nil)
	schema.Version = ""
	return json.Marshal(schema)
}

// specialSchema describes the types whose JSON does not follow their structure.
func specialSchema(t reflect.Type) *jsonschema.Schema {
	switch k, _ := kindOf(t); {
	case t == timeType, describesItself(t):
		return nil
	case k == anything:
		// Empty extras make it {} and not true, which model APIs refuse.
		return &jsonschema.Schema{Extras: map[string]any{}}
	case k == encoded && decodesItself(t):
		return &jsonschema.Schema{Type: "string"}
	case k == number:
		return &jsonschema.Schema{Type: "number"}
	}
	return nil
}

func describesItself(t reflect.Type) bool { return t.Implements(reflect.TypeFor[selfDescribing]()) }

// annotate adds to schema what the decoder will demand of a value of shape s.
func annotate(schema *jsonschema.Schema, s *shape, rules []rule) {
	if schema == nil || describesItself(s.typ) {
		return
	}
	if s.kind == integer && reflect.Zero(s.typ).CanUint() && schema.Minimum == "" {
		schema.Minimum = "0"
	}
	own, _, elements := splitDive(rules)
	for _, r := range own {
		state(schema, s, r)
	}
	switch s.kind {
	case list:
		annotate(schema.Items, s.elem, elements)
	case dictionary:
		annotate(schema.AdditionalProperties, s.elem, elements)
	case object:
		schema.Required = nil
		for _, f := range s.fields {
			if f.required {
				schema.Required = append(schema.Required, f.name)
			}
			annotate(schema.Properties.Value(f.name), f.shape, f.rules)
		}
	}
}

// state adds r to schema, if JSON Schema can say it.
func state(schema *jsonschema.Schema, s *shape, r rule) {
	switch {
	case r.name == "oneof" && (s.kind == text || s.kind == integer):
		schema.Enum = nil
		for _, word := range r.words() {
			if s.kind == integer {
				schema.Enum = append(schema.Enum, json.Number(word))
			} else {
				schema.Enum = append(schema.Enum, word)
			}
		}
	case r.name == "required" && s.kind == text && !s.pointer:
		stateLength(&schema.MinLength, &schema.MaxLength, rule{"min", "1"})
	case r == rule{name: "unique"} && s.kind == list:
		schema.UniqueItems = true
	case s.kind == text:
		stateLength(&schema.MinLength, &schema.MaxLength, r)
	case s.kind == list:
		stateLength(&schema.MinItems, &schema.MaxItems, r)
	case s.kind == dictionary:
		stateLength(&schema.MinProperties, &schema.MaxProperties, r)
	case s.kind == integer, s.kind == number:
		stateRange(schema, r, s.typ)
	}
}

func stateLength(least, most **uint64, r rule) {
	n, err := strconv.ParseUint(r.param, 0, 64)
	if err != nil {
		return
	}
	switch r.name {
	case "min", "gte":
		if *least == nil || **least < n {
			*least = &n
		}
	case "gt":
		*least = new(n + 1)
	case "max", "lte":
		*most = &n
	case "lt":
		*most = new(max(n, 1) - 1)
	case "len":
		*least, *most = &n, &n
	}
}

func stateRange(schema *jsonschema.Schema, r rule, t reflect.Type) {
	bound, ok := r.number(t)
	if !ok {
		return
	}
	switch r.name {
	case "min", "gte":
		schema.Minimum = bound
	case "gt":
		schema.ExclusiveMinimum = bound
	case "max", "lte":
		schema.Maximum = bound
	case "lt":
		schema.ExclusiveMaximum = bound
	case "len":
		schema.Minimum, schema.Maximum = bound, bound
	}
}
