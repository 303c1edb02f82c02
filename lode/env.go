package lode

import (
	"context"
	"log/slog"
	"net/http"
	"sync"

	"github.com/lode-agent/lode/lode/internal/approval"
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
)

// An Env is a toolkit's view of one session. It is safe for concurrent use
// until the kit is closed.
type Env struct {
	ID     string
	Owner  string
	Labels map[string]string
	Source Source // zero if the session has no repository

	Workspace *repo.Workspace // nil if the session has no files
	Checkout  *repo.Checkout  // nil if it has no repository, or works in place
	Committer *repo.Committer // nil unless it works in place, at the top of a working tree

	// Sandbox makes boxes that have the session's limits and network.
	Sandbox *sandbox.Runner

	// Dir holds all that the engine keeps on disk for the session. It may not exist yet.
	Dir string
	// TempDir is a directory, which may not exist yet, for what is needed only while
	// the kit is open. The engine removes what a crash leaves there.
	TempDir string
	// CacheDir is a directory, which may not exist yet, that this owner's sessions
	// share. Commands cannot reach it. Keep each cache in a directory of its own there.
	// While none of the owner's sessions is open, the engine may remove a whole
	// cache, and what is named new-* in its top two levels, as unfinished.
	CacheDir   string
	HTTPClient *http.Client
	Logger     *slog.Logger

	toolkit       string
	loadedSession *loadedSession
}

// State returns the toolkit's state as it is now.
func (e *Env) State() State {
	r := e.loadedSession
	r.mu.Lock()
	defer r.mu.Unlock()
	return State{r.Meta.Toolkits[e.toolkit], r.Live[e.toolkit]}
}

// Update replaces the toolkit's state, durably, with what change makes of it.
// Like [Toolkit.Apply], change must be quick and have no effects.
func (e *Env) Update(change func(State) (State, error)) error {
	return e.loadedSession.update(func(t *transaction) error {
		next, err := change(t.state(e.toolkit))
		t.setState(e.toolkit, next)
		return err
	})
}

// Permits reports whether the session and its agent may use the named tool now.
func (e *Env) Permits(tool string) bool {
	e.loadedSession.mu.Lock()
	defer e.loadedSession.mu.Unlock()
	return e.loadedSession.permits(tool)
}

// permits needs r.mu.
func (r *loadedSession) permits(tool string) bool {
	agent, err := r.engine.cfg.agent(r.Meta.Agent)
	return err == nil && agent.Allow.Allows(tool) && r.policy.Allowed().Allows(tool)
}

// Allows reports whether the named tool is permitted, and needs no approval. Ask
// it before doing a tool's work in some other way.
func (e *Env) Allows(tool string) bool {
	return e.Permits(tool) && !e.needsApproval(func(l approval.List) bool { return l.Covers(tool) })
}

// NeedsApproval reports whether a tool with these effects would wait for the user now.
func (e *Env) NeedsApproval(effects tool.Effects) bool {
	return e.loadedSession.snapshot().AskFirst || e.needsApproval(func(l approval.List) bool { return l.CoversEffects(effects) })
}

// needsApproval errs on the safe side while the kits are being opened, when the
// effects of their tools are not all known.
func (e *Env) needsApproval(judge func(approval.List) bool) bool {
	r := e.loadedSession
	r.mu.Lock()
	defer r.mu.Unlock()
	if box := r.resources.toolbox; box != nil {
		return judge(box.approvals)
	}
	return len(r.Meta.Approve)+len(r.engine.cfg.Approve) > 0
}

// Attended reports whether a person is there to ask. See [Spec.Attended].
func (e *Env) Attended() bool { return e.loadedSession.snapshot().Attended }

// Hold keeps the session in memory, and so its kits open, until release is called,
// as for work in the background. Deleting the session or closing the engine ends it too.
func (e *Env) Hold() (release func()) {
	r := e.loadedSession
	r.stay.Retain()
	once := sync.OnceFunc(r.stay.Release)
	stop := context.AfterFunc(r.ctx, once)
	return func() { stop(); once() }
}

// AwaitRemoval returns nil once a narrowing or another agent has taken the named tool from the
// session, or else the cause of ctx's end. Work in the background should end then.
func (e *Env) AwaitRemoval(ctx context.Context, tool string) (err error) {
	r := e.loadedSession
	r.mu.Lock()
	defer r.mu.Unlock()
	for err == nil && r.permits(tool) {
		err = r.awaitChange(ctx)
	}
	return err
}

// Emit adds an event to the session's log. The model does not see events.
func (e *Env) Emit(kind EventKind, detail string) error {
	return e.loadedSession.record(state.Event(kind, detail), false)
}
