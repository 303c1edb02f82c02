package prove

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/lode-agent/lode/tool/lean/live"
	"github.com/lode-agent/lode/tool/ledger"
)

// sorryLength is also that of "admit".
const sorryLength = len("sorry")

// A goal is a declaration with sorries, and how far the work on it is.
type goal struct {
	Goal
	file    *file
	kind    string // its keyword
	unnamed bool

	extent  span
	keyword int
	sorries []int // those that are still in the file

	// found is what automation has for some of the sorries, until it is written.
	found edits
	// restsOn names the open declarations for which the judge refused found.
	restsOn []string
	// hopeless is set once it is known that no proof could be written.
	hopeless bool
	// vetted is set once Lean has shown that its sorries stand for proofs.
	vetted bool
	took   time.Duration
}

func newGoal(f *file, d live.Declaration) *goal {
	g := &goal{
		Goal: Goal{Name: cmp.Or(d.Name, d.Kind), File: f.shown, Status: Open, Reason: "it was not tried"},
		file: f, kind: d.Kind, unnamed: d.Name == "", extent: span{d.Start, d.End}, keyword: d.Keyword, sorries: slices.Clone(d.Sorries),
	}
	if d.Sorries[0] < d.Body {
		g.giveUp("its statement has a sorry")
	}
	return g
}

func (g *goal) isWanted() bool { return g.Status == Open && !g.hopeless }

func (g *goal) giveUp(reason string) { g.hopeless, g.Reason, g.found = true, reason, nil }

func (g *goal) describe() Goal {
	described := g.Goal
	described.Line, described.Seconds, described.Proof = lineOf(g.file.text, g.keyword), seconds(g.took), slices.Clone(g.Proof)
	return described
}

func lineOf(text string, offset int) int { return strings.Count(text[:offset], "\n") + 1 }

func (es edits) covers(offset int) bool {
	return slices.ContainsFunc(es, func(e edit) bool { return e.start <= offset && offset < e.end })
}

// pieces returns what the edits put in, for a person to read.
func (es edits) pieces() (texts []string) {
	for _, e := range es {
		if text := strings.TrimSpace(e.text); text != "" {
			texts = append(texts, text)
		}
	}
	return texts
}

// move follows the file's edits.
func (g *goal) move(es edits) {
	g.extent, g.keyword = span{es.shift(g.extent.start), es.shift(g.extent.end)}, es.shift(g.keyword)
	g.sorries = slices.DeleteFunc(g.sorries, es.covers)
	for i, at := range g.sorries {
		g.sorries[i] = es.shift(at)
	}
	g.found = slices.DeleteFunc(g.found, func(e edit) bool { return es.covers(e.end - 1) })
	for i, e := range g.found {
		g.found[i].span = span{es.shift(e.start), es.shift(e.end)}
	}
}

// isProvedIn reports whether the ledger of a file with these edits has the goal as proved.
// The judge knows nothing of an example.
func (g *goal) isProvedIn(l *ledger.Ledger, es edits) bool {
	text, plain := es.apply(g.file.text), strings.NewReplacer("«", "", "»", "")
	first, last := lineOf(text, es.shift(g.extent.start)), lineOf(text, es.shift(g.keyword))
	isGoal := func(e ledger.Entry) bool {
		if g.unnamed {
			return e.File == g.file.name && first <= e.Line && e.Line <= last
		}
		return e.File == g.file.name && plain.Replace(e.Name) == plain.Replace(g.Name)
	}
	return slices.ContainsFunc(l.Proved, isGoal) && !slices.ContainsFunc(l.Open, isGoal)
}
