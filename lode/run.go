package lode

import (
	"context"
	"fmt"
	"slices"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
)

// A run is the model and its tools taking turns.
type run struct {
	*resident
	door    *door
	prompt  prompt
	batch   *batch    // the calls whose results are not yet in the log
	verdict *verdict  // on the call at which batch was paused
	asked   *Question // ends the run
	halted  error     // by a hook, in a sub-agent
	steps   int

	// accept judges the last reply, as a Finish hook would.
	accept func(ctx context.Context, reply string) (feedback string, err error)
}

const (
	interruptedDetail = "lode stopped during this run. Send a message to go on."
	continuePrompt    = "Your reply was cut off at the token limit. Go on from where it stopped, in smaller steps."
)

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
			err = r.askAgain()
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
	r.door.verdict = r.verdict
	news, err := r.recoverPublication(ctx)
	if err != nil {
		return err
	}
	r.prompt.base, err = r.systemPrompt(ctx, news)
	return err
}

// recoverPublication settles a push that a crash cut off, and returns what the
// model should know of it.
func (r *run) recoverPublication(ctx context.Context) (news string, err error) {
	checkout := r.door.kit.checkout
	if checkout == nil {
		return "", nil
	}
	published, err := checkout.Recover(ctx)
	if err != nil { // the next publication tries again, and reports it
		r.logger.Warn("an interrupted publication could not be settled", "error", err)
	}
	if published == nil {
		return "", nil
	}
	news = fmt.Sprintf("An interrupted publication did land, as %s on %s.", published.Commit, published.Branch)
	return news, r.record(event(EventPublishRecovered, news), false)
}

// takeSteering moves the messages that arrived during the last step into the log.
func (r *run) takeSteering(ctx context.Context) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if ctx.Err() != nil || len(r.queue) == 0 {
		return context.Cause(ctx)
	}
	t := r.begin()
	t.deliver()
	return r.commit(t)
}

// ask logs and returns the model's next reply, compacting as it must.
func (r *run) ask(ctx context.Context) (*provider.Reply, error) {
	h := &r.history
	h.catchUp(r.log())
	for attempt, refusals := 0, 0; ; attempt++ {
		model, err := r.model(ctx)
		if err != nil {
			return nil, err
		}
		info, cut := model.Info(), 0
		if attempt == 0 && h.crowds(info) {
			cut = h.cut(keepChars(info))
		}
		if cut == 0 {
			reply, err := r.stream(ctx, model)
			if err == nil {
				return reply, r.logReply(reply, info.Name)
			} else if !isContextFull(err) {
				return nil, err
			}
			if cut = h.cutAfterRefusal(info, refusals); cut == 0 {
				return nil, fmt.Errorf("the conversation does not fit the context window of %s, and cannot be compacted further: %w", describe(info), err)
			}
			refusals++
		}
		if err := r.compact(ctx, cut); err != nil {
			return nil, err
		}
	}
}

func (r *run) model(ctx context.Context) (provider.Model, error) {
	return r.door.kit.model(ctx, r.engine.cfg.Model)
}

// stream makes one model call, with the tools of this moment, and shows its
// pieces to watchers.
func (r *run) stream(ctx context.Context, model provider.Model) (*provider.Reply, error) {
	defer r.dropDraft()
	return provider.Complete(ctx, model, r.request(&r.prompt, r.door, &r.history), r.extendDraft)
}

func (r *run) request(p *prompt, d *door, h *history) *provider.Request {
	p.offer(d)
	return &provider.Request{System: p.system, Tools: p.tools, Messages: slices.Clip(h.messages), Session: r.id, Turn: r.history.turns}
}

// logReply needs no sync of its own: the start of a call with an effect, or
// the end of the run, brings one.
func (r *run) logReply(reply *provider.Reply, model string) error {
	e := replyEntry(reply, &r.history, model)
	err := r.record(e, true)
	if err == nil {
		r.batch = newBatch(e.Calls)
	}
	return err
}

func replyEntry(reply *provider.Reply, h *history, model string) Entry {
	return Entry{
		Type: EntryAssistant, Text: reply.Text, Calls: h.identify(reply.Calls),
		Usage: reply.Usage, Stop: reply.Stop, Model: model, Replay: reply.Replay,
	}
}

// askAgain answers a reply that was cut off. None of its calls can be trusted.
func (r *run) askAgain() error {
	if r.batch != nil {
		return r.closeBatch(cutOffCall)
	}
	return r.record(userEntry(continuePrompt), true)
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
