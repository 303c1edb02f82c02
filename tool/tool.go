package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"

	"github.com/lode-agent/lode/tool/internal/args"
)

// A Tool is a function that a model can call, made by [New] or [Raw].
// It is an immutable value. A mistake in its definition is kept in [Tool.Err]
// and reported by [NewSet], so tools can be written straight into a list.
type Tool struct {
	name        string
	description string
	readOnly    bool
	strict      bool
	unlisted    bool
	effects     Effects
	err         error

	schema func(strict bool) json.RawMessage
	bind   func(arguments []byte, strict bool) (invocation, error)

	arguments reflect.Type // nil for a raw tool
	preview   func(ctx context.Context, arguments any) (FileChange, error)
}

// An invocation is a tool's function, bound to arguments that passed its checks.
type invocation struct {
	run   func(context.Context) (Result, error)
	shell ShellArguments // nil for any other arguments

	arguments any // a pointer to them, for the preview
	followsUp bool
}

// New returns a tool that calls fn. In must be a struct; the package
// documentation describes its tags. The name is 1 to 64 ASCII letters, digits,
// underscores and hyphens.
//
// An Out of type string or [Result] reaches the model as it is, and any other
// as JSON. An error from fn becomes an error result; it does not end the run.
//
// Each type is examined only once, so building tools for each session is cheap.
func New[In, Out any](name, description string, fn func(context.Context, In) (Out, error)) Tool {
	t := Tool{name: name, description: description, arguments: reflect.TypeFor[In]()}
	spec, err := args.For(t.arguments)
	if t.err = definitionError(name, fn != nil, err); t.err != nil {
		return t
	}
	t.schema = spec.Schema
	t.bind = func(arguments []byte, strict bool) (invocation, error) {
		var in In
		if err := spec.Decode(arguments, strict, &in); err != nil {
			return invocation{}, err
		}
		shell, _ := any(&in).(ShellArguments)
		followUp, ok := any(&in).(FollowUpArguments)
		return invocation{arguments: &in, shell: shell, followsUp: ok && followUp.FollowsUp(), run: func(ctx context.Context) (Result, error) {
			out, err := fn(ctx, in)
			if err != nil {
				return Result{}, err
			}
			return resultOf(out)
		}}, nil
	}
	return t
}

// Raw returns a tool whose schema is known only at run time. The schema must
// have the type "object", and is advertised as it is. The function receives a
// JSON object, and must itself check it against the schema.
func Raw(name, description string, schema json.RawMessage, fn func(context.Context, json.RawMessage) (Result, error)) Tool {
	t := Tool{name: name, description: description}
	spec, err := args.ForSchema(schema)
	if t.err = definitionError(name, fn != nil, err); t.err != nil {
		return t
	}
	t.schema = func(bool) json.RawMessage { return spec.Schema() }
	t.bind = func(arguments []byte, strict bool) (invocation, error) {
		object, err := spec.Check(arguments, strict)
		return invocation{run: func(ctx context.Context) (Result, error) { return fn(ctx, object) }}, err
	}
	return t
}

// portableName matches the names that every model API accepts.
var portableName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)

func definitionError(name string, hasFunction bool, schemaErr error) error {
	switch {
	case !portableName.MatchString(name):
		return fmt.Errorf("tool %q: a name must be 1 to 64 ASCII letters, digits, underscores or hyphens", name)
	case !hasFunction:
		return fmt.Errorf("tool %q: its function is nil", name)
	case schemaErr != nil:
		return fmt.Errorf("tool %q: %w", name, schemaErr)
	}
	return nil
}

// ReadOnly returns a copy of t that is marked as having no effect. Its calls
// need not be synced to disk, and may run in parallel.
func (t Tool) ReadOnly() Tool {
	t.readOnly, t.effects = true, 0
	return t
}

// Strict returns a copy of t that refuses unknown keys and null values.
// For a [Raw] tool that covers the top level only.
func (t Tool) Strict() Tool {
	t.strict = true
	return t
}

// Unlisted returns a copy of t that is not offered to a model. A call of it still runs.
func (t Tool) Unlisted() Tool {
	t.unlisted = true
	return t
}

// Broken returns a copy of t whose [Tool.Err] says why it can never work, as
// when it lacks a directory or a program. If why is nil, it returns t.
func (t Tool) Broken(why error) Tool {
	if why != nil && t.err == nil {
		t.err = fmt.Errorf("tool %q cannot work: %w", t.name, why)
	}
	return t
}

// Name returns the name that the model calls the tool by.
func (t Tool) Name() string { return t.name }

// Description returns what the model is told about the tool.
func (t Tool) Description() string { return t.description }

// Schema returns a copy of the arguments' JSON Schema, or nil if t has an error.
func (t Tool) Schema() json.RawMessage {
	if t.Err() != nil {
		return nil
	}
	return slices.Clone(t.schema(t.strict))
}

// IsReadOnly reports whether t was marked by [Tool.ReadOnly].
func (t Tool) IsReadOnly() bool { return t.readOnly }

// Err returns what is wrong with the tool's definition, or why it is [Tool.Broken].
func (t Tool) Err() error {
	if t.err == nil && t.bind == nil {
		return errors.New("the zero Tool cannot be used: make one with New or Raw")
	}
	return t.err
}
