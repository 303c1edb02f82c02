// Package args describes, decodes and checks the arguments of a tool.
//
// A struct type is read once into a tree of shapes. The schema and the decoder
// both work from that tree, which is what keeps them in agreement.
package args

import (
	"encoding/json"
	"fmt"
	"reflect"
	"sync"
)

// A Spec is the immutable description of one struct type.
type Spec struct {
	root         *shape
	schema       json.RawMessage
	strictSchema json.RawMessage
}

// specs maps each type to a func() (*Spec, error) that computes its Spec once.
var specs sync.Map

// For returns the Spec of t, or the reason why t cannot hold a tool's arguments.
func For(t reflect.Type) (*Spec, error) {
	once, ok := specs.Load(t)
	if !ok {
		once, _ = specs.LoadOrStore(t, sync.OnceValues(func() (*Spec, error) { return newSpec(t) }))
	}
	return once.(func() (*Spec, error))()
}

func newSpec(t reflect.Type) (*Spec, error) {
	if t.Kind() != reflect.Struct || decodesItself(t) {
		return nil, fmt.Errorf("the arguments must be a plain struct, not %s", t)
	}
	spec := new(Spec)
	err := catch(func() (err error) {
		if spec.root, err = shapeOf(t, nil); err != nil {
			return err
		}
		if spec.schema, err = schemaOf(spec.root, false); err != nil {
			return err
		}
		spec.strictSchema, err = schemaOf(spec.root, true)
		return err
	})
	if err != nil {
		return nil, err
	}
	return spec, nil
}

// Schema returns the JSON Schema, which the caller must not change.
func (s *Spec) Schema(strict bool) json.RawMessage {
	if strict {
		return s.strictSchema
	}
	return s.schema
}

// Decode stores arguments in target, a pointer to a zero value of the Spec's
// type. The error is one line for a model to read.
func (s *Spec) Decode(arguments []byte, strict bool, target any) error {
	object, err := objectText(arguments)
	if err != nil {
		return err
	}
	d := decoder{strict: strict}
	d.value(s.root, object, reflect.ValueOf(target).Elem(), "")
	return d.err()
}

// catch turns a panic, which is how the schema and validation libraries report
// a bad definition, into an error.
func catch(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return f()
}
