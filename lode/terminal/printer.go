// Package terminal shows a session to a person at a terminal, or to a program
// at the end of a pipe.
//
// A [Printer] keeps the model's answers on one stream and its progress on
// another, and can hold a [Printer.Chat], which alone puts the terminal in raw mode
// or queries it. Models and files can hold escape sequences, so all that goes to a
// terminal passes through [Escape]. What goes anywhere else is exact.
package terminal

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
)

// A Format is a way to print a session's log.
type Format int

// The formats.
const (
	// Progress prints the model's answers as output, and its work as progress.
	// It leaves out the user's messages.
	Progress Format = iota
	// Transcript prints all as output, with the user's messages, and the calls' arguments and diffs.
	Transcript
	// JSON prints each entry as one line of output.
	JSON
)

// A Printer prints log entries. It is safe for concurrent use.
//
// A stream that fails stops nothing, since the log has every entry. Ask
// [Printer.Err] at the end.
type Printer struct {
	format           Format
	output, progress io.Writer

	mu       sync.Mutex
	err      error
	activity activity
	live     liveCalls
	drawn    int                  // the columns that the activity takes on the terminal
	chat     func(escaped string) // takes the progress, during a chat
}

// NewPrinter returns a printer on two streams, usually standard output and standard error.
func NewPrinter(output, progress io.Writer, format Format) *Printer {
	return &Printer{format: format, output: Guard(output), progress: Guard(progress)}
}

// Follow prints the session's entries from an index on, until it is at rest.
// Between them it shows what takes long, as [Printer.Working] does, with the last
// line of a call's output. If [Progress] goes to a terminal, each result is
// printed as soon as its call ends.
func (p *Printer) Follow(ctx context.Context, session *lode.Session, from int) error {
	defer p.Working("working")()
	for update, err := range session.Watch(ctx, from) {
		if err != nil || update.AtRest {
			return err
		}
		if update.Entry != nil {
			p.setActivity(activityAfter(*update.Entry))
			p.supersede(*update.Entry)
		} else if update.Progress != nil {
			p.preview(*update.Progress)
		}
	}
	return nil
}

// Entry prints one entry.
func (p *Printer) Entry(e lode.Entry) {
	switch {
	case p.format == JSON:
		line, err := e.MarshalJSON() // json.Marshal would escape <, > and &
		p.print(asLines(string(line)), err)
	case p.format == Transcript, e.Type == lode.EntryAssistant && len(e.Calls) == 0:
		p.print(p.render(e), nil)
	default:
		p.report(p.render(e))
	}
}

// Answer prints a run's typed answer as output, unless its entries have put it there.
func (p *Printer) Answer(result lode.Result) {
	printed := slices.ContainsFunc(result.Entries, func(e lode.Entry) bool {
		return e.Type == lode.EntryAssistant && len(e.Calls) == 0 && strings.Contains(e.Text, string(result.Answer))
	})
	if p.format == Progress && !printed {
		p.print(asLines(string(result.Answer)), nil)
	}
}

// Notef prints a line of progress that is not from the log.
func (p *Printer) Notef(format string, args ...any) {
	p.report(asLines("[lode] " + fmt.Sprintf(format, args...)))
}

// Err returns the failure that ended the output, if there was one.
func (p *Printer) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.err
}

func (p *Printer) print(text string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.err != nil { // output with a hole in it would pass for whole
		return
	}
	if p.err = err; err == nil {
		p.eraseActivity()
		_, p.err = io.WriteString(p.output, text)
	}
}

func (p *Printer) report(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.chat != nil && terminalOf(p.progress) != nil {
		p.chat(Escape(text))
		return
	}
	p.eraseActivity()
	_, _ = io.WriteString(p.progress, text) // there is nowhere else to complain
}

func (p *Printer) divert(to func(string)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.chat = to
}

func (p *Printer) render(e lode.Entry) string {
	switch e.Type {
	case lode.EntryUser:
		if p.format == Transcript {
			return asLines("[user]", e.Text) + asLines(imageLines(e.Images)...)
		}
	case lode.EntryAssistant, lode.EntryResults, lode.EntryCall:
		text := asLines(e.Commentary, e.Text)
		if text != "" && p.format == Transcript {
			text = "[assistant]\n" + text
		}
		return text + p.renderCalls(e.Calls) + p.renderResults(e.Results...)
	case lode.EntryTask:
		if e.Text != "" {
			return asLines("[sub-agent]", e.Text)
		}
	case lode.EntryCompaction:
		return "[lode] context compacted\n"
	case lode.EntryEvent:
		return asLines("[lode] " + eventText(e))
	}
	return ""
}

func eventText(e lode.Entry) string {
	switch {
	case e.Detail == "":
		return string(e.Kind)
	case e.Kind == lode.EventImagesDropped, e.Kind == lode.EventImagesRefused: // the detail is a sentence that says all
		return e.Detail
	}
	return string(e.Kind) + ": " + e.Detail
}

func (p *Printer) renderCalls(calls []provider.Call) string {
	var lines []string
	for _, call := range calls {
		line := "[tool] " + call.Name
		if p.format == Transcript {
			line += " " + call.Arguments
		}
		lines = append(lines, line)
	}
	return asLines(lines...)
}

func (p *Printer) renderResults(results ...provider.Result) string {
	var lines []string
	for _, result := range results {
		label := "[tool result] "
		if result.IsError {
			label = "[tool error] "
		}
		lines = append(lines, label+result.Name, result.Content)
		lines = append(lines, imageLines(result.Images)...)
		if p.format == Transcript {
			lines = append(lines, result.Diff)
		}
	}
	return asLines(lines...)
}

// asLines joins the texts that are not empty, each with a final newline.
func asLines(texts ...string) string {
	var b strings.Builder
	for _, text := range texts {
		b.WriteString(text)
		if text != "" && !strings.HasSuffix(text, "\n") {
			b.WriteByte('\n')
		}
	}
	return b.String()
}
