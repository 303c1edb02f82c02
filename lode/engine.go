package lode

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/lode-agent/lode/lode/internal/residency"
	"github.com/lode-agent/lode/lode/internal/tree"
	"github.com/lode-agent/lode/lode/internal/worktree"
)

// An Engine keeps sessions and runs them. It is safe for concurrent use.
type Engine struct {
	cfg       Config
	store     Store
	tools     Allowlist // every tool that a session could have
	temporary bool      // cfg.Dir goes with the engine
	slots     chan struct{}
	progress  atomic.Int64 // numbers each [Progress]

	ctx    context.Context // canceled by Close
	close  context.CancelCauseFunc
	loaded *residency.Table[*loadedSession]

	mu       sync.Mutex // taken after a loaded session's mu, never before
	watchers map[string]int
	live     map[string]memory // State.Live by session and toolkit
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
		watchers:  make(map[string]int),
		live:      make(map[string]memory),
	}
	if err := e.openDir(); err != nil {
		return nil, fmt.Errorf("open the state directory: %w", err)
	}
	if cfg.Sandbox != nil {
		e.cfg.Sandbox = cfg.Sandbox.Hiding(e.cfg.Dir)
	}
	e.ctx, e.close = context.WithCancelCause(context.WithoutCancel(ctx))
	e.loaded = residency.NewTable(e.ctx, cfg.Limits.Idle, (*loadedSession).unload)
	return e, nil
}

func (e *Engine) openDir() (err error) {
	dir := e.cfg.Dir
	if e.temporary {
		dir, err = os.MkdirTemp("", "lode-")
	} else {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return err
	}
	if e.cfg.Dir, err = realPath(dir); err != nil {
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

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// Close interrupts every run, waits for its tool or model call to return, and
// lets go of the sessions, which any engine can then resume.
func (e *Engine) Close() error {
	e.close(ErrClosed)
	err := e.loaded.Drain(func(r *loadedSession) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.retire(ErrClosed)
	})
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
		return r.meta.Owner, nil
	}
	head, err := e.store.Head(ctx, id)
	return head.Owner, err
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

func (e *Engine) sessionDir(id string) string { return filepath.Join(e.cfg.Dir, "sessions", id) }

func (e *Engine) checkoutDir(id string) string { return worktree.CheckoutDir(e.sessionDir(id)) }

// A memory is the live state of a session, with the saved state that it goes with.
type memory struct {
	live  map[string]any
	saved map[string]json.RawMessage
	form  Form // which checks more than its stored schema can
}

// keepLive makes a session's live state outlast its stay in memory.
func (e *Engine) keepLive(id string, m memory) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.live, id)
	if len(m.live) > 0 || m.form.schema != nil {
		e.live[id] = m
	}
}

// formFor returns the stored session's form, if this engine took the message that it came with.
func (e *Engine) formFor(stored *meta) Form {
	e.mu.Lock()
	defer e.mu.Unlock()
	if form := e.live[stored.ID].form; sameJSON(form.schema, stored.Form) {
		return form
	}
	return Form{}
}

// sameJSON compares two values that have been stored, and so are valid.
func sameJSON(a, b json.RawMessage) bool {
	x, _ := marshal(a)
	y, _ := marshal(b)
	return bytes.Equal(x, y)
}

// liveFor returns the live state that is still good for a stored session. If
// another engine has changed what a toolkit saved, such as by narrowing it,
// what this one remembers of that toolkit is out of date.
func (e *Engine) liveFor(stored *meta) map[string]any {
	e.mu.Lock()
	m := e.live[stored.ID]
	e.mu.Unlock()
	live := maps.Clone(m.live)
	maps.DeleteFunc(live, func(toolkit string, _ any) bool { return !sameJSON(m.saved[toolkit], stored.Toolkits[toolkit]) })
	return live
}
