package lode

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/repo"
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

	// Survey returns the state that follows from the files that a new session starts
	// with, or refuses them. It is asked once, when they are first there, and never for
	// a fork or a session without files. Like Apply, it must be quick and have no effects.
	Survey func(old State, s Survey) (State, error)

	// Authority names the request fields that say what a session may do, and that
	// Apply takes on trust. A server accepts them only from callers whom it trusts.
	Authority []string

	// Controls names its other fields that change a session, so that a request may have one and no message.
	Controls []string

	// Model describes the model that Open's kit gives a session in this state,
	// if it gives one. A toolkit that has it reads the field "model" in Apply,
	// where the name in a [Spec] or a [Change] is a JSON string. The engine asks
	// it for a price before it accepts a budget in dollars.
	Model func(State) (info provider.Info, ok bool)

	// Models suggests values for [Spec.Model], and names the model of a session that has none. See [Choices].
	Models func() (names []string, byDefault string)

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
	// Dir and Path are those of a session that works in place. See [Spec].
	Dir, Path string
	Fields    Fields
	// Running says that a run is in progress. To refuse what must wait for its
	// end, return an error that wraps [ErrConflict].
	Running bool
	// Repeated says that the request's key is known. It must not undo what has changed since.
	Repeated bool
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

	// Gate is asked before each push of the session's checkout, or commit in place, after the gates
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

	// ReportsWrites makes the promise of [tool.ReportsWrites] for these hooks.
	// Without it, each checkpoint looks at every file's status.
	ReportsWrites bool
}

// Authority returns the [Toolkit.Authority] of all the engine's toolkits.
func (e *Engine) Authority() (fields []string) {
	for _, toolkit := range e.cfg.Toolkits {
		fields = append(fields, toolkit.Authority...)
	}
	return fields
}

// Controls returns the fields by which a [Change] reaches the engine's toolkits: their
// [Toolkit.Authority] and [Toolkit.Controls].
func (e *Engine) Controls() []string {
	fields := e.Authority()
	for _, toolkit := range e.cfg.Toolkits {
		fields = append(fields, toolkit.Controls...)
	}
	return fields
}

// withheld names the tools that the toolkits keep from a session.
func withheld(toolkits []Toolkit, m *state.Meta) (names []string) {
	for _, toolkit := range toolkits {
		if toolkit.Withholds != nil {
			names = append(names, toolkit.Withholds(m.Toolkits[toolkit.Name])...)
		}
	}
	return names
}

// apply lets every toolkit decide on a request.
func (t *transaction) apply(toolkits []Toolkit, occasion Occasion, fields Fields) error {
	req := Request{
		Occasion: occasion, Owner: t.Meta.Owner, Source: t.Meta.Source, Dir: t.Meta.Dir, Path: t.Meta.InPlace.Path,
		Fields: fields, Repeated: t.repeated, Running: t.Meta.Running,
	}
	for _, toolkit := range toolkits {
		if toolkit.Apply == nil {
			continue
		}
		next, err := toolkit.Apply(t.state(toolkit.Name), req)
		if errors.Is(err, ErrConflict) {
			return err
		} else if err != nil {
			return invalidf("%w", err)
		}
		t.setState(toolkit.Name, next)
	}
	return nil
}

func (t *transaction) state(toolkit string) State {
	return State{t.Meta.Toolkits[toolkit], t.Live[toolkit]}
}

func (t *transaction) setState(toolkit string, s State) {
	t.Meta.Toolkits = state.With(t.Meta.Toolkits, toolkit, s.Saved, len(s.Saved) > 0)
	t.Live = state.With(t.Live, toolkit, s.Live, s.Live != nil)
}
