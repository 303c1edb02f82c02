package terminal

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/lode-agent/lode/lode"
)

// A view words a session for a chat. What it returns is escaped, and in whole lines.
type view struct {
	palette
	columns int
	live    liveCalls
}

// entry leaves out an assistant's text, which is streamed, and a question,
// which is shown while it is pending.
func (v view) entry(e lode.Entry) string {
	switch e.Type {
	case lode.EntryUser:
		return "\n" + v.block(bold, prompt, e.Text) + v.block(faint, "  ", asLines(imageLines(e.Images)...)) + "\n"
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

// question shows a call's arguments whole and as they are, since a yes runs just those.
func (v view) question(q *lode.Question) string {
	if q.Call != nil {
		return "\n" + v.block(yellow, "? ", "Run "+q.Call.Name+" with these arguments?") + v.block(bold, "  ", escapeUnseen(q.Call.Arguments)) +
			v.block(bold, "  ", q.Review) + v.always(q.Always)
	}
	var b strings.Builder
	b.WriteString("\n" + v.block(yellow, "? ", q.Text))
	for i, option := range q.Options {
		b.WriteString(v.block(yellow, fmt.Sprintf("  %d. ", i+1), option))
	}
	return b.String()
}

func (v view) always(prefixes []string) string {
	if len(prefixes) == 0 {
		return ""
	}
	var b strings.Builder
	b.WriteString(v.block(yellow, "  ", "always allows, in this project, all that starts with:"))
	for _, prefix := range prefixes {
		b.WriteString(v.block(bold, "    ", escapeUnseen(prefix)))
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

// A draft is the reply that is being streamed. It is escaped a line at a time,
// so it does not matter where the pieces were cut.
type draft struct {
	text  []byte
	shown int // the bytes that have gone out as whole lines
}

// add returns the lines that a piece completes.
func (d *draft) add(piece string) string {
	d.text = append(d.text, piece...)
	last := strings.LastIndexByte(piece, '\n')
	if last < 0 {
		return ""
	}
	from := d.shown
	d.shown = len(d.text) - len(piece) + last + 1
	return Escape(string(d.text[from:d.shown]))
}

// unfinished returns the last line so far, less what may be half of a character or of a CRLF.
func (d *draft) unfinished() string {
	return strings.TrimSuffix(strings.ToValidUTF8(string(d.text[d.shown:]), ""), "\r")
}

// finish returns what of the whole reply has not been shown, and empties the draft.
func (d *draft) finish(reply string) string {
	rest := strings.TrimPrefix(reply, string(d.text[:d.shown]))
	*d = draft{}
	return asLines(Escape(rest))
}

// abandon is finish for a reply that will never be whole.
func (d *draft) abandon() string { return d.finish(string(d.text)) }
