package search

import (
	"math"
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool/lean/search/internal/segment"
	"github.com/lode-agent/lode/tool/lean/search/internal/term"
)

// rank says how likely a declaration is to be wanted, whatever the query: a
// short and simple one of the project most, and one of Lean's compiler least.
func rank(u unit, d *segment.Decl) float32 {
	constants := 1.0
	for range d.Type.Mentions() {
		constants++
	}
	r := -0.02*float64(len(d.Name)) - 0.8*math.Log2(constants)
	library, _, _ := strings.Cut(u.name, ".")
	for _, adjustment := range []struct {
		applies bool
		by      float64
	}{
		{u.origin == fromProject, 1},
		{u.origin == fromToolchain && library != "Init", -1},
		{u.origin == fromToolchain && library != "Init" && library != "Std", -2},
		{u.origin != fromProject && (strings.HasPrefix(d.Name, "Lean.") || strings.Contains(d.Name, "Internal") || strings.Contains(u.name, ".Tactic.")), -2},
		{slices.Contains([]string{"Nat", "List", "Int"}, term.Namespace(d.Name)), 0.4},
		{strings.HasPrefix(term.Last(d.Name), "inst"), -1.5},
		{d.Line == 0, -1.5},
		{d.Deprecated, -3},
	} {
		if adjustment.applies {
			r += adjustment.by
		}
	}
	return float32(r)
}

// A word is looked for in names, statements and docstrings.
type word struct {
	text     string
	part     string // what a name must have: the text, or its stem
	nameOnly bool
}

// isPlain reports whether the word could be English.
func (w word) isPlain() bool { return !strings.ContainsAny(w.text, "._?!") }

// score sets, for each declaration that has the word, how much that counts for. The best
// place counts in full. It returns the number of places.
func (w word) score(sh shelf, alone bool, scores []float32) (places int) {
	add := func(decl int, score float32) {
		places++
		scores[decl] = max(scores[decl], score) + min(scores[decl], score)/4
	}
	for decl, at := range sh.Containing(w.part) {
		add(decl, w.inName(sh.Name(decl), at, alone))
	}
	if w.nameOnly {
		return places
	}
	for decl := range sh.Mentioning(term.New(term.Suffix, w.text)) {
		if w.isPlain() {
			add(decl, 1.5)
		} else {
			add(decl, 5)
		}
	}
	if !w.isPlain() {
		return places
	}
	stem := segment.Stem(segment.Lower(w.text))
	for decl := range sh.Documented(segment.DocWord, stem) {
		add(decl, 1.5)
	}
	for decl := range sh.Documented(segment.SummaryWord, stem) {
		add(decl, 3.5)
	}
	return places
}

// inName scores the word's place in a name: whole components are best, then whole words of one.
func (w word) inName(name string, at int, alone bool) float32 {
	end := min(at+len(w.part), len(name))
	if len(w.text) > len(w.part) && len(name)-at >= len(w.text) && strings.EqualFold(name[at:at+len(w.text)], w.text) {
		end = at + len(w.text)
	}
	score := 1 + 2*float32(end-at)/float32(max(len(term.Last(name)), end-at))
	starts, ends := at == 0 || name[at-1] == '.', end == len(name)
	if starts || breaksWord(name, at) {
		if score++; ends || breaksWord(name, end) {
			score += 2.5
		}
	}
	if !alone {
		return score
	}
	if starts && ends {
		if score += 5; at == 0 {
			score += 4
		}
	}
	if name[at:end] == w.text {
		score++
	}
	return score + 3
}

func breaksWord(name string, at int) bool {
	isLower := func(c byte) bool { return 'a' <= c && c <= 'z' }
	isLetter := func(c byte) bool { return isLower(c | ' ') }
	return !isLetter(name[at-1]) || !isLetter(name[at]) || isLower(name[at-1]) && !isLower(name[at])
}
