package lode

import (
	"context"
	"fmt"

	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/provider"
)

// directDispatcher is the dispatcher for callers other than the model, who have no run to
// pause with a question or an approval, or to lend to a sub-agent.
func (r *loadedSession) directDispatcher(ctx context.Context) (*dispatcher, error) {
	d, err := r.newDispatcher(ctx, taskTool(nil))
	if err != nil {
		return nil, err
	}
	d.direct = true
	return d.without(func(t Tool) bool { return d.approvals.Covers(t.Name()) || named(askUserName, taskName)(t) }), nil
}

// Tools returns the tools that [Session.Call] would run now.
func (s *Session) Tools(ctx context.Context) (tools []Tool, err error) {
	err = s.use(ctx, func(ctx context.Context, r *loadedSession) error {
		d, err := r.directDispatcher(ctx)
		if err == nil {
			tools = d.Offered()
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
	call := provider.Call{ID: "call_" + state.NewID(), Name: name, Arguments: string(arguments)}
	err = s.use(ctx, func(ctx context.Context, r *loadedSession) error {
		d, err := r.directDispatcher(ctx)
		if err != nil {
			return err
		}
		out := d.callAndLog(ctx, call)
		result = out.result
		return out.halt
	})
	return result, err
}

// callAndLog makes a call that is no part of the session's conversation, and logs it.
func (d *dispatcher) callAndLog(ctx context.Context, call provider.Call) outcome {
	started := false
	out := d.call(ctx, call, func() error {
		started = true
		return d.recordStart(ctx, call.Name, state.Note{Direct: &call})
	})
	var err error
	switch e := state.CallEntry(call, loop.ResultOf(call, out.result)); {
	case out.awaitsApproval():
	case started:
		err = d.recordWork(ctx, func(t *transaction) { t.Add(e) })
	default:
		err = d.session.record(e, true)
	}
	if err != nil {
		out.halt = fmt.Errorf("log the call of %s: %w", call.Name, err)
	}
	return out
}

const maxArgumentBytes = 16 << 20
