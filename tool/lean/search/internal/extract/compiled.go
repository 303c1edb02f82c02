// Package extract reads the declarations of a Lean module for the search index:
// from its compiled files, or from its source. It runs nothing, and trusts neither.
//
// A statement cannot be read without the signatures of the constants in it. So
// there are two passes over a set of modules: an [Outline] of each, and then the
// declarations of each against all the outlines.
package extract

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lode-agent/lode/tool/lean/internal/olean"
	"github.com/lode-agent/lode/tool/lean/search/internal/segment"
	"github.com/lode-agent/lode/tool/lean/search/internal/term"
)

// A small file can have huge statements, by sharing their parts or by notation.
const (
	maxTerms       = 2000 // of one, beyond which it has holes
	maxModuleTerms = 2_000_000
)

var errTooLarge = errors.New("its statements are too large")

// An Outline is what other modules need of one.
type Outline struct {
	segment.Module
	Signatures map[string]term.Signature
	// HasSyntax reports that a compiled module's source may declare notations.
	HasSyntax bool
}

// CompiledOutline reads the parts of an .olean file.
func CompiledOutline(parts [][]byte) (Outline, error) {
	o := Outline{Signatures: map[string]term.Signature{}}
	err := olean.Inspect(parts, func(v *olean.View) {
		o.IsModule, o.Aliases = olean.HasParts(parts[0]), v.Aliases()
		for _, i := range v.Imports() {
			o.addImport(string(i.Module), i.Private)
		}
		for _, s := range v.Statements() {
			if name := s.Name.Written(); !isInternal(name) {
				signature := signatureOf(v, s)
				o.Signatures[name] = signature
				o.HasSyntax = o.HasSyntax || isSyntax(signature)
			}
		}
	})
	return o, err
}

func (o *Outline) addImport(module string, private bool) {
	if o.Imports = append(o.Imports, module); private {
		o.PrivateImports = append(o.PrivateImports, module)
	}
}

// signatureOf looks no deeper than the heads of the parameters' types.
func signatureOf(v *olean.View, s olean.Statement) term.Signature {
	c := converter{view: v, budget: maxTerms, headsOnly: true}
	return term.SignatureOf(s.Name.Written(), c.convert(s.Type), s.Kind == olean.Theorem)
}

func isSyntax(s term.Signature) bool {
	return s.Result == "Lean.ParserDescr" || s.Result == "Lean.TrailingParserDescr"
}

// isInternal reports whether a name is one that Lean made up, and nobody can write.
func isInternal(name string) bool {
	return name == "" || name[0] == '_' || strings.Contains(name, "._") || strings.Contains(name, "«_")
}

// generated matches the last components of the helpers that come with each type and function.
var generated = regexp.MustCompile(`^(rec|recOn|casesOn|b?[rR]ecOn|binductionOn|i?below|noConfusion(Type)?|ctorIdx|toCtorIdx|ctorElim(Type)?|elim|` +
	`sizeOf_spec|congr_simp|eq_def|eq_unfold|eq|go|splitter|ofNat|ofNat_ctorIdx|(fun_cases|induct|mutual_induct)(_unfolding)?|\w+_\d+)$`)

// Compiled reads the declarations in the parts of an .olean file. The constants must include its outline's.
func Compiled(parts [][]byte, constants term.Constants) (decls []segment.Decl, _ error) {
	kinds := [...]string{"axiom", "def", "theorem", "opaque", "def", "inductive", "constructor", "recursor"}
	total := 0
	err := olean.Inspect(parts, func(v *olean.View) {
		annotations, known := v.Annotations(), map[string]*term.Signature{}
		for _, s := range v.Statements() {
			name, a := s.Name.Written(), cmp.Or(annotations[s.Name], new(olean.Annotation))
			if isInternal(name) || a.Span.Name.Line == 0 && (generated.MatchString(term.Last(name)) || strings.Contains(name, ".below")) {
				continue
			}
			signature, _ := constants.Lookup(name)
			if isSyntax(signature) {
				continue
			}
			c := converter{view: v, constants: constants, known: known, budget: maxTerms}
			decls = append(decls, segment.Decl{
				Name: name, Kind: kinds[s.Kind], Private: name != string(s.Name), Deprecated: a.Deprecated,
				Line: a.Span.Name.Line, First: a.Span.Start.Line, Last: a.Span.End.Line,
				Doc: a.Doc, Signature: signature, Type: c.convert(s.Type),
			})
			if total += maxTerms - c.budget; total > maxModuleTerms {
				return
			}
		}
	})
	if total > maxModuleTerms {
		return nil, errTooLarge
	}
	return decls, err
}

