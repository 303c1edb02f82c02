package olean

import (
	"crypto/sha256"
	"strings"
	"unicode/utf8"
)

// Rewrite returns a compiled file with these imports, and these constants of m
// in this order. It holds only objects that [Read] checked, and no code. Each
// import is a list of parts. Files with different ids ask for different addresses.
func (m *Module) Rewrite(id string, imports [][]string, constants []*Constant) []byte {
	// Lean maps a file at the address it asks for, and moves it if that is taken.
	sum := sha256.Sum256([]byte(id))
	w := &writer{from: m.heap, base: (1<<40 + le.Uint64(sum[:])%(1<<46)) &^ 0xffff, copies: make([]ref, m.words)}
	w.out = append(make([]byte, 0, m.words*word), m.Compiler[:]...)
	w.words(w.base, 0)

	var modules, names, infos []ref
	for _, parts := range imports {
		const exported = 1 << 8
		modules = append(modules, w.object(0, []ref{w.name(parts)}, le.AppendUint64(nil, exported)))
	}
	for _, c := range constants {
		names, infos = append(names, w.copy(c.nameObject)), append(infos, w.copy(c.object))
	}
	none := w.array(nil)
	root := w.object(0, []ref{w.array(modules), w.array(names), w.array(infos), none, none}, make([]byte, word))
	le.PutUint64(w.out[compilerBytes+word:], uint64(root))
	return w.out
}

// Unquoted returns the parts of a module's name, which are those of its file's path.
func (n Name) Unquoted() []string {
	parts := n.Parts()
	for i, part := range parts {
		parts[i] = strings.TrimSuffix(strings.TrimPrefix(part, "«"), "»")
	}
	return parts
}

type writer struct {
	from   *heap
	base   uint64
	out    []byte
	copies []ref // by the index of the original
}

func (w *writer) words(words ...uint64) {
	for _, x := range words {
		w.out = le.AppendUint64(w.out, x)
	}
}

// start writes an object's header. Its reference count is zero, so Lean never frees or changes it.
func (w *writer) start(tag byte, fields, size int) ref {
	at := ref(w.base + uint64(len(w.out)))
	if size > 0xffff {
		size = 1
	}
	w.words(uint64(tag)<<56 | uint64(fields)<<48 | uint64(size)<<32) //nolint:gosec // both are small
	return at
}

func (w *writer) object(tag byte, fields []ref, scalars []byte) ref {
	at := w.start(tag, len(fields), word+word*len(fields)+len(scalars))
	for _, f := range fields {
		w.words(uint64(f))
	}
	w.out = append(w.out, scalars...)
	return at
}

func (w *writer) array(items []ref) ref {
	at := w.start(tagArray, 0, 1)
	w.words(uint64(len(items)), uint64(len(items)))
	for _, item := range items {
		w.words(uint64(item))
	}
	return at
}

func (w *writer) text(text []byte) ref {
	at := w.start(tagString, 0, 1)
	w.words(uint64(len(text))+1, uint64(len(text))+1, uint64(utf8.RuneCount(text))) //nolint:gosec // not negative
	w.out = append(append(w.out, text...), make([]byte, aligned(len(text)+1)-len(text))...)
	return at
}

func (w *writer) name(parts []string) ref {
	name, hash := boxedZero, uint64(anonymousHash)
	for _, part := range parts {
		hash = mix(hash, hashText([]byte(part)))
		name = w.object(1, []ref{name, w.text([]byte(part))}, le.AppendUint64(nil, hash))
	}
	return name
}

func (w *writer) copy(r ref) ref {
	if r.boxed() {
		return r
	}
	rest, index := w.from.locate(r)
	if w.copies[index] != 0 {
		return w.copies[index]
	}
	var at ref
	switch rest[7] {
	case tagString:
		at = w.text(rest[4*word : 4*word+le.Uint64(rest[word:])-1])
	case tagBigNat:
		size := uint64(le.Uint32(rest[12:]))
		digits := rest[3*word : (3+size)*word]
		at = w.start(tagBigNat, 0, 3*word+len(digits))
		w.words(size<<32|size, uint64(at)+3*word)
		w.out = append(w.out, digits...)
	default:
		o := w.from.object(r)
		var fields [7]ref
		for i := range o.fields() {
			if fields[i] = boxedZero; o.tag != tagMetadata || i > 0 {
				fields[i] = w.copy(o.field(i))
			}
		}
		at = w.object(o.tag, fields[:o.fields()], o.scalars)
	}
	w.copies[index] = at
	return at
}
