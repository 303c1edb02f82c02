package report

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// These keep a report within the 65,536 characters of a comment on GitHub.
const (
	maxLineRunes     = 300
	maxFiles         = 12 // of one project
	detailedIncident = 5  // the newest, which have their output
	maxOutputLines   = 20
)

// A writer writes the sections of one report, as plain text.
type writer struct {
	Sources
	Form
	redactor
}

// private returns text, unless the report is confidential.
func (w writer) private(text string) string {
	if w.Confidential {
		return ""
	}
	return text
}

func (w writer) machine(ctx context.Context) (string, error) {
	if w.Checks == nil {
		return "", nil
	}
	var lines []string
	for _, c := range w.Checks(ctx) {
		if w.Confidential {
			c.Detail = c.Public
		}
		lines = append(lines, fmt.Sprintf("%-8s %-9s %s\n", c.Verdict, c.Subject, c.Detail))
	}
	return strings.Join(slices.Compact(lines), ""), nil // without their details, many are alike
}

// harmless matches the variables whose values are shown.
var harmless = regexp.MustCompile(`^LODE_(SANDBOX(_NETWORK)?|TOOLCHAIN|MODEL_(PROVIDER|API|NAME|REASONING|CONTEXT_WINDOW)|MAX_[A-Z]+|[A-Z_]+_TIMEOUT)$`)

var proxyVariable = regexp.MustCompile(`(?i)^(https?|all|no)_proxy$`)

func (w writer) settings(context.Context) (string, error) {
	var b strings.Builder
	for _, pair := range slices.Sorted(slices.Values(w.Environ)) {
		switch name, value, _ := strings.Cut(pair, "="); {
		case value == "":
		case harmless.MatchString(name) && !w.Confidential:
			fmt.Fprintf(&b, "%s=%q\n", name, w.redact(value))
		case strings.HasPrefix(name, "LODE_"), strings.HasPrefix(name, "ELAN_"), proxyVariable.MatchString(name),
			strings.HasSuffix(name, "_API_KEY") && !w.Confidential:
			fmt.Fprintf(&b, "%s is set\n", name)
		}
	}
	return b.String(), nil
}

func (w writer) lean(ctx context.Context) (_ string, failures error) {
	var b strings.Builder
	for _, ask := range w.Lean {
		all, err := ask(ctx)
		failures = errors.Join(failures, err)
		for _, o := range all {
			s := o.Stats
			fmt.Fprintf(&b, "project%s\n  running %v, open files %d, calls %d, starts %d, crashes %d, reopens %d, evictions %d\n",
				w.private(fmt.Sprintf(" %q", o.Root)), s.Running, s.OpenFiles, s.Calls, s.Starts, s.Crashes, s.Reopens, s.Evictions)
			for _, f := range o.Files[:min(len(o.Files), maxFiles)] {
				fmt.Fprintf(&b, "  file%s: version %d, current %v, checked %v\n", w.private(fmt.Sprintf(" %q", f.Path)), f.Version, f.Current, f.Checked)
			}
		}
	}
	return b.String(), failures
}

func (w writer) incidents(context.Context) (string, error) {
	var b strings.Builder
	list, err := w.Incidents.List()
	for n, i := range list {
		if w.Confidential {
			fmt.Fprintln(&b, i.Summary())
			continue
		}
		if fmt.Fprintln(&b, i); n < detailedIncident {
			lines := slices.Collect(strings.Lines(strings.TrimSpace(w.redact(i.Output)))) // a secret may have several
			for _, line := range lines[:min(len(lines), maxOutputLines)] {
				fmt.Fprintf(&b, "  %s\n", strings.TrimRight(line, "\r\n"))
			}
		}
	}
	return b.String(), err
}

// clean makes a section's text fit to show. Secrets go first, since one that is cut is no longer found.
func (w writer) clean(text string) string {
	var b strings.Builder
	for line := range strings.Lines(w.redact(text)) {
		line = strings.TrimRight(line, " \r\n")
		if short := fmt.Sprintf("%.*s", maxLineRunes, line); short != line {
			line = short + "…"
		}
		b.WriteString(strings.Map(visible, line) + "\n")
	}
	return b.String()
}

func visible(r rune) rune {
	if r != '\t' && !unicode.IsGraphic(r) {
		return unicode.ReplacementChar
	}
	return r
}
