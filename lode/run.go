package lode

import (
	"context"
	"fmt"

	"github.com/lode-agent/lode/tool"
)

// A run is the model and its tools taking turns.
type run struct {
	*resident
	door    *door
	batch   *batch    // the calls whose results are not yet in the log
	verdict *verdict  // on the call at which batch was paused
	asked   *Question // ends the run
	halted  error     // by a hook, in a sub-agent
	steps   int

	// keepsBase means that the branch is not fetched first: it has just been
	// cloned, or the run goes on with work that an approval or a crash stopped.
	keepsBase bool

	system  briefing     // the session's system prompt
	current []promptPart // what it would say if it were written for this run
	prompt  prompt
	pace    pace
	repeats repeats

	// accept judges the last reply, as a Finish hook would.
	accept func(ctx context.Context, reply string) (feedback string, err error)
}

const interruptedDetail = "lode stopped during this run. Send a message to go on."

func (r *run) do(ctx context.Context) {
	ctx = tool.WithOrigin(context.WithValue(ctx, runKey{}, r), tool.Origin{Session: r.id})
	work := func() error { return r.within(ctx, r.door.kit.hooks) }
	err := r.shield(func() error { return r.prepare(ctx) })
	if err == nil {
		err = r.shield(work)
	}
	for !r.end(ctx, err) { // a message came just as the model finished
		err = r.shield(work)
	}
}

// within runs the loop inside the hooks.
func (r *run) within(ctx context.Context, hooks []Hooks) error {
	for i, h := range hooks {
		if h.Run != nil {
			return h.Run(ctx, func(ctx context.Context) error { return r.within(ctx, hooks[i+1:]) })
		}
	}
	return r.loop(ctx)
}

// loop returns nil when the model has finished or asked a question.
func (r *run) loop(ctx context.Context) error {
	if r.batch != nil {
		if err := r.runCalls(ctx); err != nil || r.asked != nil {
			return err
		}
	}
	for r.takeFuel() {
		if err := r.takeSteering(ctx); err != nil {
			return err
		}
		reply, err := r.ask(ctx)
		finished := false
		switch {
		case err != nil:
		case reply.CutOff():
			err = r.askAgain(reply)
		case len(reply.Calls) > 0:
			err = r.runCalls(ctx)
		default:
			finished, err = r.finish(ctx, reply.Text)
		}
		if err != nil || finished || r.asked != nil {
			return err
		}
	}
	return fmt.Errorf("%w: the run reached its limit of %d step(s)", ErrOutOfFuel, r.engine.cfg.Limits.Steps)
}

func (r *run) takeFuel() bool {
	r.steps++
	return r.steps <= r.engine.cfg.Limits.Steps
}

// prepare fixes the run's agent and system prompt.
func (r *run) prepare(ctx context.Context) (err error) {
	if r.door, err = r.resident.door(ctx); err != nil {
		return err
	}
	r.door.verdict, r.repeats = r.verdict, newRepeats()
	if err := r.recoverPublication(ctx); err != nil {
		return err
	}
	if err := r.syncBranch(ctx); err != nil {
		return err
	}
	return r.fixPrompt(ctx)
}

// takeSteering moves the messages that arrived during the last step into the log.
func (r *run) takeSteering(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if ctx.Err() != nil || len(r.queue) == 0 {
		return context.Cause(ctx)
	}
	clear(r.repeats.failed)
	t := r.begin()
	t.deliver()
	return r.commit(t)
}

// finish reports whether neither the user nor a hook has more to say.
func (r *run) finish(ctx context.Context, reply string) (finished bool, err error) {
	var judges []func(context.Context) (string, error)
	if r.accept != nil {
		judges = append(judges, func(ctx context.Context) (string, error) { return r.accept(ctx, reply) })
	}
	for _, hooks := range r.door.kit.hooks {
		if hooks.Finish != nil {
			judges = append(judges, hooks.Finish)
		}
	}
	for _, judge := range judges {
		if r.steered() {
			break
		}
		if feedback, err := judge(ctx); err != nil {
			return false, err
		} else if feedback != "" {
			if err := r.repeats.noteFeedback(feedback); err != nil {
				return false, err
			}
			return false, r.record(userEntry(ToolResult{Content: feedback}.Bounded().Content), false)
		}
	}
	return !r.steered(), nil
}

func (r *run) steered() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.queue) > 0
}
