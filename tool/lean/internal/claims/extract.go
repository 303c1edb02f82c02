package claims

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool/lean/internal/olean"
	"github.com/lode-agent/lode/tool/ledger"
)

// Add puts f in the snapshot, with the declarations of its compiled module m.
// The files in f.Imports must be there already.
//
// It returns m's constants in the order of f.Decls, in which each follows what it uses.
func (s *Snapshot) Add(f *File, m *olean.Module, text string) []*olean.Constant {
	x := &extractor{
		snapshot: s, file: f, m: m, source: newSource(text),
		constants: map[olean.Name]*olean.Constant{}, uses: map[olean.Name][]olean.Name{},
	}
	for _, c := range m.Constants {
		x.constants[c.Name] = c
	}
	x.byKey, x.byName = m.Hasher(x.key), m.Hasher(x.exactKey)
	ordered := x.order()

	f.Reading, f.Examples, f.ReadsFiles = rand.Text(), x.source.openExamples(), readsFiles.MatchString(text)
	for _, c := range ordered {
		f.Decls = append(f.Decls, x.place(c))
	}
	f.Rewrites, f.LocalRewrites = m.Rewrites, x.source.localRewrites()
	s.Files[f.Path], s.Version = f, m.Compiler.Version()
	s.enter(f)
	for i, c := range ordered {
		x.describe(f.Decls[i], c)
	}
	f.Code, f.Unexplained = x.source.findCode(), x.unexplained()
	return ordered
}

type extractor struct {
	snapshot      *Snapshot
	file          *File
	m             *olean.Module
	source        source
	constants     map[olean.Name]*olean.Constant
	uses          map[olean.Name][]olean.Name
	byKey, byName *olean.Hasher
}

// usesOf lists what must be declared before c. Inductive types are declared
// together with their family and all its constructors.
func (x *extractor) usesOf(c *olean.Constant) []olean.Name {
	if c.Kind != olean.Inductive {
		return append(x.m.Uses(c.Type, c.Value), c.Family...)
	}
	var terms []olean.Term
	for _, name := range c.Family {
		if member := x.constants[name]; member != nil {
			terms = append(append(terms, member.Type), x.constructorTypes(member)...)
		}
	}
	return slices.DeleteFunc(x.m.Uses(append(terms, c.Type)...), func(n olean.Name) bool { return slices.Contains(c.Family, n) })
}

func (x *extractor) constructorTypes(c *olean.Constant) (types []olean.Term) {
	for _, name := range c.Constructors {
		if constructor := x.constants[name]; constructor != nil {
			types = append(types, constructor.Type)
		}
	}
	return types
}

// order sorts the constants by use. It leaves cycles for the kernel to reject.
func (x *extractor) order() (ordered []*olean.Constant) {
	type frame struct {
		c    *olean.Constant
		next []olean.Name
	}
	var stack []frame
	visit := func(c *olean.Constant) {
		if c == nil {
			return
		}
		if _, seen := x.uses[c.Name]; !seen {
			x.uses[c.Name] = x.usesOf(c)
			stack = append(stack, frame{c, x.uses[c.Name]})
		}
	}
	for _, c := range x.m.Constants {
		for visit(c); len(stack) > 0; {
			if top := &stack[len(stack)-1]; len(top.next) == 0 {
				ordered, stack = append(ordered, top.c), stack[:len(stack)-1]
			} else {
				name := top.next[0]
				top.next = top.next[1:]
				visit(x.constants[name])
			}
		}
	}
	return ordered
}

// place finds where c stands in the source, and what it is part of.
func (x *extractor) place(c *olean.Constant) *Decl {
	owner := c
	parts := olean.Name(c.Name.Written()).Parts()
	private := strings.TrimSuffix(string(c.Name), c.Name.Written())
	for n := len(parts) - 1; n > 0; n-- {
		prefix := strings.Join(parts[:n], ".")
		for _, outer := range []*olean.Constant{x.constants[olean.Name(private+prefix)], x.constants[olean.Name(prefix)]} {
			if outer != nil && outer.Span != (olean.Span{}) && (owner.Span == olean.Span{} || outer.Span.Contains(owner.Span)) {
				owner = outer
			}
		}
	}
	d := &Decl{
		Name: c.Name, File: x.file.Path, Line: owner.Span.Name.Line, Kind: c.Kind, Unsafe: c.Unsafe,
		Owner: owner.Name, Generated: owner != c || c.Span == olean.Span{}, Key: c.Name.Written(),
	}
	d.Nested = owner != c && c.Span != owner.Span && olean.Span{Start: owner.Span.Name, End: owner.Span.End}.Contains(c.Span)
	if !d.Generated {
		d.Text = x.source.show(c.Span, c.Kind == olean.Theorem)
	}
	return d
}

// unstableName matches a name that Lean makes up, and that can change when a
// declaration moves: those of instances, matchers, auxiliary proofs, macros and
// the axioms of native_decide.
var unstableName = regexp.MustCompile(`(^|\.)(inst\p{Lu}[^.]*|(match|proof|_native\.[^.]+\.ax|_[A-Za-z]+)(_\d+)+|_@)(\.|$)`)

