package gemini

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/lode-agent/lode/provider/internal/wire"
)

// maxReferences bounds the work of inlining, which can double at each level.
const maxReferences = 1000

// A schema is a decoded JSON Schema.
type schema = map[string]any

// eachChild returns a copy of s in which f has replaced each schema directly
// below it. Property names and values such as defaults are not looked into.
func eachChild(s schema, f func(schema) schema) schema {
	var apply func(any) any
	apply = func(value any) any {
		switch value := value.(type) {
		case schema:
			return f(value)
		case []any:
			list := make([]any, len(value))
			for i, element := range value {
				list[i] = apply(element)
			}
			return list
		default:
			return value
		}
	}
	out := maps.Clone(s)
	for keyword, value := range s {
		switch keyword {
		case "items", "prefixItems", "contains", "additionalProperties", "propertyNames",
			"anyOf", "oneOf", "allOf", "not", "if", "then", "else":
			out[keyword] = apply(value)
		case "properties", "patternProperties", "dependentSchemas":
			named, _ := value.(schema)
			children := schema{}
			for name, child := range named {
				children[name] = apply(child)
			}
			out[keyword] = children
		}
	}
	return out
}

// inline returns a schema with no references, definitions or $ annotations.
func inline(data []byte) (schema, error) {
	root, err := wire.DecodeObject(data)
	if err != nil {
		return nil, err
	}
	in := inliner{root: root}
	whole := in.expand(root, nil)
	return whole, in.err
}

type inliner struct {
	root       schema
	references int
	err        error
}

// expand inlines s, which is within the given references. A type that holds
// itself is cut off there, as any object.
func (in *inliner) expand(s schema, within []string) schema {
	own := maps.Clone(s)
	maps.DeleteFunc(own, func(key string, _ any) bool { return strings.HasPrefix(key, "$") || key == "definitions" })
	own = eachChild(own, func(child schema) schema { return in.expand(child, within) })

	ref, ok := s["$ref"].(string)
	if !ok || in.err != nil {
		return own
	}
	target := schema{"type": "object"}
	if in.references++; in.references > maxReferences {
		in.err = fmt.Errorf("it unfolds to more than %d references", maxReferences)
	} else if !slices.Contains(within, ref) {
		target = in.expand(in.resolve(ref), append(slices.Clip(within), ref))
	}
	maps.Copy(target, own)
	return target
}

func (in *inliner) resolve(ref string) schema {
	pointer, _ := url.PathUnescape(ref)
	names := strings.Split(pointer, "/")
	var at any = in.root
	for _, name := range names[1:] {
		if list, ok := at.([]any); ok {
			if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(list) {
				at = list[i]
				continue
			}
		}
		object, _ := at.(schema)
		at = object[strings.NewReplacer("~1", "/", "~0", "~").Replace(name)]
	}
	if target, ok := at.(schema); ok && names[0] == "#" {
		return target
	}
	in.err = fmt.Errorf("the $ref %.200q leads to no schema within it", ref)
	return schema{}
}

// reduce returns what Gemini's subset of OpenAPI can say of an inlined schema.
// That only ever allows more, and a tool checks its arguments itself.
func reduce(s schema) schema {
	s, out := eachChild(s, reduce), schema{}
	for _, keyword := range slices.Sorted(maps.Keys(s)) { // the result must not vary, or prompt caches miss
		switch value := s[keyword]; keyword {
		case "title", "description", "default", "nullable", "required", "pattern", "minimum", "maximum",
			"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
			out[keyword] = value
		case "properties":
			properties, _ := value.(schema)
			for name, property := range properties {
				properties[name] = orAnything(property)
			}
			out[keyword] = properties
		case "items":
			out[keyword] = orAnything(value)
		case "anyOf", "oneOf":
			options, _ := value.([]any)
			for i, option := range options {
				options[i] = orAnything(option)
			}
			out["anyOf"] = options
		case "const":
			setEnum(out, []any{value})
		case "enum":
			values, _ := value.([]any)
			setEnum(out, values)
		case "type":
			setType(out, value)
		}
	}
	if out["type"] == "array" { // which must say what it holds
		out["items"] = orAnything(out["items"])
	}
	return out
}

// orAnything replaces what the subset has no form for: a boolean, or a tuple.
func orAnything(value any) schema {
	if s, ok := value.(schema); ok {
		return s
	}
	return schema{}
}

// setEnum keeps an enumeration of strings, the only kind in the subset.
func setEnum(s schema, values []any) {
	if len(values) > 0 && !slices.ContainsFunc(values, func(v any) bool { _, ok := v.(string); return !ok }) {
		s["type"], s["enum"] = "string", values
	}
}

// setType keeps a single type, and whether null is allowed beside it.
func setType(s schema, value any) {
	types, ok := value.([]any)
	if !ok {
		s["type"] = value
		return
	}
	others := slices.DeleteFunc(slices.Clone(types), func(t any) bool { return t == "null" })
	if len(others) < len(types) {
		s["nullable"] = true
	}
	if len(others) == 1 {
		s["type"] = others[0]
	}
}
