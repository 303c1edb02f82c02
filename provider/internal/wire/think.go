package wire

import (
	"strings"
	"unicode"

	"github.com/lode-agent/lode/provider"
)

// thinkNames are the tags that open models put around their reasoning. A server
// that does not know a model leaves them at the start of its text.
var thinkNames = [...]string{"think", "thinking", "thought"}

// thinkTags takes such reasoning out of a text that comes in pieces.
// An opening tag anywhere but at the start is part of the answer.
type thinkTags struct {
	// mayBeOpen says that a chat template may have written the opening tag. What
	// streams before the closing one then passes for the answer, until the end.
	mayBeOpen bool

	state   thinkState
	closing string // the tag that ends the reasoning
	held    string // what may yet turn out to be a tag
}

type thinkState int

const (
	beforeText thinkState = iota
	inReasoning
	afterReasoning // until something other than white space
	inAnswer
)

// split returns what is now known to be reasoning, and what to be the answer.
func (t *thinkTags) split(piece string) (reasoning, answer string) {
	text := t.held + piece
	t.held = ""
	if t.state == beforeText {
		if text = t.open(text); t.state == beforeText {
			return "", ""
		}
	}
	if t.state == inReasoning {
		before, after, closed := strings.Cut(text, t.closing)
		if !closed {
			if at := strings.LastIndexByte(text, '<'); at >= 0 && strings.HasPrefix(t.closing, text[at:]) {
				text, t.held = text[:at], text[at:]
			}
			return text, ""
		}
		reasoning, text, t.state = before, after, afterReasoning
	}
	if t.state == afterReasoning {
		if text = strings.TrimLeftFunc(text, unicode.IsSpace); text != "" {
			t.state = inAnswer
		}
	}
	return reasoning, text
}

// open returns text without its opening tag, or holds it back if it is too short to tell.
func (t *thinkTags) open(text string) string {
	start := strings.TrimLeftFunc(text, unicode.IsSpace)
	for _, name := range thinkNames {
		if rest, ok := strings.CutPrefix(start, "<"+name+">"); ok {
			t.state, t.closing = inReasoning, "</"+name+">"
			return rest
		}
		if strings.HasPrefix("<"+name+">", start) {
			t.held = text
			return ""
		}
	}
	if t.state = inAnswer; t.mayBeOpen && closesUnopened(text) {
		t.state, t.closing = inReasoning, "</think>"
	}
	return text
}

// closesUnopened reports whether text has a closing tag that it neither opens
// nor just mentions, as it would after a space or in quotes or code.
func closesUnopened(text string) bool {
	before, _, found := strings.Cut(text, "</think>")
	mentioned := strings.TrimRight(before, " \"'(") != before || strings.Count(before, "`")%2 == 1
	return found && !mentioned && !strings.Contains(before, "<think>")
}

// finish takes the reasoning out of the reply's text, and returns what split has
// yet to give of the answer. A tag that a finished answer never closes was none.
func (t *thinkTags) finish(reply *provider.Reply) (unseen string) {
	whole := thinkTags{mayBeOpen: t.mayBeOpen}
	_, answer := whole.split(reply.Text)
	if whole.state == beforeText || whole.state == inReasoning && !reply.CutOff() && len(reply.Calls) == 0 {
		return reply.Text
	}
	reply.Text = answer
	return ""
}
