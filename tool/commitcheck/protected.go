package commitcheck

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/ledger"
)

// Protected refuses each change to a path that patterns name. No grant lifts that.
//
// Patterns read as the lines of a .gitignore at the repository's root: "tests/"
// and "*.lock" match at any depth, "/go.mod" and "tests/**" from the root. The
// last one that matches decides, and one that starts with "!" makes an exception.
// If [ValidatePatterns] fails, that is the one violation.
func Protected(patterns []string, changes []repo.Change) []ledger.Violation {
	globs, err := parsePatterns(patterns)
	if err != nil {
		return []ledger.Violation{{Rule: ledger.RuleProtected, Detail: err.Error()}}
	}
	var violations []ledger.Violation
	for _, change := range changes {
		for _, g := range slices.Backward(globs) {
			if !g.matches(change.Path) {
				continue
			}
			if !g.exception {
				violations = append(violations, ledger.Violation{
					Entry: ledger.Entry{File: change.Path}, Rule: ledger.RuleProtected,
					Detail: fmt.Sprintf("This file was %s, but %q is protected. Undo that change.", change.Kind, g.source),
				})
			}
			break
		}
	}
	return violations
}

// ValidatePatterns reports the first pattern that [Protected] could not use.
func ValidatePatterns(patterns []string) error {
	_, err := parsePatterns(patterns)
	return err
}

type glob struct {
	source, expr          string
	exception, onlyFolder bool
}

func parsePatterns(patterns []string) ([]glob, error) {
	globs := make([]glob, len(patterns))
	for i, source := range patterns {
		g := glob{source: source}
		g.expr, g.exception = strings.CutPrefix(strings.TrimSpace(source), "!")
		g.expr, g.onlyFolder = strings.CutSuffix(g.expr, "/")
		anchored := strings.Contains(g.expr, "/")
		g.expr = strings.TrimPrefix(strings.TrimPrefix(g.expr, "./"), "/")
		switch {
		case slices.ContainsFunc(strings.Split(g.expr, "/"), func(part string) bool { return part == "" || part == "." || part == ".." }):
			return nil, fmt.Errorf("the protected pattern %q names no path in the repository: write one such as tests/ or *.lock", source)
		case !doublestar.ValidatePattern(g.expr) || strings.ContainsAny(g.expr, "\n\x00") || strings.Contains(g.expr, "[[:"):
			return nil, fmt.Errorf("the protected pattern %q is malformed: close each [ and {, write classes as [0-9], and give each pattern by itself", source)
		}
		if !anchored {
			g.expr = "**/" + g.expr
		}
		globs[i] = g
	}
	return globs, nil
}

// matches reports whether g names the file, or a folder that it is in.
func (g glob) matches(name string) bool {
	if g.onlyFolder {
		name = path.Dir(name)
	}
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if doublestar.MatchUnvalidated(g.expr, name) {
			return true
		}
	}
	return false
}
