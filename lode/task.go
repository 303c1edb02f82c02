package lode

import (
	"cmp"
	"context"
	"errors"

	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
)

const (
	taskName = "task"

	subagentInstructions = "You are a sub-agent, given one task by another agent. You cannot ask questions. " +
		"Your last reply is all that it will see, so make it complete."
)

type taskArgs struct {
	Prompt string   `json:"prompt" validate:"required" jsonschema_description:"The whole task: the sub-agent sees nothing of this conversation."`
	Tools  []string `json:"tools,omitempty" jsonschema_description:"Those of your tools that it may use. Default: all."`
}

func taskTool(r *run) Tool {
	const description = "Give a self-contained task to a sub-agent, and get its report. It works on the same files, " +
		"and its steps count as yours. Use it for a search or a side job whose details you need not keep."
	return tool.New(taskName, description, r.delegate)
}

// A subagent is a conversation within one call of its parent's run, through the
// same hooks and on the same steps and budget. Its replies and calls go in the
// session's log too, where the session's model does not see them.
type subagent struct {
	*state.Subagent
	parent sessionLog
}

// delegate runs a sub-agent to its report, or on from the approval that it waited for.
func (r *run) delegate(ctx context.Context, a taskArgs) (report string, err error) {
	s, d := &subagent{parent: sessionLog{r.loadedSession}}, r.dispatcher.without(named(taskName, askUserName, state.TodoTool))
	d.task = tool.OriginOf(ctx).Call
	if a.Tools != nil {
		d.policy.Narrow(Allow(a.Tools...))
	}
	l := loop.Loop{
		Log: s, Tools: subagentCalls{d}, History: new(loop.History), Topics: r.topics(),
		Model: func(ctx context.Context) (provider.Model, error) { return r.model(ctx, false) },
		Instructions: func(ctx context.Context) (loop.Instructions, error) {
			all, err := r.instructions(ctx)
			all.Parts = append(all.Parts, loop.Part{Name: "your task", Text: subagentInstructions})
			return all, err
		},
		BeforeStep: func(ctx context.Context) (bool, error) { return false, cmp.Or(context.Cause(ctx), r.takeStep()) },
	}
	s.Subagent = new(state.NewSubagent(d.task, a.Prompt))
	if from := r.resumed; from != nil && from.Task != nil && from.Task.Call == d.task {
		s.Subagent, d.verdict, l.Open = new(*from.Task), &from.verdict, from.Task.Open()
	}

	err = l.Run(ctx)
	stopped, _ := errors.AsType[*outcomeError](err)
	switch {
	case err == nil:
		return s.Last().Text, nil
	case stopped != nil && stopped.awaitsApproval():
		s.Results, stopped.ask.Task = l.Open.Results, s.Subagent
		stopped.result = ToolResult{Content: "(the sub-agent waits for the user's approval)"}
		return "", stopped
	case stopped != nil: // what would stop the parent's own call stops its run
		stopped.result = tool.Errorf("the sub-agent was stopped: %v", stopped.halt)
		return "", stopped
	}
	return "", &outcomeError{outcome{result: tool.Errorf("the sub-agent did not finish: %v", err), halt: haltIn(err)}}
}

func (s *subagent) Add(item loop.Item, _ bool) error {
	e := state.EntryOf(item)
	s.Entries = append(s.Entries, e)
	switch e.Type {
	case EntryAssistant:
		return s.parent.record(state.Entry{Type: EntryTask, Text: cmp.Or(e.Text, e.Commentary), Usage: e.Usage, USD: e.USD, Model: e.Model}, true)
	case EntryCompaction:
		return s.parent.update(func(t *transaction) error {
			t.Meta.Use(e.Usage, e.USD)
			return nil
		})
	}
	return nil
}

func (s *subagent) Image(ctx context.Context, id string) ([]byte, error) {
	return s.parent.Image(ctx, id)
}

func (s *subagent) Charge(u provider.Usage, price *provider.Price) error {
	return s.parent.Charge(u, price)
}

type subagentCalls struct{ *dispatcher }

func (d subagentCalls) Call(ctx context.Context, b *loop.Batch, i int) error {
	out := d.callAndLog(ctx, b.Calls[i])
	if out.stop() != nil {
		return &outcomeError{out}
	}
	b.Results[i] = new(loop.ResultOf(b.Calls[i], out.result))
	return nil
}
