package segment

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"iter"
	"math"
	"os"
	"sort"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/tool/lean/search/internal/term"
)

// ErrDamaged is the error for a file that is not a whole segment of this format.
var ErrDamaged = errors.New("not a whole segment of the search index")

// A Segment is an open segment. The strings that it returns, except those of a
// [Module], point into it, and must not be used after [Segment.Close].
// Except for [Segment.Module], its methods may be called concurrently.
type Segment struct {
	sections [sections][]byte
	mapped   []byte
	modules  []*Module // those that have been decoded
}

// Open maps a file.
func Open(path string) (*Segment, error) {
	f, err := os.Open(path) //nolint:gosec // in the host's own cache
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() < int64(headerBytes) {
		return nil, ErrDamaged
	}
	data, err := unix.Mmap(int(f.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_SHARED) //nolint:gosec // a descriptor is an int
	if err != nil {
		return nil, err
	}
	s, err := Load(data)
	if err != nil {
		return nil, errors.Join(err, unix.Munmap(data))
	}
	s.mapped = data
	return s, nil
}

// Load uses the result of [Builder.Bytes].
func Load(data []byte) (*Segment, error) {
	if end := len(data) - crc32.Size; end < headerBytes || string(data[:len(Format)]) != Format || checksum(data[:end]) != le.Uint32(data[end:]) {
		return nil, ErrDamaged
	}
	s, start := new(Segment), uint64(headerBytes)
	for i := range s.sections {
		end := le.Uint64(data[len(Format)+8*i:])
		if end < start || end > uint64(len(data)) {
			return nil, ErrDamaged
		}
		s.sections[i], start = data[start:end], end
	}
	s.modules = make([]*Module, s.count(moduleList))
	return s, nil
}

// Close unmaps the file.
func (s *Segment) Close() {
	if s.mapped != nil {
		_ = unix.Munmap(s.mapped) // it fails only for what is not mapped
	}
	*s = Segment{}
}

func (s *Segment) count(section int) int     { return len(s.sections[section]) / 4 }
func (s *Segment) number(section, i int) int { return int(le.Uint32(s.sections[section][4*i:])) }

func (s *Segment) start(list, i int) int {
	if i == 0 {
		return 0
	}
	return s.number(list, i-1)
}

func (s *Segment) item(list, i int) []byte {
	return s.sections[list+1][s.start(list, i):s.number(list, i)]
}

func text(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) } //nolint:gosec // a segment never changes

// Modules counts the modules.
func (s *Segment) Modules() int { return len(s.modules) }

// Stamp returns that of module i.
func (s *Segment) Stamp(i int) Stamp { return Stamp(s.sections[stamps][i*len(Stamp{}):]) }

// Module returns module i.
func (s *Segment) Module(i int) *Module {
	if s.modules[i] == nil {
		s.modules[i] = new(Module)
		_ = json.Unmarshal(s.item(moduleList, i), s.modules[i]) // the builder wrote it
	}
	return s.modules[i]
}

// Notable yields the modules that have notations or aliases, or are not built.
func (s *Segment) Notable() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i := range s.count(notable) {
			if !yield(s.number(notable, i)) {
				return
			}
		}
	}
}

// Len counts the declarations, which are numbered from 0.
func (s *Segment) Len() int { return s.count(nameList) }

// Name returns a declaration's name.
func (s *Segment) Name(decl int) string {
	name := s.item(nameList, decl)
	return text(name[:len(name)-1])
}

// Facts returns a declaration's facts.
func (s *Segment) Facts(decl int) Facts {
	f := s.sections[facts][decl*factsBytes:][:factsBytes]
	return Facts{
		Keys:   [2]term.Sketch{term.Sketch(le.Uint64(f)), term.Sketch(le.Uint64(f[8:]))},
		Module: int(le.Uint32(f[16:])), Rank: math.Float32frombits(le.Uint32(f[20:])),
	}
}

// Named yields the declarations of that name.
func (s *Segment) Named(name string) iter.Seq[int] {
	return func(yield func(int) bool) {
		i := sort.Search(s.Len(), func(i int) bool { return s.Name(s.number(byName, i)) >= name })
		for ; i < s.Len() && s.Name(s.number(byName, i)) == name; i++ {
			if !yield(s.number(byName, i)) {
				return
			}
		}
	}
}

