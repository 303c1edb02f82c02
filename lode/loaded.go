package lode

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/lode/internal/residency"
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/lode/internal/store"
	"github.com/lode-agent/lode/lode/internal/watch"
	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/policy/egress"
)

// A loadedSession is a session in memory, with its lease. It is loaded when
// something writes to the session, and unloaded once it is retired and its
// last user has gone.
type loadedSession struct {
	engine *Engine
	id     string
	logger *slog.Logger
	policy *policy.Policy // the engine's list and the session's

	stay *residency.Stay[*loadedSession]
	ctx  context.Context // of the stay, so canceled when the loaded session retires

	// mu is never held during a model call, a tool or git.
	mu    sync.Mutex
	lease Lease
	state.Session
	form          Form
	refused       []egress.Target // the hosts that the latest run has logged as refused
	operation     *operation
	lastOperation *operation // keeps the error of the latest run, which the log has only as text
	previews      watch.Previews
	changed       chan struct{}
	deleted       bool // the session is erased when it is unloaded

	moving    sync.Mutex    // held for an undo or redo that has a retry key
	history   *loop.History // belongs to the operation
	resources resources
}

var (
	errLeaseLost = fmt.Errorf("%w, which has taken it over", ErrBusy)
	errDeleted   = fmt.Errorf("%w: it has been deleted", ErrNotFound)
)

// acquire returns the session in memory. The caller must release it.
func (e *Engine) acquire(ctx context.Context, id string) (*loadedSession, error) {
	// Another process may hold the lease only for the moment of a recovery.
	for attempt := 0; ; attempt++ {
		r, _, err := e.tryAcquire(ctx, id)
		if !errors.Is(err, ErrBusy) || attempt == 10 {
			return r, err
		}
		select {
		case <-time.After(25 * time.Millisecond):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (e *Engine) tryAcquire(ctx context.Context, id string) (r *loadedSession, justLoaded bool, err error) {
	return e.acquireWith(ctx, id, func(r *loadedSession) error { return r.load(ctx) })
}

// acquireWith is acquire with another way to fill a new loaded session, which is locked meanwhile.
func (e *Engine) acquireWith(ctx context.Context, id string, fill func(*loadedSession) error) (_ *loadedSession, fresh bool, err error) {
	stay, fresh, err := e.loaded.Acquire(ctx, id, func(stay *residency.Stay[*loadedSession]) error {
		r := e.newLoadedSession(stay.Context(), id)
		r.stay, stay.Value = stay, r
		r.mu.Lock()
		defer r.mu.Unlock()
		return fill(r)
	})
	if err != nil {
		return nil, false, err
	}
	return stay.Value, fresh, nil
}

func (e *Engine) newLoadedSession(ctx context.Context, id string) *loadedSession {
	return &loadedSession{
		engine: e, id: id, ctx: ctx, logger: e.cfg.Logger.With("session", id), policy: policy.New(e.cfg.Allow),
		history: loop.NewHistory(e.disk.Spool(id)), resources: resources{opening: make(chan struct{}, 1)},
	}
}

// peek returns the session, locked, if it is in memory.
func (e *Engine) peek(id string) *loadedSession {
	stay := e.loaded.Peek(id)
	if stay == nil {
		return nil
	}
	r := stay.Value
	r.mu.Lock()
	if r.lease == nil || r.ctx.Err() != nil && r.operation == nil {
		r.mu.Unlock()
		return nil
	}
	return r
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// hold takes charge of the lease. The caller holds r.mu.
func (r *loadedSession) hold(lease Lease) {
	r.lease = store.Serial(lease) // bundles are written without r.mu
	if lost := lease.Lost(); lost != nil {
		go func() {
			select {
			case <-lost:
				r.mu.Lock()
				defer r.mu.Unlock()
				r.retire(errLeaseLost)
			case <-r.ctx.Done():
			}
		}()
	}
}

// retire stops the loaded session's work and lets no new user in. The caller holds r.mu.
func (r *loadedSession) retire(cause error) {
	r.stay.Retire(cause)
	if r.operation != nil {
		r.operation.cancel(cause)
	}
}

// discard retires the loaded session and has its session erased, even if it has
// already retired for another reason. The caller holds r.mu.
func (r *loadedSession) discard() {
	r.deleted = true
	r.retire(errDeleted)
}

func (r *loadedSession) unload() error {
	e := r.engine
	errs := []error{r.closeResources()}

	r.mu.Lock()
	lease, deleted, owner := r.lease, r.deleted, r.Meta.Owner
	r.mu.Unlock()
	if lease != nil { // or else the file is another process's
		errs = append(errs, r.history.Close())
	}
	switch {
	case lease == nil:
	case deleted:
		errs = append(errs, e.erase(context.WithoutCancel(r.ctx), r.id, owner, lease))
	default:
		errs = append(errs, lease.Close())
	}
	err := errors.Join(errs...)
	if err != nil {
		r.logger.Warn("unloading the session failed", "error", err)
	}
	return err
}

// erase deletes a session and its files, and ends its lease whatever happens.
func (e *Engine) erase(ctx context.Context, id, owner string, lease Lease) error {
	defer e.disk.ClaimToDelete(id)()
	if err := lease.Delete(ctx); err != nil {
		return errors.Join(err, lease.Close())
	}
	e.memories.Forget(id)
	e.reportDeleted(ctx, id)
	return e.disk.Remove(id, owner)
}

// notify wakes whoever waits for a change. The caller holds r.mu.
func (r *loadedSession) notify() {
	if r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
}

// nextChange returns a channel that the next notify closes. The caller holds r.mu.
func (r *loadedSession) nextChange() <-chan struct{} {
	if r.changed == nil {
		r.changed = make(chan struct{})
	}
	return r.changed
}

// awaitChange waits for the next notify. The caller holds r.mu, which is free meanwhile.
func (r *loadedSession) awaitChange(ctx context.Context) error {
	changed := r.nextChange()
	r.mu.Unlock()
	defer r.mu.Lock()
	select {
	case <-changed:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// until returns a context that also ends, with the same cause, when limit does.
func until(ctx, limit context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(limit, func() { cancel(context.Cause(limit)) })
	return ctx, func() { stop(); cancel(nil) }
}
