package providertest

import (
	"cmp"
	"crypto/rand"
	"math"
	"strings"

	"github.com/lode-agent/lode/provider"
)

// An answer is a reply as the model gives it, ready for a format to write.
type answer struct {
	*request
	id             string
	output         []block
	stop           stop
	usage          provider.Usage
	thinkingTokens int // of usage.Output
}

// A stop is why a reply ended. It indexes each format's words for that.
type stop int

const (
	finished stop = iota
	calling
	atLimit
	atWindow
)

func (a *answer) cutOff() bool { return a.stop >= atLimit }

// promptTokens is the input, cached or not.
func (a *answer) promptTokens() int { return a.usage.Total() - a.usage.Output }

func newID(prefix string) string { return prefix + rand.Text() }

// compose fits a reply to the request's model and limits.
func compose(r *request, reply Reply, opts Options) *answer {
	a := &answer{request: r, id: rand.Text()}
	room, full := cmp.Or(r.MaxTokens, opts.OutputLimit, math.MaxInt), atLimit
	// Gemini's window bounds only the input.
	if left := opts.ContextWindow - tokens(size(r.blocks)); opts.ContextWindow > 0 && left < room && r.family != geminiFamily {
		room, full = left, atWindow
	}
	if r.thinks && (r.family != otherFamily || reply.Reasoning != "" || reply.ThinkingTokens > 0) {
		reasoning := cmp.Or(reply.Reasoning, "Let me think.")
		a.thinkingTokens = min(cmp.Or(reply.ThinkingTokens, tokens(len(reasoning))), cmp.Or(r.Budget, room), room)
		a.think(reasoning, r.shows)
	}
	var calls []block
	for _, c := range reply.Calls {
		calls = append(calls, block{
			kind: callBlock, role: assistant, item: newID("fc_"),
			id: cmp.Or(c.ID, newID("call_")), name: c.Name, text: cmp.Or(c.Arguments, "{}"),
		})
	}
	a.usage.Output = a.thinkingTokens + tokens(len(reply.Text)+size(calls))
	switch {
	case a.usage.Output > room:
		fits := min(len(reply.Text), (room-a.thinkingTokens)*bytesPerToken)
		reply.Text, calls = strings.ToValidUTF8(reply.Text[:fits], ""), nil
		a.stop, a.usage.Output = full, room
	case len(calls) > 0:
		a.stop = calling
	}
	switch {
	case reply.Text == "":
	case len(calls) > 0 && r.writesNotes():
		a.think(reply.Text, r.showsNotes)
	default:
		a.output = append(a.output, block{kind: textBlock, role: assistant, item: newID("msg_"), text: reply.Text})
	}
	a.output = append(a.output, calls...)
	return a
}

func (a *answer) think(text string, shown bool) {
	if !shown {
		text = ""
	}
	a.output = append(a.output, block{kind: thinkingBlock, role: assistant, item: newID("rs_"), text: text})
}

// pieces splits text for a stream, so that a client has to join it.
func pieces(text string) []string {
	runes := []rune(text)
	if len(runes) < 2 {
		return []string{text}
	}
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}
