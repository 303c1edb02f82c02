// Package claims compares what two versions of a Lean project declare, and
// applies the judge's rules. It does no I/O.
//
// A [Snapshot] keeps digests of the terms, so it is small enough to store.
// [Snapshot.Add] makes them, and [Judge] fills a ledger from snapshots.
package claims

import (
	"github.com/lode-agent/lode/tool/lean/internal/olean"
	"github.com/lode-agent/lode/tool/ledger"
)

// A Snapshot is what is known of one tree. Paths are from the repository's root.
// Do not change it once it has been compared.
type Snapshot struct {
	Packages map[string]*Package // by directory
	Files    map[string]*File
	// Skipped has the git ids of the tree's other Lean files, of which nothing is known.
	Skipped map[string]string
	// Version is that of the Lean that compiled the project, if any did.
	Version string

	names *index
	graph *graph
}

// NewSnapshot returns an empty snapshot.
func NewSnapshot() *Snapshot {
	return &Snapshot{Packages: map[string]*Package{}, Files: map[string]*File{}, Skipped: map[string]string{}}
}

// A Package is a directory with a lakefile.
type Package struct {
	// Missing reports that it is the project's directory, and has none after all.
	Missing bool
	// Code is that of a lakefile.lean.
	Code Code
	// Toolchain is what lean-toolchain says.
	Toolchain    string
	Dependencies map[string]Dependency
	// Unlocked names the dependencies on which the lakefile and the manifest disagree.
	Unlocked []string
	// Failure says why `lake build` fails, if it does.
	Failure string
}

// A Dependency is a package from outside the repository.
type Dependency struct {
	// Source is a git URL, or a directory.
	Source, Revision, SubDir string
}

// A File is a Lean source file. It does not change once it is in a snapshot,
// and the snapshots in which it and its imports are the same can share it.
type File struct {
	Path    string
	Blob    string // git's id for it; empty if git does not hold its text
	Package string
	Module  string // empty if it belongs to no library or executable

	// Failed reports that it does not compile. Errors are its own, and not those of its imports.
	Failed bool
	Errors []Problem

	// Reading differs between any two readings of compiled files. If it is empty,
	// there was none, and the fields below are empty.
	Reading  string
	Imports  []string     // files of the project
	External []olean.Name // the other modules that it imports
	Decls    []*Decl
	// Origins has the module of each name that it takes from a dependency.
	Origins map[string]string
	// Rewrites names the equations by which it has the compiler swap a function.
	// LocalRewrites are the lines that do so for this file only, which leaves nothing in a compiled file.
	Rewrites      []olean.Name
	LocalRewrites []Problem
	// Examples are those that use sorry. They leave nothing in a compiled file.
	Examples []Problem
	// Code is what its text shows of code that runs while it is compiled.
	Code Code
	// Unexplained has the lines that say sorry or axiom, outside any declaration that has one.
	Unexplained []int
	// ReadsFiles reports that its text suggests that compiling it reads other files.
	ReadsFiles bool

	// Faults are what is wrong with the file as a whole.
	Faults []Fault
}

// A Problem is a text about a line, or about several.
type Problem struct {
	Line, LastLine int
	Text           string
}

// A Fault is a breach of a rule by a whole file.
type Fault struct {
	Rule   ledger.Rule
	Detail string
}

// A Decl is a constant.
type Decl struct {
	Name   olean.Name
	File   string
	Line   int
	Kind   olean.Kind
	Unsafe bool
	// Owner is the declaration of the same file that this one is part of, or itself.
	Owner olean.Name
	// Generated reports that Lean derived it, or that it is part of another.
	Generated bool
	// Nested reports that it is written inside its owner, as a field or a helper under where is.
	Nested bool
	// Text is its source: for a theorem, without the proof.
	Text string

	// Key stands for it in the digests of other declarations.
	Key string
	// Type and Value are what it means. A theorem's proof is no part of that.
	Type, Value Meaning
	// Checksum tells whether the proof or value was touched. It can be forged.
	Checksum uint64
	// Uses lists the project's constants that occur in it, proof included.
	Uses []olean.Name

	Sorry bool
	// Broken reports that its only sorries stand for errors, and Unstated that its type has such a one.
	Broken, Unstated bool
	// Hole reports that its whole value is missing. Otherwise a definition has an Outline.
	Hole    bool
	Outline olean.Outline
	// AsWritten reports that it is the copy that Lean keeps of a recursive definition, with plain calls.
	AsWritten bool

	// Swap is set if something else runs in its place: Implementation, or what Extern says.
	Swap           ledger.AssumptionKind
	Implementation olean.Name
	Extern         string

	// Trusts names the axioms and open theorems that it takes from outside the project.
	Trusts []string
	// Rejected and Predicate are known only once the kernel has replayed it.
	Rejected  string
	Predicate bool
	// Proof reports that it is a theorem in all but kind. That too is the kernel's word.
	Proof bool
}

// Unchecked is the Rejected of each declaration in a file that the kernel could not load.
const Unchecked = "its file could not be checked"

// A Meaning is the digest of a term, and the project's definitions that the term mentions.
type Meaning struct {
	Digest   olean.Digest
	Mentions []Mention
}

// A Mention is a constant, and the key that stood for it. Keys are unique within a [Meaning].
type Mention struct {
	Key  string
	Name olean.Name
}

func (d *Decl) written() string { return d.Name.Written() }

func (d *Decl) entry() ledger.Entry {
	return ledger.Entry{Name: d.written(), File: d.File, Line: d.Line}
}
