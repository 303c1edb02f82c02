package lode

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/lode/internal/store"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/provider"
)

// Status describes a session at one moment.
type Status struct {
	ID      string
	Created time.Time
	Owner   string
	Labels  map[string]string
	Key     string // the retry key that it was created or forked with
	// Title is the start of the first message, on one line: at most 200 characters.
	Title   string
	Updated time.Time // when State last changed

	State    SessionState
	Needs    Need            // empty if it needs nobody
	Steps    int             // the model's replies in the run in progress
	Queued   int             // messages that wait
	Queue    []QueuedMessage // those messages
	Entries  int             // the length of the log
	Error    string          // why the last run or the checkout failed
	Question *Question       // what the session waits for
	Answer   json.RawMessage // as in [Result]
	Todos    []Todo
	Usage    provider.Usage
	Context  Context
	Budget   Budget
	Spent    Budget

	Source     Source
	Checkout   CheckoutState
	RemoteHead string // the commit that the checkout was opened at or last published
	// Unpublished has the first 100 files that the latest run left unpublished,
	// or "." if they could not be listed.
	Unpublished []string
	// Changed has the first 100 files that the latest run changed, until an undo or redo.
	Changed []string
	Dir     string // where the session's files are, if it has any
	Path    string // the project directory below Dir, of a session that works in place
	// Size is about how many bytes deleting the session would free on this machine. Its
	// files are measured when a run has ended, and when the session leaves memory.
	Size   int64
	Pruned bool // its checkout has been freed, and the next message makes another

	Agent    string
	Tools    []string // the session's allowlist, whatever its agent, less what toolkits withhold
	Approve  []string
	Hosts    []string // the session's ceiling, or nil
	Attended bool
	AskFirst bool          // see [Change]
	Sandbox  *sandbox.Info // nil if commands are refused

	Fields Fields // from toolkits
}

// A SessionState says what a session is doing.
type SessionState = state.Phase

// The states. A run that fails leaves the session idle, with [Status.Error] set.
const (
	StateOpening SessionState = state.Opening // the checkout is in progress
	StateFailed  SessionState = state.Failed  // the checkout failed
	StateWaiting SessionState = state.Waiting // a question is pending
	StateRunning SessionState = state.Running
	StateIdle    SessionState = state.Idle
)

// A CheckoutState says how far a session's checkout has come.
// A session that needs none is ready.
type CheckoutState = state.CheckoutState

// The states.
const (
	CheckoutOpening CheckoutState = state.CheckoutOpening
	CheckoutReady   CheckoutState = state.CheckoutReady
	CheckoutFailed  CheckoutState = state.CheckoutFailed
)

// Status returns the session's status, even if another process is running it.
func (s *Session) Status(ctx context.Context) (Status, error) {
	return s.engine.status(ctx, s.id, nil)
}

// status spares the store a read if the caller already has the head.
func (e *Engine) status(ctx context.Context, id string, known *Head) (Status, error) {
	if r := e.peek(id); r != nil {
		m, live, queue := r.Meta, r.Live, r.Queue
		r.mu.Unlock()
		return e.describe(&m, live, queue), nil
	}
	head, m, err := e.stored(ctx, id, known)
	if err == nil {
		err = m.Backfill(ctx, e.store, head)
	}
	if err != nil {
		return Status{}, err
	}
	queue, err := state.ReadQueue(ctx, e.store, &m)
	if err != nil {
		return Status{}, err
	}
	recent, err := state.ReadEntries(ctx, e.store, id, m.Entries, head.Entries)
	if err != nil {
		return Status{}, err
	}
	for i := range recent {
		m.Count(&recent[i])
	}
	live, _ := e.memories.Recall(&m)
	return e.describe(&m, live, queue), nil
}

// metadata returns a session's, even if another process is running it.
func (e *Engine) metadata(ctx context.Context, id string) (state.Meta, error) {
	if r := e.peek(id); r != nil {
		defer r.mu.Unlock()
		return r.Meta, nil
	}
	_, m, err := e.stored(ctx, id, nil)
	return m, err
}

