// Package schema checks a model's answer against a JSON Schema that came in a request.
package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

const (
	maxBytes = 64 << 10
	// maxWork bounds the subschemas that are applied to one value. References can
	// double it with each line, and a validation cannot be interrupted.
	maxWork = 1000
	// maxDepth bounds an answer's nesting, with which a recursive schema's work can double too.
	maxDepth = 16
)

// A Schema describes an object.
type Schema struct {
	resolved *jsonschema.Resolved
}

// Compile refuses a schema that no answer could pass, or that would take for ever to check.
func Compile(text json.RawMessage) (*Schema, error) {
	var root jsonschema.Schema
	if len(text) > maxBytes {
		return nil, fmt.Errorf("the schema is over %d bytes", maxBytes)
	} else if err := json.Unmarshal(text, &root); err != nil {
		return nil, err
	} else if root.Type != "object" {
		return nil, errors.New(`the schema must have the type "object"`)
	}
	switch {
	case strings.Contains(root.Schema, "draft-07"):
		root.Schema = "http://json-schema.org/draft-07/schema#"
	case root.Schema == "", strings.Contains(root.Schema, "2020-12"):
		root.Schema = ""
	default:
		return nil, fmt.Errorf("$schema is %.80q: use draft 2020-12 or 7, or leave it out", root.Schema)
	}
	resolved, err := root.Resolve(nil)
	if err != nil {
		return nil, err
	}
	w := walker{root: &root, budget: maxWork * maxWork}
	return &Schema{resolved}, w.check(&root)
}

// Check returns the answer, less the nulls that stand for members which were left
// out: a model that must fill in every member sends those.
func (s *Schema) Check(answer json.RawMessage) (json.RawMessage, error) {
	var value any
	if err := json.Unmarshal(answer, &value); err != nil {
		return nil, err
	} else if depthOf(value) > maxDepth {
		return nil, fmt.Errorf("the answer is nested more than %d deep", maxDepth)
	}
	err := s.resolved.Validate(value)
	if err == nil || !bytes.Contains(answer, []byte("null")) {
		return answer, err
	}
	if s.resolved.Validate(withoutNulls(value)) != nil {
		return nil, err
	}
	exact := json.NewDecoder(bytes.NewReader(answer))
	exact.UseNumber() // so that no digit is lost
	if err := exact.Decode(&value); err != nil {
		return nil, err
	}
	return json.Marshal(withoutNulls(value))
}

func children(value any) []any {
	if object, ok := value.(map[string]any); ok {
		return slices.Collect(maps.Values(object))
	}
	list, _ := value.([]any)
	return list
}

func depthOf(value any) (depth int) {
	for _, child := range children(value) {
		depth = max(depth, 1+depthOf(child))
	}
	return depth
}

// withoutNulls changes value in place.
func withoutNulls(value any) any {
	if object, ok := value.(map[string]any); ok {
		maps.DeleteFunc(object, func(_ string, member any) bool { return member == nil })
	}
	for _, child := range children(value) {
		withoutNulls(child)
	}
	return value
}
