package lunclient

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"time"
)

// A Feed is what one step of a graph is given. The zero Feed starts a graph with no inputs.
type Feed struct {
	// Inputs may name only some of the graph's inputs.
	Inputs map[string]json.RawMessage
	// State is the previous step's, untouched. Nil starts afresh.
	State json.RawMessage
	// Now may not precede the previous step's. Zero means lun's clock.
	Now time.Time
	// RecoverInputs makes a value of the wrong type its node's error, where
	// otherwise the step is refused.
	RecoverInputs bool
}

// A Step is a graph after one step. lun keeps nothing of it.
type Step struct {
	Nodes []NodeState `json:"nodes"`
	// Changed lists each change of an outcome, in order. A node can recur.
	Changed []Change `json:"changed"`
	// State goes into the next step's [Feed]. It holds no authority, and is
	// good only for this graph of this build.
	State json.RawMessage `json:"state"`
	// NextCallAt is when a producer wants the next step, in Unix milliseconds.
	// It is nil if nothing is scheduled.
	NextCallAt *int64 `json:"nextCallAt"`
	// Error is set instead of all that if the graph could not be run.
	Error *string `json:"error,omitempty"`
	// Log is what was traced, a message to a line.
	Log string `json:"log,omitempty"`
	// Raw is the answer as it came.
	Raw json.RawMessage `json:"-"`
}

// A NodeState is a node with its latest outcome. With no output, error or
// Skipped it is still waiting for an argument.
type NodeState struct {
	Node
	Outcome
	// Skipped is the id of the argument whose failure kept the node from running.
	Skipped *int `json:"skipped,omitempty"`
}

// A Change is a node as it was at one moment of a step.
type Change struct {
	NodeState
	// Timestamp is in Unix milliseconds.
	Timestamp int64 `json:"timestamp"`
}

// Node returns the last node that applies the named function or, failing that,
// the input of that name.
func (s *Step) Node(name string) (node NodeState, ok bool) {
	for _, n := range s.Nodes {
		if name != "" && (n.Function == name || n.Input == name && node.Function == "") {
			node, ok = n, true
		}
	}
	return node, ok
}

// Step advances a graph once. The caller keeps the state, and takes the steps of
// one execution one at a time. A node that fails does not fail the step.
func (c *Client) Step(ctx context.Context, t Target, feed Feed) (*Step, error) {
	body := callBody{State: feed.State, RecoverInputs: feed.RecoverInputs}
	if feed.Inputs != nil {
		body.Inputs = feed.Inputs
	}
	if !feed.Now.IsZero() {
		body.Now = new(feed.Now.UnixMilli())
	}
	var s Step
	var err error
	if s.Raw, err = c.call(ctx, "graphs", t, body, &s); err != nil {
		return nil, err
	}
	if s.Nodes == nil && s.Error == nil {
		return nil, fmt.Errorf("%w: it has no nodes", ErrNoReply)
	}
	return &s, nil
}

// Run takes one step with feed, and then one at each wake-up that a producer
// asks for, until none is left. An error is the last thing that it yields.
//
// If feed.Now is set, time is simulated: Run goes straight to each wake-up and
// never sleeps. A run that outlasts its warrants should call [Client.Step] instead.
func (c *Client) Run(ctx context.Context, t Target, feed Feed) iter.Seq2[*Step, error] {
	return func(yield func(*Step, error) bool) {
		for next := feed; ; {
			step, err := c.Step(ctx, t, next)
			if !yield(step, err) || err != nil || step.NextCallAt == nil {
				return
			}
			next = Feed{State: step.State}
			if wake := time.UnixMilli(*step.NextCallAt); !feed.Now.IsZero() {
				next.Now = wake
			} else if err := sleep(ctx, max(time.Until(wake), idlePause(step))); err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

// idlePause keeps a clock that is ahead of lun's from calling in a tight loop.
func idlePause(s *Step) time.Duration {
	if len(s.Changed) > 0 {
		return 0
	}
	return 100 * time.Millisecond
}
