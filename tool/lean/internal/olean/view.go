package olean

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// A View shows the statements and documentation of a module. Unlike [Read] it
// decodes only what is asked for, and checks no more than it takes to stay
// within the file. So it is quick, and nothing may be proved from it.
type View struct {
	d    *decoder
	root object
}

// Inspect calls look with a view of a module, given its .olean file and as many
// of the later parts as are wanted. If a method of the view meets a malformed
// object, look is abandoned and Inspect returns an error. The view ends with the
// call; the strings that it gave out do not.
func Inspect(parts [][]byte, look func(*View)) error {
	return catch(func() {
		d := &decoder{heap: newHeap(parts), names: map[ref]hashedName{}}
		d.budget = min(d.budget, 1<<28) // each unit of it may be a byte of a string
		root := d.object(d.root)
		require(root.fields() == 5, "a root that is no module")
		look(&View{d, root})
	})
}

// SourceHash is the hash by which Lake's traces know a source file.
func SourceHash(text string) uint64 {
	return mix(anonymousHash, hashText([]byte(strings.ReplaceAll(text, "\r\n", "\n"))))
}

// An Import is one line of a module's header.
type Import struct {
	Module Name
	// Private means that importers that are modules themselves do not get it.
	Private bool
}

// Imports lists the module's direct imports.
func (v *View) Imports() (imports []Import) {
	isModule := len(v.root.scalars) > 0 && v.root.scalars[0] == 1
	for _, r := range v.d.array(v.root.field(0)) {
		o := v.d.record(r, 1, 1)
		imports = append(imports, Import{Module: v.d.name(o.field(0)).text, Private: isModule && o.scalars[1] == 0})
	}
	return imports
}

// A Statement is a constant without its value.
type Statement struct {
	Name Name
	Kind Kind
	Type Expr
}

// Statements lists the module's constants.
func (v *View) Statements() []Statement {
	// The public part has an axiom for each constant whose value it hides, and notes what that was.
	kinds, original := [...]Kind{Definition, Theorem, Axiom, Opaque, Quotient, Inductive, Constructor, Recursor}, map[Name]Kind{}
	v.each("Lean.privateConstKindsExt", func(name Name, r ref) {
		require(count(r) < len(kinds), "an unknown kind of constant")
		original[name] = kinds[count(r)]
	})
	var statements []Statement
	for _, r := range v.d.array(v.root.field(2)) {
		info := v.d.object(r).shaped(1, 0)
		value := v.d.object(info.field(0))
		require(info.tag <= byte(Recursor) && value.fields() > 0, "an unknown kind of constant")
		head := v.d.record(value.field(0), 3, 0)
		s := Statement{Name: v.d.name(head.field(0)).text, Kind: Kind(info.tag), Type: Expr(head.field(2))}
		if kind, ok := original[s.Name]; ok {
			s.Kind = kind
		}
		statements = append(statements, s)
	}
	return statements
}

// An Annotation is what Lean notes of a constant besides its statement.
type Annotation struct {
	Span       Span
	Doc        string
	Deprecated bool
}

// Annotations has an entry for each constant of which anything is noted.
func (v *View) Annotations() map[Name]*Annotation {
	all := map[Name]*Annotation{}
	of := func(name Name) *Annotation {
		if all[name] == nil {
			all[name] = new(Annotation)
		}
		return all[name]
	}
	v.each("Lean.declRangeExt", func(name Name, r ref) { of(name).Span = v.d.span(r) })
	v.each("Lean.docStringExt", func(name Name, r ref) { of(name).Doc = string(v.d.text(r)) })
	v.each("Lean.versoDocStringExt", func(name Name, r ref) {
		var doc []byte
		for _, block := range v.d.array(v.d.record(r, 2, 0).field(0)) {
			doc = append(v.appendProse(doc, block), "\n\n"...)
		}
		of(name).Doc = string(doc)
	})
	v.each("Lean.Linter.deprecatedAttr", func(name Name, _ ref) { of(name).Deprecated = true })
	return all
}

// appendProse adds the text of a structured docstring, in which each element
// has either one string or arrays of further elements.
func (v *View) appendProse(doc []byte, r ref) []byte {
	defer v.d.descend()()
	if v.tagOf(r) == tagArray {
		for _, item := range v.d.array(r) {
			doc = v.appendProse(doc, item)
		}
		return doc
	}
	o := v.d.object(r)
	v.d.spend(o.fields())
	for i := range o.fields() {
		if tag := v.tagOf(o.field(i)); tag == tagArray {
			doc = v.appendProse(doc, o.field(i))
		} else if tag == tagString && o.fields() == 1 {
			doc = append(doc, v.d.text(o.field(i))...)
		}
		require(len(doc) < 1<<20, "a docstring that is too long")
	}
	return doc
}

