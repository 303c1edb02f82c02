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

// An Outline is a term in a form that can be stored, without its proofs and
// with a hole for each sorry. The zero value fills nothing, and nothing fills it.
type Outline struct {
	// Nodes has each subterm once, after its own subterms.
	Nodes  []Node
	Labels []Label
}

// A Node is the index of a label and those of its subterms, each plus one.
// A hole or a proof has a negative label.
type Node [4]int32

const (
	holeLabel  = -1
	proofLabel = -2
)

// A Label is all of a term but its subterms.
type Label struct {
	Name   Name
	Detail string
}

// These bound the size of an outline, and the work of comparing two.
const (
	maxOutline = 1 << 14
	maxVisits  = 1 << 20
)

// Outline returns the outline of a term, or the zero value if that would be very large.
func (m *Module) Outline(root Term, isTheorem func(Name) bool) (o Outline) {
	nodes, labels := map[Term]int32{}, map[Label]int32{}
	var add func(at Term, applied bool) int32
	add = func(at Term, applied bool) int32 {
		if at = m.bare(at); nodes[at] != 0 || len(o.Nodes) > maxOutline {
			return nodes[at]
		}
		var node Node
		switch t := &m.terms[at]; {
		case t.head == sorryHead:
			node[0] = holeLabel
		case !applied && isTheorem(m.function(at)):
			node[0] = proofLabel
		default:
			label := m.labelOf(t)
			if labels[label] == 0 {
				o.Labels = append(o.Labels, label)
				labels[label] = int32(len(o.Labels)) //nolint:gosec // maxOutline bounds it
			}
			node[0] = labels[label]
			for i, child := range t.significant() {
				node[i+1] = add(child, i == 0 && t.tag == tagApply)
			}
		}
		o.Nodes = append(o.Nodes, node)
		nodes[at] = int32(len(o.Nodes)) //nolint:gosec // maxOutline bounds it
		return nodes[at]
	}
	if add(root, false); len(o.Nodes) > maxOutline {
		return Outline{}
	}
	return o
}

// function returns the constant that a term applies, or "".
func (m *Module) function(at Term) Name {
	for m.terms[at].tag == tagApply {
		at = m.terms[at].children[0]
	}
	return m.constantName(at)
}

var noUniverses = Digest(sha256.Sum256(nil))

func (m *Module) labelOf(t *term) (label Label) {
	detail := []byte{t.tag}
	if t.tag == tagVariable {
		detail = le.AppendUint64(detail, t.cached.loose())
	} else if t.leaf > 0 {
		l := m.leaves[t.leaf-1]
		if label.Name = l.name; l.digest != noUniverses {
			detail = append(detail, l.digest[:]...)
		}
	}
	label.Detail = string(detail)
	return label
}

// Fills reports whether o is old with something in each hole, and with any proof
// for any other. It asks same about the constants that stand in the same place.
func (o Outline) Fills(old Outline, same func(was, now Name) bool) bool {
	if len(o.Nodes) == 0 || len(old.Nodes) == 0 {
		return false
	}
	type pair struct{ was, now int }
	seen := map[pair]bool{}
	for todo := []pair{{len(old.Nodes), len(o.Nodes)}}; len(todo) > 0; {
		p := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; seen[p] || p == (pair{}) {
			continue
		}
		if seen[p] = true; p.was == 0 || p.now == 0 || len(seen) > maxVisits {
			return false
		}
		was, now := old.Nodes[p.was-1], o.Nodes[p.now-1]
		if was[0] < 0 || now[0] == proofLabel || old.wrapsHole(was) {
			continue
		}
		if now[0] == holeLabel {
			return false
		}
		a, b := old.Labels[was[0]-1], o.Labels[now[0]-1]
		if a.Detail != b.Detail || a.Name+b.Name != "" && !same(a.Name, b.Name) {
			return false
		}
		for i := 1; i < len(was); i++ {
			todo = append(todo, pair{int(was[i]), int(now[i])})
		}
	}
	return true
}

// wrapsHole reports whether n is `id sorry`, which tactics leave.
func (o Outline) wrapsHole(n Node) bool {
	is := func(n Node, tag byte) bool { return n[0] > 0 && o.Labels[n[0]-1].Detail[0] == tag }
	if !is(n, tagApply) || n[2] == 0 || o.Nodes[n[2]-1][0] != holeLabel || !is(o.Nodes[n[1]-1], tagApply) {
		return false
	}
	f := o.Nodes[o.Nodes[n[1]-1][1]-1]
	return is(f, tagConstant) && o.Labels[f[0]-1].Name == "id"
}

func (m *Module) bare(t Term) Term {
	for m.terms[t].tag == tagMetadata {
		t = m.terms[t].children[0]
	}
	return t
}
