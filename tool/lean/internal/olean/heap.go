package olean

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"unicode/utf8"
)

// The layout of a file's start: what identifies the compiler, the address at
// which the file wants to be mapped, and a pointer to the root object.
const (
	compilerBytes = 80
	headerBytes   = compilerBytes + 2*word
	word          = 8
)

// The tags of objects that are not constructors.
const (
	tagArray  = 246
	tagString = 249
	tagBigNat = 250
)

var le = binary.LittleEndian

// A Compiler is the start of a compiled file: its format, and Lean's version and commit.
type Compiler [compilerBytes]byte

// ReadCompiler reads the start of a compiled file.
func ReadCompiler(r io.Reader) (c Compiler, err error) {
	_, err = io.ReadFull(r, c[:])
	return c, err
}

// Version returns a text such as "4.33.0".
func (c Compiler) Version() string {
	version, _, _ := bytes.Cut(c[7:40], []byte{0})
	return string(version)
}

func (c Compiler) usesGMP() bool { return c[6]&1 == 1 }

// A malformed is the panic with which decoding stops. It never leaves the package.
type malformed string

func require(ok bool, what string) {
	if !ok {
		panic(malformed(what))
	}
}

func catch(decode func()) (err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case malformed:
			err = fmt.Errorf("%w: %s", ErrMalformed, string(r))
		default:
			panic(r)
		}
	}()
	decode()
	return nil
}

// A ref is a pointer, or, if it is odd, a small number.
type ref uint64

const boxedZero ref = 1

func (r ref) boxed() bool { return r&1 == 1 }

// A heap is the objects of a module's files.
type heap struct {
	compiler Compiler
	parts    []part
	words    int // in all parts
	root     ref
	// budget bounds the work on lists and names, which a file can share without end.
	budget int
}

type part struct {
	base  uint64
	data  []byte
	first int // the number of words in the parts before
}

func newHeap(files [][]byte) *heap {
	require(len(files) > 0, "no file")
	h := new(heap)
	for _, data := range files {
		require(len(data) >= headerBytes && string(data[:5]) == "olean", "no header")
		require(data[5] == 2, "a format other than 2, which is that of Lean 4.33")
		h.compiler = Compiler(data)
		h.parts = append(h.parts, part{base: le.Uint64(data[compilerBytes:]), data: data, first: h.words})
		h.root = ref(le.Uint64(data[compilerBytes+word:]))
		h.words += len(data)/word + 1
	}
	h.budget = 1<<20 + 256*h.words
	return h
}

func (h *heap) spend(n int) {
	h.budget -= n
	require(h.budget >= 0, "lists or names that are too long for the file")
}

// locate returns the bytes from r to the end of its file, and a number for r below h.words.
func (h *heap) locate(r ref) (rest []byte, index int) {
	require(r%word == 0, "a number where an object should be")
	for _, p := range h.parts {
		if at := uint64(r) - p.base; at >= headerBytes && at <= uint64(len(p.data)-word) && at%word == 0 {
			return p.data[at:], p.first + int(at/word)
		}
	}
	panic(malformed("a pointer out of the file"))
}

// An object is a constructor's application.
type object struct {
	tag      byte
	pointers []byte
	scalars  []byte
}

func (o object) fields() int     { return len(o.pointers) / word }
func (o object) field(i int) ref { return ref(le.Uint64(o.pointers[i*word:])) }

func aligned(n int) int { return (n + word - 1) / word * word }

func (h *heap) object(r ref) object {
	rest, _ := h.locate(r)
	size, end := aligned(int(le.Uint16(rest[4:]))), word+word*int(rest[6])
	require(rest[7] < tagArray-2 && end <= size && size <= len(rest), "an object of the wrong kind or size")
	return object{tag: rest[7], pointers: rest[word:end], scalars: rest[end:size]}
}

// shaped checks that o has that many pointers, and room for that many bytes after them.
func (o object) shaped(pointers, scalars int) object {
	require(o.fields() == pointers && len(o.scalars) == aligned(scalars), "an object with the wrong fields")
	return o
}

// record reads a structure.
func (h *heap) record(r ref, pointers, scalars int) object {
	o := h.object(r)
	require(o.tag == 0, "a structure with a tag")
	return o.shaped(pointers, scalars)
}

func (o object) flag(i int) bool {
	require(o.scalars[i] <= 1, "a Boolean that is neither true nor false")
	return o.scalars[i] == 1
}

// count reads an index or a length. The kernel keeps these in 32 bits.
func count(r ref) int {
	require(r.boxed() && r>>1 < 1<<30, "an index that is too large")
	return int(r >> 1)
}

func (h *heap) array(r ref) []ref {
	rest, _ := h.locate(r)
	require(rest[7] == tagArray && len(rest) >= 3*word && le.Uint64(rest[word:]) <= uint64(len(rest)/word-3), "a bad array")
	items := make([]ref, le.Uint64(rest[word:]))
	h.spend(len(items))
	for i := range items {
		items[i] = ref(le.Uint64(rest[(3+i)*word:]))
	}
	return items
}

func (h *heap) list(r ref) (items []ref) {
	for r != boxedZero {
		h.spend(word)
		cell := h.object(r).shaped(2, 0)
		require(cell.tag == 1 && len(items) < maxDepth, "a bad list")
		items, r = append(items, cell.field(0)), cell.field(1)
	}
	return items
}

func (h *heap) text(r ref) []byte {
	rest, _ := h.locate(r)
	require(rest[7] == tagString && len(rest) > 4*word, "a bad string")
	size := le.Uint64(rest[word:])
	require(size >= 1 && size <= uint64(len(rest)-4*word) && rest[4*word+size-1] == 0, "a string of the wrong size")
	text := rest[4*word : 4*word+size-1]
	h.spend(len(text))
	require(utf8.Valid(text) && le.Uint64(rest[3*word:]) == uint64(utf8.RuneCount(text)), "a string that is not UTF-8 of the length it claims")
	return text
}

// natural returns a number's 64-bit digits, least first. Lean has one form for
// each number, and its arithmetic goes wrong on any other.
func (h *heap) natural(r ref) []byte {
	if r.boxed() {
		return le.AppendUint64(nil, uint64(r>>1))
	}
	rest, _ := h.locate(r)
	require(rest[7] == tagBigNat && len(rest) >= 4*word, "a number literal that is no number")
	require(h.compiler.usesGMP(), "a large number from a Lean that was built without GMP")
	size := int(int32(le.Uint32(rest[12:]))) //nolint:gosec // GMP keeps the sign here
	require(size > 0 && size <= len(rest)/word-3 && le.Uint64(rest[2*word:]) == uint64(r)+3*word, "a number literal that is negative or has no digits")
	digits := rest[3*word : (3+size)*word]
	h.spend(len(digits))
	top := le.Uint64(digits[len(digits)-word:])
	require(top != 0 && (size > 1 || top >= 1<<63), "a small number literal in the form of a large one")
	return digits
}
