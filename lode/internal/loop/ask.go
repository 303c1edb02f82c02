package loop

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/lode-agent/lode/provider"
)

// ask logs and returns the model's next reply. Where the conversation must
// shrink, images go first, and then a summary replaces the oldest messages.
func (l *Loop) ask(ctx context.Context) (*provider.Reply, error) {
	h := l.History
	for compacted, refusals := false, 0; ; {
		var (
			model provider.Model
			w     window
			err   error
		)
		if Apart(func() { model, w, err = l.nextCall(ctx) }); err != nil {
			return nil, err
		}
		drop, cut := h.dueDrop(w.crowdedBy(h.estimate(w))), 0
		if !compacted {
			cut = h.dueCut(w)
		}
		if drop == 0 && cut == 0 {
			req, reply, err := l.complete(ctx, model, w, h)
			if isKind(err, provider.BadRequest) && h.hasImages {
				reply, err = l.completeWithoutImages(ctx, model, w, err)
			}
			switch full := isKind(err, provider.ContextFull); {
			case err == nil:
				Apart(func() { err = l.logReply(*reply, w.model) })
				return reply, cmp.Or(err, l.pace.note(reply, req, w.model))
			case l.pace.yields(err):
				continue
			case !full:
				return nil, l.pace.explain(err)
			case h.dueDrop(true) != 0:
				drop = DropSeen
			case h.images(len(h.messages)).count > 0 && (refusals > 0 || h.cutAfterRefusal(w, 0) == 0):
				drop = DropAll
			case refusals < 2 && h.cutAfterRefusal(w, refusals) != 0:
				cut, refusals = h.cutAfterRefusal(w, refusals), refusals+1
			case l.pace.lowers(req, err):
				continue
			default:
				return nil, fmt.Errorf("the conversation does not fit the context window of %s, and cannot be compacted further (%s): %w",
					describe(w.model), windowAdvice, err)
			}
		}
		if drop != 0 {
			err = l.Log.Add(Item{Drop: drop}, false)
		} else {
			compacted, err = true, l.compact(ctx, w, cut)
		}
		if err != nil {
			return nil, err
		}
	}
}

func (l *Loop) complete(ctx context.Context, model provider.Model, w window, h *History) (*provider.Request, *provider.Reply, error) {
	req := &provider.Request{System: l.prompt.system, Tools: l.prompt.tools}
	l.pace.fit(req, w, h.estimate(w))
	if err := h.fill(ctx, req, model, l.Log); err != nil {
		return req, nil, err
	}
	reply, err := provider.Complete(ctx, model, req, nil)
	return req, reply, err
}

// completeWithoutImages finds out whether images were the cause of a refusal.
// Only if so are they dropped for good.
func (l *Loop) completeWithoutImages(ctx context.Context, model provider.Model, w window, refusal error) (*provider.Reply, error) {
	trial := *l.History
	trial.drop(DropAll)
	_, reply, err := l.complete(ctx, model, w, &trial)
	if isKind(err, provider.BadRequest) {
		return nil, refusal
	} else if err != nil {
		return nil, err
	}
	return reply, l.Log.Add(Item{Drop: DropAll}, false)
}

// nextCall returns the model, with the prompt and the history ready for it.
func (l *Loop) nextCall(ctx context.Context) (model provider.Model, w window, err error) {
	if model, w, err = l.nextModel(ctx); err != nil {
		return nil, w, err
	}
	return model, w, l.updateHistory(ctx, w)
}

// nextModel returns the model, with the prompt ready for it.
func (l *Loop) nextModel(ctx context.Context) (model provider.Model, w window, err error) {
	if model, err = l.Model(ctx); err != nil {
		return nil, w, err
	}
	if err = l.fixPrompt(ctx); err != nil {
		return nil, w, err
	}
	w, err = newWindow(model.Info(), &l.prompt)
	l.measured(Size{Window: w.model.ContextWindow})
	return model, w, err
}

// logReply needs no sync of its own: the start of a call with an effect, or
// the end of the run, brings one.
func (l *Loop) logReply(reply provider.Reply, model provider.Info) error {
	reply.Calls = l.History.identify(reply.Calls)
	err := l.Log.Add(Item{Reply: &Reply{reply, model.Name, model.Price.Cost(reply.Usage)}}, false)
	if err == nil {
		l.Open = NewBatch(reply.Calls)
		l.History.forget()
	}
	return err
}

// askAgain answers a reply that was cut off. None of its calls can be trusted.
func (l *Loop) askAgain(reply *provider.Reply) error {
	switch err := l.repeats.noteCutOff(); {
	case err != nil:
		return err
	case l.Open != nil:
		return l.closeBatch(cutOffCall)
	case strings.TrimSpace(reply.Text) == "":
		return l.Log.Add(Item{User: "Your reply was cut off at the token limit before it said anything. Think less at a time, and take one small step."}, false)
	}
	return l.Log.Add(Item{User: "Your reply was cut off at the token limit. Go on from where it stopped, in smaller steps."}, false)
}
