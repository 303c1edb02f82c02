package loop

import (
	"errors"
	"fmt"
	"strings"

	"github.com/lode-agent/lode/provider"
)

const (
	maxCutOffs       = 4 // replies in a row
	maxExcessCutOffs = 6 // more than the whole replies among them

	// minReplyBound is the least that a reply's bound is lowered to, in tokens.
	minReplyBound = 1000
)

// A pace adapts requests to a model whose replies are cut off.
type pace struct {
	cutOffs        int // in a row
	excessCutOffs  int // each whole reply takes one away
	ceiling        int // on the bound, if a server has had no room for more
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
	if p.ceiling > 0 && req.MaxTokens >= p.ceiling {
		req.MaxTokens, p.atLongest = p.ceiling, true
	}
}

// note takes a reply into account. One that was cut off while reasoning gets
// more room next time, and failing that, less reasoning.
func (p *pace) note(reply *provider.Reply, req *provider.Request, model provider.Info) error {
	if !reply.CutOff() {
		p.cutOffs, p.excessCutOffs = 0, max(0, p.excessCutOffs-1)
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
	p.cutOffs++
	p.excessCutOffs++
	var which string
	switch {
	case p.cutOffs >= maxCutOffs:
		which = fmt.Sprintf("%d replies of %s in a row", p.cutOffs, model.Name)
	case p.excessCutOffs >= maxExcessCutOffs:
		which = "most recent replies of " + model.Name
	default:
		return nil
	}
	return fmt.Errorf("%s were cut off at the token limit (lastly %d) while it was still %s: %s", which, req.MaxTokens, doing, cutOffAdvice)
}

const cutOffAdvice = "allow it more tokens or less reasoning, or give it a smaller task"

// lowers reports whether a request that was too long can be made again with
// half the bound. Many servers count the bound against a window that they do not report.
func (p *pace) lowers(req *provider.Request, err error) bool {
	if !isKind(err, provider.ContextFull) || req.MaxTokens/2 < minReplyBound {
		return false
	}
	p.ceiling = req.MaxTokens / 2
	return true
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
