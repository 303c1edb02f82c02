package lode

import (
	"context"
	"fmt"
	"slices"

	"github.com/lode-agent/lode/provider"
)

// directDoor is the door for callers other than the model, who have no run to
// pause with a question or an approval, or to lend to a sub-agent.
func (r *resident) directDoor(ctx context.Context) (*door, error) {
	d, err := r.door(ctx)
	if err != nil {
		return nil, err
	}
	return d.without(slices.Concat(d.approve, []string{askUserName, taskName})...), nil
}

// Tools returns the tools that [Session.Call] would run now.
func (s *Session) Tools(ctx context.Context) (tools []Tool, err error) {
	err = s.use(ctx, func(ctx context.Context, r *resident) error {
		d, err := r.directDoor(ctx)
		if err == nil {
			tools = d.offered()
		}
		return err
	})
	return tools, err
}

// Call runs one of the session's tools without a model, under the same policy
// and hooks, and logs it. Calls may run beside each other and beside a run.
// A call that is denied, invalid or fails is a result, not an error.
func (s *Session) Call(ctx context.Context, name string, arguments []byte) (result ToolResult, err error) {
	if len(name)+len(arguments) > maxArgumentBytes {
		return result, invalidf("the call is over %d bytes", maxArgumentBytes)
	}
	call := provider.Call{ID: "call_" + newID(), Name: name, Arguments: string(arguments)}
	err = s.use(ctx, func(ctx context.Context, r *resident) error {
		d, err := r.directDoor(ctx)
		if err != nil {
			return err
		}
		result, err = d.callAside(ctx, call)
		return err
	})
	return result, err
}

// callAside runs a call that is no part of the session's conversation, and logs it.
func (d *door) callAside(ctx context.Context, call provider.Call) (ToolResult, error) {
	started := false
	result, err := d.call(ctx, call, func() error {
		started = true
		return d.session.noteStart(ctx, d, call.Name, note{Direct: &call})
	})
	var logErr error
	if e := callEntry(call, resultOf(call, result)); started {
		logErr = d.session.keepWork(ctx, d.kit.checkout, func(t *transaction) { t.add(e) })
	} else {
		logErr = d.session.record(e, true)
	}
	if logErr != nil {
		return result, fmt.Errorf("log the call of %s: %w", call.Name, logErr)
	}
	return result, err
}

const maxArgumentBytes = 16 << 20

func callEntry(call provider.Call, result provider.Result) Entry {
	return Entry{Type: EntryCall, Calls: []provider.Call{call}, Results: []provider.Result{result}}
}
