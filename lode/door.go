package lode

import (
	"context"
	"errors"
	"fmt"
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
}

func (r *resident) door(ctx context.Context) (*door, error) {
	r.mu.Lock()
	name := r.meta.Agent
	r.mu.Unlock()
	agent, err := r.engine.cfg.agent(name)
	if err != nil {
		return nil, err
	}
	kit, err := r.equipment(ctx)
	if err != nil {
		return nil, err
	}
	return &door{r, kit, agent, r.policy.Child(agent.Allow)}, nil
}

// offered returns the tools that the door would let through now.
func (d *door) offered() []Tool { return d.kit.tools.Allowed(d.policy.Allowed()) }

// call permits, validates and runs one call, inside the hooks. Before a tool
// that can have an effect it calls start, which must make that fact durable.
//
// Whatever goes wrong with the call itself is in the result. An error, from
// start or a hook's Halt or panic, means that the caller should not go on.
func (d *door) call(ctx context.Context, call provider.Call, start func() error) (ToolResult, error) {
	prepared, err := d.kit.tools.Prepare(d.policy, call.Name, []byte(call.Arguments))
	if errors.Is(err, tool.ErrUnknown) || !d.agent.Allow.Allows(call.Name) {
		return tool.Errorf("tool '%.64s' is not available to the %s agent, which has: %v",
			call.Name, d.agent.Name, namesOf(d.offered())), nil
	} else if err != nil {
		return tool.Errorf("%v", err), nil
	}

	p := passage{door: d, call: call, prepared: prepared, start: start}
	result := p.through(tool.WithOrigin(ctx, tool.Origin{Session: d.session.id, Call: call.ID}), d.kit.hooks)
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

// directDoor is the door for callers other than the model, who have no run to
// pause with a question.
func (r *resident) directDoor(ctx context.Context) (*door, error) {
	d, err := r.door(ctx)
	if err == nil {
		d.policy.Narrow(Allow(slices.DeleteFunc(r.engine.tools.Names(), func(name string) bool { return name == askUserName })...))
	}
	return d, err
}

// Tools returns the tools that [Session.Call] would run now.
func (s *Session) Tools(ctx context.Context) (tools []Tool, err error) {
	err = s.use(ctx, func(ctx context.Context, r *resident) error {
		d, err := r.directDoor(ctx)
		if err == nil {
			tools = d.offered()
		}
		return err
	})
	return tools, err
}

// Call runs one of the session's tools without a model, under the same policy
// and hooks, and logs it. Calls may run beside each other and beside a run.
// A call that is denied, invalid or fails is a result, not an error.
func (s *Session) Call(ctx context.Context, name string, arguments []byte) (result ToolResult, err error) {
	if len(name)+len(arguments) > maxArgumentBytes {
		return result, invalidf("the call is over %d bytes", maxArgumentBytes)
	}
	call := provider.Call{ID: "call_" + newID(), Name: name, Arguments: string(arguments)}
	err = s.use(ctx, func(ctx context.Context, r *resident) error {
		d, err := r.directDoor(ctx)
		if err != nil {
			return err
		}
		started := false
		result, err = d.call(ctx, call, func() error {
			started = true
			return r.note(note{Direct: &call})
		})
		if logErr := r.record(callEntry(call, resultOf(call, result)), !started); logErr != nil {
			return fmt.Errorf("log the call of %s: %w", name, logErr)
		}
		return err
	})
	return result, err
}

const maxArgumentBytes = 16 << 20

func callEntry(call provider.Call, result provider.Result) Entry {
	return Entry{Type: EntryCall, Calls: []provider.Call{call}, Results: []provider.Result{result}}
}
