package args

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// A RawSpec describes arguments by a schema that has no Go type.
type RawSpec struct {
	schema json.RawMessage
	keys   []string
}

// ForSchema returns the RawSpec of schema, which must describe an object.
func ForSchema(schema json.RawMessage) (*RawSpec, error) {
	var root struct {
		Type       string                     `json:"type"`
		Properties map[string]json.RawMessage `json:"properties"`
	}
	if !json.Valid(schema) {
		return nil, errors.New("the schema is not valid JSON")
	}
	if json.Unmarshal(schema, &root) != nil || root.Type != "object" {
		return nil, errors.New(`the schema must have the form {"type":"object","properties":{...}}`)
	}
	return &RawSpec{slices.Clone(schema), slices.Sorted(maps.Keys(root.Properties))}, nil
}

// Schema returns the JSON Schema, which the caller must not change.
func (s *RawSpec) Schema() json.RawMessage { return s.schema }

// Check returns a copy of the JSON object that arguments hold.
func (s *RawSpec) Check(arguments []byte, strict bool) (json.RawMessage, error) {
	object, err := objectText(arguments)
	if err != nil {
		return nil, err
	}
	d := decoder{strict: strict}
	if strict {
		d.members(object, s.keys, "")
	}
	return slices.Clone(object), d.err()
}

// objectText returns the JSON object that a model meant by arguments.
// Malformed text is never repaired: half of a file is worse than none.
func objectText(arguments []byte) (json.RawMessage, error) {
	if len(bytes.TrimSpace(arguments)) == 0 {
		return json.RawMessage("{}"), nil
	}
	var text json.RawMessage
	if err := json.Unmarshal(arguments, &text); err != nil {
		return nil, fmt.Errorf("not valid JSON (%w); the call was cut off or malformed, and did not run", err)
	}
	if isNull(text) || string(text) == `""` {
		return json.RawMessage("{}"), nil
	}
	if text = unwrap(text); text[0] != '{' {
		return nil, errors.New("they must be a JSON object")
	}
	return text, nil
}

// unwrap returns the JSON value inside text, if text is a string that holds
// one, and otherwise text itself.
func unwrap(text json.RawMessage) json.RawMessage {
	var quoted string
	var inner json.RawMessage
	if text[0] != '"' || json.Unmarshal(text, &quoted) != nil || json.Unmarshal([]byte(quoted), &inner) != nil || isNull(inner) {
		return text
	}
	return inner
}

func isNull(text json.RawMessage) bool { return string(text) == "null" }
