package live

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/lode-agent/lode/tool/lean/internal/brief"
)

// A Position counts lines from 0, and characters from 0 in UTF-16 units.
type Position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

func (p Position) compare(q Position) int {
	return cmp.Or(cmp.Compare(p.Line, q.Line), cmp.Compare(p.Character, q.Character))
}

// A Range runs from Start up to End.
type Range struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

func (r Range) touches(other Range) bool {
	return r.Start.compare(other.End) <= 0 && other.Start.compare(r.End) <= 0
}

// At is a place in a file: a position, or a declaration.
type At struct {
	Path string `json:"path"`
	// Version, unless zero, is what [Server.Update] or [Server.Sync] returned.
	// If the file has moved on since, the call fails with a [*VersionError].
	Version int `json:"version,omitempty"`
	Position
	// Declaration, if set, takes the place of Position, and Path may be empty. It is
	// a full name, or an end of only one. Probes and goals are then at its sorry, or
	// if it has none at the start of its proof. Other queries are at its name.
	Declaration string `json:"declaration,omitempty"`
	// Sorry says which sorry of the declaration, from 1. Zero means the first.
	Sorry int `json:"sorry,omitempty"`
}

// A Span is a part of a file. The zero Range means all of it.
type Span struct {
	Path string `json:"path"`
	// Version is as in [At].
	Version int   `json:"version,omitempty"`
	Range   Range `json:"range,omitzero"`
	// Declaration, if set, takes the place of Range. It is as in [At].
	Declaration string `json:"declaration,omitempty"`
}

// Severity says how serious a [Diagnostic] is.
type Severity string

// The severities.
const (
	Error       Severity = "error"
	Warning     Severity = "warning"
	Information Severity = "information"
	Hint        Severity = "hint"
)

// A Diagnostic is one message from Lean.
type Diagnostic struct {
	Severity Severity `json:"severity"`
	Range    Range    `json:"range"`
	Message  string   `json:"message"`
	// Details is the long state that a failed grind prints after its goal.
	Details string `json:"-"`
	// Unsolved marks the error of a proof that leaves goals.
	Unsolved bool `json:"unsolved,omitempty"`
}

// InFull returns the message with its details.
func (d Diagnostic) InFull() string { return inFull(d.Message, d.Details) }

func inFull(message, details string) string {
	if details == "" {
		return message
	}
	return strings.TrimSuffix(message, brief.DetailsNote) + details
}

// ByGravity orders diagnostics so that errors come first, for a list that may be cut.
func ByGravity(a, b Diagnostic) int { return a.Severity.compare(b.Severity) }

func byPlace(a, b Diagnostic) int { return a.Range.Start.compare(b.Range.Start) }

// IsSorry reports whether d warns of a declaration that uses sorry.
func (d Diagnostic) IsSorry() bool {
	return d.Severity == Warning && strings.HasPrefix(d.Message, "declaration uses") && strings.Contains(d.Message, "sorry")
}

// Counts are the numbers of a file's diagnostics, listed or not. A sorry is also a warning.
type Counts struct {
	Errors      int `json:"errors"`
	Warnings    int `json:"warnings"`
	Information int `json:"information"`
	Hints       int `json:"hints"`
	Sorries     int `json:"sorries"`
}

// add counts d, and returns how many there are of its severity.
func (c *Counts) add(d Diagnostic) int {
	if d.IsSorry() {
		c.Sorries++
	}
	n := &c.Errors
	switch d.Severity {
	case Warning:
		n = &c.Warnings
	case Information:
		n = &c.Information
	case Hint:
		n = &c.Hints
	}
	*n++
	return *n
}

// An UpdateResult is the answer of [Server.Update].
type UpdateResult struct {
	Path    string `json:"path"`
	Version int    `json:"version"`
	// Changed reports that this call gave the file a new version.
	Changed bool `json:"changed"`
}

