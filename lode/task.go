package lode

import (
	"cmp"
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
	s := subagent{run: r, door: d, repeats: newRepeats(), log: []Entry{userEntry(a.Prompt)}}
	for r.takeFuel() {
		reply, err := s.ask(ctx)
		if err != nil {
			return "", fmt.Errorf("the sub-agent's model: %w", err)
		}
		if reply.CutOff() {
			if err := s.repeats.noteCutOff(); err != nil {
				return "", err
			}
		}
		switch b := newBatch(s.log[len(s.log)-1].Calls); {
		case reply.CutOff() && b == nil:
			s.log = append(s.log, continueEntry(reply))
		case reply.CutOff():
			s.log = append(s.log, b.entry(cutOffCall))
		case b == nil:
			return reply.Text, nil
		default:
			if err := s.runCalls(ctx, b); err != nil {
				return "", err
			}
		}
		if ctx.Err() != nil {
			return "", context.Cause(ctx)
		}
	}
	return "", errors.New("the run's steps were used up before the sub-agent finished")
}

// A subagent is a conversation within one call of its parent's run.
type subagent struct {
	run     *run
	door    *door
	log     []Entry
	history history
	prompt  prompt
	pace    pace
	repeats repeats
}

// ask adds the model's next reply to both logs.
func (s *subagent) ask(ctx context.Context) (*provider.Reply, error) {
	r := s.run
	model, err := r.model(ctx)
	if err != nil {
		return nil, err
	}
	if tools := s.door.offered(); !s.prompt.offers(tools) {
		parts := append(slices.Clip(r.current), promptPart{Text: subagentInstructions})
		s.prompt = newPrompt(parts, tools, s.door.kit.workspace != nil)
	}
	w, err := newWindow(model.Info(), &s.prompt)
	if err != nil {
		return nil, err
	}
	s.history.room = w.room
	s.history.catchUp(s.log, nil)
	r.history.catchUp(r.told())
	req := r.request(&s.prompt, &s.history, &s.pace, w)
	reply, err := provider.Complete(ctx, model, req, nil)
	if s.pace.yields(err) || s.pace.lowers(req, err) {
		return s.ask(ctx)
	} else if err != nil {
		return nil, s.pace.explain(err)
	}
	e := replyEntry(reply, &s.history, w.model)
	s.log = append(s.log, e)
	shown := Entry{Type: EntryTask, Text: cmp.Or(e.Text, e.Commentary), Usage: e.Usage, USD: e.USD, Model: e.Model}
	return reply, cmp.Or(r.record(shown, true), s.pace.note(reply, req, w.model))
}

func (s *subagent) runCalls(ctx context.Context, b *batch) error {
	for i, call := range b.calls {
		result, err := s.door.callAside(ctx, call)
		if err != nil { // what would stop the parent's own call stops its run
			s.run.halted = err
			return err
		}
		b.results[i] = new(resultOf(call, result))
	}
	s.log = append(s.log, b.entry(""))
	return s.repeats.noteCalls(b)
}
