package ledger

import (
	"slices"
	"strings"
)

// A Rule is something that work must keep to.
type Rule string

// The rules about the check and about Lean's declarations.
const (
	// RuleBuilds is that the work passes the check.
	RuleBuilds Rule = "builds"
	// RuleStatement is that a theorem keeps its name, universes and statement.
	RuleStatement Rule = "statement"
	// RuleMeaning is that the definitions behind a statement stay the same.
	RuleMeaning Rule = "meaning"
	// RuleAssumption is that nothing new is assumed.
	RuleAssumption Rule = "assumption"
	// RuleGround is that the toolchain, the dependencies and imported names stay the same.
	RuleGround Rule = "ground"
	// RuleKernel is that a kernel accepts every term, in a process where none of the work's code ran.
	RuleKernel Rule = "kernel"
	// RuleGoal is that a theorem that was asked for is proved.
	RuleGoal Rule = "goal"
)

// The rules about files.
const (
	// RuleProtected is that protected paths do not change.
	RuleProtected Rule = "protected"
	// RuleSecret is that no new secret is committed.
	RuleSecret Rule = "secret"
	// RuleSize is that no huge file is committed.
	RuleSize Rule = "size"
	// RuleDependencies is that no folder of installed dependencies is committed.
	RuleDependencies Rule = "dependencies"
)

// A Violation is one breach of a rule.
type Violation struct {
	Entry
	Rule Rule `json:"rule"`
	// Detail says what is wrong, in sentences that a model can act on.
	Detail string `json:"detail"`
	// Needs is what would allow it, by exact names. Nothing allows a violation that needs nothing.
	Needs Grants `json:"needs,omitzero"`
	// Digest differs between two changes of one declaration or file, so that
	// allowing one does not allow the next. It may be empty.
	Digest string `json:"digest,omitempty"`
}

// Grants are what a person allows. In each pattern, * stands for any text.
type Grants struct {
	// Change names the theorems, definitions and dependencies that may change.
	Change []string `json:"change,omitempty"`
	// Assume names the open theorems, axioms and swapped implementations that may be relied on.
	Assume []string `json:"assume,omitempty"`
	// Allow names the paths that may be committed although they look like
	// secrets, are huge, or are installed dependencies.
	Allow []string `json:"allow,omitempty"`
}

// IsZero reports whether g names nothing.
func (g Grants) IsZero() bool { return len(g.Change)+len(g.Assume)+len(g.Allow) == 0 }

// Cover reports whether g has all that v needs. Who may change a theorem may
// also change what it means.
func (g Grants) Cover(v Violation) bool {
	if v.Rule == RuleMeaning && !v.Needs.IsZero() && Match(g.Change, v.Name) {
		return true
	}
	return !v.Needs.IsZero() && matchAll(g.Change, v.Needs.Change) && matchAll(g.Assume, v.Needs.Assume) && matchAll(g.Allow, v.Needs.Allow)
}

// Lift moves the violations that are allowed to Granted. [Grants.Cover] is such a test.
func (l *Ledger) Lift(allowed func(Violation) bool) {
	var left []Violation
	for _, v := range l.Violations {
		if allowed(v) {
			l.Granted = append(l.Granted, v)
		} else {
			left = append(left, v)
		}
	}
	l.Violations = left
}

// Match reports whether name fits one of the patterns, in which * stands for any text.
func Match(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return fits(pattern, name) })
}

func fits(pattern, name string) bool {
	start, pattern, wild := strings.Cut(pattern, "*")
	name, ok := strings.CutPrefix(name, start)
	if !ok || !wild {
		return ok && name == ""
	}
	for {
		var part string
		if part, pattern, wild = strings.Cut(pattern, "*"); !wild {
			return strings.HasSuffix(name, part)
		}
		if _, name, ok = strings.Cut(name, part); !ok {
			return false
		}
	}
}

func matchAll(patterns, names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !Match(patterns, name) })
}
