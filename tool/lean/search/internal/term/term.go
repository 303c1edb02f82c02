// Package term holds Lean statements as a reader sees them: without universes,
// implicit arguments or instances. It parses, prints and matches them with no
// Lean process, so it unfolds nothing and knows of a type only its head.
package term

import (
	"iter"
	"slices"
	"strings"
)

// A Kind is a kind of [Term].
type Kind uint8

// The kinds of term. Args are the explicit arguments, unless the comment says otherwise.
const (
	Hole     Kind = iota // anything; Args are the constants that are known to be in it
	Const                // the constant Name
	Suffix               // some constant whose name is Name, or ends in a dot and Name
	Field                // the same, written Args[0].Name
	Var                  // the variable that Binder declares
	Literal              // Name is its text
	Sort                 // Name is its text
	Pi                   // declares Name, of the type Args[0], in Args[1]
	Lambda               // the same
	Let                  // declares Name, with the value Args[0], in Args[1]
	Apply                // Args[0] applied to the rest
	Choice               // any of Args, which one notation can mean
	Coercion             // ↑Args[0]
	Typed                // (Args[0] : Args[1])
)

// Brackets say how a parameter is given, in the order of Lean's BinderInfo.
type Brackets uint8

// The kinds of parameter.
const (
	Explicit Brackets = iota
	Implicit
	StrictImplicit
	Instance
	Optional // explicit, with a default; Lean has it in the parameter's type
)

// A Term is a statement, a pattern or a part of one.
type Term struct {
	Kind     Kind
	Brackets Brackets
	Name     string
	Args     []*Term
	// Binder is a Pi, Lambda or Let around the term, or the Hole of a pattern's named hole.
	Binder *Term
}

// Hidden ends the name of a variable that has none that one could write.
const Hidden = "✝"

// New returns a term.
func New(kind Kind, name string, args ...*Term) *Term {
	return &Term{Kind: kind, Name: name, Args: args}
}

// Applied returns t with more arguments.
func (t *Term) Applied(args ...*Term) *Term {
	switch {
	case len(args) == 0:
		return t
	case t.Kind == Choice:
		choice := New(Choice, "")
		for _, alternative := range t.Args {
			choice.Args = append(choice.Args, alternative.Applied(args...))
		}
		return choice
	case t.IsNamed() || t.Kind == Var || t.Kind == Apply || t.Kind == Hole:
		return &Term{Kind: t.Kind, Name: t.Name, Binder: t.Binder, Args: slices.Concat(t.Args, args)}
	}
	return New(Apply, "", append([]*Term{t}, args...)...)
}

// Binds reports whether t declares a variable.
func (t *Term) Binds() bool { return t.Kind == Pi || t.Kind == Lambda || t.Kind == Let }

// IsNamed reports whether t's head is a constant, whether or not it is known which.
func (t *Term) IsNamed() bool { return t.Kind == Const || t.Kind == Suffix || t.Kind == Field }

// Is reports whether t is that constant with so many arguments.
func (t *Term) Is(name string, args int) bool {
	return t.Kind == Const && len(t.Args) == args && t.Name == name
}

// Walk yields t and all that is in it.
func (t *Term) Walk() iter.Seq[*Term] { return func(yield func(*Term) bool) { t.walk(yield) } }

func (t *Term) walk(yield func(*Term) bool) bool {
	if !yield(t) {
		return false
	}
	for _, arg := range t.Args {
		if !arg.walk(yield) {
			return false
		}
	}
	return true
}

// Size counts the terms in t.
func (t *Term) Size() int {
	n := 1
	for _, arg := range t.Args {
		n += arg.Size()
	}
	return n
}

// Uses reports whether the variable that binder declares occurs in t.
func (t *Term) Uses(binder *Term) bool {
	return t.Binder == binder || slices.ContainsFunc(t.Args, func(arg *Term) bool { return arg.Uses(binder) })
}

// Telescope splits a statement into its parameters and hypotheses, and its conclusion.
func (t *Term) Telescope() (binders []*Term, conclusion *Term) {
	for ; t.Kind == Pi; t = t.Args[1] {
		binders = append(binders, t)
	}
	return binders, t
}

// Sides returns the two sides of an equation or equivalence, or nil.
func (t *Term) Sides() []*Term {
	if t.Is("Eq", 2) || t.Is("Iff", 2) {
		return t.Args
	}
	return nil
}

// Normal rewrites the top of t, if that is ≥, > or ≠, to what Lean takes for the same.
func (t *Term) Normal() *Term {
	switch {
	case t.Is("GE.ge", 2):
		return New(Const, "LE.le", t.Args[1], t.Args[0])
	case t.Is("GT.gt", 2):
		return New(Const, "LT.lt", t.Args[1], t.Args[0])
	case t.Is("Ne", 2):
		return New(Const, "Not", New(Const, "Eq", t.Args...))
	}
	return t
}

// Mentions yields each term in t whose head is a constant, in both forms if [Term.Normal] gives another.
func (t *Term) Mentions() iter.Seq[*Term] {
	return func(yield func(*Term) bool) {
		for part := range t.Walk() {
			normal := part.Normal()
			if part.IsNamed() && !yield(part) || normal != part && !yield(normal) || part.Is("Ne", 2) && !yield(normal.Args[0]) {
				return
			}
		}
	}
}

// Required lists what any term that matches the pattern t mentions: one of each list.
func (t *Term) Required() (lists [][]*Term) {
	switch t = t.Normal(); {
	case t.Kind == Hole:
		return nil
	case t.Kind == Choice:
		var heads []*Term
		for _, alternative := range t.Args {
			if heads = append(heads, alternative.Normal()); !alternative.IsNamed() {
				return nil
			}
		}
		return [][]*Term{heads}
	case t.IsNamed():
		lists = [][]*Term{{t}}
	}
	for _, arg := range t.Args {
		lists = append(lists, arg.Required()...)
	}
	return lists
}

// Last returns a name's last component.
func Last(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// Namespace returns what comes before a name's last component, or "".
func Namespace(name string) string { return name[:max(strings.LastIndexByte(name, '.'), 0)] }

// EndsIn reports whether suffix is name, or its last components.
func EndsIn(name, suffix string) bool {
	rest, ok := strings.CutSuffix(name, suffix)
	return ok && (rest == "" || rest[len(rest)-1] == '.')
}
