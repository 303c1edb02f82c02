package terminal

import (
	"cmp"
	"strings"

	"github.com/lode-agent/lode/lode"
)

// A view words a session for a chat. What it returns is escaped, and in whole lines.
type view struct {
	palette
	columns int
	live    liveCalls

	lastModel string // that replied
	askedDiff string // that the latest approval showed, so that its result need not
}

// entry leaves out an assistant's text, which is streamed, and a question,
// which is shown while it is pending.
func (v view) entry(e lode.Entry) string {
	switch e.Type {
	case lode.EntryUser:
		if e.Origin == lode.OriginEngine {
			return v.block(yellow, "[lode] ", e.Text)
		}
		text, _, _ := strings.Cut(e.Text, filesHeading) // the calls that read them have been shown
		return "\n" + v.block(bold, prompt, text) + v.block(faint, "  ", asLines(imageLines(e.Images)...)) + "\n"
	case lode.EntryAssistant, lode.EntryResults:
		return v.block(faint, "", e.Commentary) + v.calls("", e.Calls) + v.results(e.Results...)
	case lode.EntryCall:
		var b strings.Builder
		for _, result := range e.Results {
			b.WriteString(v.result("  ", result))
		}
		return v.calls("  ", e.Calls) + b.String()
	case lode.EntryTask:
		return v.block(faint, "  ↳ ", e.Text)
	case lode.EntryCompaction:
		return v.note("context compacted")
	}
	switch e.Kind {
	case "", lode.EventRunStarted, lode.EventFinished, lode.EventQuestion:
		return ""
	case lode.EventError, lode.EventOutOfFuel, lode.EventOutOfBudget, lode.EventCheckoutFailed:
		return v.block(red, "[lode] ", eventText(e))
	case lode.EventCleared:
		return v.note("a fresh conversation starts here; the files are as they were")
	case lode.EventModelChanged, lode.EventApprovalVoid:
		return v.note(e.Detail)
	case lode.EventUndone, lode.EventRedone:
		return v.block(plain, "[lode] ", e.Detail)
	case lode.EventHostRefused, lode.EventImagesRefused:
		return v.block(yellow, "[lode] ", eventText(e))
	}
	return v.note(eventText(e))
}

func (v view) note(text string) string { return v.block(faint, "[lode] ", text) }

// block shows all of a text, indented under its mark.
func (v view) block(s style, mark, text string) string {
	var b strings.Builder
	for line := range strings.Lines(Escape(text)) {
		b.WriteString(v.paint(s, mark+strings.TrimSuffix(line, "\n")) + "\n")
		mark = strings.Repeat(" ", cells(mark))
	}
	return b.String()
}

func (v view) diff(patch string) string {
	var b strings.Builder
	for line := range strings.Lines(Escape(patch)) {
		line = strings.TrimSuffix(line, "\n")
		b.WriteString(v.paint(diffStyle(line), line) + "\n")
	}
	return cmp.Or(b.String(), v.note("there are no unpublished changes"))
}

func diffStyle(line string) style {
	switch {
	case strings.HasPrefix(line, "diff "):
		return bold
	case strings.HasPrefix(line, "@@"):
		return cyan
	case strings.HasPrefix(line, "+"):
		return green
	case strings.HasPrefix(line, "-"):
		return red
	}
	return plain
}
