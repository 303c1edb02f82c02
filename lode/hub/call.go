package hub

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/hub/api"
)

const overDiskNote = "the session is over its disk quota, or has a directory that cannot be read and so not measured: until that is mended, it can only read and delete files"

// audit admits work, which is a call of the named tool, and audits it.
func (s *session) audit(ctx context.Context, tool string, e *api.Event, work func(overDisk bool) error) error {
	if !s.caller.tools().Allows(tool) {
		return forbidden("this token does not allow the tool " + tool)
	}
	overDisk, done, err := s.hub.admit(s.Session)
	if err != nil {
		return err
	}
	defer done()
	return s.hub.audit(ctx, e, func() error { return work(overDisk) })
}

// audit records e before work, so that no crash can hide the call, and again
// with what work has added.
func (h *Hub) audit(ctx context.Context, e *api.Event, work func() error) (err error) {
	e.Unfinished = "no result: it is still running, or the hub died"
	if *e, err = h.db.Record(ctx, *e); err != nil {
		return err
	}
	start := time.Now()
	err = work()
	e.MS, e.Unfinished = time.Since(start).Milliseconds(), ""
	if err != nil {
		refused := h.refusalOf(err)
		err, e.Unfinished, e.Code = refused, h.redact(refused.Error()), refused.Failure.Error.Code
	}
	if lost := h.db.Complete(context.WithoutCancel(ctx), *e); lost != nil {
		return lost
	}
	return err
}

// noteCall adds a tool's call to e, and returns the function that adds its result.
func (h *Hub) noteCall(e *api.Event, name string, arguments []byte) (noteResult func(lode.ToolResult)) {
	in, out := new(capture), new(capture)
	_, _ = in.Write(arguments)
	e.Command, e.Stdin, e.StdinBytes = name, h.audited(in), in.total
	return func(result lode.ToolResult) {
		_, _ = io.WriteString(out, result.Content)
		e.Exit, e.Stdout, e.StdoutBytes = new(0), h.audited(out), out.total
		e.Truncated = max(in.total, out.total) > auditBytes
		if result.IsError {
			*e.Exit = 1
		}
	}
}

// enter makes a call through the lode session, so that its policy and hooks apply.
func (s *session) enter(ctx context.Context, tool string, arguments []byte) (lode.ToolResult, error) {
	result, err := s.core.Call(ctx, tool, arguments)
	switch {
	case errors.Is(err, lode.ErrNotFound):
		err = errNoSession
	case errors.Is(err, lode.ErrInvalid):
		err = invalidf("%v", err)
	case err != nil && ctx.Err() != nil:
		err = stopped(ctx)
	}
	return result, err
}

// stopped says why a call was cut short.
func stopped(ctx context.Context) error {
	if refused, ok := errors.AsType[*refusal](context.Cause(ctx)); ok {
		return refused
	} else if ctx.Err() != nil {
		return errCallerGone
	}
	return errNoSession
}

// Call runs and audits a tool of one of the hub's toolkits.
func (s *session) Call(ctx context.Context, name string, arguments []byte) (lode.ToolResult, error) {
	return unlessRevoked(ctx, s.hub, func() (lode.ToolResult, error) { return s.callToEnd(ctx, name, arguments) })
}

func (s *session) callToEnd(ctx context.Context, name string, arguments []byte) (result lode.ToolResult, err error) {
	e := s.caller.event(api.OpCall, s.ID)
	noteResult := s.hub.noteCall(&e, name, arguments)
	err = s.audit(ctx, name, &e, func(overDisk bool) (err error) {
		reads := slices.ContainsFunc(s.hub.tools, func(t lode.Tool) bool { return t.Name() == name && t.IsReadOnly() })
		if overDisk && !reads {
			return overLimitf(overDiskNote)
		}
		if result, err = s.enter(ctx, name, arguments); err == nil {
			noteResult(result)
		}
		return err
	})
	return result, err
}