// auxiliaryName matches those of them that are the author's choice if the declaration stands in the text.
var auxiliaryName = regexp.MustCompile(`(match|proof)(_\d+)+`)

// foreignAxioms are those of Lean's own constants that let anything be proved.
var foreignAxioms = []olean.Name{"Lean.ofReduceBool", "Lean.ofReduceNat", "Lean.trustCompiler", "Lean.reduceBool", "Lean.reduceNat"}

func (x *extractor) describe(d *Decl, c *olean.Constant) {
	for _, name := range x.uses[c.Name] {
		if len(x.resolve(name)) > 0 {
			d.Uses = append(d.Uses, name)
		} else if slices.Contains(foreignAxioms, name) {
			d.Trusts = append(d.Trusts, string(name))
		}
	}
	d.Type = x.meaning(fmt.Sprintf("%q", c.Universes), nil, c.Type)
	if c.Kind == olean.Theorem || unstableName.MatchString(d.Key) {
		d.Key = fmt.Sprintf(": %x", d.Type.Digest)
	}
	if c.Kind != olean.Theorem {
		d.Value = x.meaning(fmt.Sprint(c.Kind, c.Unsafe, c.Parameters), slices.Concat(c.Family, c.Constructors), append(x.constructorTypes(c), c.Value)...)
	}
	d.Checksum, d.Sorry, d.Unstated = x.m.Checksum(c.Value), x.m.UsesSorry(c), x.hasError(c.Type)
	d.Broken = (d.Unstated || x.hasError(c.Value)) && !x.source.saysSorry(x.constants[d.Owner].Span)
	if c.Kind == olean.Definition || c.Kind == olean.Opaque {
		x.describeHoles(d, c)
	}
	x.describeSwap(d, c)
}

// hasError goes by the file too, since anyone can write the sorry that Lean puts for an error.
func (x *extractor) hasError(t olean.Term) bool { return x.file.Failed && x.m.HasError(t) }

func (x *extractor) describeSwap(d *Decl, c *olean.Constant) {
	// The compiler runs this constant in place of c. Lean makes one for recursive
	// and partial definitions, and so can anyone.
	twin := x.constants[c.Name+"._unsafe_rec"]
	switch {
	case c.Initializer != "" && c.Kind != olean.Opaque: // initialize makes an opaque one, of which nothing can be proved
		d.Swap, d.Implementation, d.Extern = ledger.ImplementedBy, c.Initializer, "init "+c.ImplementedBy.Written()+c.Extern
	case c.ImplementedBy != "":
		d.Swap, d.Implementation = ledger.ImplementedBy, c.ImplementedBy
	case c.Extern != "":
		d.Swap, d.Extern = ledger.Extern, c.Extern
	case twin != nil && twin.Span != olean.Span{} && twin.Span != c.Span:
		d.Swap, d.Implementation = ledger.ImplementedBy, twin.Name
	case twin == nil && len(x.resolve(c.Name+"._unsafe_rec")) > 0:
		d.Swap, d.Implementation = ledger.ImplementedBy, c.Name+"._unsafe_rec"
	case twin != nil && c.Kind == olean.Opaque:
		d.Swap = ledger.Partial
	}
}

func (x *extractor) resolve(name olean.Name) []*Decl { return x.snapshot.resolve(x.file.Path, name) }

// key stands for a constant in a digest. A theorem is its statement, since any
// proof is as good as another. A constant with an unstable name is its type, and
// a comparison goes on to its value.
func (x *extractor) key(name olean.Name) string {
	if found := x.resolve(name); len(found) > 0 {
		return found[0].Key
	}
	return string(name)
}

func (x *extractor) exactKey(name olean.Name) string {
	if found := x.resolve(name); len(found) > 0 && found[0].Kind == olean.Theorem {
		return found[0].Key
	}
	return string(name)
}

func (x *extractor) meaning(label string, related []olean.Name, terms ...olean.Term) Meaning {
	names := append(x.m.Mentions(terms...), related...)
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name olean.Name) bool {
		found := x.resolve(name)
		return len(found) == 1 && found[0].Kind == olean.Theorem
	})
	hasher, key := x.byKey, x.key
	seen := map[string]bool{}
	for _, name := range names {
		if seen[x.key(name)] { // two constants would pass for one
			hasher, key = x.byName, x.exactKey
		}
		seen[x.key(name)] = true
	}

	var meaning Meaning
	for _, name := range names {
		if slices.ContainsFunc(x.resolve(name), func(d *Decl) bool { return d.Kind != olean.Theorem }) {
			meaning.Mentions = append(meaning.Mentions, Mention{key(name), name})
		}
	}
	content := []byte(label)
	for _, name := range related {
		content = fmt.Appendf(content, " %q", name.Written())
	}
	for _, t := range terms {
		digest := hasher.Hash(t)
		content = append(content, digest[:]...)
	}
	meaning.Digest = sha256.Sum256(content)
	return meaning
}

// id is what d is known by in another version of the project.
func (d *Decl) id() string {
	name := d.written()
	if !d.Generated {
		name = auxiliaryName.ReplaceAllString(name, "")
	}
	if unstableName.MatchString(name) {
		return d.Key
	}
	return d.written()
}