// A converter drops from a kernel's term what a reader is not shown.
type converter struct {
	view      *olean.View
	constants term.Constants
	known     map[string]*term.Signature // what constants has said
	headsOnly bool
	scope     []*term.Term
	budget    int
}

func (c *converter) convert(e olean.Expr) *term.Term {
	var buffer [8]olean.Expr
	args, top := buffer[:0], c.view.Top(e)
	for ; (top.Form == olean.Application || top.Form == olean.Metadata) && c.budget > 0; top = c.view.Top(top.A) {
		if top.Form == olean.Application {
			args = append(args, top.B)
		}
		if top.Form == olean.Metadata || len(args) > 64 {
			c.budget--
		}
	}
	if c.budget--; c.budget < 0 {
		return term.New(term.Hole, "")
	}
	slices.Reverse(args)
	if top.Form == olean.Reference {
		return c.constant(olean.Name(top.Text).Written(), args)
	}
	return c.head(top).Applied(c.each(args, 0)...)
}

// each converts the arguments that are not implicit.
func (c *converter) each(args []olean.Expr, implicit uint64) (terms []*term.Term) {
	for i, arg := range args {
		if implicit>>i&1 == 0 && !c.headsOnly {
			terms = append(terms, c.convert(arg))
		}
	}
	return terms
}

func (c *converter) constant(name string, args []olean.Expr) *term.Term {
	switch {
	case len(args) > 0 && (name == "optParam" || name == "autoParam" || name == "outParam" || name == "semiOutParam"):
		return c.convert(args[0])
	case c.headsOnly:
		return term.New(term.Const, name)
	case name == "OfNat.ofNat" && len(args) == 3 && c.view.Top(args[1]).Form == olean.Literal:
		return c.convert(args[1])
	}
	s := c.known[name]
	if s == nil {
		found, _ := c.constants.Lookup(name)
		s, c.known[name] = &found, &found
	}
	if s.Proof || isInternal(name) || strings.Contains(name, ".match_") {
		return term.New(term.Hole, "")
	}
	explicit := c.each(args, s.Implicit)
	if name == "DFunLike.coe" && len(explicit) > 1 { // Mathlib's way to apply a homomorphism
		return explicit[0].Applied(explicit[1:]...)
	}
	return term.New(term.Const, name, explicit...)
}

func (c *converter) head(top olean.Top) *term.Term {
	switch top.Form {
	case olean.Variable:
		if top.Index >= len(c.scope) {
			break
		}
		if binder := c.scope[len(c.scope)-1-top.Index]; binder.Kind != term.Let || binder.Args[0].Kind != term.Hole {
			return &term.Term{Kind: term.Var, Binder: binder}
		}
	case olean.Sort:
		return term.New(term.Sort, top.Text)
	case olean.Literal:
		return term.New(term.Literal, top.Text)
	case olean.Projection:
		return term.New(term.Field, strconv.Itoa(top.Index+1), c.convert(top.A))
	case olean.Forall:
		return c.binder(term.Pi, top)
	case olean.Lambda:
		return c.binder(term.Lambda, top)
	case olean.Let:
		return c.binder(term.Let, top)
	}
	return term.New(term.Hole, "")
}

func (c *converter) binder(kind term.Kind, top olean.Top) *term.Term {
	name, _, hidden := strings.Cut(top.Text, ".")
	if hidden {
		name += term.Hidden
	}
	t := term.New(kind, name, c.convert(top.A), nil)
	t.Brackets = term.Brackets(top.Index) //nolint:gosec // one of four
	if t.Brackets == term.Explicit && c.hasDefault(top.A) {
		t.Brackets = term.Optional
	}
	c.scope = append(c.scope, t)
	t.Args[1] = c.convert(top.B)
	c.scope = c.scope[:len(c.scope)-1]
	if kind == term.Let && !c.headsOnly && !t.Args[1].Uses(t) { // it held a proof or an instance
		return t.Args[1]
	}
	return t
}

func (c *converter) hasDefault(typ olean.Expr) bool {
	top := c.view.Top(typ)
	for range 2 {
		if top.Form != olean.Application {
			return false
		}
		top = c.view.Top(top.A)
	}
	return top.Form == olean.Reference && (top.Text == "optParam" || top.Text == "autoParam")
}
