package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/lode-agent/lode/tool/lean/internal/brief"
)

const (
	maxShown      = 10
	maxShownRunes = 1500
)

// Diagnose checks a file for at most wait, and says how that went in words for
// a model. Lines count from 1 and columns from 0 in code points, as in Lake's
// output. Past the wait it says that checking is incomplete, and Lean goes on.
func Diagnose(ctx context.Context, s *Server, path string, wait time.Duration) string {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	report, err := withRevision(ctx, s, target{At: At{Path: path}, retryImports: true}, func(ctx context.Context, r *revision) (string, error) {
		verdict, err := r.wait(ctx)
		return describe(verdict, r.text), err
	})
	switch {
	case errors.Is(err, ErrIncomplete):
		return fmt.Sprintf("Lean: checking is incomplete after %v, so the file may have errors. The diagnostics operation of lsp waits for the rest.", wait)
	case err != nil:
		report = "Lean: the file was not checked: " + err.Error()
	}
	return s.unroot(report)
}

func describe(verdict SyncResult, t text) string {
	var b strings.Builder
	switch n := verdict.Counts; {
	case verdict.Reason == reasonImports:
		b.WriteString("Lean: " + reasonImports + ".")
	case n.Errors+n.Warnings == 0:
		b.WriteString("Lean: no errors in this file.")
	case n.Sorries > 0:
		fmt.Fprintf(&b, "Lean: %s, %s (%d for sorry).", plural(n.Errors, "error"), plural(n.Warnings, "warning"), n.Sorries)
	default:
		fmt.Fprintf(&b, "Lean: %s, %s.", plural(n.Errors, "error"), plural(n.Warnings, "warning"))
	}
	for _, d := range fewDiagnostics(verdict.Diagnostics) {
		before, _ := t.lineAround(d.Range.Start)
		fmt.Fprintf(&b, "\n%s:%d:%d: %s: %s", verdict.Path, d.Range.Start.Line+1, utf8.RuneCountInString(before), d.Severity, abridge(d.Message))
	}
	if len(verdict.Diagnostics) > maxShown {
		b.WriteString("\nThere are more: the diagnostics operation of lsp lists them.")
	}
	return b.String()
}

// fewDiagnostics returns the gravest.
func fewDiagnostics(list []Diagnostic) []Diagnostic {
	slices.SortStableFunc(list, ByGravity)
	return first(list, maxShown)
}

func abridge(message string) string { return brief.Text(strings.TrimSpace(message), maxShownRunes) }

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
