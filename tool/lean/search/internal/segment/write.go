package segment

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool/lean/search/internal/term"
)

// A Builder makes a segment. The zero value is empty.
type Builder struct {
	sections [sections][]byte
	names    []string
	modules  int
	symbols  map[string]int
	postings map[string]*postings
	mentions map[string]*postings // those of constants again, by name, which spares making their keys
}

type postings struct {
	last        int // plus one
	differences []byte
}

func (p *postings) add(decl int) {
	if p.last != decl+1 {
		p.differences, p.last = appendInt(p.differences, decl+1-p.last), decl+1
	}
}

// Size returns about how many bytes the segment has so far.
func (b *Builder) Size() int { return len(b.sections[detailList+1]) + 2*len(b.sections[nameList+1]) }

// Add adds a module and its declarations.
func (b *Builder) Add(stamp Stamp, m *Module, decls []Decl, rank func(*Decl) float32) {
	if b.symbols == nil {
		b.symbols, b.postings, b.mentions = map[string]int{}, map[string]*postings{}, map[string]*postings{}
	}
	record, _ := json.Marshal(m) // it has only strings and numbers
	b.addItem(moduleList, record)
	b.sections[stamps] = append(b.sections[stamps], stamp[:]...)
	if m.Unbuilt != "" || len(m.Notations)+len(m.Aliases) > 0 {
		b.addNumber(notable, b.modules)
	}
	for i := range decls {
		b.addDecl(&decls[i], rank(&decls[i]))
	}
	b.modules++
}

func (b *Builder) addDecl(d *Decl, rank float32) {
	id := len(b.names)
	b.names = append(b.names, d.Name)
	b.addItem(nameList, []byte(d.Name+"\n"))

	var keys [2]term.Sketch
	if d.Signature.Proof || d.Kind == "constructor" || d.Kind == "axiom" {
		keys = term.Keys(d.Type)
	}
	b.sections[facts] = le.AppendUint64(le.AppendUint64(b.sections[facts], uint64(keys[0])), uint64(keys[1]))
	b.addNumber(facts, b.modules)
	b.sections[facts] = le.AppendUint32(b.sections[facts], math.Float32bits(rank))

	summary := Summary(d.Doc)
	detail := binary.AppendUvarint(nil, d.Signature.Implicit)
	for _, n := range []int{
		d.Signature.Arity, d.Signature.Defaults, d.Signature.Receiver, b.symbol(d.Signature.Result), bit(d.Signature.Proof),
		b.symbol(d.Kind), bit(d.Private), bit(d.Deprecated), d.Line, d.First, d.Last, len(summary), len(d.Written),
	} {
		detail = appendInt(detail, n)
	}
	b.addItem(detailList, b.appendTerm(append(detail, summary+d.Written...), d.Type, nil))

	for t := range d.Type.Mentions() {
		if t.Kind != term.Const {
			b.postingsOf(mentionKey(t)).add(id)
			continue
		}
		if b.mentions[t.Name] == nil {
			b.mentions[t.Name] = b.postingsOf(mentionKey(t))
		}
		b.mentions[t.Name].add(id)
	}
	for stem := range Stems(d.Doc) {
		b.postingsOf(string(DocWord) + stem).add(id)
	}
	sentence, _, _ := strings.Cut(summary, ". ")
	for stem := range Stems(sentence) {
		b.postingsOf(string(SummaryWord) + stem).add(id)
	}
}

func (b *Builder) postingsOf(key string) *postings {
	if b.postings[key] == nil {
		b.postings[key] = new(postings)
	}
	return b.postings[key]
}

// appendTerm writes a term in prefix order. A variable is its binder's place in scope.
func (b *Builder) appendTerm(out []byte, t *term.Term, scope []*term.Term) []byte {
	var value int
	if t.Kind != term.Var {
		value = b.symbol(t.Name)
	} else if value = slices.Index(scope, t.Binder); value < 0 {
		return b.appendTerm(out, term.New(term.Hole, ""), nil)
	}
	out = appendInt(appendInt(out, len(t.Args)<<7|int(t.Brackets)<<4|int(t.Kind)), value)
	for i, arg := range t.Args {
		if i == 1 && t.Binds() {
			scope = append(scope, t)
		}
		out = b.appendTerm(out, arg, scope)
	}
	return out
}

func (b *Builder) symbol(name string) int {
	id, ok := b.symbols[name]
	if !ok {
		id = len(b.symbols)
		b.symbols[strings.Clone(name)] = id
		b.addItem(symbolList, []byte(name))
	}
	return id
}

func (b *Builder) addItem(list int, item []byte) {
	b.sections[list+1] = append(b.sections[list+1], item...)
	b.addNumber(list, len(b.sections[list+1]))
}

func (b *Builder) addNumber(section, n int) {
	b.sections[section] = le.AppendUint32(b.sections[section], uint32(n)) //nolint:gosec // callers keep a segment far smaller
}

// Bytes ends the builder, and returns the segment.
func (b *Builder) Bytes() []byte {
	for _, key := range slices.Sorted(maps.Keys(b.postings)) {
		b.addItem(keyList, []byte(key))
		b.addItem(postingList, b.postings[key].differences)
	}
	order := make([]int, len(b.names))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(strings.Compare(b.names[i], b.names[j]), i-j) })
	for _, id := range order {
		b.addNumber(byName, id)
	}
	b.sections[lowerNames] = []byte(Lower(string(b.sections[nameList+1])))

	header, end := []byte(Format), headerBytes
	for _, section := range b.sections {
		end += len(section)
		header = le.AppendUint64(header, uint64(end)) //nolint:gosec // not negative
	}
	data := bytes.Join(slices.Concat([][]byte{header}, b.sections[:], [][]byte{make([]byte, crc32.Size)}), nil)
	le.PutUint32(data[end:], checksum(data[:end]))
	return data
}

func appendInt(out []byte, n int) []byte { return binary.AppendUvarint(out, uint64(n)) } //nolint:gosec // not negative

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}
