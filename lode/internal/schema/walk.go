package schema

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

var errTooComplex = errors.New("the schema applies too many parts to one value, or refers to itself without end")

// A walker looks at every part of a schema.
type walker struct {
	root   *jsonschema.Schema
	budget int // for all of its own work
}

func (w *walker) check(s *jsonschema.Schema) error {
	for _, name := range append([]string{s.Type}, s.Types...) {
		if !slices.Contains([]string{"", "object", "array", "string", "number", "integer", "boolean", "null"}, name) {
			return fmt.Errorf("%.40q is not a type", name)
		}
	}
	left := maxWork
	if err := w.apply(s, &left); err != nil {
		return err
	}
	for _, part := range slices.Concat(sameValue(s), otherValues(s)) {
		if err := w.check(part); err != nil {
			return err
		}
	}
	return nil
}

// apply counts the parts that s applies to one value.
func (w *walker) apply(s *jsonschema.Schema, left *int) error {
	if *left, w.budget = *left-1, w.budget-1; *left < 0 || w.budget < 0 {
		return errTooComplex
	}
	parts := sameValue(s)
	if s.Ref != "" || s.DynamicRef != "" {
		target := w.find(s.Ref)
		if target == nil || s.DynamicRef != "" {
			return errors.New(`a reference must be "#", "#/$defs/NAME" or "#/definitions/NAME"`)
		}
		parts = append(parts, target)
	}
	for _, part := range parts {
		if err := w.apply(part, left); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) find(ref string) *jsonschema.Schema {
	if name, ok := strings.CutPrefix(ref, "#/$defs/"); ok {
		return w.root.Defs[name]
	} else if name, ok := strings.CutPrefix(ref, "#/definitions/"); ok {
		return w.root.Definitions[name]
	} else if ref == "#" {
		return w.root
	}
	return nil
}

// sameValue lists the parts of s that judge the value that s does.
func sameValue(s *jsonschema.Schema) []*jsonschema.Schema {
	return present(s.AllOf, s.AnyOf, s.OneOf, []*jsonschema.Schema{s.Not, s.If, s.Then, s.Else}, valuesOf(s.DependentSchemas), valuesOf(s.DependencySchemas))
}

// otherValues lists the rest.
func otherValues(s *jsonschema.Schema) []*jsonschema.Schema {
	return present(valuesOf(s.Defs), valuesOf(s.Definitions), valuesOf(s.Properties), valuesOf(s.PatternProperties), s.PrefixItems, s.ItemsArray,
		[]*jsonschema.Schema{s.Items, s.AdditionalItems, s.Contains, s.UnevaluatedItems, s.AdditionalProperties, s.PropertyNames, s.UnevaluatedProperties})
}

func valuesOf(named map[string]*jsonschema.Schema) []*jsonschema.Schema {
	return slices.Collect(maps.Values(named))
}

func present(lists ...[]*jsonschema.Schema) []*jsonschema.Schema {
	return slices.DeleteFunc(slices.Concat(lists...), func(s *jsonschema.Schema) bool { return s == nil })
}
