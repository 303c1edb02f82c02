package lode

import (
	"context"
	"errors"
	"slices"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
)

// A door is the one way to a session's tools, for a model and for any other caller.
type door struct {
	session *resident
	kit     *equipment
	agent   Agent
	policy  *policy.Policy // the session's, within the agent's list
	approve []string
	verdict *verdict
	aside   bool // its caller has no run to pause with a question
}

func (r *resident) door(ctx context.Context) (*door, error) {
	r.mu.Lock()
	name, approve := r.meta.Agent, r.meta.Approve
	r.mu.Unlock()
	agent, err := r.engine.cfg.agent(name)
	if err != nil {
		return nil, err
	}
	kit, err := r.equipment(ctx)
	if err != nil {
		return nil, err
	}
	return &door{session: r, kit: kit, agent: agent, policy: r.policy.Child(agent.Allow), approve: approve}, nil
}

// without returns a narrower door, for a caller other than the session's model.
func (d *door) without(tools ...string) *door {
	rest := slices.DeleteFunc(d.session.engine.tools.Names(), func(name string) bool { return slices.Contains(tools, name) })
	return &door{session: d.session, kit: d.kit, agent: d.agent, policy: d.policy.Child(Allow(rest...)), approve: d.approve, aside: true}
}

// onlyReads reports whether a call of the tool can run beside others.
func (d *door) onlyReads(name string) bool {
	t := d.kit.tools.Allowed(Allow(name))
	return len(t) == 1 && t[0].IsReadOnly() && !slices.Contains(d.approve, name)
}

// offered returns the tools that the door would let through now.
func (d *door) offered() []Tool { return d.kit.tools.Allowed(d.policy.Allowed()) }

// call permits, validates and runs one call, inside the hooks. Before a tool
// that can have an effect it calls start, which must make that fact durable.
//
// Whatever goes wrong with the call itself is in the result. An error, from
// start, a hook's Halt or panic, or a missing approval, means
// that the caller should not go on.
func (d *door) call(ctx context.Context, call provider.Call, start func() error) (ToolResult, error) {
	prepared, err := d.kit.tools.Prepare(d.policy, call.Name, []byte(call.Arguments))
	if errors.Is(err, tool.ErrUnknown) || !d.agent.Allow.Allows(call.Name) {
		return tool.Errorf("tool '%.64s' is not available to the %s agent, which has: %v",
			call.Name, d.agent.Name, namesOf(d.offered())), nil
	} else if err != nil {
		return tool.Errorf("%v", err), nil
	}
	ctx = tool.WithOrigin(ctx, tool.Origin{Session: d.session.id, Call: call.ID})
	yes, err := d.approval(ctx, call, prepared.Tool().IsReadOnly())
	if _, waits := errors.AsType[*needsApproval](err); waits {
		return tool.Errorf("denied: %v", err), err
	} else if halt, ok := errors.AsType[*Halt](err); ok {
		return tool.Errorf("denied: %v", err).Bounded(), halt
	} else if err != nil {
		return tool.Errorf("denied: %v", err).Bounded(), nil
	}

	p := passage{door: d, call: call, prepared: prepared, start: start}
	result := p.through(context.WithValue(ctx, approvedKey{}, yes), d.kit.hooks)
	return result, p.stop
}

// A passage is a permitted call on its way through the hooks.
type passage struct {
	*door
	call     provider.Call
	prepared *tool.Call
	start    func() error

	ran  bool
	stop error
}

func (p *passage) through(ctx context.Context, hooks []Hooks) (result ToolResult) {
	if len(hooks) == 0 {
		return p.run(ctx)
	}
	next := func(ctx context.Context) ToolResult { return p.through(ctx, hooks[1:]) }
	if hooks[0].Tool == nil {
		return next(ctx)
	}
	var refusal error
	if panicked := p.session.shield(func() error {
		result, refusal = hooks[0].Tool(ctx, p.call, next)
		return nil
	}); panicked != nil {
		refusal, p.stop = panicked, panicked
	}
	if halt, ok := errors.AsType[*Halt](refusal); ok {
		p.stop = halt
	}
	if refusal != nil && p.ran { // the model must not think that nothing happened
		result = tool.Errorf("the call ran, but its result was withheld: %v", refusal)
	} else if refusal != nil {
		result = tool.Errorf("denied: %v", refusal)
	}
	return result.Bounded()
}

func (p *passage) run(ctx context.Context) ToolResult {
	if ctx.Err() != nil {
		return tool.Errorf("(%v)", context.Cause(ctx))
	}
	if !p.ran && !p.prepared.Tool().IsReadOnly() {
		if err := p.start(); err != nil {
			p.stop = err
			return tool.Errorf("(not run: %v)", err)
		}
	}
	p.ran = true
	return p.prepared.Run(ctx)
}

func namesOf(tools []Tool) Allowlist {
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.Name()
	}
	return Allow(names...)
}
