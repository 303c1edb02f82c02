package lode

import (
	"errors"
	"fmt"
	"hash/maphash"
	"strings"

	"github.com/lode-agent/lode/provider"
)

const (
	maxCutOffs = 4 // replies in a row
	maxRepeats = 5 // of one failure, with nothing new in between
)

// A pace adapts requests to a model whose replies are cut off.
type pace struct {
	cutOffs        int
	moreRoom       bool
	roomRefused    bool // the server takes no more than the usual bound
	leastReasoning bool
	atLongest      bool // the latest request could not have had more room
}

// fit sets the bounds of a request that has about so many tokens of input.
func (p *pace) fit(req *provider.Request, w window, input int) {
	req.MaxTokens, req.LeastReasoning = w.usualReply(input), p.leastReasoning
	if p.moreRoom {
		req.MaxTokens = w.longestReply(input)
	}
	p.atLongest = p.roomRefused || req.MaxTokens >= w.longestReply(input)
}

// note takes a reply into account. One that was cut off while reasoning gets
// more room next time, and failing that, less reasoning.
func (p *pace) note(reply *provider.Reply, req *provider.Request, model provider.Info) error {
	if !reply.CutOff() {
		p.cutOffs = 0
		return nil
	}
	doing := "writing"
	if spentOnReasoning(reply) {
		doing = "reasoning"
		if p.atLongest {
			p.leastReasoning = true
		} else {
			p.moreRoom = true
		}
	}
	if p.cutOffs++; p.cutOffs < maxCutOffs {
		return nil
	}
	return fmt.Errorf("%d replies of %s in a row were cut off at the token limit (lastly %d) while it was still %s: "+
		"allow it more tokens or less reasoning, or give it a smaller task", p.cutOffs, model.Name, req.MaxTokens, doing)
}

// yields reports whether a failure may be the server's answer to more room than
// it has, which is only a guess for many models. If so, that is not asked for again.
func (p *pace) yields(err error) bool {
	if !p.moreRoom || !isKind(err, provider.BadRequest) && !isKind(err, provider.ContextFull) {
		return false
	}
	p.moreRoom, p.roomRefused, p.leastReasoning = false, true, true
	return true
}

// explain adds to a failure that it came of adapting the request.
func (p *pace) explain(err error) error {
	if p.cutOffs > 0 && p.leastReasoning && isKind(err, provider.BadRequest) {
		return fmt.Errorf("a reply was cut off at the token limit while reasoning, and asking for less failed: %w", err)
	}
	return err
}

// spentOnReasoning reports whether most of a reply's tokens are not in its text and calls.
func spentOnReasoning(reply *provider.Reply) bool {
	visible := len(strings.TrimSpace(reply.Text))
	for _, call := range reply.Calls {
		visible += len(call.Name) + len(call.Arguments)
	}
	return visible == 0 || visible < reply.Usage.Output
}

func isKind(err error, kind provider.ErrorKind) bool {
	failure, ok := errors.AsType[*provider.Error](err)
	return ok && failure.Kind == kind
}

// repeats notices a model that goes round in circles. Progress is a call that
// succeeds, and differs in its arguments or its result from all before it.
type repeats struct {
	seed      maphash.Seed
	succeeded map[uint64]bool
	failed    map[uint64]int // since the last progress
}

func newRepeats() repeats {
	return repeats{maphash.MakeSeed(), map[uint64]bool{}, map[uint64]int{}}
}

// noteCalls takes the results of one reply into account.
func (r repeats) noteCalls(b *batch) error {
	failures := map[uint64]int{} // from a call's digest to its place
	for i, call := range b.calls {
		result := b.results[i]
		digest := maphash.Comparable(r.seed, [...]string{call.Name, call.Arguments, result.Content})
		if result.IsError {
			failures[digest] = i
		} else if !r.succeeded[digest] {
			r.succeeded[digest] = true
			clear(r.failed)
		}
	}
	for digest, i := range failures {
		if r.failed[digest]++; r.failed[digest] >= maxRepeats {
			return fmt.Errorf("the model made the same call of %.64s %d times with no progress in between, and it failed each time: %s",
				b.calls[i].Name, maxRepeats, excerpt(b.results[i].Content))
		}
	}
	return nil
}

// noteFeedback takes into account that the model was not let finish.
func (r repeats) noteFeedback(feedback string) error {
	digest := maphash.String(r.seed, feedback)
	if r.failed[digest]++; r.failed[digest] >= maxRepeats {
		return fmt.Errorf("the model tried to finish %d times with no progress in between, and was told each time: %s", maxRepeats, excerpt(feedback))
	}
	return nil
}

func excerpt(text string) string {
	return abridge(strings.Join(strings.Fields(text), " "), 300, " … ")
}