// A SyncResult is Lean's verdict on a whole file.
type SyncResult struct {
	Path        string       `json:"path"`
	Version     int          `json:"version"`
	Counts      Counts       `json:"counts"`
	Diagnostics []Diagnostic `json:"diagnostics"`
	// Ready reports that the file has no errors. It may still use sorry.
	Ready bool `json:"ready"`
	// Reason says why it is not ready.
	Reason string `json:"reason,omitempty"`
	// StaleImports lists the changed files that were loaded anew for this version.
	StaleImports []string `json:"staleImports,omitempty"`
	// Remembered reports that Lean gave this verdict earlier, on the same text and inputs.
	Remembered bool `json:"remembered,omitempty"`
}

// A Side chooses between the states around a tactic.
type Side string

// The sides. The zero Side is what an editor shows: the state before a tactic
// at its first character, and from there on the state after it.
const (
	Before Side = "before"
	After  Side = "after"
)

// A GoalsResult is the proof state at a position.
type GoalsResult struct {
	Version int `json:"version"`
	// InProof is true in tactics, and at a sorry. There, no goals means that all are solved.
	InProof bool   `json:"inProof"`
	Goals   []Goal `json:"goals"`
	// Expected is the type that the term at the position must have, if there is one.
	Expected *TermGoal `json:"expected,omitempty"`
}

// A TermGoal is the type that a term must have, with what is in scope there.
type TermGoal struct {
	Goal
	Range Range `json:"range"` // of the term
}

// A Goal is something left to prove.
type Goal struct {
	Case       string       `json:"case,omitempty"`
	Hypotheses []Hypothesis `json:"hypotheses"`
	Target     string       `json:"target"`
	// Text is all of it, as Lean prints it.
	Text string `json:"text"`
	// Truncated reports that the goal was too long. Text marks what is left out.
	Truncated bool `json:"truncated,omitempty"`
}

// A Hypothesis is one or more variables of a type.
type Hypothesis struct {
	Names []string `json:"names"`
	// Type ends in ":= value" for a local definition.
	Type string `json:"type"`
}

// A HoverResult describes what is at a position. Text is empty if nothing is.
type HoverResult struct {
	Version int    `json:"version"`
	Text    string `json:"text"` // Markdown
	Range   *Range `json:"range,omitempty"`
}

// A SignatureResult gives the parameters that an application still lacks.
type SignatureResult struct {
	Version    int      `json:"version"`
	Signatures []string `json:"signatures"`
}

// A Location is a range in some file.
type Location struct {
	// Path is from the project directory, or absolute if the file is outside the workspace.
	Path  string `json:"path"`
	Range Range  `json:"range"`
}

// A LocationsResult lists definitions or references.
type LocationsResult struct {
	Version   int        `json:"version"`
	Locations []Location `json:"locations"`
	// Omitted counts those past the limit, and those that name no file.
	Omitted int `json:"omitted"`
}

// A Symbol is a declaration, a namespace or a section.
type Symbol struct {
	Name string `json:"name"`
	Kind int    `json:"kind"` // as the protocol numbers them
	// Depth counts the symbols that enclose this one. They come before it in the list.
	Depth int `json:"depth"`
	// Declaration is the full name, and Signature the text up to the body or proof. Only an outline has them.
	Declaration string `json:"declaration,omitempty"`
	Signature   string `json:"signature,omitempty"`
	Location
}

// A SymbolsResult lists symbols.
type SymbolsResult struct {
	Version   int      `json:"version,omitempty"`
	Symbols   []Symbol `json:"symbols"`
	Truncated bool     `json:"truncated"`
	// Note says what a search leaves out.
	Note string `json:"note,omitempty"`
}

// A CompletionItem is a name that could stand at a position.
type CompletionItem struct {
	Label  string `json:"label"`
	Detail string `json:"detail,omitempty"` // usually its type
	Kind   int    `json:"kind,omitempty"`   // as the protocol numbers them
}

// A CompletionResult lists completions, those that continue the text first.
type CompletionResult struct {
	Version int              `json:"version"`
	Items   []CompletionItem `json:"items"`
	// Incomplete is Lean's word that more text could bring other items.
	Incomplete bool `json:"incomplete"`
	Truncated  bool `json:"truncated"`
}

// An Edit replaces a range of a file.
type Edit struct {
	Location
	NewText string `json:"newText"`
}

