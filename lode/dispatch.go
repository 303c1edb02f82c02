package lode

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lode-agent/lode/lode/internal/approval"
	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/lode/internal/watch"
	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
)

// A dispatcher is the one way to a session's tools, for a model and for any other caller.
type dispatcher struct {
	*toolbox
	session *loadedSession
	agent   Agent
	set     *tool.Set
	policy  *policy.Policy    // the session's, within the agent's list
	verdict *approval.Verdict // the user's answer on a call that waited for it
	submit  *tool.Set         // the tool for a typed answer, which no allowlist governs
	task    string            // the id of the call whose sub-agent uses the dispatcher
	direct  bool              // the caller has no run to pause with a question
}

// An outcome is what became of a call, and tells its caller what happens next.
type outcome struct {
	result ToolResult
	ask    *state.Pause // the run ends, and goes on from here with the answer
	halt   error        // the run fails
	final  bool         // the task is done
}

// awaitsApproval reports whether the call is to be made again after the answer.
func (o outcome) awaitsApproval() bool { return o.ask != nil && o.ask.Question.Call != nil }

func (o outcome) stop() error {
	if o.halt == nil && o.ask != nil {
		return o.ask
	}
	return o.halt
}

// An outcomeError is how the engine's own tools return more than a result.
type outcomeError struct{ outcome }

func (e *outcomeError) Error() string { return e.result.Content }

// newDispatcher returns the dispatcher for the session's agent, with task as its tool "task".
func (r *loadedSession) newDispatcher(ctx context.Context, task Tool) (*dispatcher, error) {
	agent, err := r.engine.cfg.agent(r.snapshot().Agent)
	if err != nil {
		return nil, err
	}
	box, err := r.toolbox(ctx)
	if err != nil {
		return nil, err
	}
	tools := slices.Clone(box.tools)
	if i := slices.IndexFunc(tools, named(taskName)); i >= 0 {
		tools[i] = task
	}
	if box.files.Checkout() != nil {
		box.files.Workspace().Changing()() // anyone may have, since the last run
	}
	set, err := tool.NewSet(tools...)
	return &dispatcher{toolbox: box, session: r, agent: agent, set: set, policy: r.policy.Child(agent.Allow)}, err
}

// without returns a narrower dispatcher, for a caller other than the session's model.
func (d dispatcher) without(excluded func(Tool) bool) *dispatcher {
	d.policy, d.verdict, d.submit = d.policy.Child(namesOf(slices.DeleteFunc(slices.Clone(d.tools), excluded))), nil, nil
	return &d
}

// Offered returns the tools that the dispatcher would let through now.
func (d *dispatcher) Offered() []Tool {
	tools := d.set.Allowed(d.policy.Allowed())
	if d.submit != nil {
		tools = append(tools, d.submit.Allowed(Allowlist{})...)
	}
	return tools
}

// Parallel reports whether a call of the tool can run beside others.
func (d *dispatcher) Parallel(name string) bool {
	i := slices.IndexFunc(d.tools, named(name))
	return i >= 0 && d.tools[i].IsReadOnly() && !d.approvals.Covers(name)
}

// call permits, validates and runs one call, inside the hooks. Before a tool
// that can have an effect it calls start, which must make that fact durable.
// Whatever goes wrong with the call itself is in the outcome's result.
func (d *dispatcher) call(ctx context.Context, call provider.Call, start func() error) outcome {
	prepared, err := d.prepare(call)
	if err != nil {
		return outcome{result: tool.Errorf("%v", err)}
	}
	ctx = tool.WithOrigin(ctx, tool.Origin{Session: d.session.id, Call: call.ID})
	verdict, question, err := d.approval(ctx, call, prepared)
	if err != nil {
		d.notePublish(call, true, err)
		return outcome{result: tool.Errorf("denied: %v", err).Bounded(), halt: haltIn(err)}
	} else if question != nil {
		return outcome{ask: &state.Pause{Question: question}}
	}

	defer d.takeChanges(ctx, prepared.Tool())()
	p := permittedCall{dispatcher: d, call: call, prepared: prepared, start: start}
	p.result = p.through(repo.Expecting(context.WithValue(ctx, approvedKey{}, verdict.Yes), verdict.Tree()), d.hooks)
	d.notePublish(call, p.result.IsError, prepared.Err())
	if err := d.session.keepImages(p.result.Images); err != nil {
		p.result.Images, p.halt = nil, err
	}
	if p.ran && !p.awaitsApproval() {
		d.session.report(p.progress(CallEnded, "", new(loop.ResultOf(call, p.result))))
	}
	return p.outcome
}

