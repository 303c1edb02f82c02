package lode

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
)

// A Toolkit attaches to every session what the engine does not know about:
// request fields, state, tools, a model, credentials. Only Name is required.
type Toolkit struct {
	// Name is the key under which the toolkit's state is stored.
	Name string

	// Tools names every tool that Open may offer, so that an allowlist can be
	// checked before anything is opened. Tools are offered in the order in which
	// toolkits name them, and may be placed so even if they come from elsewhere.
	Tools []string

	// Withholds names tools that a session lacks for all its life, whatever its
	// allowlist. They are not offered, and [Status.Tools] leaves them out.
	Withholds func(saved json.RawMessage) []string

	// Apply returns the state that follows from a request, or refuses it. It
	// must be quick and have no effects: the engine asks every toolkit and then
	// commits once, so that a refused request changes nothing.
	Apply func(old State, req Request) (State, error)

	// Authority names the request fields that say what a session may do, and that
	// Apply takes on trust. A server accepts them only from callers whom it trusts.
	Authority []string

	// Model describes the model that Open's kit gives a session in this state,
	// if it gives one. A toolkit that has it reads the field "model" in Apply,
	// where the name in a [Spec] or a [Change] is a JSON string. The engine asks
	// it for a price before it accepts a budget in dollars.
	Model func(State) (info provider.Info, ok bool)

	// Launch returns what a retry of [Engine.Create] is compared by, in place of
	// the state that Apply has just made, which may hold defaults that change.
	// A new session has the first. The others are as earlier versions had it.
	Launch func(created State, fields Fields) ([]json.RawMessage, error)

	// Status returns what the toolkit adds to [Status.Fields].
	Status func(State) Fields

	// Admit may refuse a new session or a fork, which is then deleted before
	// anything has been done for it. Unlike Apply it may wait, and have effects.
	// Its error should wrap [ErrLimit] or [ErrInvalid]. A retry is not asked about.
	Admit func(context.Context, Identity, Source) error

	// Deleted is told when this engine has deleted a session, or Admit has refused one.
	Deleted func(ctx context.Context, id string)

	// Remote returns the way to the session's repository. The last toolkit to
	// return one decides; if none does, it is plain git with no credentials.
	// The Env has no Workspace or Checkout yet.
	Remote func(*Env) (repo.Remote, error)

	// Sandbox returns the runner for a session's commands, given the one that it
	// would have: with tighter limits, say. It must be quick and have no effects.
	Sandbox func(Identity, *sandbox.Runner) (*sandbox.Runner, error)

	// Open equips a session, before its first run or call and again after it
	// has been out of memory. The context covers only the opening.
	Open func(context.Context, *Env) (*Kit, error)
}

// State is what a toolkit keeps for one session.
type State struct {
	// Saved is stored with the session, and must hold no secret.
	Saved json.RawMessage
	// Live stays in memory until the engine closes. Replace it; do not change it.
	Live any
}

// A Request is what [Toolkit.Apply] decides on.
type Request struct {
	Occasion Occasion
	Owner    string
	Source   Source
	Fields   Fields
	// Running says that a run is in progress. To refuse what must wait for its
	// end, return an error that wraps [ErrConflict].
	Running bool
}

// An Occasion says which call made a [Request].
type Occasion int

// The occasions.
const (
	OnCreate  Occasion = iota + 1 // [Engine.Create], with a zero State
	OnRetry                       // Engine.Create again, with the same key and an equal Spec
	OnChange                      // [Session.Send] or [Session.Update]
	OnRefresh                     // [Session.Refresh]
	OnFork                        // [Session.Fork], with the State that the parent has now
	OnImport                      // a session of lode 0.5.0 is opened, with a zero State; Fields is its session.json
)

// A Kit is what a toolkit gives one session. Every field is optional.
type Kit struct {
	Tools []Tool
	Hooks Hooks

	// Model is asked before each model call, so that it can use fresh
	// credentials. The last kit to return a model decides; if none does, it is
	// [Config.Model]. No kit is asked while the session has one of [Config.Models].
	Model func(context.Context) (provider.Model, error)

	// Prompt returns a part of the system prompt, at the start of each run. The
	// first is kept for the session, and any that differs goes to the model as a message.
	Prompt func(context.Context) (string, error)

	// Hosts names hosts that the session's commands may reach, if they are public.
	// It is asked once in a session's life, before the first call that has an effect.
	Hosts func(context.Context) (egress.Hosts, error)

	// Gate is asked before each push of the session's checkout, after the gates
	// of earlier toolkits have accepted it. See [repo.Checkout.Guard].
	Gate repo.Gate

	// Close is called when the session leaves memory.
	Close func() error
}

// Hooks take part in a run. Every field is optional.
// Any of them can end the run by way of a [*Halt]. One that panics fails the run.
type Hooks struct {
	// Run wraps a run, for instance in a deadline or a span. It calls next once,
	// which returns nil if the model has finished or asked a question. A message
	// that comes just then prolongs the run, and Run is called again.
	// [tool.OriginOf] gives the session's id, here and in the other hooks.
	Run func(ctx context.Context, next func(context.Context) error) error

	// Model wraps the model before each call.
	Model func(provider.Model) provider.Model

	// Tool wraps each call that is permitted and whose arguments are valid.
	// It calls next, at most once, to run the tool. To deny the call it returns
	// an error, which the model reads. Calls that only read may come in parallel.
	Tool func(ctx context.Context, call provider.Call, next func(context.Context) ToolResult) (ToolResult, error)

	// Review sees a call of the session's model before Tool does, and before the
	// user is asked about it, which listed says will happen in any case. To deny
	// the call, it returns an error. If the user says yes, the call goes on to
	// Tool with no second review, and [Approved] is true there. Calls that only
	// read are reviewed only if listed.
	Review func(ctx context.Context, call provider.Call, listed bool) (Review, error)

	// Approve answers a question about a call while the run waits, in any way that
	// [Session.Answer] takes, such as "yes" or "no: REASON". With "" it leaves the
	// question to the user, and the run ends as usual. An error denies the call,
	// and an answer that the question does not admit fails the run.
	Approve func(ctx context.Context, q Question) (answer string, err error)

	// Finish is asked when the model stops. Feedback goes to the model as a
	// message, and the run goes on. An error ends the run: see also [AskApproval].
	Finish func(context.Context) (feedback string, err error)
}