// A CodeAction is a change that Lean proposes. The caller applies its edits.
type CodeAction struct {
	Title string `json:"title"`
	Kind  string `json:"kind,omitempty"`
	// Edits is empty if they must be asked for, with [Server.ResolveCodeAction].
	Edits []Edit `json:"edits,omitempty"`
	// Data is Lean's own, and must be handed back unchanged.
	Data json.RawMessage `json:"data,omitempty"`
}

// A CodeActionsResult lists code actions.
type CodeActionsResult struct {
	Version int          `json:"version"`
	Actions []CodeAction `json:"actions"`
}

// A TodoKind says what is left to do at a place.
type TodoKind string

// The kinds of [TodoItem].
const (
	TodoSorry           TodoKind = "sorry"
	TodoHole            TodoKind = "hole"
	TodoDiagnostic      TodoKind = "diagnostic"
	TodoCodeAction      TodoKind = "code_action"
	TodoIncompleteProof TodoKind = "incomplete_proof"
)

// TodoOptions narrows or enriches [Server.Todo].
type TodoOptions struct {
	// Kinds are the kinds to list. Empty means all.
	Kinds []TodoKind
	// Suggest adds to each item with goals a tactic to try first.
	Suggest bool
}

// A TodoItem is unfinished work.
type TodoItem struct {
	Kind  TodoKind `json:"kind"`
	Range Range    `json:"range"`
	// Declaration is the full name of the declaration around it. An example has
	// none, nor has an instance that is not given one.
	Declaration string `json:"declaration,omitempty"`
	// DeclarationRange is all of that declaration, documentation included.
	DeclarationRange Range `json:"declarationRange,omitzero"`
	// Sorry says which sorry of the declaration it is, from 1. It is zero for one that a macro hides.
	Sorry int `json:"sorry,omitempty"`
	// Term marks a sorry that stands for a term: tactics in its place need a "by".
	Term bool `json:"term,omitempty"`
	// ProbeAt is where to try a replacement.
	ProbeAt  Position    `json:"probeAt"`
	Severity Severity    `json:"severity,omitempty"`
	Message  string      `json:"message,omitempty"`
	Goals    []Goal      `json:"goals,omitempty"`
	Action   *CodeAction `json:"action,omitempty"`
	// Suggestion is a guess from the shape of the goal. It has not been run.
	Suggestion string `json:"suggestion,omitempty"`
}

// A TodoResult lists unfinished work in the order of the file.
type TodoResult struct {
	Path      string     `json:"path"`
	Version   int        `json:"version"`
	Items     []TodoItem `json:"items"`
	Truncated bool       `json:"truncated"`
}

// An OpenFile is a file that has a worker.
type OpenFile struct {
	Path    string `json:"path"`
	Version int    `json:"version"`
	// Current reports that it and its imports are on disk as Lean has them.
	Current bool `json:"current"`
	// Checked reports that a call has seen Lean finish this version.
	Checked bool `json:"checked"`
}

// Stats describes a [Server], and counts events since [New].
type Stats struct {
	Running   bool `json:"running"`
	OpenFiles int  `json:"openFiles"`
	Calls     int  `json:"calls"`
	Starts    int  `json:"starts"`
	Crashes   int  `json:"crashes"`
	Reopens   int  `json:"reopens"`
	Evictions int  `json:"evictions"`
}

// A NoticeKind says which fields of a [Notice] are set.
type NoticeKind string

// The kinds of [Notice].
const (
	NoticeProgress    NoticeKind = "progress"
	NoticeDiagnostics NoticeKind = "diagnostics"
	// NoticeCompiling says that the call waits for a part of the plugin, which is compiled once for each toolchain.
	NoticeCompiling NoticeKind = "compiling"
)

// A Notice is news of a file that is being checked.
type Notice struct {
	Kind    NoticeKind `json:"kind"`
	Path    string     `json:"path"`
	Version int        `json:"version"`
	// Line is how many of the file's Lines are done.
	Line  int `json:"line,omitempty"`
	Lines int `json:"lines,omitempty"`
	// Diagnostics are all so far. While imports build, they are Lake's progress.
	Diagnostics []Diagnostic `json:"diagnostics,omitempty"`
}