// prepare asks the policy and checks the arguments. Its error is worded for the model.
func (d *dispatcher) prepare(call provider.Call) (*tool.Call, error) {
	if d.submit != nil && call.Name == submitName {
		return d.submit.Prepare(policy.New(), call.Name, []byte(call.Arguments))
	}
	prepared, err := d.set.Prepare(d.policy, call.Name, []byte(call.Arguments))
	if errors.Is(err, tool.ErrUnknown) || !d.agent.Allow.Allows(call.Name) {
		return nil, fmt.Errorf("tool '%.64s' is not available to the %s agent, which has: %v", call.Name, d.agent.Name, namesOf(d.Offered()))
	}
	return prepared, err
}

// A hookFault is a panic in an embedder's code, or an answer of its that makes no sense.
type hookFault struct{ error }

// haltIn returns what in err must end the run, if anything: a [Halt] or a hookFault.
func haltIn(err error) error {
	if halt, ok := errors.AsType[*Halt](err); ok {
		return halt
	} else if fault, ok := errors.AsType[hookFault](err); ok {
		return fault
	}
	return nil
}

// A permittedCall is on its way through the hooks.
type permittedCall struct {
	*dispatcher
	call     provider.Call
	prepared *tool.Call
	start    func() error

	ran bool
	outcome
}

func (p *permittedCall) through(ctx context.Context, hooks []Hooks) (result ToolResult) {
	if len(hooks) == 0 {
		return p.run(ctx)
	}
	next := func(ctx context.Context) ToolResult { return p.through(ctx, hooks[1:]) }
	if hooks[0].Tool == nil {
		return next(ctx)
	}
	var refusal error
	if panicked := p.session.catchPanic(func() error {
		result, refusal = hooks[0].Tool(ctx, p.call, next)
		return nil
	}); panicked != nil {
		refusal, p.halt = panicked, panicked
	}
	if halt := haltIn(refusal); halt != nil {
		p.halt = halt
	}
	if refusal != nil && p.ran { // the model must not think that nothing happened
		result = tool.Errorf("the call ran, but its result was withheld: %v", refusal)
	} else if refusal != nil {
		result = tool.Errorf("denied: %v", refusal)
	}
	return result.Bounded()
}

func (p *permittedCall) run(ctx context.Context) ToolResult {
	if ctx.Err() != nil {
		return tool.Errorf("(%v)", context.Cause(ctx))
	}
	release, err := p.guard(ctx, p.prepared.Tool())
	if err != nil {
		return tool.Errorf("(not run: %v)", err)
	}
	defer release()
	hasEffect := !p.ran && !p.prepared.Tool().IsReadOnly()
	if hasEffect {
		p.halt = p.start()
		if p.halt != nil {
			return tool.Errorf("(not run: %v)", p.halt)
		}
		defer p.mayWrite(p.prepared.Tool())()
	}
	p.ran = true
	p.session.report(Progress{Stage: CallStarted, Call: p.call, Task: p.task})
	output := &watch.Writer{Report: func(text string) { p.session.report(p.progress(CallOutput, text, nil)) }}
	defer output.Close()
	ctx = tool.WithOutput(ctx, output)
	if hasEffect && !p.direct && !isOwnTool(p.call.Name) {
		return p.session.askingAboutHosts(ctx, p.prepared.Run)
	}
	result := p.prepared.Run(ctx)
	if own, ok := errors.AsType[*outcomeError](p.prepared.Err()); ok {
		p.outcome, result = own.outcome, own.result
	}
	return result
}

func (p *permittedCall) progress(stage CallStage, output string, result *provider.Result) Progress {
	return Progress{Stage: stage, Call: provider.Call{ID: p.call.ID, Name: p.call.Name}, Task: p.task, Output: output, Result: result}
}

func named(names ...string) func(Tool) bool {
	return func(t Tool) bool { return slices.Contains(names, t.Name()) }
}

func namesOf(tools []Tool) Allowlist {
	names := make([]string, len(tools))
	for i, t := range tools {
		names[i] = t.Name()
	}
	return Allow(names...)
}
