package writer

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/lean"
	"github.com/lode-agent/lode/tool/ledger"
)

// A Publication is the status field "publication": where the session's latest commit went.
type Publication struct {
	Commit string `json:"commit"`
	// Branch is not the session's own if a working clone could not be fast-forwarded.
	Branch string `json:"branch"`
	// Note says what was left out, or what is left for the user to do.
	Note string `json:"note,omitzero"`
}

// gateState is what the gate remembers of a session.
type gateState struct {
	// Passed are the candidates that were let through. Each is stored before its
	// push, so that no crash can hide one; the branch tells which of them landed.
	Passed []step `json:"passed,omitempty"`
	// Offered is what a yes to the pending question would allow, and Approved what earlier ones did.
	Offered  []ledger.Violation `json:"offered,omitempty"`
	Approved []ledger.Violation `json:"approved,omitempty"`
	// Shown is the tree that the pending question is about.
	Shown string `json:"shown,omitzero"`

	// Finished is the digest of the changes with which a session that works in place last stopped.
	Finished string `json:"finished,omitzero"`

	// Ledger is of the work that has landed or been verified.
	Ledger *ledger.Ledger `json:"ledger,omitzero"`
	// Attempt is of a publish in the latest run that has not landed.
	Attempt *ledger.Ledger `json:"attempt,omitzero"`
	// Pushing means that the attempt is the last of Passed.
	Pushing     bool         `json:"pushing,omitzero"`
	Publication *Publication `json:"publication,omitzero"`
}

// A step is a tree, and the commit that it was to sit on.
type step struct {
	Base string `json:"base"`
	Tree string `json:"tree"`
}

func (g gateState) forked() gateState {
	return gateState{Passed: g.Passed, Approved: g.Approved, Ledger: g.Ledger}
}

// shownLedger is the status field "ledger". A [ledger.Ledger] decodes it too.
type shownLedger struct {
	Summary string `json:"summary"`
	ledger.Ledger
}

// note makes l the attempt. What was granted to work that has landed stays in it.
func (g *gateState) note(l *ledger.Ledger) {
	attempt := *l
	if g.Ledger != nil {
		again := func(v ledger.Violation) bool { return slices.ContainsFunc(l.Granted, sameAs(v)) }
		attempt.Granted = append(slices.DeleteFunc(slices.Clone(g.Ledger.Granted), again), l.Granted...)
	}
	g.Attempt, g.Pushing = &attempt, false
}

// keepAttempt records that the attempt has landed.
func (g *gateState) keepAttempt() { g.Ledger, g.Attempt, g.Pushing = g.latest(), nil, false }

// latest returns nil if nothing has been judged.
func (g gateState) latest() *ledger.Ledger { return cmp.Or(g.Attempt, g.Ledger) }

func (g gateState) show(fields lode.Fields) {
	if l := g.latest(); l != nil {
		summary := l.String()
		if !l.Passed() {
			summary = strings.TrimSpace(fmt.Sprintf("Refused, for %d violation(s). %s", len(l.Violations), summary))
		}
		fields["ledger"], _ = json.Marshal(shownLedger{summary, *l})
	}
	if g.Publication != nil {
		fields["publication"], _ = json.Marshal(g.Publication)
	}
}

// landed returns the session's own publishes in the history of base, oldest first.
func (g gateState) landed(ctx context.Context, mirror *repo.Mirror, base string) (steps []lean.Step, err error) {
	if len(g.Passed) == 0 {
		return nil, nil
	}
	var trees strings.Builder
	if err := mirror.Git(ctx, nil, &trees, "rev-list", "--ignore-missing", "--format=%T", base, "^"+g.Passed[0].Base); err != nil {
		return nil, err
	}
	for i, s := range g.Passed {
		// A tree that lost a race can pass again, on a base that adds nothing to it.
		again := i+1 < len(g.Passed) && g.Passed[i+1].Tree == s.Tree
		if !again && strings.Contains(trees.String(), s.Tree) {
			steps = append(steps, lean.Step{Base: s.Base, Tree: s.Tree})
		}
	}
	// A session that was pruned, on a branch that was then rewritten, lacks where its work began.
	for len(steps) > 0 && mirror.Git(ctx, nil, nil, "cat-file", "-e", steps[0].Base) != nil {
		steps = steps[1:]
	}
	return steps, context.Cause(ctx)
}

// approves reports whether a person has allowed just this violation. A goal may
// rest on whatever they have allowed to be assumed.
func (g gateState) approves(v ledger.Violation) bool {
	if v.Rule != ledger.RuleGoal {
		return !v.Needs.IsZero() && slices.ContainsFunc(g.Approved, sameAs(v))
	}
	unapproved := func(name string) bool {
		return !slices.ContainsFunc(g.Approved, func(a ledger.Violation) bool { return slices.Contains(a.Needs.Assume, name) })
	}
	return len(v.Needs.Assume) > 0 && !slices.ContainsFunc(v.Needs.Assume, unapproved)
}

// sameAs matches v wherever its declaration has moved.
func sameAs(v ledger.Violation) func(ledger.Violation) bool {
	return func(w ledger.Violation) bool {
		return v.Rule == w.Rule && v.Name == w.Name && v.Digest == w.Digest && reflect.DeepEqual(v.Needs, w.Needs)
	}
}
