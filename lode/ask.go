package lode

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lode-agent/lode/provider"
)

// ask logs and returns the model's next reply, compacting as it must.
func (r *run) ask(ctx context.Context) (*provider.Reply, error) {
	h := &r.history
	for attempt, refusals := 0, 0; ; attempt++ {
		model, w, err := r.nextCall(ctx)
		if err != nil {
			return nil, err
		}
		cut := 0
		if attempt == 0 {
			cut = h.dueCut(w)
		}
		if cut == 0 {
			req := r.request(&r.prompt, h, &r.pace, w)
			reply, err := r.stream(ctx, model, req)
			switch {
			case err == nil:
				return reply, cmp.Or(r.logReply(reply, w.model), r.pace.note(reply, req, w.model))
			case r.pace.yields(err):
				continue
			case !isKind(err, provider.ContextFull):
				return nil, r.pace.explain(err)
			}
			if cut = h.cutAfterRefusal(w, refusals); cut == 0 || refusals == 2 {
				if r.pace.lowers(req, err) {
					continue
				}
				return nil, fmt.Errorf("the conversation does not fit the context window of %s, and cannot be compacted further (%s): %w",
					describe(w.model), windowAdvice, err)
			}
			refusals++
		}
		if err := r.compact(ctx, w, cut); err != nil {
			return nil, err
		}
	}
}

// nextCall returns the model, with the prompt and the history ready for it.
func (r *run) nextCall(ctx context.Context) (model provider.Model, w window, err error) {
	if model, err = r.model(ctx); err != nil {
		return nil, w, err
	}
	if err = r.fixPrompt(ctx); err != nil {
		return nil, w, err
	}
	if w, err = newWindow(model.Info(), &r.prompt); err != nil {
		return nil, w, err
	}
	return model, w, r.updateHistory(w)
}

func (r *run) request(p *prompt, h *history, pace *pace, w window) *provider.Request {
	req := &provider.Request{System: p.system, Tools: p.tools, Messages: slices.Clip(h.messages), Session: r.id, Turn: r.history.turns}
	pace.fit(req, w, h.estimate(w))
	return req
}

// stream makes one model call, and shows its pieces to watchers.
func (r *run) stream(ctx context.Context, model provider.Model, req *provider.Request) (*provider.Reply, error) {
	defer r.dropDraft()
	return provider.Complete(ctx, model, req, r.extendDraft)
}

// logReply needs no sync of its own: the start of a call with an effect, or
// the end of the run, brings one.
func (r *run) logReply(reply *provider.Reply, model provider.Info) error {
	e := replyEntry(reply, &r.history, model)
	err := r.record(e, true)
	if err == nil {
		r.batch = newBatch(e.Calls)
	}
	return err
}

func replyEntry(reply *provider.Reply, h *history, model provider.Info) Entry {
	return Entry{
		Type: EntryAssistant, Text: reply.Text, Commentary: reply.Commentary, Calls: h.identify(reply.Calls),
		Usage: reply.Usage, USD: model.Price.Cost(reply.Usage), Stop: reply.Stop, Model: model.Name, Replay: reply.Replay,
	}
}

// askAgain answers a reply that was cut off. None of its calls can be trusted.
func (r *run) askAgain(reply *provider.Reply) error {
	if err := r.repeats.noteCutOff(); err != nil {
		return err
	}
	if r.batch != nil {
		return r.closeBatch(cutOffCall)
	}
	return r.record(continueEntry(reply), true)
}

func continueEntry(cutOff *provider.Reply) Entry {
	if strings.TrimSpace(cutOff.Text) == "" {
		return userEntry("Your reply was cut off at the token limit before it said anything. Think less at a time, and take one small step.")
	}
	return userEntry("Your reply was cut off at the token limit. Go on from where it stopped, in smaller steps.")
}