// Containing yields each declaration whose name has the part, in any case, with
// the last place of it there. A part that ends in a newline must end the name.
func (s *Segment) Containing(part string) iter.Seq2[int, int] {
	return func(yield func(decl, at int) bool) {
		names, part := text(s.sections[lowerNames]), Lower(part)
		for decl, from := 0, 0; decl < s.Len(); decl++ {
			found := strings.Index(names[from:], part)
			if found < 0 {
				return
			}
			// The next is seldom far, so the steps start small.
			step := 1
			for ; decl+step < s.Len() && s.start(nameList, decl+step) <= from+found; step *= 2 {
				decl += step
			}
			decl += sort.Search(min(step, s.Len()-decl), func(i int) bool { return s.number(nameList, decl+i) > from+found })
			from = s.number(nameList, decl)
			if at := strings.LastIndex(names[s.start(nameList, decl):from], part); at >= 0 && !yield(decl, at) {
				return
			}
		}
	}
}

// Mentioning yields the declarations whose statements may have the head of t. It can yield one twice.
func (s *Segment) Mentioning(t *term.Term) iter.Seq[int] {
	return func(yield func(int) bool) {
		prefix := mentionKey(term.New(term.Suffix, t.Name))
		for i := s.firstKey(prefix); i < s.count(keyList); i++ {
			name, ok := strings.CutPrefix(text(s.item(keyList, i)), prefix)
			fits := name == "" || name == t.Name || t.Kind != term.Const && term.EndsIn(name, t.Name)
			if !ok || fits && !s.eachPosting(i, yield) {
				return
			}
		}
	}
}

// Documented yields the declarations that have a stem in their docstrings.
func (s *Segment) Documented(where Posting, stem string) iter.Seq[int] {
	return func(yield func(int) bool) {
		key := string(where) + stem
		if i := s.firstKey(key); i < s.count(keyList) && text(s.item(keyList, i)) == key {
			s.eachPosting(i, yield)
		}
	}
}

func (s *Segment) firstKey(key string) int {
	return sort.Search(s.count(keyList), func(i int) bool { return text(s.item(keyList, i)) >= key })
}

func (s *Segment) eachPosting(key int, yield func(int) bool) bool {
	for r, decl := (reader{rest: s.item(postingList, key)}), -1; len(r.rest) > 0; {
		if decl += r.int(); !yield(decl) {
			return false
		}
	}
	return true
}

// Signature returns that part of a declaration.
func (s *Segment) Signature(decl int) term.Signature {
	r := reader{Segment: s, rest: s.item(detailList, decl)}
	return r.signature()
}

// Decl returns a declaration.
func (s *Segment) Decl(decl int) Decl {
	r := reader{Segment: s, rest: s.item(detailList, decl)}
	d := Decl{Name: s.Name(decl), Signature: r.signature()}
	d.Kind, d.Private, d.Deprecated = r.symbol(), r.int() == 1, r.int() == 1
	d.Line, d.First, d.Last = r.int(), r.int(), r.int()
	doc, written := r.int(), r.int()
	d.Doc, d.Written, r.rest = text(r.rest[:doc]), text(r.rest[doc:][:written]), r.rest[doc+written:]
	// A term takes at least two bytes.
	r.terms, r.args = make([]term.Term, len(r.rest)/2), make([]*term.Term, len(r.rest)/2)
	d.Type = r.term(make([]*term.Term, 0, 16))
	return d
}

type reader struct {
	*Segment
	rest []byte
	// These are the space for a statement, which is so allocated at once.
	terms []term.Term
	args  []*term.Term
}

func (r *reader) uint() uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		panic(ErrDamaged)
	}
	r.rest = r.rest[size:]
	return n
}

func (r *reader) int() int       { return int(r.uint()) } //nolint:gosec // it was written from one
func (r *reader) symbol() string { return text(r.item(symbolList, r.int())) }

func (r *reader) signature() term.Signature {
	return term.Signature{Implicit: r.uint(), Arity: r.int(), Defaults: r.int(), Receiver: r.int(), Result: r.symbol(), Proof: r.int() == 1}
}

func (r *reader) term(scope []*term.Term) *term.Term {
	head, t := r.int(), &r.terms[0]
	n := head >> 7
	t.Kind, t.Brackets, t.Args = term.Kind(head&15), term.Brackets(head>>4&7), r.args[:n:n] //nolint:gosec // masked
	r.terms, r.args = r.terms[1:], r.args[n:]
	if t.Kind == term.Var {
		t.Binder = scope[r.int()]
	} else {
		t.Name = r.symbol()
	}
	for i := range t.Args {
		if i == 1 && t.Binds() {
			scope = append(scope, t)
		}
		t.Args[i] = r.term(scope)
	}
	return t
}
