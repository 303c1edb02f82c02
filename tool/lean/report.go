package lean

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool/ledger"
)

const (
	maxDiagnostics = 60
	maxListBytes   = 32 << 10
	maxFilesNamed  = 30
)

// Outcome says how a build ended.
type Outcome string

// The outcomes of a build.
const (
	Succeeded  Outcome = "succeeded"  // possibly with warnings, sorry among them
	Incomplete Outcome = "incomplete" // Lake succeeded, but did not reach every changed file
	Failed     Outcome = "failed"
	TimedOut   Outcome = "timed out"
	Aborted    Outcome = "aborted"
)

// Severity says how serious a [Diagnostic] is.
type Severity string

// The severities that a build reports.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// A Diagnostic is one message from Lean or Lake.
type Diagnostic struct {
	Severity Severity
	// File is from the project directory; a fetched dependency's may be from
	// its own. It is empty if the message has no position.
	File string
	// Line counts from 1 and Column from 0.
	Line, Column int
	Message      string
}

// String formats d as "file:line:column: severity: message".
func (d Diagnostic) String() string {
	if d.File == "" {
		return fmt.Sprintf("%s: %s", d.Severity, d.Message)
	}
	return fmt.Sprintf("%s:%d:%d: %s: %s", d.File, d.Line, d.Column, d.Severity, d.Message)
}

// IsSorry reports whether d warns of a declaration that uses sorry.
func (d Diagnostic) IsSorry() bool {
	// Versions of Lean differ in how they quote the word.
	rest, ok := strings.CutPrefix(d.Message, "declaration uses ")
	return ok && d.Severity == Warning && strings.HasPrefix(strings.TrimLeft(rest, "`'"), "sorry")
}

// A Report is the result of a build.
type Report struct {
	Outcome Outcome
	// Diagnostics holds at most 60: errors, then uses of sorry, then axioms, then other warnings.
	Diagnostics []Diagnostic
	// Errors, Warnings and Sorries count all there were. A sorry is also a warning.
	Errors, Warnings, Sorries int
	// Axioms counts those that the repository's modules declare, and their uses
	// of native_decide. Each is also a warning.
	Axioms int
	// Unbuilt lists, from the project directory, the changed Lean files that
	// made the build [Incomplete].
	Unbuilt []string
	// Tail is the end of Lake's log, if the build did not succeed and no
	// error has a position.
	Tail string
	// Notes are remarks on the toolchain, the dependency cache and what the sandbox refused.
	Notes []string
}

// Clean reports whether the build succeeded with no sorry and no axiom.
func (r *Report) Clean() bool { return r.Outcome == Succeeded && r.Sorries == 0 && r.Axioms == 0 }

// String is the report as a model reads it.
func (r *Report) String() string {
	parts := []string{r.headline()}
	if len(r.Unbuilt) > 0 {
		parts = append(parts, unbuiltAdvice(r.Unbuilt))
	}
	parts = append(parts, r.list()...)
	if r.Tail != "" {
		if len(parts) > 1 {
			parts = append(parts, "The end of the log:")
		}
		parts = append(parts, r.Tail)
	}
	for _, note := range r.Notes {
		parts = append(parts, "Note: "+note)
	}
	return strings.Join(parts, "\n\n")
}

func (r *Report) headline() string {
	switch {
	case r.Outcome == Succeeded && r.Warnings == 0:
		return "Build succeeded, no warnings."
	case r.Outcome == Succeeded:
		return fmt.Sprintf("Build succeeded with %d warning(s):", r.Warnings)
	case r.Outcome == Incomplete:
		return fmt.Sprintf("The build is incomplete: its targets do not reach %d changed file(s), which were not checked.", len(r.Unbuilt))
	case r.Outcome == TimedOut:
		return "A timeout stopped the build before it finished. Run check again to continue it, or name fewer targets."
	case r.Outcome == Aborted:
		return "An abort stopped the build before it finished."
	case r.Errors == 0:
		return "The build failed:"
	default:
		return fmt.Sprintf("The build failed: %d error(s), %d warning(s).", r.Errors, r.Warnings)
	}
}

// list formats as many diagnostics as fit, and counts the rest.
func (r *Report) list() []string {
	var list []string
	size := 0
	for _, d := range r.Diagnostics {
		text := d.String()
		if size += len(text); size > maxListBytes {
			break
		}
		list = append(list, text)
	}
	if more := r.Errors + r.Warnings - len(list); more > 0 {
		list = append(list, fmt.Sprintf("(%d more not shown)", more))
	}
	return list
}

func unbuiltAdvice(files []string) string {
	named := files[:min(len(files), maxFilesNamed)]
	var b strings.Builder
	for _, file := range named {
		fmt.Fprintf(&b, "- %s\n", file)
	}
	if more := len(files) - len(named); more > 0 {
		fmt.Fprintf(&b, "- and %d more\n", more)
	}
	b.WriteString("Import each from a module that is built, or add it to a default target in the lakefile, and check again.")
	if targets := slices.DeleteFunc(slices.Clone(named), badTarget); len(targets) > 0 {
		arguments, _ := json.Marshal(checkArgs{Targets: targets}) // strings always encode
		fmt.Fprintf(&b, " To build only these, call check with %s; for a file outside every library, run `lake env lean FILE`.", arguments)
	}
	return b.String()
}

// Violations returns the errors of a build that failed, with paths from the
// root of a repository whose project directory is project.
func (r *Report) Violations(project string) (violations []ledger.Violation) {
	if r.Outcome == Succeeded || r.Outcome == Incomplete {
		return nil
	}
	for _, d := range r.Diagnostics {
		if d.Severity == Error && d.File != "" {
			violations = append(violations, ledger.Violation{
				Entry: ledger.Entry{File: path.Join(project, d.File), Line: d.Line}, Rule: ledger.RuleBuilds, Detail: d.Message,
			})
		}
	}
	if violations == nil {
		return []ledger.Violation{{Rule: ledger.RuleBuilds, Detail: r.String()}}
	}
	return violations
}
