package olean

import "crypto/sha256"

// A Term is an expression of a [Module]. Zero is none.
type Term int32

// The tags of Lean's Expr.
const (
	tagVariable = 0
	tagSort     = 3
	tagConstant = 4
	tagApply    = 5
	tagLambda   = 6
	tagForall   = 7
	tagLet      = 8
	tagLiteral  = 9
	tagMetadata = 10
	tagProject  = 11
)

// A head is a function that Lean hands a position, or other detail of the source.
type head uint8

const (
	plainHead     head = iota
	sorryHead          // sorryAx type synthetic position
	panicHead          // panicWithPosWithDecl type instance module declaration line column message
	autoParamHead      // autoParam type tactic
)

var heads = map[Name]head{"sorryAx": sorryHead, "panicWithPosWithDecl": panicHead, "autoParam": autoParamHead}

type term struct {
	cached   cached
	children [3]Term
	leaf     int32 // the index of what else it holds, plus one
	height   int32
	tag      byte
	head     head
	args     uint8 // the number that head is applied to, up to a few
	hasSorry bool
	hasError bool // it has a sorry that stands for an error
}

// A leaf is a constant's name, and a digest of universes, a literal or an index.
type leaf struct {
	name   Name
	digest Digest
}

// ignoresArgument reports whether t applies a function to something that has no bearing on the result.
func (t *term) ignoresArgument() bool {
	return t.tag == tagApply && (t.head == panicHead && t.args >= 3 && t.args <= 7 || t.head == autoParamHead && t.args == 2)
}

// cached is what Lean stores in each term, and the kernel believes: a hash of 32
// bits, a depth of 8, four flags, and a bound on the loose variables.
type cached uint64

const (
	hasUniverseParam cached = 1 << 43
	maxLoose                = 1<<20 - 1
)

func (c cached) hash() uint64  { return uint64(c) & (1<<32 - 1) }
func (c cached) depth() uint64 { return uint64(c) >> 32 & 0xff }
func (c cached) loose() uint64 { return uint64(c) >> 44 }

func (d *decoder) term(r ref) Term {
	_, index := d.locate(r)
	if t := d.termAt[index]; t != 0 {
		return t
	}
	d.depth++
	require(d.depth < maxDepth, "a term that is nested too deeply")
	o := d.object(r)
	t := term{tag: o.tag}
	hash := d.fill(&t, o)
	d.depth--

	var depth, loose uint64
	for i, child := range t.children {
		if child == 0 {
			break
		}
		c := &d.terms[child]
		bound := c.cached.loose()
		if bound > 0 && (i == 1 && (t.tag == tagLambda || t.tag == tagForall) || i == 2) {
			bound--
		}
		depth, loose, t.height = max(depth, c.cached.depth()+1), max(loose, bound), max(t.height, c.height+1)
		t.cached |= c.cached & hasUniverseParam
		t.hasSorry, t.hasError = t.hasSorry || c.hasSorry, t.hasError || c.hasError
	}
	require(t.height < maxDepth, "a term that is nested too deeply")
	t.cached |= cached(min(depth, 0xff)<<32 | loose<<44)
	stored := cached(le.Uint64(o.scalars))
	require(stored>>40 == t.cached>>40, "a term with the wrong flags")
	if d.exactHashes {
		require(stored.depth() == t.cached.depth() && stored.hash() == cached(d.hashOf(&t, depth, hash)).hash(), "a term with the wrong hash")
	}
	t.cached = stored
	d.terms = append(d.terms, t)
	d.termAt[index] = Term(len(d.terms) - 1) //nolint:gosec // the files' size bounds it
	return d.termAt[index]
}

