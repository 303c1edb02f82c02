package lode

import (
	"context"
	"errors"
	"fmt"
	"slices"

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
	Tools  []string `json:"tools,omitempty" jsonschema_description:"Those of your tools that it may use. Default: all that need no approval."`
}

func taskTool() Tool {
	const description = "Give a self-contained task to a sub-agent, and get its report. It works on the same files, " +
		"and its steps count as yours. Use it for a search or a side job whose details you need not keep."
	return tool.New(taskName, description, func(ctx context.Context, a taskArgs) (string, error) {
		r := ctx.Value(runKey{}).(*run)
		report, err := r.delegate(ctx, a)
		if halt, ok := errors.AsType[*Halt](err); ok {
			r.halted = halt
		}
		return report, err
	})
}

// delegate holds a conversation of the sub-agent's own, through the same hooks
// and on the same fuel and budget. It is never compacted or resumed. Its replies
// and calls go in the session's log, where the session's model does not see them.
func (r *run) delegate(ctx context.Context, a taskArgs) (string, error) {
	d := r.door.without(slices.Concat(r.door.approve, []string{taskName, askUserName, todoName})...)
	if a.Tools != nil {
		d.policy.Narrow(Allow(a.Tools...))
	}
	var (
		p   = prompt{base: r.prompt.base + "\n\n" + subagentInstructions}
		h   history
		log = []Entry{userEntry(a.Prompt)}
	)
	for r.takeFuel() {
		model, err := r.model(ctx)
		if err != nil {
			return "", err
		}
		h.catchUp(log)
		r.history.catchUp(r.log())
		reply, err := provider.Complete(ctx, model, r.request(&p, d, &h), nil)
		if err != nil {
			return "", fmt.Errorf("the sub-agent's model: %w", err)
		}
		e := replyEntry(reply, &h, model.Info().Name)
		log = append(log, e)
		if err := r.record(Entry{Type: EntryTask, Text: e.Text, Usage: e.Usage, Model: e.Model}, true); err != nil {
			return "", err
		}
		switch b := newBatch(e.Calls); {
		case b == nil:
			return reply.Text, nil
		case reply.CutOff():
			log = append(log, b.entry(cutOffCall))
		default:
			for i, call := range b.calls {
				result, err := d.callAside(ctx, call)
				if err != nil { // what would stop the parent's own call stops its run
					r.halted = err
					return "", err
				}
				b.results[i] = new(resultOf(call, result))
			}
			log = append(log, b.entry(""))
		}
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
	}
	return "", errors.New("the run's steps were used up before the sub-agent finished")
}
