package lode

import (
	"cmp"
	"context"

	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/lode/internal/wire"
)

// Context says how full a model's context is.
type Context struct {
	// Tokens is the size of the prompt and the conversation: the provider's latest
	// count, and an estimate for what has come since.
	Tokens int
	// Window is how many the model takes, or zero if that is not known.
	Window int
}

// Compact replaces the conversation with a summary, in what the model sees, and waits
// for that as [Session.Run] does. The log keeps everything, and has the work as a
// run of no steps. The session must be idle.
func (s *Session) Compact(ctx context.Context) error {
	var op *operation
	if err := s.control(ctx, func(r *loadedSession, t *transaction) error {
		if t.Meta.Phase() != StateIdle {
			return conflictf("the conversation cannot be compacted while the session is %s", t.Meta.Phase())
		} else if !r.Addressed {
			return conflictf("there is no conversation to compact")
		}
		t.compacts = true
		t.StartRun("Compacting the conversation.")
		err := r.commitAndStart(ctx, t)
		op = r.operation
		return err
	}); err != nil {
		return err
	}
	_, err := s.conclude(ctx, op)
	return err
}

// Clear starts a fresh conversation: the model forgets all that was said, and its
// task list. The files, the settings, the grants and the log stay. The session must be idle.
func (s *Session) Clear(ctx context.Context) error {
	return s.control(ctx, func(r *loadedSession, t *transaction) error {
		if t.Meta.Phase() != StateIdle {
			return conflictf("the conversation cannot be cleared while the session is %s", t.Meta.Phase())
		}
		t.Meta.Todos, t.Meta.Form = nil, nil
		t.AddEvent(EventCleared, "The model has forgotten the conversation so far. The files are as they were.")
		return r.commit(t)
	})
}

// compact is the work of a run that [Session.Compact] started. It touches no file.
func (r *run) compact(ctx context.Context) error {
	if err := r.equip(ctx); err != nil {
		return err
	}
	return r.loop.Compact(ctx)
}

// noteContext needs no commit of its own: the end of the run stores the head.
func (r *loadedSession) noteContext(size loop.Size) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Meta.Context = wire.Context{Tokens: cmp.Or(size.Tokens, r.Meta.Context.Tokens), Window: size.Window}
}

// contextOf prefers the window that a run has seen, which the model's server may have told.
func (e *Engine) contextOf(m *state.Meta, live map[string]any) Context {
	c := Context(m.Context)
	if c.Window == 0 {
		model, _ := e.modelInfo(&transaction{Transaction: state.Transaction{Meta: *m, Live: live}})
		c.Window = model.ContextWindow
	}
	return c
}
