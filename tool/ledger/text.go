package ledger

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// How many items a text names before it only counts them.
const (
	namesPerLine  = 8
	maxViolations = 30
)

// A section is one list of a ledger.
type section struct {
	title   string
	entries []Entry
}

func (l *Ledger) sections() []section {
	var assumed, tests, granted []Entry
	for _, a := range l.Assumed {
		a.Name = string(a.Kind) + " " + a.Name
		assumed = append(assumed, a.Entry)
	}
	for _, file := range l.Tests {
		tests = append(tests, Entry{File: file})
	}
	for _, v := range l.Granted {
		if !slices.ContainsFunc(granted, func(e Entry) bool { return e.Name == v.Name && e.File == v.File }) {
			granted = append(granted, Entry{Name: v.Name, File: v.File, Line: v.Line, Before: v.Before, After: v.After})
		}
	}
	return []section{
		{"proved", l.Proved}, {"still open", l.Open}, {"newly open", l.Opened}, {"resting on an assumption", l.Resting},
		{"statement changed", l.Changed}, {"removed", l.Removed}, {"meaning changed", l.Redefined},
		{"newly assumed", assumed}, {"ground changed", l.Ground}, {"tests changed", tests}, {"granted", granted},
	}
}

// String sums the ledger up in one line, such as "Proved 1: a; still open 1: b;
// no statement changed." It leaves out the violations: see [Ledger.Refusal].
func (l *Ledger) String() string {
	var parts []string
	if l.Compared && len(l.Proved) == 0 {
		parts = append(parts, "proved none")
	}
	for _, s := range l.sections() {
		if len(s.entries) > 0 {
			parts = append(parts, fmt.Sprintf("%s %d: %s", s.title, len(s.entries), names(s.entries)))
		}
	}
	if l.Compared && len(l.Changed)+len(l.Removed) == 0 {
		parts = append(parts, "no statement changed")
	}
	sentences := l.Notes
	if line := strings.Join(parts, "; "); line != "" {
		sentences = append([]string{strings.ToUpper(line[:1]) + line[1:] + "."}, sentences...)
	}
	return printable(strings.ReplaceAll(strings.Join(sentences, " "), "\n", " "))
}

// printable replaces the characters with which a name from the repository could
// drive a terminal, or turn the text around it.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return -1
		case r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control):
			return unicode.ReplacementChar
		default:
			return r
		}
	}, text)
}

func names(entries []Entry) string {
	var shown []string
	for _, e := range entries[:min(len(entries), namesPerLine)] {
		name := e.Name
		if name == "" {
			name = e.File
		}
		if len(e.Through) > 0 {
			name += " (through " + strings.Join(e.Through[:min(len(e.Through), namesPerLine)], ", ") + ")"
		}
		shown = append(shown, name)
	}
	if more := len(entries) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(shown, ", ")
}

// Refusal lists the violations, each with its file, line and rule. It is empty if the work passed.
func (l *Ledger) Refusal() string {
	var lines []string
	for _, v := range l.Violations[:min(len(l.Violations), maxViolations)] {
		lines = append(lines, "- "+v.String())
	}
	if more := len(l.Violations) - maxViolations; more > 0 {
		lines = append(lines, fmt.Sprintf("- And %d more.", more))
	}
	return strings.Join(lines, "\n")
}

// String gives the place, the rule and what is wrong, and below them any text that changed.
func (v Violation) String() string {
	text := fmt.Sprintf("[%s] %s", v.Rule, v.Detail)
	if place := v.place(); place != "" {
		text = place + ": " + text
	}
	text = strings.ReplaceAll(text, "\n", "\n  ") // so that no line of it passes for another violation
	if v.Before != "" {
		text += "\n    was: " + strings.ReplaceAll(v.Before, "\n", "\n         ")
	}
	if v.After != "" {
		text += "\n    now: " + strings.ReplaceAll(v.After, "\n", "\n         ")
	}
	return printable(text)
}

func (e Entry) place() string {
	if e.Line == 0 {
		return e.File
	}
	return fmt.Sprintf("%s:%d", e.File, e.Line)
}
