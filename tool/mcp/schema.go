package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// An object is part of a schema. Its keys are open, and all are passed on.
type object = map[string]any

// portableSchema returns a tool's schema with sorted keys, in the form that
// model APIs take. They refuse a whole request for one schema that they cannot
// read, so what cannot be mended is an error.
func portableSchema(raw json.RawMessage) (json.RawMessage, error) {
	root := object{}
	switch value := decodeExact(raw).(type) {
	case nil:
	case object:
		root = value
	default:
		if value != true {
			return nil, errors.New("its schema is not that of an object")
		}
	}
	inlineRef(root)
	if types, _ := root["type"].([]any); root["type"] != nil && root["type"] != "object" && !slices.Contains(types, "object") {
		return nil, fmt.Errorf("its schema has the type %s, and arguments must be an object", encode(root["type"]))
	}
	root["type"] = "object"
	if err := checkSchema(root, root); err != nil {
		return nil, fmt.Errorf("its schema %w", err)
	}
	if root["properties"] == nil {
		root["properties"] = object{}
	}
	flatten(root)
	if err := checkSchema(root, root); err != nil { // a reference may have led into what flatten removed
		return nil, fmt.Errorf("its schema, without the alternatives at its top, %w", err)
	}
	return json.Marshal(root)
}

// inlineRef replaces a reference at the top with what it names.
func inlineRef(root object) {
	if target, ok := resolve(root, root["$ref"]).(object); ok && root["$ref"] != "#" {
		target = decodeExact(encode(target)).(object) // a copy, as the top is changed later
		delete(root, "$ref")
		for key, value := range target {
			if root[key] == nil {
				root[key] = value
			}
		}
	}
}

// flatten moves the keywords that model APIs refuse at the top of a schema into
// its description, and lists their properties. The server still enforces them.
func flatten(root object) {
	rules, variants := object{}, map[string][]any{}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		branches, _ := root[keyword].([]any)
		for _, branch := range branches {
			schema, _ := branch.(object)
			if target, ok := resolve(root, schema["$ref"]).(object); ok {
				schema = target
			}
			properties, _ := schema["properties"].(object)
			for name, property := range properties {
				if !slices.ContainsFunc(variants[name], func(other any) bool { return reflect.DeepEqual(other, property) }) {
					variants[name] = append(variants[name], property)
				}
			}
		}
	}
	properties := root["properties"].(object)
	for name, schemas := range variants {
		if properties[name] == nil && len(schemas) == 1 {
			properties[name] = schemas[0]
		} else if properties[name] == nil {
			properties[name] = object{"anyOf": schemas}
		}
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf", "enum", "not"} {
		if rule, ok := root[keyword]; ok {
			rules[keyword] = rule
			delete(root, keyword)
		}
	}
	if len(rules) > 0 {
		description, _ := root["description"].(string)
		root["description"] = strings.TrimSpace(fmt.Sprintf("%s The arguments must also match: %s", description, encode(rules)))
	}
}

// checkSchema checks the keywords that give a schema its structure. It drops
// those that are null, and adds the "items" that OpenAI demands of an array.
// A validating library would refuse too much, such as patterns that Go cannot compile.
func checkSchema(root object, value any) error {
	schema, ok := value.(object)
	if _, boolean := value.(bool); !ok && !boolean {
		return fmt.Errorf("has %.40s in place of a schema", encode(value))
	}
	for _, keyword := range slices.Sorted(maps.Keys(schema)) {
		value := schema[keyword]
		if value == nil && keyword != "default" && keyword != "const" {
			delete(schema, keyword)
			continue
		}
		parts, ok := subschemas(root, keyword, value)
		if !ok {
			return fmt.Errorf("has a %q that is not valid: %.100s", keyword, encode(value))
		}
		for _, part := range parts {
			if err := checkSchema(root, part); err != nil {
				return err
			}
		}
	}
	if schema["type"] == "array" && schema["items"] == nil {
		schema["items"] = object{}
	}
	return nil
}

// subschemas returns the schemas under a keyword, and whether its value is valid.
func subschemas(root object, keyword string, value any) (_ []any, ok bool) {
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	switch keyword {
	case "$ref":
		return nil, resolve(root, value) != nil
	case "type":
		types := []any{"object", "array", "string", "number", "integer", "boolean", "null"}
		return nil, !slices.ContainsFunc(list, func(name any) bool { return !slices.Contains(types, name) })
	case "required":
		return nil, isList && !slices.ContainsFunc(list, func(name any) bool { _, ok := name.(string); return !ok })
	case "enum":
		return nil, isList
	case "allOf", "anyOf", "oneOf", "prefixItems":
		return list, isList
	case "items":
		return list, true
	case "additionalProperties", "propertyNames", "contains", "not", "if", "then", "else":
		return list, !isList
	case "properties", "patternProperties", "$defs", "definitions":
		named, ok := value.(object)
		list = nil
		for _, name := range slices.Sorted(maps.Keys(named)) {
			list = append(list, named[name])
		}
		return list, ok
	}
	return nil, true
}

// resolve returns what a JSON pointer into the schema itself names, or nil.
func resolve(root object, ref any) any {
	text, _ := ref.(string)
	text, err := url.PathUnescape(text)
	steps := strings.Split(text, "/")
	if err != nil || steps[0] != "#" {
		return nil
	}
	var at any = root
	for _, step := range steps[1:] {
		named, _ := at.(object)
		list, _ := at.([]any)
		if i, err := strconv.Atoi(step); err == nil && 0 <= i && i < len(list) {
			at = list[i]
		} else {
			at = named[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		}
	}
	return at
}

// decodeExact decodes JSON that is valid or absent, and rounds no number.
func decodeExact(raw json.RawMessage) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}

// encode is the inverse of decodeExact, for a model to read.
func encode(value any) json.RawMessage {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it was JSON before
	return bytes.TrimSpace(buf.Bytes())
}