func (v *View) tagOf(r ref) byte {
	if r.boxed() {
		return 0
	}
	rest, _ := v.d.locate(r)
	return rest[7]
}

// Aliases maps each name that an export command made to the constant that it stands for.
func (v *View) Aliases() map[string]string {
	aliases := map[string]string{}
	v.each("Lean.aliasExtension", func(alias Name, r ref) { aliases[string(alias)] = string(v.d.name(r).text) })
	return aliases
}

// each visits the entries of an extension that pairs names with values.
func (v *View) each(extension string, visit func(Name, ref)) {
	for _, r := range v.d.array(v.root.field(4)) {
		if o := v.d.record(r, 2, 0); v.d.name(o.field(0)).text.Written() == extension {
			for _, entry := range v.d.array(o.field(1)) {
				pair := v.d.record(entry, 2, 0)
				visit(v.d.name(pair.field(0)).text, pair.field(1))
			}
		}
	}
}

// An Expr is a term of a [View]. In a malformed file it can contain itself, so
// whoever walks one must bound the walk.
type Expr ref

// A Form is a kind of term.
type Form byte

// The forms, with the fields of a [Top] that each sets.
const (
	Variable    Form = tagVariable // Index
	Sort        Form = tagSort     // Text, such as "Type u"
	Reference   Form = tagConstant // Text
	Application Form = tagApply    // A applied to B
	Lambda      Form = tagLambda   // Text, of the type A, in B; Index is the BinderInfo
	Forall      Form = tagForall   // the same
	Let         Form = tagLet      // Text, with the value A, in B
	Literal     Form = tagLiteral  // Text, as it is written
	Metadata    Form = tagMetadata // A
	Projection  Form = tagProject  // field Index of A
)

// A Top is the outermost part of a term.
type Top struct {
	Form  Form
	Text  string
	Index int
	A, B  Expr
}

// Top decodes the top of e.
func (v *View) Top(e Expr) Top {
	d := v.d
	o := d.object(ref(e))
	n := Top{Form: Form(o.tag)}
	d.spend(1)
	switch n.Form {
	case Variable:
		n.Index = count(o.shaped(1, word).field(0))
	case Sort:
		n.Text = v.sort(o.shaped(1, word).field(0))
	case Reference:
		n.Text = string(d.name(o.shaped(2, word).field(0)).text)
	case Application:
		n.A, n.B = Expr(o.shaped(2, word).field(0)), Expr(o.field(1))
	case Lambda, Forall:
		n.Text, n.A, n.B = string(d.name(o.shaped(3, word+1).field(0)).text), Expr(o.field(1)), Expr(o.field(2))
		n.Index = int(o.scalars[word] & 3)
	case Let:
		n.Text, n.A, n.B = string(d.name(o.shaped(4, word+1).field(0)).text), Expr(o.field(2)), Expr(o.field(3))
	case Literal:
		n.Text = v.literal(d.object(o.shaped(1, word).field(0)).shaped(1, 0))
	case Metadata:
		n.A = Expr(o.shaped(2, word).field(1))
	case Projection:
		n.Index, n.A = count(o.shaped(3, word).field(1)), Expr(o.field(2))
	default:
		panic(malformed("a free variable, a metavariable or an unknown kind of term"))
	}
	return n
}

func (v *View) literal(o object) string {
	const maxBytes, tooLong = 200, "⋯"
	switch value := o.field(0); {
	case o.tag == 1:
		if text := v.d.text(value); len(text) <= maxBytes {
			return strconv.Quote(string(text))
		}
	case value.boxed() || v.d.compiler.usesGMP():
		if digits := v.d.natural(value); len(digits) <= maxBytes {
			digits = slices.Clone(digits)
			slices.Reverse(digits)
			return new(big.Int).SetBytes(digits).String()
		}
	}
	return tooLong
}

// sort spells a universe. Any but the simplest has "_" for its level.
func (v *View) sort(level ref) string {
	const tagSuccessor = 1
	keyword, above := "Sort", -1
	for ; above < 10 && level != boxedZero && v.d.object(level).tag == tagSuccessor; above++ {
		keyword, level = "Type", v.d.object(level).shaped(1, word).field(0)
	}
	switch zero := level == boxedZero || v.d.object(level).tag == 0; {
	case zero && above < 0:
		return "Prop"
	case zero && above == 0:
		return keyword
	case zero:
		return keyword + " " + strconv.Itoa(above)
	case above <= 0 && v.d.object(level).tag == tagParam:
		if name := string(v.d.name(v.d.object(level).shaped(1, word).field(0)).text); !strings.Contains(name, ".") {
			return keyword + " " + name
		}
	}
	return keyword + " _"
}
