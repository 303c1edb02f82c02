package olean

import (
	"crypto/sha256"
	"slices"
)

// A Digest is a SHA-256 hash.
type Digest [sha256.Size]byte

// Uses lists the constants that occur in the terms, once each.
func (m *Module) Uses(terms ...Term) []Name { return m.constantsIn(terms, true) }

// Mentions is like [Module.Uses], but leaves out what a [Hasher] does.
func (m *Module) Mentions(terms ...Term) []Name { return m.constantsIn(terms, false) }

func (m *Module) constantsIn(terms []Term, all bool) (names []Name) {
	m.walks++
	for todo := slices.Clone(terms); len(todo) > 0; {
		at := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if at == 0 || m.visited[at] == m.walks {
			continue
		}
		m.visited[at] = m.walks
		switch t := &m.terms[at]; {
		case !all && t.head == sorryHead:
		case !all && t.ignoresArgument():
			todo = append(todo, t.children[0])
		default:
			if t.tag == tagConstant || t.tag == tagProject {
				names = append(names, m.leaves[t.leaf-1].name)
			}
			todo = append(todo, t.children[:]...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// HasError reports whether a term has a sorry that Lean put in place of an error.
func (m *Module) HasError(t Term) bool { return m.terms[t].hasError }

// IsSorry reports whether a term is sorry, or a function that returns sorry.
func (m *Module) IsSorry(t Term) bool {
	for {
		switch node := &m.terms[t]; node.tag {
		case tagLambda:
			t = node.children[1]
		case tagMetadata:
			t = node.children[0]
		default:
			return node.head == sorryHead
		}
	}
}

// Checksum is Lean's own hash of a term. It is cheap, and a forger can choose it.
func (m *Module) Checksum(t Term) uint64 { return uint64(m.terms[t].cached) }

// A Hasher gives two terms the same digest only if they differ in nothing but
// names of variables, annotations, and the positions in sorry and panic!.
type Hasher struct {
	m     *Module
	cite  func(Name) string
	known map[Term]Digest
}

// Hasher returns a hasher for which a constant is the text that cite gives for it.
func (m *Module) Hasher(cite func(Name) string) *Hasher {
	return &Hasher{m: m, cite: cite, known: map[Term]Digest{0: {}}}
}

// Hash returns a term's digest.
func (h *Hasher) Hash(at Term) Digest {
	digest, ok := h.known[at]
	if ok {
		return digest
	}
	switch t := &h.m.terms[at]; {
	case t.head == sorryHead:
		digest = Digest{1}
	case t.tag == tagMetadata:
		digest = h.Hash(t.children[0])
	default:
		content := h.label(t)
		for _, child := range t.significant() {
			below := h.Hash(child)
			content = append(content, below[:]...)
		}
		digest = sha256.Sum256(content)
	}
	h.known[at] = digest
	return digest
}

// label is all of a term but its subterms.
func (h *Hasher) label(t *term) []byte {
	content := append(make([]byte, 0, 128), t.tag)
	if t.tag == tagVariable {
		return le.AppendUint64(content, t.cached.loose())
	}
	if t.leaf > 0 {
		l := h.m.leaves[t.leaf-1]
		if content = append(content, l.digest[:]...); l.name != "" {
			content = append(content, h.cite(l.name)...)
		}
	}
	return content
}

func (t *term) significant() []Term {
	if t.ignoresArgument() {
		return t.children[:1]
	}
	if end := slices.Index(t.children[:], 0); end >= 0 {
		return t.children[:end]
	}
	return t.children[:]
}

// An Outline is a term with holes: its nodes in prefix order, where a subterm
// with no sorry is only a digest.
type Outline []struct {
	Digest   Digest // of the subterm, or of the node alone if it has Children
	Children int
	Hole     bool
}

const maxOutline = 4096

// Outline returns the outline of a term, or nil if that would be very large.
func (h *Hasher) Outline(at Term) (outline Outline) {
	for todo := []Term{at}; len(todo) > 0; {
		at, todo = h.m.bare(todo[len(todo)-1]), todo[:len(todo)-1]
		if outline = append(outline, make(Outline, 1)...); len(outline) > maxOutline {
			return nil
		}
		switch t, node := &h.m.terms[at], &outline[len(outline)-1]; {
		case t.head == sorryHead:
			node.Hole = true
		case !t.hasSorry:
			node.Digest = h.Hash(at)
		default:
			node.Digest, node.Children = sha256.Sum256(h.label(t)), len(t.significant())
			todo = append(todo, t.significant()...)
		}
	}
	return outline
}

// Fills reports whether a term is the outline with something in each hole.
func (h *Hasher) Fills(at Term, outline Outline) bool {
	todo := []Term{at}
	for _, node := range outline {
		at, todo = h.m.bare(todo[len(todo)-1]), todo[:len(todo)-1]
		switch t := &h.m.terms[at]; {
		case node.Hole:
		case node.Children == 0:
			if h.Hash(at) != node.Digest {
				return false
			}
		case len(t.significant()) != node.Children || sha256.Sum256(h.label(t)) != node.Digest:
			return false
		default:
			todo = append(todo, t.significant()...)
		}
	}
	return len(todo) == 0
}

func (m *Module) bare(t Term) Term {
	for m.terms[t].tag == tagMetadata {
		t = m.terms[t].children[0]
	}
	return t
}
