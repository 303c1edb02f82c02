package writer

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/ledger"
)

const (
	maxFilesShown = 100
	// maxOffered is the most violations that one question shows, and so can allow.
	maxOffered = 30
)

// granted returns a copy of l without the violations that the request or a person has allowed.
func (g *gate) granted(l *ledger.Ledger) *ledger.Ledger {
	want, state := g.want(), g.state()
	grants := ledger.Grants{Change: want.Change, Assume: want.Assume, Allow: allowedPaths(want.Allow)}
	lifted := *l
	lifted.Granted = slices.Clone(l.Granted)
	lifted.Lift(func(v ledger.Violation) bool { return grants.Cover(v) || state.approves(v) })
	return &lifted
}

// allowedPaths reads "./a", "a/" and "a/**" as a user means them: a, and all below it.
func allowedPaths(given []string) (patterns []string) {
	for _, pattern := range given {
		pattern = path.Join(".", strings.TrimSuffix(pattern, "/**"))
		patterns = append(patterns, pattern, pattern+"/*", strings.TrimPrefix(pattern, "**/"))
	}
	return patterns
}

// review judges a publish before a person is asked about it. They are not
// troubled with one that could not land, whatever they said.
func (g *gate) review(ctx context.Context, call provider.Call, listed bool) (lode.Review, error) {
	if call.Name == "check" && listed {
		return lode.Review{Text: strings.TrimSpace(g.command.shown())}, nil
	} else if call.Name != "publish" || !listed && !g.env.Attended() && !g.env.NeedsApproval(tool.RunsCode) {
		return lode.Review{}, nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.noteJobs()
	c, err := g.files.Pending(ctx)
	if err != nil {
		return lode.Review{}, err
	} else if len(c.Changes) == 0 {
		review, err := g.show(c, "No file has changed.", Findings{Gate: GateUnchecked})
		review.Ask = false
		return review, err
	}
	if waits, err := g.awaitsApproval(ctx, c); err != nil {
		return lode.Review{}, err
	} else if waits {
		text := "The work is not checked yet. A yes runs the project's code to check it, and publishes it if it passes." + g.command.shown() + "\n\n" + describeChanges(c)
		return g.show(c, text, Findings{Gate: GateUnchecked})
	} else if !listed && !g.env.Attended() {
		return lode.Review{}, nil
	}
	l, err := g.attempt(ctx, c)
	if err != nil {
		return lode.Review{}, err
	}
	if !g.mayOffer(l.Violations) {
		g.refused = l.Violations
		return lode.Review{}, refusal(l, c)
	}
	if !listed && l.Passed() {
		return lode.Review{}, nil
	}
	now, err := g.files.Pending(ctx) // the check, or a job, may have left files
	switch {
	case err != nil:
		return lode.Review{}, err
	case now.Tree != c.Tree:
		text := "The files changed while they were checked, so a yes checks them again. Before that change:\n" + describeCandidate(l, now)
		return g.show(now, text, Findings{GateUnchecked, l})
	case !l.Passed():
		return g.show(c, describeCandidate(l, c), Findings{GateNeedsGrant, l})
	case l.Level == ledger.Off:
		return g.show(c, describeCandidate(l, c), Findings{GateUnchecked, l})
	}
	return g.show(c, describeCandidate(l, c), Findings{GatePassed, l})
}

// mayOffer reports whether a person can be asked to allow these. A stray file
// is nearly always a slip, so the model hears of it first.
func (g *gate) mayOffer(violations []ledger.Violation) bool {
	return len(violations) <= maxOffered && !slices.ContainsFunc(violations, func(v ledger.Violation) bool {
		return v.Needs.IsZero() || len(v.Needs.Allow) > 0 && !slices.ContainsFunc(g.refused, sameAs(v))
	})
}

// takeApproval turns what a question offered into grants, once the answer is
// yes. That answer holds only for the files that were shown.
func (g *gate) takeApproval(ctx context.Context) error {
	c, err := g.files.Pending(ctx)
	if err != nil {
		return err
	}
	if shown := g.state().Shown; shown != "" && shown != c.Tree {
		return errors.New("files have changed since the user was asked: publish again")
	}
	return g.update(func(s *gateState) { s.Approved, s.Offered, s.Shown = append(s.Approved, s.Offered...), nil, "" })
}

func describeCandidate(l *ledger.Ledger, c repo.Candidate) string {
	var b strings.Builder
	if !l.Passed() {
		fmt.Fprintf(&b, "Saying yes allows just these breaches of the rules. Otherwise the model must do as each says.\n%s\n\n", l.Refusal())
	}
	fmt.Fprintf(&b, "%s\n\n%s", l, describeChanges(c))
	return b.String()
}

func describeChanges(c repo.Candidate) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%d file(s):", len(c.Changes))
	for _, change := range c.Changes[:min(len(c.Changes), maxFilesShown)] {
		fmt.Fprintf(&b, "\n  %-8s %s", change.Kind, strings.Trim(fmt.Sprintf("%q", change.Path), `"`))
	}
	if more := len(c.Changes) - maxFilesShown; more > 0 {
		fmt.Fprintf(&b, "\n  and %d more", more)
	}
	return b.String()
}
