package hub

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/httpapi"
	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/lode/hub/internal/db"
	"github.com/lode-agent/lode/lode/internal/disk"
	"github.com/lode-agent/lode/lode/internal/recheck"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/repo"
)

// Toolkit brings the sessions of another engine, which have a model, under the
// hub. Add it after the other toolkits, and close that engine before the hub.
//
// A session that has an owner gets the hub's [Limits], [Network] and audit,
// whatever its source. One that has none is the operator's, and stays as it is.
//
// Any session can work on the hub's repository, whose URL is [repo.Hosted].
// What it publishes there lands on main and is audited.
func (h *Hub) Toolkit() lode.Toolkit {
	return lode.Toolkit{
		Name: "hub",
		Apply: func(state lode.State, req lode.Request) (lode.State, error) {
			if s := req.Source; s.URL == repo.Hosted && s.Branch != "" && s.Branch != "main" {
				return state, errors.New("source.branch must be main for the hub's repository")
			}
			return state, nil
		},
		Remote: func(env *lode.Env) (repo.Remote, error) {
			if env.Source.URL != repo.Hosted {
				return nil, nil
			}
			return h.git.Remote(h.pushRecorder(api.Event{Op: api.OpPush, Session: env.ID, UserID: env.Owner})), nil
		},
		Admit:   h.admitAgent,
		Deleted: h.endAgent,
		Sandbox: h.confineAgent,
		Open:    h.openAgent,
	}
}

// agentEvent names the token and the address of the request that started the work, if one did.
func agentEvent(ctx context.Context, op api.Op, session, owner string) api.Event {
	e := api.Event{Op: op, Session: session, UserID: owner}
	if c, ok := httpapi.CallerOf(ctx); ok {
		e.TokenID, e.IP = c.TokenID, c.Address
	}
	return e
}

func (h *Hub) admitAgent(ctx context.Context, session lode.Identity, source lode.Source) error {
	if session.Owner == "" {
		return nil
	}
	if err := h.keepLive(ctx, session.ID, session.Owner); err != nil {
		return err
	}
	e := agentEvent(ctx, api.OpCreate, session.ID, session.Owner)
	e.Source, e.Branch = h.redact(source.URL), h.redact(source.Branch)
	_, err := h.db.Record(ctx, e)
	return err
}

// keepLive counts an agent session among the live ones, if it is one or there is room.
func (h *Hub) keepLive(ctx context.Context, id, owner string) error {
	err := h.db.KeepAgentLive(ctx, id, owner, h.opts.Limits.room(), h.opts.Limits.sweepEvery())
	if why := h.opts.Limits.whyFull(err); why != "" {
		return fmt.Errorf("%w: %s", lode.ErrLimit, why)
	}
	return err
}

func (h *Hub) endAgent(ctx context.Context, id string) {
	ctx = context.WithoutCancel(ctx)
	owner, err := h.db.AgentOwner(ctx, id)
	if err == nil {
		e := agentEvent(ctx, api.OpClose, id, owner)
		e.Reason = "deleted"
		err = h.db.EndAgent(ctx, e)
	}
	if err != nil && !errors.Is(err, db.ErrNotFound) {
		h.opts.Logger.Warn("a deleted agent session counts until it has been idle long enough", "session", id, "error", err)
	}
}

func (h *Hub) confineAgent(session lode.Identity, runner *sandbox.Runner) (_ *sandbox.Runner, err error) {
	if session.Owner != "" && runner != nil {
		if runner, err = h.confine(runner); err != nil {
			return nil, err
		}
	}
	return runner, h.checkLoginProxies(runner)
}

// An agent is a user's agent session, while it is in memory.
type agent struct {
	hub   *Hub
	env   *lode.Env
	calls chan struct{} // has an element for each call in progress

	mu          sync.Mutex
	overDisk    bool
	nextMeasure time.Time
}

func (h *Hub) openAgent(_ context.Context, env *lode.Env) (*lode.Kit, error) {
	if env.Owner == "" {
		return nil, nil
	}
	a := &agent{hub: h, env: env, calls: make(chan struct{}, h.opts.Limits.Calls)}
	return &lode.Kit{Hooks: lode.Hooks{Run: a.run, Tool: a.call, ReportsWrites: true}}, nil
}

var errUserRemoved = errors.New("the session's user has been removed")

// checkUser passes an owner whom the hub does not know, as an embedder may have others.
func (a *agent) checkUser(ctx context.Context) error {
	if removed, err := a.hub.db.Removed(ctx, a.env.Owner); err != nil || !removed {
		return err
	}
	return errUserRemoved
}

func (a *agent) mayWork(ctx context.Context) error {
	if err := a.checkUser(ctx); err != nil {
		return err
	}
	return a.hub.keepLive(ctx, a.env.ID, a.env.Owner)
}

func (a *agent) run(ctx context.Context, next func(context.Context) error) error {
	if err := a.mayWork(ctx); err != nil {
		return err
	}
	ctx, stop := recheck.While(ctx, a.checkUser)
	defer stop()
	return next(ctx)
}

func (a *agent) call(ctx context.Context, call provider.Call, next func(context.Context) lode.ToolResult) (result lode.ToolResult, err error) {
	if err := a.mayWork(ctx); err != nil {
		return result, err
	}
	e := agentEvent(ctx, api.OpCall, a.env.ID, a.env.Owner)
	noteResult := a.hub.noteCall(&e, call.Name, []byte(call.Arguments))
	err = a.hub.audit(ctx, &e, func() error {
		done, err := a.admit(ctx, call)
		if err != nil {
			return err
		}
		defer done()
		result = next(ctx)
		noteResult(result)
		return nil
	})
	return result, err
}

// admit makes a call wait for its turn, where a hub session would refuse it,
// since it is the engine that starts a model's calls together.
func (a *agent) admit(ctx context.Context, call provider.Call) (done func(), err error) {
	// These touch no file, and a task must not hold a turn that its own calls wait for.
	if slices.Contains([]string{"todo", "ask_user", "task"}, call.Name) {
		return func() {}, nil
	}
	// Whoever may run commands can do what any other tool does.
	if allow := a.hub.opts.Allow; !allow.Allows(execName) && !allow.Allows(call.Name) {
		return nil, forbidden("the hub's users do not have the tool " + call.Name)
	}
	if !a.takesNoRoom(call) && a.isOverDisk() {
		return nil, overLimitf("%s, with bash and a plain rm command, and publish", overDiskNote)
	}
	select {
	case a.calls <- struct{}{}:
		return func() { <-a.calls }, nil
	case <-ctx.Done():
		return nil, errCallerGone
	}
}

var plainRemoval = regexp.MustCompile(`^rm( +[\pL\pN_./*~+=@,-]+)+$`)

func (a *agent) takesNoRoom(call provider.Call) bool {
	if call.Name == "bash" {
		var arguments struct{ Command string }
		return json.Unmarshal([]byte(call.Arguments), &arguments) == nil &&
			(arguments.Command == "" || plainRemoval.MatchString(arguments.Command)) // with no command it reads or stops a job
	}
	return slices.Contains([]string{"read", "ls", "grep", "glob", "publish"}, call.Name)
}

// isOverDisk measures a small session before nearly every call, and a large one
// rarely enough to take a twentieth of the time.
func (a *agent) isOverDisk() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if start := time.Now(); a.overDisk || !start.Before(a.nextMeasure) {
		size, unreadable := disk.Charged(a.env.Dir)
		a.overDisk = size > a.hub.opts.Limits.DiskBytes || unreadable != nil
		a.nextMeasure = start.Add(min(20*time.Since(start), time.Minute))
	}
	return a.overDisk
}
