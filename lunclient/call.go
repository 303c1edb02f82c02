package lunclient

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/lode-agent/lode/policy/retry"
)

// A Target is a function or graph of a ready build, and the authority to call it with.
type Target struct {
	// Build is the build's id.
	Build string
	Name  string
	// Execution must list Name. If it is nil any name may be called, and no
	// effect is granted, not even Trace or Error.
	Execution *Execution
}

// An Outcome is what a function gave.
type Outcome struct {
	// Output is nil if the function gave none. A JSON null is an output.
	Output json.RawMessage `json:"output,omitempty"`
	// Error is set if the function threw, was denied an effect, or could not
	// decode its input. It is a pointer because the text may be empty.
	Error *string `json:"error,omitempty"`
}

// A Result is lun's answer to one call.
type Result struct {
	Outcome
	// Log is what was traced, a message to a line.
	Log string `json:"log,omitempty"`
	// Raw is the answer as it came.
	Raw json.RawMessage `json:"-"`
}

// Results is lun's answer to a batch.
type Results struct {
	// Outputs has an outcome for each input. They fail independently.
	Outputs []Outcome `json:"outputs"`
	// Error is set instead if the function cannot be called at all.
	Error *string `json:"error,omitempty"`
	// Log is what the whole batch traced.
	Log string `json:"log,omitempty"`
	// Raw is the answer as it came.
	Raw json.RawMessage `json:"-"`
}

// Call calls a function once. The input is nil for a function of no arguments,
// the value for one of one, and otherwise an array of the arguments.
//
// A function that fails is a [Result] like any other. A call is never retried,
// since its effects may have happened.
func (c *Client) Call(ctx context.Context, t Target, input json.RawMessage) (*Result, error) {
	var r Result
	var err error
	if r.Raw, err = c.call(ctx, "functions", t, callBody{Input: input}, &r); err != nil {
		return nil, err
	}
	if r.Output == nil && r.Error == nil {
		return nil, fmt.Errorf("%w: it has neither an output nor an error", ErrNoReply)
	}
	return &r, nil
}

// Batch calls a function once for each input, in one request.
func (c *Client) Batch(ctx context.Context, t Target, inputs []json.RawMessage) (*Results, error) {
	var r Results
	var err error
	if r.Raw, err = c.call(ctx, "functions", t, callBody{Inputs: copyOf(inputs)}, &r); err != nil {
		return nil, err
	}
	if r.Error == nil && len(r.Outputs) != len(inputs) {
		return nil, fmt.Errorf("%w: it has %d outputs for %d inputs", ErrNoReply, len(r.Outputs), len(inputs))
	}
	return &r, nil
}

// A callBody holds data and authority side by side, as lun wants them. Data is
// only ever the value of a key, so it cannot add one.
type callBody struct {
	Input         json.RawMessage `json:"input,omitempty"`
	Inputs        any             `json:"inputs,omitempty"` // a list for a function, a map for a graph
	State         json.RawMessage `json:"state,omitempty"`
	Now           *int64          `json:"now,omitempty"`
	RecoverInputs bool            `json:"recoverInputs,omitempty"`
	*authority
}

// call posts body, once, to the route of that kind: "functions" or "graphs".
func (c *Client) call(ctx context.Context, kind string, t Target, body callBody, reply any) (json.RawMessage, error) {
	path, err := buildPath(t.Build)
	if err != nil {
		return nil, err
	}
	if !ValidName(t.Name) {
		return nil, fmt.Errorf("%.80q is not the name of a function or graph", t.Name)
	}
	if e := t.Execution; e != nil {
		permitted := e.bounds.Functions
		if kind == "graphs" {
			permitted = e.bounds.Graphs
		}
		if !slices.Contains(permitted, t.Name) {
			return nil, fmt.Errorf("%s is not among the %s that the caller permits: %v", t.Name, kind, permitted)
		}
		if body.authority, err = e.reveal(time.Now()); err != nil {
			return nil, err
		}
	}
	return c.exchange(ctx, request{
		path:     path + "/" + kind + "/" + t.Name,
		body:     body,
		retry:    retry.Policy{Attempts: 1},
		warrants: t.Execution.warrants(),
	}, reply)
}
