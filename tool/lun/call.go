package lun

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/invopop/jsonschema"

	"github.com/lode-agent/lode/lunclient"
	"github.com/lode-agent/lode/tool"
)

const maxAnswer = 20_000 // characters

type callArgs struct {
	Kind string   `json:"kind" validate:"oneof=function graph"`
	Name string   `json:"name" jsonschema_description:"The public name in lun.json."`
	Body callBody `json:"body,omitzero" jsonschema_description:"For a function: {} with no argument, {\"input\": x} with one, {\"input\": [x, y]} with several, or {\"inputs\": [x1, x2]} for one call per item. For a graph: {\"inputs\": {\"name\": x}}. No other key."`
}

// A callBody is all that a model may send. It has no room for authority or for
// a graph's state, and its text is never passed on: only these values are.
type callBody struct{ input, inputs json.RawMessage }

func (callBody) JSONSchema() *jsonschema.Schema { return &jsonschema.Schema{Type: "object"} }

func (b *callBody) UnmarshalJSON(data []byte) error {
	var quoted string
	if json.Unmarshal(data, &quoted) == nil {
		data = []byte(quoted) // some models send an object inside a string
	}
	var members map[string]json.RawMessage
	if json.Unmarshal(data, &members) != nil {
		return errors.New("it must be an object")
	}
	for _, key := range slices.Sorted(maps.Keys(members)) {
		if key != "input" && key != "inputs" {
			return fmt.Errorf("it takes only input or inputs, not %.40q: authority and graph state are the caller's", key)
		}
	}
	*b = callBody{members["input"], members["inputs"]}
	return nil
}

func (a callArgs) Validate() error {
	switch input, inputs := a.Body.input, a.Body.inputs; {
	case !lunclient.ValidName(a.Name):
		return errors.New("'name' must be at most 128 characters of dot-separated words, as in lun.json")
	case a.Kind == "graph" && (input != nil || inputs != nil && inputs[0] != '{'):
		return errors.New(`a graph's 'body' is {"inputs": {"name": value}}`)
	case a.Kind == "function" && inputs != nil && (input != nil || inputs[0] != '['):
		return errors.New(`a function's 'body' is either {"input": value} or {"inputs": [value, …]}`)
	}
	return nil
}

// Target returns the named function or graph of the last ready build, with the
// session's authority. Hand it to opts.Client to call it as the model would.
func Target(opts Options, name string) (lunclient.Target, error) {
	if err := opts.usable(); err != nil {
		return lunclient.Target{}, err
	}
	ready := opts.Builds().Ready
	if ready.ID == "" {
		return lunclient.Target{}, errors.New("there is no build yet that is ready: publish, then call lun_build")
	}
	limits, execution := opts.execution()
	if limits != nil {
		if execution == nil {
			return lunclient.Target{}, errors.New("the execution context was lost in a restart: the caller must send it again")
		}
		if err := limits.Admit(execution); err != nil {
			return lunclient.Target{}, err
		}
	}
	return lunclient.Target{Build: ready.ID, Name: name, Execution: execution}, nil
}

// Call returns the tool "lun_call", which calls a function, or takes a graph's
// first step, on the last ready build. The result is lun's answer, and is an
// error if that has a top-level "error".
func Call(opts Options) tool.Tool {
	const description = "Call a function, or run the first step of a graph, on the last ready lun build. " +
		"You supply only data. An effect that the caller has not granted is denied, even Trace or Error: report a denial, do not work around it."
	return tool.New("lun_call", description, func(ctx context.Context, in callArgs) (tool.Result, error) {
		answer, err := call(ctx, opts, in)
		if err != nil {
			return tool.Errorf("lun_call failed: %v", err), nil
		}
		return present(answer, opts.Builds()), nil
	}).With(tool.UsesNetwork)
}

func call(ctx context.Context, opts Options, in callArgs) (json.RawMessage, error) {
	target, err := Target(opts, in.Name)
	if err != nil {
		return nil, err
	}
	switch {
	case in.Kind == "graph":
		var feed lunclient.Feed
		_ = json.Unmarshal(in.Body.inputs, &feed.Inputs) // absent, or an object
		step, err := opts.Client.Step(ctx, target, feed)
		if err != nil {
			return nil, err
		}
		return step.Raw, nil
	case in.Body.inputs != nil:
		var inputs []json.RawMessage
		_ = json.Unmarshal(in.Body.inputs, &inputs) // an array
		results, err := opts.Client.Batch(ctx, target, inputs)
		if err != nil {
			return nil, err
		}
		return results.Raw, nil
	default:
		result, err := opts.Client.Call(ctx, target, in.Body.input)
		if err != nil {
			return nil, err
		}
		return result.Raw, nil
	}
}

// present shows lun's answer as it came, since clients parse it, unless it is
// from an older commit than the model last built or is too long.
func present(answer json.RawMessage, builds Builds) tool.Result {
	var members map[string]json.RawMessage
	_ = json.Unmarshal(answer, &members) // the client has decoded it as an object
	failed := len(members["error"]) > 0 && members["error"][0] == '"'
	if builds.Last != builds.Ready {
		members["_note"], _ = json.Marshal("The last build failed. This answer is from commit " + builds.Ready.Commit + ".")
		answer, _ = json.Marshal(members)
	}
	// These two repeat the values in "nodes".
	for _, key := range []string{"state", "changed"} {
		if members[key] != nil && utf8.RuneCount(answer) > maxAnswer {
			delete(members, key)
			answer, _ = json.Marshal(members)
		}
	}
	return tool.Result{Content: cut(string(answer), maxAnswer), IsError: failed}
}
