package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// separator is a command that no text can continue, and that shows that Lean got there.
const separator = "#print \"probe\"\n"

// A draft is a text for a shadow, with the place of the probe's own in it.
type draft struct {
	strings.Builder
	start, end Position
	indent     int // added to each line of the probe's text
}

func (d *draft) here() Position { return text(d.String()).position(d.Len()) }

func (d *draft) writeProbe(probe string) {
	d.start = d.here()
	d.WriteString(probe)
	d.end = d.here()
}

// message places a diagnostic within the probe's text, if it starts there.
func (d *draft) message(diagnostic Diagnostic) Message {
	m := Message{Severity: diagnostic.Severity, Text: diagnostic.Message, Details: diagnostic.Details}
	within := func(pos Position) Position {
		if pos.compare(d.end) > 0 {
			pos = d.end
		}
		if pos.Line -= d.start.Line; pos.Line == 0 {
			return Position{Character: pos.Character - d.start.Character}
		}
		return Position{Line: pos.Line, Character: max(0, pos.Character-d.indent)}
	}
	if at := diagnostic.Range; at.Start.compare(d.start) >= 0 && at.Start.compare(d.end) <= 0 {
		m.Range = &Range{Start: within(at.Start), End: within(at.End)}
	}
	return m
}

func (sh *shadow) run(ctx context.Context, r *revision, t *trial) (ProbeResult, error) {
	state, err := r.stateAt(ctx, t.site)
	if err != nil {
		return ProbeResult{}, err
	}
	result := ProbeResult{Engine: EngineShadow, InProof: state.InProof}
	err = sh.use(ctx, r, func(w *worker) error {
		if result.InProof {
			return w.runTactics(ctx, t, state.Goals, &result)
		}
		return w.runCommands(ctx, t, &result)
	})
	return result, err
}

// stateAt returns what the file's own worker has at a site. For a term it lists no goals.
func (r *revision) stateAt(ctx context.Context, s site) (GoalsResult, error) {
	if s.term != nil || s.forCommands() {
		return GoalsResult{InProof: s.term != nil}, r.awaitImports(ctx)
	}
	state, err := r.goals(ctx, r.text.position(s.given))
	if err == nil && state.InProof && s.tactic != s.given {
		return r.goals(ctx, r.text.position(s.tactic))
	}
	return state, err
}

// runTactics cuts the file at the site. Each step goes in parentheses, where it
// needs no indenting, and after its id, so that Lean cannot reuse an older run of it.
func (w *worker) runTactics(ctx context.Context, t *trial, want []Goal, result *ProbeResult) error {
	file := t.site.file
	var d draft
	d.WriteString(string(file[:t.site.tactic]) + t.site.lead + "(\n")
	entry := d.here()
	d.WriteString("skip\n")
	for _, step := range t.steps() {
		d.WriteString("( -- " + step.id + "\n")
		d.writeProbe(string(step.text))
		d.WriteString("\n)\n")
	}
	exit := d.here()
	d.WriteString("trace_state\n)") // its message shows that Lean got there
	limit := d.here()
	start, end := file.commandAround(t.site.tactic)
	rest, inTerm := file.blockEnd(t.site)
	if !inTerm && !startsWith(string(file[start:]), "mutual") { // those would not parse without their ends
		rest = end
	}
	d.WriteString(string(file[rest:end]))
	sorryElsewhere := spellsSorry(string(file[start:t.site.tactic])) || spellsSorry(string(file[rest:end]))
	diagnostics, err := w.check(ctx, d.String())
	if err != nil {
		return err
	}

	// The cut causes errors of its own, but before the probe's text.
	finished := false
	for _, diagnostic := range diagnostics {
		switch at := diagnostic.Range.Start; {
		case at == exit && diagnostic.Severity == Information:
			finished = true
		case diagnostic.IsSorry():
			result.Sorry = result.Sorry || at.compare(file.position(start)) >= 0 && !sorryElsewhere
		case at.compare(d.start) >= 0 && at.compare(limit) <= 0:
			result.Messages = append(result.Messages, d.message(diagnostic))
		}
	}
	before, err := w.goals(ctx, entry)
	if err != nil {
		return err
	}
	elsewhere := before.InProof && t.site.term == nil && !slices.EqualFunc(before.Goals, want, func(a, b Goal) bool { return a.Text == b.Text })
	if elsewhere || !finished && !slices.ContainsFunc(result.Messages, Message.isError) {
		return errSite
	}
	after, err := w.goals(ctx, exit)
	result.Goals = after.Goals
	return err
}