// fill decodes a term's fields. It returns Lean's hash of those that are not terms.
func (d *decoder) fill(t *term, o object) (hash uint64) {
	switch o.tag {
	case tagVariable:
		index := count(o.shaped(1, word).field(0))
		require(index < maxLoose, "a variable whose index is too large")
		t.cached = cached(index+1) << 44 //nolint:gosec // not negative
		return mix(7, uint64(o.field(0)>>1))
	case tagSort:
		u := d.level(o.shaped(1, word).field(0))
		d.setLeaf(t, "", u.digest[:], u.hasParam)
		return mix(11, u.hash)
	case tagConstant:
		name := d.name(o.shaped(2, word).field(0))
		var digests []byte
		hash, hasParam := uint64(7), false
		for _, r := range d.list(o.field(1)) {
			u := d.level(r)
			digests, hash, hasParam = append(digests, u.digest[:]...), mix(hash, u.hash), hasParam || u.hasParam
		}
		d.setLeaf(t, name.text, digests, hasParam)
		t.head = heads[name.text]
		t.hasSorry = t.head == sorryHead
		return mix(5, mix(name.hash, hash))
	case tagApply:
		t.children = [3]Term{d.term(o.shaped(2, word).field(0)), d.term(o.field(1))}
		f := &d.terms[t.children[0]]
		t.head, t.args = f.head, min(f.args+1, 100)
		t.hasError = t.head == sorryHead && t.args == 2 && d.constantName(t.children[1]) == "Bool.true"
	case tagLambda, tagForall:
		d.name(o.shaped(3, word+1).field(0))
		require(o.scalars[word] <= 3, "an unknown kind of binder")
		t.children = [3]Term{d.term(o.field(1)), d.term(o.field(2))}
	case tagLet:
		d.name(o.shaped(4, word+1).field(0))
		o.flag(word)
		t.children = [3]Term{d.term(o.field(1)), d.term(o.field(2)), d.term(o.field(3))}
	case tagLiteral:
		literal := d.object(o.shaped(1, word).field(0)).shaped(1, 0)
		require(literal.tag <= 1, "an unknown kind of literal")
		var value []byte
		if literal.tag == 0 {
			value = d.natural(literal.field(0))
			hash = le.Uint64(value)
		} else {
			value = d.text(literal.field(0))
			hash = hashText(value)
		}
		d.setLeaf(t, "", append([]byte{literal.tag}, value...), false)
		return mix(3, hash)
	case tagMetadata: // its first field is never read, and Rewrite drops it
		t.children[0] = d.term(o.shaped(2, word).field(1))
	case tagProject:
		name := d.name(o.shaped(3, word).field(0))
		count(o.field(1))
		d.setLeaf(t, name.text, o.pointers[word:2*word], false)
		t.children[0] = d.term(o.field(2))
		return mix(name.hash, mix(uint64(o.field(1)>>1), d.terms[t.children[0]].cached.hash()))
	default:
		panic(malformed("a free variable, a metavariable or an unknown kind of term"))
	}
	return 0
}

// hashOf is the hash that Lean 4.33 caches in a term.
func (d *decoder) hashOf(t *term, depth, ofFields uint64) uint64 {
	a, b, c := d.terms[t.children[0]].cached, d.terms[t.children[1]].cached, d.terms[t.children[2]].cached
	switch t.tag {
	case tagApply:
		return mix(uint64(a), uint64(b))
	case tagLambda, tagForall:
		return mix(depth, mix(a.hash(), b.hash()))
	case tagLet:
		return mix(depth, mix(a.hash(), mix(b.hash(), c.hash())))
	case tagMetadata:
		return mix(depth, a.hash())
	case tagProject:
		return mix(depth, ofFields)
	default:
		return ofFields
	}
}

func (d *decoder) setLeaf(t *term, name Name, content []byte, hasParam bool) {
	d.leaves = append(d.leaves, leaf{name, sha256.Sum256(content)})
	t.leaf = int32(len(d.leaves)) //nolint:gosec // the files' size bounds it
	if hasParam {
		t.cached |= hasUniverseParam
	}
}

func (d *decoder) constantName(t Term) Name {
	if d.terms[t].tag != tagConstant {
		return ""
	}
	return d.leaves[d.terms[t].leaf-1].name
}

const tagParam = 4 // of a universe

type level struct {
	digest      Digest
	hash, depth uint64
	hasParam    bool
}

// levelShapes has the fields of zero, succ, max, imax and param, and the seeds of their hashes.
var levelShapes = [...]struct {
	fields int
	seed   uint64
}{{0, 2221}, {1, 2243}, {2, 2251}, {2, 2267}, {1, 2239}}

func (d *decoder) level(r ref) level {
	if r == boxedZero {
		return level{digest: sha256.Sum256([]byte{0}), hash: levelShapes[0].seed}
	}
	if u, ok := d.levels[r]; ok {
		return u
	}
	defer d.descend()()
	o := d.object(r)
	require(int(o.tag) < len(levelShapes), "a metavariable or an unknown kind of universe")
	shape := levelShapes[o.tag]
	o.shaped(shape.fields, word)
	u, content := level{hash: shape.seed}, []byte{o.tag}
	if o.tag == tagParam {
		name := d.name(o.field(0))
		u.hash, u.hasParam, content = mix(shape.seed, name.hash), true, append(content, name.text...)
	} else if shape.fields > 0 {
		var below uint64
		for i := range shape.fields {
			v := d.level(o.field(i))
			u.depth, u.hasParam, content = max(u.depth, v.depth+1), u.hasParam || v.hasParam, append(content, v.digest[:]...)
			if i == 0 {
				below = v.hash
			} else {
				below = mix(below, v.hash)
			}
		}
		u.hash = mix(shape.seed, below)
	}
	flags := u.depth << 8
	if u.hasParam {
		flags |= 2
	}
	stored := le.Uint64(o.scalars)
	require(stored>>32 == flags && u.depth < maxDepth, "a universe with the wrong flags")
	require(!d.exactHashes || cached(stored).hash() == cached(u.hash).hash(), "a universe with the wrong hash")
	u.hash, u.digest = cached(stored).hash(), sha256.Sum256(content)
	d.levels[r] = u
	return u
}
