package writer

import (
	"encoding/json"
	"fmt"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/ledger"
)

// A GateResult says what the gate makes of a publish that waits for approval.
type GateResult string

// The results. A publish that nobody could allow is refused with no question.
const (
	GatePassed GateResult = "passed"
	// GateNeedsGrant means that a yes allows the ledger's violations.
	GateNeedsGrant GateResult = "needs_grant"
	// GateUnchecked means that these files have not been checked. If the session has a check, it follows a yes.
	GateUnchecked GateResult = "unchecked"
)

// Findings are what the gate adds to a [lode.Proposal].
type Findings struct {
	Gate   GateResult
	Ledger *ledger.Ledger // nil if nothing has been judged
}

// FindingsOf reads the gate's part of a proposal. A stale one has none.
func FindingsOf(p lode.Proposal) (f Findings, err error) {
	if err = p.Fields.Decode("gate", &f.Gate); err == nil {
		err = p.Fields.Decode("ledger", &f.Ledger)
	}
	return f, err
}

// ReviewShape is like [Shapes], for what the writer adds to a review.
func ReviewShape() any { return reviewFields{} }

type reviewFields struct {
	Gate   GateResult   `json:"gate,omitzero" jsonschema:"enum=passed,enum=needs_grant,enum=unchecked" jsonschema_description:"With needs_grant, a yes allows the ledger's violations. With unchecked, these files are checked only after a yes, if the session has a check."`
	Ledger *shownLedger `json:"ledger,omitzero" jsonschema_description:"What this publish proves, changes and assumes."`
}

// show returns the review of a candidate, and remembers what a yes to it would allow.
func (g *gate) show(c repo.Candidate, text string, f Findings) (lode.Review, error) {
	review := lode.Review{Text: text, Ask: true, Tree: c.Tree, Fields: lode.Fields{"gate": fmt.Appendf(nil, "%q", f.Gate)}}
	var offered []ledger.Violation
	if l := f.Ledger; l != nil {
		offered = l.Violations
		review.Fields["ledger"], _ = json.Marshal(shownLedger{l.String(), *l})
	}
	return review, g.update(func(s *gateState) { s.Offered, s.Shown = offered, c.Tree })
}
