package olean

import (
	"fmt"
	"strings"
)

// maxDepth bounds recursion, which a cycle of pointers would not let end.
const maxDepth = 100_000

type decoder struct {
	*heap
	// exactHashes is set if we know how this Lean hashes terms. A wrong hash can
	// only make the kernel miss that two terms are equal, unlike a wrong flag.
	exactHashes bool
	depth       int

	names  map[ref]hashedName
	levels map[ref]level
	termAt []Term // by the index of its object
	terms  []term // terms[0] stands for none
	leaves []leaf

	visited []uint32 // for each term, the last walk that saw it
	walks   uint32
}

func newDecoder(h *heap) *decoder {
	return &decoder{
		heap: h, exactHashes: strings.HasPrefix(h.compiler.Version(), "4.33."),
		names: map[ref]hashedName{}, levels: map[ref]level{}, termAt: make([]Term, h.words), terms: make([]term, 1, 1+h.words/8),
	}
}

// descend counts a level of recursion, until what it returns is called.
func (d *decoder) descend() func() {
	d.depth++
	require(d.depth < maxDepth, "objects that are nested too deeply")
	return func() { d.depth-- }
}

func (d *decoder) module() *Module {
	root := d.object(d.root)
	require(root.fields() == 5, "a root that is no module")
	m := &Module{Compiler: d.compiler, decoder: d}
	for _, r := range d.array(root.field(0)) {
		m.Imports = append(m.Imports, d.name(d.record(r, 1, 1).field(0)).text)
	}
	byName := map[Name]*Constant{}
	for _, r := range d.array(root.field(2)) {
		c := d.constant(r)
		require(c.Name != "" && byName[c.Name] == nil, "two constants of one name")
		byName[c.Name] = c
		m.Constants = append(m.Constants, c)
	}
	for _, r := range d.array(root.field(4)) {
		extension := d.record(r, 2, 0)
		m.readExtension(d.name(extension.field(0)).text, extension.field(1), byName)
	}
	d.termAt, d.visited = nil, make([]uint32, len(d.terms))
	return m
}

// constantShapes has the number of pointers and of flags in each kind's structure.
var constantShapes = [...]struct{ pointers, flags int }{
	Axiom: {1, 1}, Definition: {4, 1}, Theorem: {3, 0}, Opaque: {3, 1}, Quotient: {1, 1}, Inductive: {6, 3}, Constructor: {5, 1}, Recursor: {7, 2},
}

func (d *decoder) constant(r ref) *Constant {
	info := d.object(r).shaped(1, 0)
	require(int(info.tag) < len(constantShapes), "an unknown kind of constant")
	o := d.record(info.field(0), constantShapes[info.tag].pointers, constantShapes[info.tag].flags)
	head := d.record(o.field(0), 3, 0)
	c := &Constant{
		Name: d.name(head.field(0)).text, Kind: Kind(info.tag), Universes: d.nameList(head.field(1)), Type: d.term(head.field(2)),
		object: r, nameObject: head.field(0),
	}
	counts := func(fields ...int) {
		for _, i := range fields {
			count(o.field(i))
		}
	}
	switch c.Kind {
	case Axiom:
		c.Unsafe = o.flag(0)
	case Definition:
		const safe, partial = 1, 2
		require(o.scalars[0] <= partial, "an unknown safety")
		c.Value, c.Unsafe = d.term(o.field(1)), o.scalars[0] != safe
		c.Partial = o.scalars[0] == partial
		d.hints(o.field(2))
		d.nameList(o.field(3))
	case Theorem, Opaque:
		c.Value, c.Unsafe = d.term(o.field(1)), c.Kind == Opaque && o.flag(0)
		d.nameList(o.field(2))
	case Quotient:
		require(o.scalars[0] <= 3, "an unknown part of Quot")
	case Inductive:
		counts(2, 5)
		o.flag(0)
		o.flag(2)
		c.Parameters, c.Family, c.Constructors, c.Unsafe = count(o.field(1)), d.nameList(o.field(3)), d.nameList(o.field(4)), o.flag(1)
	case Constructor:
		counts(2, 3, 4)
		c.Family, c.Unsafe = []Name{d.name(o.field(1)).text}, o.flag(0)
	case Recursor:
		counts(2, 3, 4, 5)
		o.flag(0)
		c.Family, c.Unsafe = d.nameList(o.field(1)), o.flag(1)
		for _, r := range d.list(o.field(6)) {
			rule := d.record(r, 3, 0)
			d.name(rule.field(0))
			count(rule.field(1))
			d.term(rule.field(2))
		}
	}
	return c
}

func (d *decoder) hints(r ref) {
	if r.boxed() {
		require(count(r) <= 1, "unknown hints")
	} else {
		require(d.object(r).shaped(0, 4).tag == 2, "unknown hints")
	}
}

// readExtension takes what the kernel does not hold: positions, and what the compiler is told.
func (m *Module) readExtension(extension Name, entries ref, byName map[Name]*Constant) {
	each := func(use func(*Constant, ref)) {
		for _, r := range m.array(entries) {
			pair := m.record(r, 2, 0)
			if c := byName[m.name(pair.field(0)).text]; c != nil {
				use(c, pair.field(1))
			}
		}
	}
	switch extension.Written() {
	case "Lean.declRangeExt":
		each(func(c *Constant, r ref) { c.Span = m.span(r) })
	case "Lean.Compiler.implementedByAttr":
		each(func(c *Constant, r ref) { c.ImplementedBy = m.name(r).text })
	case "Lean.regularInitAttr", "Lean.builtinInitAttr":
		each(func(c *Constant, r ref) {
			if !r.boxed() { // otherwise c is itself an action to run
				c.Initializer = m.name(r).text
			}
		})
	case "Lean.externAttr":
		each(func(c *Constant, r ref) { c.Extern = "extern" + m.outline(r) })
	case "Lean.Compiler.CSimp.ext":
		for _, r := range m.array(entries) {
			// An entry is global or scoped. Older versions do not name the theorem.
			if scope := m.object(r); scope.fields() > 0 {
				if entry := m.object(scope.field(scope.fields() - 1)); entry.fields() == 3 {
					m.Rewrites = append(m.Rewrites, m.name(entry.field(2)).text)
				}
			}
		}
	}
}

func (d *decoder) span(r ref) Span {
	ranges := d.record(r, 2, 0)
	whole, name := d.record(ranges.field(0), 4, 0), d.record(ranges.field(1), 4, 0)
	return Span{Start: d.position(whole.field(0)), End: d.position(whole.field(2)), Name: d.position(name.field(0))}
}

func (d *decoder) position(r ref) Position {
	o := d.record(r, 2, 0)
	return Position{Line: count(o.field(0)), Column: count(o.field(1))}
}

// outline spells out a small value of constructors and strings.
func (d *decoder) outline(r ref) string {
	if r.boxed() {
		return fmt.Sprint(" ", uint64(r>>1))
	}
	if rest, _ := d.locate(r); rest[7] == tagString {
		return fmt.Sprintf(" %q", d.text(r))
	}
	defer d.descend()()
	o := d.object(r)
	text := fmt.Append(nil, " (", o.tag)
	for i := range o.fields() {
		text = append(text, d.outline(o.field(i))...)
		d.spend(len(text))
	}
	return string(text) + ")"
}
