package prove

import (
	"github.com/lode-agent/lode/lode/attempt"
	"github.com/lode-agent/lode/tool/ledger"
)

// A Report tells what became of each goal.
type Report struct {
	// Goals are by file, each file after those that it imports.
	Goals []Goal `json:"goals"`
	// Ledger is the judge's account of all that was written. If nothing was, it only lists the goals as open.
	Ledger ledger.Ledger `json:"ledger"`
	// Cost is that of the model's attempts.
	Cost attempt.Cost `json:"cost"`
	// Seconds is the time that the whole run took.
	Seconds float64 `json:"seconds"`
}

// Count returns how many goals have a status.
func (r *Report) Count(status Status) (n int) {
	for _, g := range r.Goals {
		if g.Status == status {
			n++
		}
	}
	return n
}

// A Status is where a goal stands.
type Status string

// The statuses.
const (
	// Proved means that its proof is in the file, and rests on nothing open.
	Proved Status = "proved"
	// Refuted means that Lean has checked a counterexample to what one of its sorries stands for.
	Refuted Status = "refuted"
	// Open is everything else.
	Open Status = "open"
)

// A Prover is what found a proof.
type Prover string

// The provers.
const (
	ByAutomation Prover = "automation"
	ByModel      Prover = "model"
)

// A Goal is a declaration that had a sorry.
type Goal struct {
	// Name is its full name, or "example" or "instance" if it has none.
	Name string `json:"name"`
	// File is its path from [Options.Dir]. Line counts from 1, in the file as it is now.
	File   string `json:"file"`
	Line   int    `json:"line"`
	Status Status `json:"status"`
	// By is set if it is proved.
	By Prover `json:"by,omitempty"`
	// Proof has the text that was put in, a piece for each place. For an open goal it
	// closes only some sorries, or it was not written, and Reason says which.
	Proof          []string `json:"proof,omitempty"`
	Counterexample string   `json:"counterexample,omitempty"`
	// Reason says why it is not proved.
	Reason string `json:"reason,omitempty"`
	// Seconds is the time that automation and the model spent on it.
	Seconds float64 `json:"seconds"`
}

// A Step is something that [Run] begins to do, or has found.
type Step struct {
	Kind StepKind
	// File is as in [Goal]. It is always set, and Goal only for some kinds.
	File string
	Goal Goal
	// Attempt counts from 1, and Tool is the one that it calls. Both are for [Calling].
	Attempt int
	Tool    string
}

// A StepKind says what a [Step] is.
type StepKind string

// The kinds of step.
const (
	// Checking is Lean reading a file, after it has built the file's imports.
	Checking StepKind = "checking"
	// Compiling is the wait for the search to be compiled, which is done once for each toolchain.
	Compiling StepKind = "compiling"
	// Searching is automation at work on a goal.
	Searching StepKind = "searching"
	// Asking starts the model's attempts at a goal, and Calling is a tool call in one of them.
	Asking  StepKind = "asking"
	Calling StepKind = "calling"
	// Judging is the judge at work on a file's new proofs.
	Judging StepKind = "judging"
	// Settled says that a goal is now proved or refuted.
	Settled StepKind = "settled"
)
