package providertest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// A Refusal is a server's error reply.
type Refusal struct {
	Status  int
	Code    string // if the vendor has one for it
	Message string
}

// String returns the status and the message.
func (r *Refusal) String() string { return fmt.Sprintf("%d: %s", r.Status, r.Message) }

// A rule is a fault that several formats know, each in its own words.
type rule int

const (
	wrongKey rule = iota
	unknownKey
	noMessages
	callWithoutResult
	resultWithoutCall
	inputTooLong
	limitTooHigh
	badSignature
	staleSignature
	missingSignature
)

// A wording holds a vendor's refusals. A status of zero means 400. A message
// may have {message}, {index}, {id}, {name} and {item}, which describe the block
// at fault, and {got} and {limit}.
type wording map[rule]Refusal

// refuse refuses the request as a bad one, unless it has been refused already.
func (r *request) refuse(format string, args ...any) {
	r.refusal = cmp.Or(r.refusal, &Refusal{Status: http.StatusBadRequest, Message: fmt.Sprintf(format, args...)})
}

// breaks is like refuse, in the vendor's words. More has placeholders and their values.
func (r *request) breaks(broken rule, at block, more ...string) {
	refusal := r.words[broken]
	refusal.Status = cmp.Or(refusal.Status, http.StatusBadRequest)
	refusal.Message = strings.NewReplacer(append(more,
		"{message}", strconv.Itoa(at.message), "{index}", strconv.Itoa(at.index),
		"{id}", at.id, "{name}", at.name, "{item}", at.item)...).Replace(refusal.Message)
	r.refusal = cmp.Or(r.refusal, &refusal)
}

// checkTurns demands some messages, and that each turn's calls are followed by
// their results, and by nothing else until all have one.
func (r *request) checkTurns() {
	var open []block
	var previous block
	for _, b := range r.blocks {
		if len(open) > 0 && b.kind != resultBlock && (b.role != assistant || previous.role != assistant) {
			r.breaks(callWithoutResult, open[0])
		}
		switch b.kind {
		case textBlock:
			if b.role != user && b.role != assistant && b.role != system {
				r.refuse("messages.%d: Unexpected role %q.", b.message, b.role)
			}
		case callBlock:
			open = append(open, b)
		case resultBlock:
			i := slices.IndexFunc(open, func(call block) bool { return call.id == b.id })
			if i < 0 {
				r.breaks(resultWithoutCall, b)
				return
			}
			open = slices.Delete(open, i, i+1)
		}
		previous = b
	}
	if len(open) > 0 {
		r.breaks(callWithoutResult, open[0])
	}
	if !slices.ContainsFunc(r.blocks, func(b block) bool { return b.role == user || b.role == assistant }) {
		r.breaks(noMessages, block{})
	}
}

func (r *request) checkLimits(opts Options) {
	bound := func(broken rule, got, limit int) {
		if limit > 0 && got > limit {
			r.breaks(broken, block{name: r.Model}, "{got}", strconv.Itoa(got), "{limit}", strconv.Itoa(limit))
		}
	}
	bound(limitTooHigh, r.MaxTokens, opts.OutputLimit)
	need := tokens(size(r.blocks))
	if r.sumsWindow {
		need += r.MaxTokens
	}
	bound(inputTooLong, need, opts.ContextWindow)
}