var errSite = errors.New("a probe cannot run at this position: give the first character of a tactic or command that Lean reaches, outside try and first")

// asCommands cuts the file at the site, and adds the steps as commands.
func (t *trial) asCommands() *draft {
	d := new(draft)
	d.WriteString(string(t.site.file[:t.site.command]))
	for _, step := range t.steps() {
		d.WriteString("\n-- " + step.id + "\n" + separator)
		d.writeProbe(string(step.text))
	}
	return d
}

func (w *worker) runCommands(ctx context.Context, t *trial, result *ProbeResult) error {
	d := t.asCommands()
	diagnostics, err := w.check(ctx, d.String())
	if err != nil {
		return err
	}
	reached := false
	for _, diagnostic := range diagnostics {
		if reached = reached || diagnostic.Range.Start.Line == d.start.Line-1; diagnostic.Range.Start.compare(d.start) >= 0 {
			result.Messages = append(result.Messages, d.message(diagnostic))
			result.Sorry = result.Sorry || diagnostic.IsSorry()
		}
	}
	if !reached {
		return errSite
	}
	return nil
}

// asProof cuts the file after the declaration, and writes the steps into that.
func (t *trial) asProof() *draft {
	file := t.site.file
	_, end := file.commandAround(t.site.tactic)
	rest, _ := file.blockEnd(t.site)
	newline := "\n" + strings.Repeat(" ", t.site.column)
	d := new(draft)
	d.WriteString(string(file[:t.site.tactic]) + t.site.lead)
	for _, step := range t.steps() {
		margin := len(step.text.margin())
		d.indent = t.site.column - margin
		lines := strings.ReplaceAll("\n"+string(step.text), "\n"+step.text.margin(), newline)
		d.writeProbe(strings.TrimPrefix(lines, newline))
		d.start.Character -= margin
		d.WriteString(newline)
	}
	d.WriteString(string(file[rest:end]))
	return d
}

// verify checks the declaration as it would be with t's steps written into it,
// and amends the result of running them.
func (sh *shadow) verify(ctx context.Context, r *revision, t *trial, result *ProbeResult) error {
	start, _ := t.site.file.commandAround(t.site.tactic)
	d := t.asProof()
	result.Sorry = result.Sorry || spellsSorry(d.String()[start:])
	d.WriteString("\n")
	last := d.here()
	d.WriteString(separator)

	return sh.use(ctx, r, func(w *worker) error {
		diagnostics, err := w.check(ctx, d.String())
		if err != nil {
			return err
		}
		result.Messages = nil
		reached := false
		for _, diagnostic := range diagnostics {
			if at := diagnostic.Range.Start; at == last && diagnostic.Severity == Information {
				reached = true
			} else if at.compare(r.text.position(start)) >= 0 {
				result.Messages = append(result.Messages, d.message(diagnostic))
				result.Sorry = result.Sorry || diagnostic.IsSorry()
			}
		}
		if result.Success = !slices.ContainsFunc(result.Messages, Message.isError); result.Success && !reached {
			return fmt.Errorf("the declaration was not checked to its end: see the diagnostics of %s", r.path)
		}
		return nil
	})
}

// margin returns the indentation of the first line that holds code.
func (t text) margin() string {
	before, _ := t.lineAround(t.position(t.nextCode(0)))
	return before[:len(before)-len(strings.TrimLeft(before, " "))]
}
