package writer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"

	"github.com/lode-agent/lode/lunclient"
)

// A Case is a call that lun must answer as expected. It has the first three
// fields or the last three. Values are compared as JSON, and numbers exactly.
type Case struct {
	Function string `json:"function,omitzero"`
	// Input is absent for no argument, and an array for several.
	Input  json.RawMessage `json:"input,omitzero"`
	Output json.RawMessage `json:"output,omitzero"`

	Graph  string                     `json:"graph,omitzero"`
	Inputs map[string]json.RawMessage `json:"inputs,omitempty"`
	// Outputs are those of the graph's first step. Each names the last node that
	// applies a function.
	Outputs map[string]json.RawMessage `json:"outputs,omitempty"`
}

func (c Case) validate(limits *lunclient.Limits) error {
	isFunction := c.Function != "" || c.Input != nil || c.Output != nil
	switch isGraph := c.Graph != "" || c.Inputs != nil || c.Outputs != nil; {
	case isFunction == isGraph:
		return errors.New("give function, input and output, or graph, inputs and outputs")
	case !lunclient.ValidName(c.Function + c.Graph):
		return fmt.Errorf("%.140q is not the name of a function or graph", c.Function+c.Graph)
	case c.Output == nil && len(c.Outputs) == 0:
		return errors.New("it expects no output")
	case limits != nil && !slices.Contains(limits.Current.Functions, c.Function) && !slices.Contains(limits.Current.Graphs, c.Graph):
		return fmt.Errorf("execution does not list %s", c.Function+c.Graph)
	}
	return nil
}

// try returns what is wrong with the answer. An error is a call that got none.
func (c Case) try(ctx context.Context, client *lunclient.Client, target lunclient.Target) (failures []string, err error) {
	if target.Name = c.Function + c.Graph; c.Function != "" {
		result, err := client.Call(ctx, target, c.Input)
		if err != nil {
			return nil, err
		}
		return mismatch(c.String(), result.Outcome, c.Output), nil
	}
	step, err := client.Step(ctx, target, lunclient.Feed{Inputs: c.Inputs})
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(c.Outputs)) {
		node, ok := step.Node(name)
		switch {
		case step.Error != nil:
			node.Error = step.Error
		case !ok:
			node.Error = new("the graph has no such node")
		case node.Skipped != nil:
			node.Error = new(fmt.Sprintf("it was skipped, as node %d failed", *node.Skipped))
		}
		failures = append(failures, mismatch(fmt.Sprintf("%v, at %s,", c, name), node.Outcome, c.Outputs[name])...)
	}
	return failures, nil
}

// String names the call.
func (c Case) String() string {
	switch {
	case c.Graph != "":
		inputs, _ := json.Marshal(c.Inputs) // they were decoded from JSON
		return fmt.Sprintf("The graph %s on %.500s", c.Graph, inputs)
	case c.Input != nil:
		return fmt.Sprintf("The function %s on %.500s", c.Function, c.Input)
	}
	return "The function " + c.Function
}

func mismatch(call string, got lunclient.Outcome, want json.RawMessage) []string {
	answer := "gave " + string(got.Output)
	switch {
	case got.Error != nil:
		answer = "failed: " + *got.Error
	case got.Output == nil:
		answer = "gave nothing"
	case sameJSON(decodeExactly(got.Output), decodeExactly(want)):
		return nil
	}
	return []string{fmt.Sprintf("%s should give %.1000s, and %.1000s", call, want, answer)}
}

func decodeExactly(valid json.RawMessage) (v any) {
	d := json.NewDecoder(bytes.NewReader(valid))
	d.UseNumber()
	_ = d.Decode(&v)
	return v
}

func sameJSON(a, b any) bool {
	switch a := a.(type) {
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, sameJSON)
	case map[string]any:
		b, ok := b.(map[string]any)
		return ok && maps.EqualFunc(a, b, sameJSON)
	case json.Number:
		b, _ := b.(json.Number)
		x, xOK := new(big.Rat).SetString(a.String())
		y, yOK := new(big.Rat).SetString(b.String())
		return a == b || xOK && yOK && x.Cmp(y) == 0
	}
	return a == b
}
