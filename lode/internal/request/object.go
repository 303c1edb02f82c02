// Package request reads and checks what users send: the JSON of a session request or
// a message, and its parts. Its errors are worded for the sender.
package request

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// An Object is the members of a JSON object.
type Object map[string]json.RawMessage

// Parse reads a JSON object. Blank text counts as an empty one.
func Parse(data []byte) (Object, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) {
		return nil, errors.New("the JSON is not valid UTF-8")
	}
	o := Object{}
	if len(bytes.TrimSpace(data)) == 0 {
		return o, nil
	}
	err = json.Unmarshal(data, &o)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:syntax.Offset], []byte("\n"))
		return nil, fmt.Errorf("not valid JSON at line %d: %w", line, err)
	} else if err != nil || o == nil {
		return nil, errors.New("the JSON is not an object")
	}
	return o, nil
}

// Decode stores the named member in v, unless it is absent or null.
func (o Object) Decode(name string, v any) error {
	data, ok := o[name]
	if !ok || string(data) == "null" {
		return nil
	}
	err := json.Unmarshal(data, v)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field != "" {
			name += "." + mismatch.Field
		}
		return fmt.Errorf("%s cannot be a JSON %s", name, mismatch.Value)
	} else if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func (o Object) nonEmpty(name string, text *string) error {
	if string(o[name]) == `""` {
		return fmt.Errorf("%s is empty", name)
	}
	return o.Decode(name, text)
}
