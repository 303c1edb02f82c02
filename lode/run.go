package lode

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lode-agent/lode/provider"
)

// A run is the model and its tools taking turns.
type run struct {
	*resident
	door   *door
	prompt prompt
	batch  *batch    // the calls whose results are not yet in the log
	asked  *Question // set by the ask_user tool
	over   bool
}

var errAsked = errors.New("the model asked a question")

const (
	interruptedDetail = "lode stopped during this run. Send a message to go on."
	continuePrompt    = "Your reply was cut off at the token limit. Go on from where it stopped, in smaller steps."
)

func (r *run) do(ctx context.Context) {
	ctx = context.WithValue(ctx, runKey{}, r)
	if err := r.shield(func() error { return r.loop(ctx) }); !r.over {
		r.end(ctx, err)
	}
}

func (r *run) loop(ctx context.Context) error {
	if err := r.prepare(ctx); err != nil {
		return err
	}
	fuel := r.engine.cfg.Limits.Steps
	for range fuel {
		if err := r.takeSteering(ctx); err != nil {
			return err
		}
		reply, err := r.ask(ctx)
		switch {
		case err != nil:
		case reply.CutOff():
			err = r.askAgain()
		case len(reply.Calls) > 0:
			err = r.runCalls(ctx)
		default:
			err = r.finish(ctx)
		}
		if err != nil || r.over {
			return err
		}
	}
	return fmt.Errorf("%w: the run reached its limit of %d step(s)", ErrOutOfFuel, fuel)
}

// prepare fixes the run's agent and system prompt.
func (r *run) prepare(ctx context.Context) (err error) {
	if r.door, err = r.resident.door(ctx); err != nil {
		return err
	}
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
	r.prompt.offer(r.door)
	defer r.dropDraft()
	return provider.Complete(ctx, model, &provider.Request{
		System:   r.prompt.system,
		Tools:    r.prompt.tools,
		Messages: slices.Clip(r.history.messages),
		Session:  r.id,
		Turn:     r.history.turns,
	}, r.extendDraft)
}

// logReply needs no sync of its own: the start of a call with an effect, or
// the end of the run, brings one.
func (r *run) logReply(reply *provider.Reply, model string) error {
	calls := r.history.identify(reply.Calls)
	err := r.record(Entry{
		Type: EntryAssistant, Text: reply.Text, Calls: calls,
		Usage: reply.Usage, Stop: reply.Stop, Model: model, Replay: reply.Replay,
	}, true)
	if err == nil {
		r.batch = newBatch(calls)
	}
	return err
}

// askAgain answers a reply that was cut off. None of its calls can be trusted.
func (r *run) askAgain() error {
	if r.batch != nil {
		return r.closeBatch(cutOffCall)
	}
	return r.record(userEntry(continuePrompt), true)
}

// runCalls runs the reply's calls in order. If it returns early, the end of
// the run gives the others their results.
func (r *run) runCalls(ctx context.Context) error {
	b := r.batch
	for i, call := range b.calls {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		result, err := r.door.call(ctx, call, func() error {
			err := r.note(note{Started: call.ID})
			b.started[i] = err == nil
			return err
		})
		b.results[i] = new(resultOf(call, result))
		switch {
		case err != nil:
			return err
		case r.asked != nil:
			return errAsked
		case b.started[i] && i < len(b.calls)-1:
			if err := r.note(note{Done: b.results[i]}); err != nil {
				return err
			}
		}
	}
	return r.closeBatch("")
}

func (r *run) closeBatch(notRun string) error {
	err := r.record(r.batch.entry(notRun), !r.batch.hadEffect())
	if err == nil {
		r.batch = nil
	}
	return err
}

// finish ends the run, unless the user or a hook has more to say.
func (r *run) finish(ctx context.Context) error {
	for _, hooks := range r.door.kit.hooks {
		if hooks.Finish == nil {
			continue
		}
		if r.steered() {
			return nil
		}
		if feedback, err := hooks.Finish(ctx); err != nil {
			return err
		} else if feedback != "" {
			return r.record(userEntry(ToolResult{Content: feedback}.Bounded().Content), false)
		}
	}
	r.end(ctx, nil)
	return nil
}

func (r *run) steered() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return len(r.queue) > 0
}

// end records why the run ended. Under one lock with Send and Abort, it cannot
// miss either: an abort overrides any other reason, and a run that would
// finish goes on if a message waits.
func (r *run) end(ctx context.Context, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err == nil && len(r.queue) > 0 {
		return
	}
	r.over = true

	t := r.begin()
	reason, detail := r.explain(t, err)
	t.endRun(reason, detail, r.batch)
	if reason == EventQuestion {
		err = nil
	}
	if storeErr := r.commit(t); storeErr != nil {
		// The stored session still says that it is running, so the next load recovers it.
		r.logger.Error("the end of a run could not be stored", "error", storeErr)
		r.retire(storeErr)
		r.endJob(Result{Reason: EventError, Detail: storeErr.Error()}, storeErr)
		return
	}
	r.logger.Info("run ended", "reason", reason, "steps", r.meta.Steps)
	r.endJob(r.result(), err)
}

// explain names the event for a run that ends with err, and notes it in the status.
func (r *run) explain(t *transaction, err error) (reason EventKind, detail string) {
	halt, halted := errors.AsType[*Halt](err)
	switch {
	case err == nil:
		return EventFinished, fmt.Sprintf("%d step(s)", t.meta.Steps)
	case errors.Is(err, errAsked):
		t.meta.Question = r.asked
		return EventQuestion, r.asked.Text
	case errors.Is(err, ErrAborted):
		return EventAborted, "The run was stopped."
	case errors.Is(err, ErrClosed):
		return EventInterrupted, interruptedDetail
	case errors.Is(err, ErrOutOfFuel):
		reason, detail = EventOutOfFuel, err.Error()
	case halted && !halt.Reason.reserved():
		reason, detail = halt.Reason, halt.Detail
	default:
		reason, detail = EventError, err.Error()
	}
	t.meta.Error = detail
	return reason, detail
}
