// Package ledger says what a piece of work changed in the claims of a
// repository, and which rules it breaks.
//
// A [Ledger] is plain data. A judge fills it, [Ledger.Lift] applies what a
// person allowed, and [Ledger.String] and [Ledger.Markdown] put it in words.
package ledger

// A Level says how much is asked of work before it may land.
type Level string

// The levels. Each asks for what the one before it does.
const (
	// Off asks nothing of what the check would say.
	Off Level = "off"
	// Builds asks that the work passes the check that its base passes.
	Builds Level = "builds"
	// Strict asks that of a fresh copy, and that nothing is weakened or assumed.
	Strict Level = "strict"
	// Goals asks that named theorems end up proved.
	Goals Level = "goals"
)

// A Ledger compares work with the commit that it is based on. Its lists are
// sorted by file and line. A declaration that only moved or was reformatted is
// in none of them, unless it is open.
type Ledger struct {
	Level Level `json:"level"`
	// Compared reports that Lean's declarations were compared. Without it, the
	// lists of declarations are empty because nothing is known.
	Compared bool `json:"compared"`

	// Proved has the theorems that were open or missing, and now rest on nothing open.
	Proved []Entry `json:"proved,omitempty"`
	// Open has the declarations that had a sorry, and still have one.
	Open []Entry `json:"open,omitempty"`
	// Opened has the declarations that have a sorry, and had none.
	Opened []Entry `json:"opened,omitempty"`
	// Changed has the theorems whose statement changed, with Before and After.
	Changed []Entry `json:"changed,omitempty"`
	// Removed has the theorems that are gone, with Before and their former place.
	Removed []Entry `json:"removed,omitempty"`
	// Redefined has the theorems that read the same, and whose meaning changed
	// with the definitions in Through.
	Redefined []Entry `json:"redefined,omitempty"`
	// Resting has the declarations that have come to rest on the open
	// declarations or the axioms in Through.
	Resting []Entry `json:"resting,omitempty"`
	// Assumed has the new ways round the kernel.
	Assumed []Assumption `json:"assumed,omitempty"`
	// Ground has the changes of toolchain and dependencies, with Before and After.
	Ground []Entry `json:"ground,omitempty"`
	// Tests has the test files that were changed or removed, where a command is the check.
	Tests []string `json:"tests,omitempty"`

	// Violations are why the work may not land.
	Violations []Violation `json:"violations,omitempty"`
	// Granted would be violations, had they not been allowed.
	Granted []Violation `json:"granted,omitempty"`
	// Notes are sentences for the reader, such as that the base fails the check too.
	Notes []string `json:"notes,omitempty"`
}

// An Entry is a declaration, and what became of it.
type Entry struct {
	// Name is the full name, as its author would write it: without the prefix
	// that Lean adds to a private one.
	Name string `json:"name,omitempty"`
	// File is a slash path from the repository's root.
	File string `json:"file,omitempty"`
	// Line counts from 1. Zero means that it is not known.
	Line int `json:"line,omitzero"`
	// Before and After show a change to a person.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Through names the other declarations that bring it about.
	Through []string `json:"through,omitempty"`
}

// An Assumption is a declaration that asks for trust.
type Assumption struct {
	Entry
	Kind AssumptionKind `json:"kind"`
}

// An AssumptionKind is the Lean keyword or attribute that makes an [Assumption].
type AssumptionKind string

// The kinds of assumption.
const (
	Axiom         AssumptionKind = "axiom"
	ImplementedBy AssumptionKind = "implemented_by"
	Extern        AssumptionKind = "extern"
	Unsafe        AssumptionKind = "unsafe"
	Partial       AssumptionKind = "partial"
)

// Passed reports whether the work breaks no rule.
func (l *Ledger) Passed() bool { return len(l.Violations) == 0 }
