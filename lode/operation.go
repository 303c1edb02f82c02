package lode

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/lode-agent/lode/lode/internal/approval"
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/lode/internal/worktree"
)

// An operation is the work that keeps a session busy: a checkout, a run, or one and
// then the other. A session has at most one.
type operation struct {
	session *loadedSession
	ctx     context.Context
	cancel  context.CancelCauseFunc

	// provisional means that the session is not to outlive a failed checkout,
	// because its creator is still waiting. It is set before the operation is seen.
	provisional bool

	opened  chan struct{} // closed when the checkout, if any, is over
	openErr error

	deadline *time.Timer // for the budget's seconds
	hosts    approval.Hosts

	done     chan struct{}
	released chan struct{} // closed after done, once it no longer counts as a user of the session
	entries  int           // the length of the log at its end
	result   runEnd
	err      error
}

// commitAndStart commits t and, if that makes the session busy, starts its operation.
// The operation keeps the values of ctx, but outlives it. The caller holds r.mu.
func (r *loadedSession) commitAndStart(ctx context.Context, t *transaction) error {
	if r.operation != nil || !t.Meta.Busy() {
		return r.commit(t)
	}
	if r.ctx.Err() != nil { // nobody would stop the operation
		return context.Cause(r.ctx)
	}
	e, continues := r.engine, r.Meta.Question != nil || t.takesOver
	if err := e.checkRoom(); err != nil {
		return err
	}
	select {
	case e.slots <- struct{}{}:
	default:
		return fmt.Errorf("%w: %d runs are in progress", ErrLimit, cap(e.slots))
	}
	if err := r.commit(t); err != nil {
		<-e.slots
		return err
	}

	op := &operation{session: r, opened: make(chan struct{}), done: make(chan struct{}), released: make(chan struct{})}
	op.ctx, op.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	r.operation, r.Paused, r.refused = op, state.Paused{}, nil
	r.setDeadline()
	r.stay.Retain()
	opening := t.Meta.Checkout == CheckoutOpening
	if !opening {
		close(op.opened)
	}
	next := &run{
		loadedSession: r, resumed: t.answered, continues: continues, compacts: t.compacts,
		keepsBase: opening || t.answered != nil || t.takesOver, concluded: t.takesOver && r.Concluded,
	}
	if t.answered != nil {
		next.loop.Open = t.answered.Batch
	}
	go func() {
		defer close(op.released)
		defer r.stay.Release()
		if !opening || r.checkOut(op.ctx) {
			next.do(op.ctx)
		}
	}()
	return nil
}

func (op *operation) abort(cause error) {
	if op != nil {
		op.cancel(fmt.Errorf("%w: %w", ErrAborted, cause))
	}
}

// endOperation makes the session idle. The caller holds r.mu.
func (r *loadedSession) endOperation(result runEnd, err error) {
	op := r.operation
	r.operation, r.lastOperation = nil, op
	<-r.engine.slots
	op.result, op.err, op.entries = result, err, r.Meta.Entries
	op.cancel(nil)
	if op.deadline != nil {
		op.deadline.Stop()
	}
	close(op.done)
	r.notify()
}

// checkOut clones the session's repository, and reports whether a run follows.
func (r *loadedSession) checkOut(ctx context.Context) bool {
	var (
		files  worktree.Tree
		stored worktree.Stored
	)
	err := r.catchPanic(func() error {
		cfg, err := r.checkoutConfig(new(r.snapshot()))
		if err == nil {
			files, stored, err = worktree.Clone(ctx, cfg)
		}
		if err == nil {
			r.engine.disk.Measure(r.id)
		}
		return err
	})

	r.mu.Lock()
	defer r.mu.Unlock()
	op := r.operation
	defer close(op.opened)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err == nil {
		err = r.commitCheckout(files, stored)
	}
	if err == nil {
		if !r.Meta.Running {
			r.endOperation(runEnd{}, nil)
		}
		return r.Meta.Running
	}

	op.openErr = fmt.Errorf("%w: %w", ErrCheckout, err)
	t := r.begin()
	t.FailCheckout(err)
	if op.provisional {
		r.discard()
	} else if errors.Is(err, ErrClosed) && r.engine.cfg.Roaming {
		r.logger.Info("leaving a checkout to another engine")
	} else if err := r.commit(t); err != nil {
		r.retire(err)
	}
	r.endOperation(endedAs(EventCheckoutFailed, t.Meta.Error), op.openErr)
	return false
}

// commitCheckout makes the checkout ready and starts the run that waited for
// it, in one step, so that the session is never idle between the two.
func (r *loadedSession) commitCheckout(files worktree.Tree, stored worktree.Stored) error {
	t := r.begin()
	t.AddBundles(stored.Bundles...)
	t.Move(state.Transition{Kind: EventCheckoutReady})
	t.Meta.Workspace = stored.State
	if err := r.catchPanic(func() error { return t.survey(r.engine.cfg.Toolkits, files.Workspace().Root, t.Meta.Source.Path) }); err != nil {
		return err
	}
	t.Meta.Source.Branch = t.Meta.Workspace.Branch
	if !r.operation.provisional {
		t.AddEvent(EventCheckoutReady, "The repository is ready.")
	}
	// An earlier attempt that failed has logged the messages that waited for it.
	if len(t.Queue) > 0 || r.Addressed {
		t.StartRun("")
		t.Deliver()
	}
	if err := r.commit(t); err != nil {
		return err
	}
	r.resources.files = files
	return nil
}

// catchPanic turns a panic in an embedder's model, hook or toolkit into an error,
// so that one session cannot take down the others.
func (r *loadedSession) catchPanic(f func() error) (err error) {
	defer func() {
		if v := recover(); v != nil {
			r.logger.Error("a session's work panicked", "panic", v, "stack", string(debug.Stack()))
			err = hookFault{fmt.Errorf("panic: %v", v)}
		}
	}()
	return f()
}