// An Env is a toolkit's view of one session. It is safe for concurrent use
// until the kit is closed.
type Env struct {
	ID     string
	Owner  string
	Labels map[string]string
	Source Source // zero if the session has no repository

	Workspace *repo.Workspace // nil if the session has no files
	Checkout  *repo.Checkout  // nil if it has no repository

	// Sandbox makes boxes that have the session's limits and network.
	Sandbox *sandbox.Runner

	// Dir holds all that the engine keeps on disk for the session. It may not exist yet.
	Dir string
	// CacheDir is a directory, which may not exist yet, that this owner's
	// sessions share. Commands cannot reach it.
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
	return State{r.meta.Toolkits[e.toolkit], r.live[e.toolkit]}
}

// Update replaces the toolkit's state, durably, with what change makes of it.
// Like [Toolkit.Apply], change must be quick and have no effects.
func (e *Env) Update(change func(State) (State, error)) error {
	return e.loadedSession.update(func(t *transaction) error {
		state, err := change(t.state(e.toolkit))
		t.setState(e.toolkit, state)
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
	agent, err := r.engine.cfg.agent(r.meta.Agent)
	return err == nil && agent.Allow.Allows(tool) && r.policy.Allowed().Allows(tool)
}

// Allows reports whether the named tool is permitted, and needs no approval. Ask
// it before doing a tool's work in some other way.
func (e *Env) Allows(tool string) bool {
	return e.Permits(tool) && !e.needsApproval(func(b *toolbox) bool {
		return slices.Contains(b.approvals.tools, tool) ||
			slices.ContainsFunc(b.tools, func(t Tool) bool { return t.Name() == tool && b.approvals.cover(t) })
	})
}

// NeedsApproval reports whether a tool with these effects would wait for the user.
func (e *Env) NeedsApproval(effects tool.Effects) bool {
	return e.needsApproval(func(b *toolbox) bool { return b.approvals.cover(Tool{}.With(effects)) })
}

// needsApproval errs on the safe side while the kits are being opened, when the
// effects of their tools are not all known.
func (e *Env) needsApproval(judge func(*toolbox) bool) bool {
	r := e.loadedSession
	r.mu.Lock()
	defer r.mu.Unlock()
	if box := r.resources.toolbox; box != nil {
		return judge(box)
	}
	return len(r.meta.Approve)+len(r.engine.cfg.Approve) > 0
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
	return e.loadedSession.record(event(kind, detail), false)
}

// Fields are the members of a JSON object. They carry the parts of a request
// or a status that belong to toolkits.
type Fields map[string]json.RawMessage

// Decode stores the named field in v, unless it is absent or null.
func (f Fields) Decode(name string, v any) error {
	data, ok := f[name]
	if !ok || string(data) == "null" {
		return nil
	}
	err := json.Unmarshal(data, v)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field != "" {
			name += "." + mismatch.Field
		}
		return fmt.Errorf("%s cannot be a JSON %s", name, mismatch.Value)
	} else if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// Authority returns the [Toolkit.Authority] of all the engine's toolkits.
func (e *Engine) Authority() (fields []string) {
	for _, toolkit := range e.cfg.Toolkits {
		fields = append(fields, toolkit.Authority...)
	}
	return fields
}

// withheld names the tools that the toolkits keep from a session.
func withheld(toolkits []Toolkit, m *meta) (names []string) {
	for _, toolkit := range toolkits {
		if toolkit.Withholds != nil {
			names = append(names, toolkit.Withholds(m.Toolkits[toolkit.Name])...)
		}
	}
	return names
}

// apply lets every toolkit decide on a request.
func (t *transaction) apply(toolkits []Toolkit, occasion Occasion, fields Fields) error {
	req := Request{Occasion: occasion, Owner: t.meta.Owner, Source: t.meta.Source, Fields: fields, Running: t.meta.Running}
	for _, toolkit := range toolkits {
		if toolkit.Apply == nil {
			continue
		}
		state, err := toolkit.Apply(t.state(toolkit.Name), req)
		if errors.Is(err, ErrConflict) {
			return err
		} else if err != nil {
			return invalidf("%w", err)
		}
		t.setState(toolkit.Name, state)
	}
	return nil
}

func (t *transaction) state(toolkit string) State {
	return State{t.meta.Toolkits[toolkit], t.live[toolkit]}
}

func (t *transaction) setState(toolkit string, s State) {
	t.meta.Toolkits = with(t.meta.Toolkits, toolkit, s.Saved, len(s.Saved) > 0)
	t.live = with(t.live, toolkit, s.Live, s.Live != nil)
}

// with returns a copy of m in which key has the value, or is absent.
func with[V any](m map[string]V, key string, value V, present bool) map[string]V {
	next := make(map[string]V, len(m)+1)
	maps.Copy(next, m)
	delete(next, key)
	if present {
		next[key] = value
	}
	return next
}
