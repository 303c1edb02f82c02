package lode

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/lode-agent/lode/lode/internal/worktree"
)

// A job is the work that keeps a session busy: a checkout, a run, or one and
// then the other. A session has at most one.
type job struct {
	session *resident
	ctx     context.Context
	cancel  context.CancelCauseFunc

	// provisional means that the session is not to outlive a failed checkout,
	// because its creator is still waiting. It is set before the job is seen.
	provisional bool

	opened  chan struct{} // closed when the checkout, if any, is over
	openErr error

	deadline *time.Timer // for the budget's seconds
	hosts    hostAnswers

	done    chan struct{}
	entries int // the length of the log at its end
	result  Result
	err     error
}

// commitAndWork commits t and, if that makes the session busy, starts its job.
// The job keeps the values of ctx, but outlives it. The caller holds r.mu.
func (r *resident) commitAndWork(ctx context.Context, t *transaction) error {
	if r.job != nil || !t.meta.busy() {
		return r.commit(t)
	}
	if r.ctx.Err() != nil { // nobody would stop the job
		return context.Cause(r.ctx)
	}
	e := r.engine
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

	j := &job{session: r, opened: make(chan struct{}), done: make(chan struct{}), hosts: hostAnswers{declined: map[string]error{}}}
	j.ctx, j.cancel = context.WithCancelCause(context.WithoutCancel(ctx))
	r.job, r.paused, r.refused = j, pausedCalls{}, nil
	r.setDeadline()
	r.stay.Retain()
	opening := t.meta.Checkout == CheckoutOpening
	if !opening {
		close(j.opened)
	}
	next := &run{resident: r, resumed: t.answered, keepsBase: opening || t.answered != nil || t.takesOver}
	if t.answered != nil {
		next.loop.Open = t.answered.batch
	}
	go func() {
		defer r.stay.Release()
		if !opening || r.checkOut(j.ctx) {
			next.do(j.ctx)
		}
	}()
	return nil
}

func (j *job) abort(cause error) {
	if j != nil {
		j.cancel(fmt.Errorf("%w: %w", ErrAborted, cause))
	}
}

// endedBefore reports whether the entry with this index belongs to a later run. A nil job has none.
func (j *job) endedBefore(index int) bool {
	return j == nil || isClosed(j.done) && index >= j.entries
}

// endJob makes the session idle. The caller holds r.mu.
func (r *resident) endJob(result Result, err error) {
	j := r.job
	r.job, r.lastJob = nil, j
	<-r.engine.slots
	j.result, j.err, j.entries = result, err, len(r.entries)
	if j.cancel(nil); j.deadline != nil {
		j.deadline.Stop()
	}
	close(j.done)
	r.notify()
}

// checkOut clones the session's repository, and reports whether a run follows.
func (r *resident) checkOut(ctx context.Context) bool {
	var (
		files  worktree.Tree
		stored worktree.Stored
	)
	err := r.shield(func() error {
		cfg, err := r.checkoutConfig(new(r.snapshot()))
		if err == nil {
			files, stored, err = worktree.Clone(ctx, cfg)
		}
		return err
	})

	r.mu.Lock()
	defer r.mu.Unlock()
	j := r.job
	defer close(j.opened)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err == nil {
		err = r.commitCheckout(files, stored)
	}
	if err == nil {
		if !r.meta.Running {
			r.endJob(Result{}, nil)
		}
		return r.meta.Running
	}

	j.openErr = fmt.Errorf("%w: %w", ErrCheckout, err)
	t := r.begin()
	t.failCheckout(err)
	if j.provisional {
		r.discard()
	} else if errors.Is(err, ErrClosed) && r.engine.cfg.Roaming {
		r.logger.Info("leaving a checkout to another engine")
	} else if err := r.commit(t); err != nil {
		r.retire(err)
	}
	r.endJob(Result{Reason: EventCheckoutFailed, Detail: t.meta.Error}, j.openErr)
	return false
}

// commitCheckout makes the checkout ready and starts the run that waited for
// it, in one step, so that the session is never idle between the two.
func (r *resident) commitCheckout(files worktree.Tree, stored worktree.Stored) error {
	t := r.begin()
	t.addBundles(stored.Bundles...)
	t.move(transition{kind: EventCheckoutReady})
	t.meta.Workspace = stored.State
	t.meta.Source.Branch = t.meta.Workspace.Branch
	if !r.job.provisional {
		t.add(event(EventCheckoutReady, "The repository is ready."))
	}
	// An earlier attempt that failed has logged the messages that waited for it.
	if len(t.queue) > 0 || slices.ContainsFunc(r.entries, func(e Entry) bool { return e.Type == EntryUser }) {
		t.startRun("")
		t.deliver()
	}
	if err := r.commit(t); err != nil {
		return err
	}
	r.resources.files = files
	return nil
}

func (t *transaction) failCheckout(cause error) {
	detail := "Repository checkout failed: " + cause.Error()
	t.deliver()
	t.add(event(EventCheckoutFailed, detail))
	t.move(transition{kind: EventCheckoutFailed, detail: detail})
}

// shield turns a panic in an embedder's model, hook or toolkit into an error,
// so that one session cannot take down the others.
func (r *resident) shield(f func() error) (err error) {
	defer func() {
		if v := recover(); v != nil {
			r.logger.Error("a session's work panicked", "panic", v, "stack", string(debug.Stack()))
			err = hookFault{fmt.Errorf("panic: %v", v)}
		}
	}()
	return f()
}
