package lode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"sync"

	"github.com/lode-agent/lode/lode/internal/disk"
	"github.com/lode-agent/lode/lode/internal/inbox"
	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/lode/internal/residency"
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/lode/internal/store"
	"github.com/lode-agent/lode/lode/internal/tree"
	"github.com/lode-agent/lode/lode/internal/watch"
	"github.com/lode-agent/lode/lode/internal/worktree"
	"github.com/lode-agent/lode/repo"
)

// An Engine keeps sessions and runs them. It is safe for concurrent use.
type Engine struct {
	cfg       Config
	store     Store
	disk      *disk.Dir
	tools     Allowlist // every tool that a session could have
	temporary bool      // cfg.Dir goes with the engine
	slots     chan struct{}
	queue     *repo.Queue

	ctx    context.Context // canceled by Close
	close  context.CancelCauseFunc
	loaded *residency.Table[*loadedSession]

	closing sync.Mutex     // orders a new claim and the end of ctx
	claims  sync.WaitGroup // the sessions that are being made

	inbox       *inbox.Inbox
	definitions loop.Definitions
	watchers    watch.Watchers
	memories    state.Memories[Form] // a form checks more than its stored schema can
}

// Open returns an engine, which the caller must close. It reads no session
// until one is asked for.
func Open(ctx context.Context, cfg Config) (*Engine, error) {
	cfg, err := cfg.complete()
	if err != nil {
		return nil, fmt.Errorf("configure lode: %w", err)
	}
	e := &Engine{
		cfg:       cfg,
		store:     cfg.Store,
		tools:     cfg.toolNames(),
		temporary: cfg.Dir == "",
		slots:     make(chan struct{}, cfg.Limits.Runs),
	}
	if err := e.openDir(); err != nil {
		return nil, fmt.Errorf("open the state directory: %w", err)
	}
	if cfg.Sandbox != nil {
		e.cfg.Sandbox = cfg.Sandbox.Hiding(e.cfg.Dir)
	}
	e.queue = e.newQueue()
	e.inbox = inbox.New(inbox.Config{Store: e.store, Meta: e.titledMetadata, Recheck: !cfg.Roaming})
	e.ctx, e.close = context.WithCancelCause(context.WithoutCancel(ctx))
	e.loaded = residency.NewTable(e.ctx, cfg.Limits.Idle, (*loadedSession).unload)
	if err := e.openDisk(); err != nil {
		e.close(err)
		return nil, fmt.Errorf("open the state directory: %w", err)
	}
	return e, nil
}

func (e *Engine) openDir() (err error) {
	dir := e.cfg.Dir
	if e.temporary {
		dir, err = os.MkdirTemp("", "lode-")
	} else {
		err = errors.Join(os.MkdirAll(dir, 0o700), disk.CheckRestored(dir))
	}
	if err != nil {
		return err
	}
	if e.cfg.Dir, err = worktree.RealPath(dir); err != nil {
		return err
	}
	switch {
	case e.store != nil:
	case e.temporary:
		e.store = NewMemoryStore()
	default:
		e.store, err = NewFileStore(e.cfg.Dir)
	}
	return err
}

// Close interrupts every run, waits for its tool or model call to return, and
// lets go of the sessions, which any engine can then resume.
func (e *Engine) Close() error {
	e.closing.Lock()
	e.close(ErrClosed)
	e.closing.Unlock()
	err := e.loaded.Drain(func(r *loadedSession) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.retire(ErrClosed)
	})
	e.claims.Wait()
	e.inbox.Close()
	e.disk.Close()
	if e.temporary {
		err = errors.Join(err, tree.Remove(e.cfg.Dir))
	}
	return err
}

// Tools names the tools that the engine's sessions can be allowed, in the
// order in which they are offered.
func (e *Engine) Tools() Allowlist { return e.tools.Intersect(e.cfg.Allow) }

// Session returns the session with this id, whoever owns it.
func (e *Engine) Session(ctx context.Context, id string) (*Session, error) {
	return e.session(ctx, id, nil)
}

// List yields the status of every session, the most recently active first.
// For a damaged session it yields an error, with a Status that has its ID,
// and goes on.
func (e *Engine) List(ctx context.Context) iter.Seq2[Status, error] { return e.list(ctx, nil) }

// Tenant returns the view of the engine that one owner has.
func (e *Engine) Tenant(owner string) *Tenant { return &Tenant{e, owner} }

// A Tenant reaches the sessions of one owner. To it, no others exist.
type Tenant struct {
	engine *Engine
	owner  string
}

// Create is [Engine.Create] with the tenant as the owner.
func (t *Tenant) Create(ctx context.Context, spec Spec) (*Session, error) {
	spec.Owner = t.owner
	return t.engine.Create(ctx, spec)
}

// Session returns the tenant's session with this id.
func (t *Tenant) Session(ctx context.Context, id string) (*Session, error) {
	return t.engine.session(ctx, id, &t.owner)
}

// List is [Engine.List] for the tenant's sessions.
func (t *Tenant) List(ctx context.Context) iter.Seq2[Status, error] {
	return t.engine.list(ctx, &t.owner)
}

func (e *Engine) session(ctx context.Context, id string, owner *string) (*Session, error) {
	if err := cmp.Or(context.Cause(e.ctx), context.Cause(ctx)); err != nil {
		return nil, err
	}
	actual, err := e.ownerOf(ctx, id)
	if errors.Is(err, ErrNotFound) || err == nil && owner != nil && *owner != actual {
		return nil, fmt.Errorf("%w: %s", ErrNotFound, id)
	} else if err != nil && owner != nil { // with no owner to check, even a damaged session can be deleted
		return nil, err
	}
	return &Session{e, id}, nil
}

func (e *Engine) ownerOf(ctx context.Context, id string) (string, error) {
	if r := e.peek(id); r != nil {
		defer r.mu.Unlock()
		return r.Meta.Owner, nil
	}
	head, err := e.store.Head(ctx, id)
	return head.Owner, cmp.Or(err, store.HideDraft(ctx, e.store, head))
}

func (e *Engine) list(ctx context.Context, owner *string) iter.Seq2[Status, error] {
	return func(yield func(Status, error) bool) {
		for head, err := range e.store.List(ctx, owner) {
			var status Status
			if err == nil {
				status, err = e.status(ctx, head.ID, &head)
			}
			status.ID = head.ID
			if !errors.Is(err, ErrNotFound) && !yield(status, err) {
				return
			}
		}
	}
}

func (e *Engine) sessionDir(id string) string { return e.disk.Session(id) }

func (e *Engine) checkoutDir(id string) string { return worktree.CheckoutDir(e.sessionDir(id)) }