// titledMetadata is [Engine.metadata] with the title and time that an old head lacks.
func (e *Engine) titledMetadata(ctx context.Context, id string) (state.Meta, error) {
	if r := e.peek(id); r != nil {
		defer r.mu.Unlock()
		return r.Meta, nil
	}
	head, m, err := e.stored(ctx, id, nil)
	if err == nil {
		err = m.Backfill(ctx, e.store, head)
	}
	return m, err
}

// stored reads the head of a session that is not in memory. If the head says
// that it is busy and no process is there to be so, it is recovered first.
func (e *Engine) stored(ctx context.Context, id string, known *Head) (head Head, m state.Meta, err error) {
	if e.ctx.Err() != nil {
		return head, m, ErrClosed
	}
	read := func() {
		if known != nil {
			head, known = *known, nil
		} else if head, err = e.store.Head(ctx, id); err != nil {
			return
		}
		if err = store.HideDraft(ctx, e.store, head); err == nil {
			m, err = state.DecodeMeta(head)
		}
	}
	if read(); err != nil || !m.Busy() && !m.Legacy() {
		return head, m, err
	}
	r, justLoaded, err := e.tryAcquire(ctx, id)
	switch {
	case errors.Is(err, ErrBusy) && !m.Legacy(), errors.Is(err, ErrLimit), errors.Is(err, ErrDiskFull) && !m.Legacy():
		return head, m, nil
	case err != nil:
		return head, m, err
	case justLoaded:
		r.stay.ReleaseFor(0) // a reader must not keep other processes out
	default:
		r.stay.Release()
	}
	read()
	return head, m, err
}

func (e *Engine) describe(m *state.Meta, live map[string]any, queue []state.Queued) Status {
	s := Status{
		ID: m.ID, Created: time.UnixMilli(m.Created), Owner: m.Owner, Labels: maps.Clone(m.Labels), Key: m.RequestKey[strings.LastIndex(m.RequestKey, ":")+1:],
		Title: m.Title, Updated: time.UnixMilli(time.UnixMicro(m.Updated).UnixMilli()), Needs: m.Need(), Queue: describeQueue(queue),
		State: m.Phase(), Queued: m.Queued, Entries: m.Entries, Error: m.Error,
		Question: (*Question)(m.Question.Clone()), Usage: m.Usage, Context: e.contextOf(m, live),
		Source: m.Source, Checkout: m.Checkout, RemoteHead: m.Workspace.RemoteHead, Dir: m.Dir, Path: m.InPlace.Path,
		Unpublished: slices.Clone(m.Unpublished), Changed: slices.Clone(m.Changed),
		Agent: m.Agent, Tools: m.Tools.Intersect(e.Tools()).Names(),
		Approve: slices.Concat(m.Approve, e.cfg.Approve), Hosts: m.Hosts.Strings(), Attended: m.Attended, Budget: Budget(m.Budget), Spent: Budget(m.SpentBy(time.Now())),
		AskFirst: m.AskFirst, Fields: Fields{},
	}
	s.Size, s.Pruned = e.disk.Size(m.ID)
	if s.Pruned = s.Pruned && m.Source != (Source{}); s.Pruned && !e.cfg.Roaming {
		s.Unpublished = nil
	}
	for _, todo := range m.Todos {
		s.Todos = append(s.Todos, Todo(todo))
	}
	for _, name := range withheld(e.cfg.Toolkits, m) {
		s.Tools = slices.DeleteFunc(s.Tools, func(listed string) bool { return listed == name })
	}
	if m.Running {
		s.Steps = m.Steps
	} else if m.Question == nil {
		s.Answer = slices.Clone(m.Answer)
	}
	if m.Source != (Source{}) {
		s.Dir = e.checkoutDir(m.ID)
	}
	if runner, _ := e.runnerFor(m); runner != nil { // or else commands are refused
		s.Sandbox = new(runner.Info())
	}
	for _, toolkit := range e.cfg.Toolkits {
		if toolkit.Status != nil {
			maps.Copy(s.Fields, toolkit.Status(State{m.Toolkits[toolkit.Name], live[toolkit.Name]}))
		}
	}
	if m.Model != "" {
		s.Fields[modelField], _ = json.Marshal(struct {
			Name string `json:"name"`
		}{m.Model})
	}
	return s
}
