package lode

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/lode/internal/tree"
	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/policy/egress"
)

// A resident is a session in memory, with its lease. It is loaded when
// something writes to the session, and unloaded once it is retired and its
// last user has gone.
type resident struct {
	engine *Engine
	id     string
	logger *slog.Logger
	policy *policy.Policy // the engine's list and the session's

	ctx    context.Context // canceled when the resident retires
	cancel context.CancelCauseFunc
	loaded chan struct{}
	gone   chan struct{}

	unloadErr error // readable once gone is closed

	// Guarded by engine.mu.
	users     int
	idle      *time.Timer
	unloading bool

	// mu is never held during a model call, a tool or git.
	mu          sync.Mutex
	lease       Lease
	meta        meta
	live        map[string]any
	entries     []Entry
	queue       []Entry
	turns       int // the replies among the entries
	paused      pausedCalls
	refused     []egress.Target // the hosts that the latest run has logged as refused
	checkpoints []checkpoint
	briefings   []loop.Briefing
	keys        map[string]bool
	job         *job
	lastJob     *job // keeps the error of the latest run, which the log has only as text
	previews
	blobs   map[string]int // for each image, the length of the log where its file is stored
	form    Form
	changed chan struct{}
	doomed  bool // the session is erased when it is unloaded

	history   loop.History // belongs to the job
	resources resources
}

var (
	errIdle      = errors.New("the session was idle")
	errLeaseLost = fmt.Errorf("%w, which has taken it over", ErrBusy)
	errDeleted   = fmt.Errorf("%w: it has been deleted", ErrNotFound)
)

// admit adds an empty resident with one user, who must close its loaded
// channel. The caller holds e.mu.
func (e *Engine) admit(id string) *resident {
	r := &resident{
		engine:    e,
		id:        id,
		logger:    e.cfg.Logger.With("session", id),
		policy:    policy.New(e.cfg.Allow),
		loaded:    make(chan struct{}),
		gone:      make(chan struct{}),
		users:     1,
		keys:      make(map[string]bool),
		resources: resources{opening: make(chan struct{}, 1)},
	}
	r.ctx, r.cancel = context.WithCancelCause(e.ctx)
	e.residents[id] = r
	return r
}

// acquire returns the session in memory. The caller must release it.
func (e *Engine) acquire(ctx context.Context, id string) (*resident, error) {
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

func (e *Engine) tryAcquire(ctx context.Context, id string) (r *resident, justLoaded bool, err error) {
	for {
		var settled <-chan struct{}
		e.mu.Lock()
		r := e.residents[id]
		switch {
		case e.ctx.Err() != nil:
			e.mu.Unlock()
			return nil, false, ErrClosed
		case r == nil:
			r = e.admit(id)
			e.mu.Unlock()
			if err := r.start(func() error { return r.load(ctx) }); err != nil {
				return nil, false, err
			}
			return r, true, nil
		case r.ctx.Err() != nil:
			settled = r.gone
		case !isClosed(r.loaded):
			settled = r.loaded
		default:
			r.users++
			e.mu.Unlock()
			return r, false, nil
		}
		e.mu.Unlock()
		select {
		case <-settled:
		case <-ctx.Done():
			return nil, false, context.Cause(ctx)
		}
	}
}

// start fills a newly admitted resident. If that fails, it is released.
func (r *resident) start(fill func() error) error {
	r.mu.Lock()
	err := fill()
	if err != nil {
		r.cancel(err)
	}
	close(r.loaded)
	r.mu.Unlock()
	if err != nil {
		r.release()
		<-r.gone
	}
	return err
}

// peek returns the session, locked, if it is in memory.
func (e *Engine) peek(id string) *resident {
	e.mu.Lock()
	r := e.residents[id]
	e.mu.Unlock()
	if r == nil || !isClosed(r.loaded) {
		return nil
	}
	r.mu.Lock()
	if r.lease == nil || r.ctx.Err() != nil && r.job == nil {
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
func (r *resident) hold(lease Lease) {
	r.lease = lease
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

// retain adds a user to a resident that already has one.
func (r *resident) retain() {
	r.engine.mu.Lock()
	defer r.engine.mu.Unlock()
	r.users++
}

func (r *resident) release() { r.releaseFor(r.engine.cfg.Limits.Idle) }

// releaseFor removes a user. If it was the last, the resident stays for idle.
func (r *resident) releaseFor(idle time.Duration) {
	e := r.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	if r.users--; r.users > 0 {
		return
	}
	if r.idle != nil {
		r.idle.Stop()
	}
	r.idle = time.AfterFunc(idle, func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		if r.users == 0 {
			r.cancel(errIdle)
			r.unloadIfDone()
		}
	})
	r.unloadIfDone()
}

// retire stops the resident's work and lets no new user in. The caller holds r.mu.
func (r *resident) retire(cause error) {
	r.cancel(cause)
	if r.job != nil {
		r.job.cancel(cause)
	}
	r.engine.mu.Lock()
	defer r.engine.mu.Unlock()
	r.unloadIfDone()
}

// discard retires the resident and has its session erased, even if it has
// already retired for another reason. The caller holds r.mu.
func (r *resident) discard() {
	r.doomed = true
	r.retire(errDeleted)
}

// unloadIfDone unloads a retired resident that has no user. The caller holds engine.mu.
func (r *resident) unloadIfDone() {
	if r.users == 0 && r.ctx.Err() != nil && !r.unloading {
		r.unloading = true
		r.idle.Stop()
		go r.unload()
	}
}

func (r *resident) unload() {
	e := r.engine
	errs := []error{r.closeResources()}

	r.mu.Lock()
	lease, doomed := r.lease, r.doomed
	r.mu.Unlock()
	switch {
	case lease == nil:
	case doomed:
		errs = append(errs, e.erase(context.WithoutCancel(r.ctx), r.id, lease))
	default:
		errs = append(errs, lease.Close())
	}
	if r.unloadErr = errors.Join(errs...); r.unloadErr != nil {
		r.logger.Warn("unloading the session failed", "error", r.unloadErr)
	}

	e.mu.Lock()
	delete(e.residents, r.id)
	e.mu.Unlock()
	close(r.gone)
}

// erase deletes a session and its files, and ends its lease whatever happens.
func (e *Engine) erase(ctx context.Context, id string, lease Lease) error {
	if err := lease.Delete(ctx); err != nil {
		return errors.Join(err, lease.Close())
	}
	e.keepLive(id, memory{})
	e.reportDeleted(ctx, id)
	return tree.Remove(e.sessionDir(id))
}

// notify wakes whoever waits for a change. The caller holds r.mu.
func (r *resident) notify() {
	if r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
}

// nextChange returns a channel that the next notify closes. The caller holds r.mu.
func (r *resident) nextChange() <-chan struct{} {
	if r.changed == nil {
		r.changed = make(chan struct{})
	}
	return r.changed
}

// awaitChange waits for the next notify. The caller holds r.mu, which is free meanwhile.
func (r *resident) awaitChange(ctx context.Context) error {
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
