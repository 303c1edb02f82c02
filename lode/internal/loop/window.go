package loop

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/lode-agent/lode/provider"
)

const (
	// A token of prose has about four bytes. What a session adds is mostly code, whose tokens are shorter.
	bytesPerToken, bytesPerCodeToken = 4, 3
	// assumedReply stands in for the bound of a model that states none.
	assumedReply = 8192
	// minFree is the least that is worth trying with, for a conversation and its reply.
	minFree = 400
	// maxKeptBytes bounds the recent conversation that a compaction keeps.
	maxKeptBytes = 80_000

	windowAdvice = "if its window is smaller, state it in LODE_MODEL_CONTEXT_WINDOW, model.contextWindow or Options.ContextWindow"
)

// A window divides a model's context, in tokens. A tenth is set aside, as sizes
// are estimates. The prompt takes what it needs. Of the rest, up to a third is
// kept for the reply, and the conversation may fill the remainder.
type window struct {
	model   provider.Info
	prompt  int
	reserve int // for the reply
	room    int // for the conversation; zero if the window is not known
}

func newWindow(model provider.Info, p *prompt) (window, error) {
	w := window{model: model, prompt: p.size() / bytesPerToken}
	if model.ContextWindow == 0 {
		return w, nil
	}
	free := model.ContextWindow - model.ContextWindow/10 - w.prompt
	if free < minFree {
		return w, fmt.Errorf("the system prompt and the tools take about %d tokens, which leaves no room in the context window of %s: "+
			"give the model a larger window, or the session fewer tools or shorter instructions", w.prompt, describe(model))
	}
	w.reserve = min(cmp.Or(model.MaxTokens, assumedReply), free/3)
	w.room = free - w.reserve
	return w, nil
}

// A Size is how many tokens a context holds, and how many it can. A part that is zero is not known.
type Size struct{ Tokens, Window int }

func (l *Loop) measured(size Size) {
	if l.Measured != nil {
		l.Measured(size)
	}
}

// CodeTokens estimates the tokens of what a session adds to a conversation.
func CodeTokens(bytes int) int { return bytes / bytesPerCodeToken }

// crowdedBy reports whether a request of so many tokens leaves too little for the reply.
func (w window) crowdedBy(tokens int) bool { return w.room > 0 && tokens > w.prompt+w.room }

// longestReply returns the most that can be asked for after so many tokens of
// input. Many servers refuse a request whose input and bound exceed the window.
func (w window) longestReply(input int) int {
	limit := max(w.model.MaxTokens, w.model.OutputLimit)
	if w.room == 0 {
		return limit
	}
	return min(limit, max(w.reserve, w.model.ContextWindow-w.model.ContextWindow/10-input))
}

// usualReply is the model's own bound if that fits. It shrinks by halves, as a
// cache may miss whenever a parameter changes.
func (w window) usualReply(input int) int {
	bound, longest := w.model.MaxTokens, w.longestReply(input)
	for bound > longest {
		bound = max(bound/2, w.reserve)
	}
	return bound
}

// keptBytes is how much recent conversation a compaction keeps: little enough
// that the next one is not due soon.
func (w window) keptBytes() int { return min(maxKeptBytes, share(w.room, 4)) }

// share returns one of so many parts of the room, in bytes. It has no bound if the room is not known.
func share(room, parts int) int {
	if room == 0 {
		return math.MaxInt
	}
	return room * bytesPerToken / parts
}

// abridge shortens text to limit bytes by putting gap in place of its middle:
// the start says what was wanted, and the end how things stand.
func abridge(text string, limit int, gap string) string {
	if len(text) <= max(limit, len(gap)) {
		return text
	}
	limit = max(0, limit-len(gap))
	head := limit / 3
	return strings.ToValidUTF8(text[:head], "") + gap + strings.ToValidUTF8(text[len(text)-(limit-head):], "")
}

func describe(model provider.Info) string {
	if model.ContextWindow == 0 {
		return model.Name
	}
	return fmt.Sprintf("%s (%d tokens)", model.Name, model.ContextWindow)
}
