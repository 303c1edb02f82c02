package search

import (
	"cmp"
	"container/heap"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool/lean/search/internal/segment"
	"github.com/lode-agent/lode/tool/lean/search/internal/term"
)

// importedBonus favors what can be used with no further import.
const importedBonus = 1

// A candidate is a declaration that the index alone cannot rule out.
type candidate struct {
	score       float32
	shelf, decl int32
}

// A match is a candidate whose statement has been read, and fits.
type match struct {
	segment.Decl
	module *segment.Module
	score  float32
	use    term.Use
}

// find returns the best matches. It reads statements in the order of the
// candidates' scores, and stops once none that is left could be among them.
func (p *plan) find(ctx context.Context, limit int) (best []match, _ error) {
	var queue candidates
	for i, words := range p.scoreWords() {
		queue = p.appendCandidates(queue, i, words)
	}
	heap.Init(&queue)
	gain := importedBonus + float32(len(p.shapes))*placeScore(term.AsConclusion)
	for len(queue) > 0 && (p.goal != nil || len(best) < limit || queue[0].score+gain >= best[limit-1].score) {
		if len(queue)%1024 == 0 && ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		m, ok := p.check(queue[0])
		if heap.Pop(&queue); !ok {
			continue
		}
		at, _ := slices.BinarySearchFunc(best, m, func(a, b match) int {
			return cmp.Or(cmp.Compare(b.score, a.score), strings.Compare(a.Name, b.Name), strings.Compare(a.module.Path, b.module.Path))
		})
		best = slices.Insert(best, at, m)[:min(len(best)+1, limit)]
	}
	return best, nil
}

func placeScore(place term.Place) float32 { return float32(place - term.Inside) }

func (p *plan) appendCandidates(queue candidates, shelf int, words tally) candidates {
	if p.goal == nil && len(p.words)+len(p.shapes) == 0 {
		return queue
	}
	sh := p.shelves[shelf]
	met, required := make([]int32, sh.Len()), int32(0) // a declaration must meet each requirement in turn
	for _, s := range p.shapes {
		for _, alternatives := range s.pattern.Required() {
			for _, t := range alternatives {
				for decl := range sh.Mentioning(t) {
					if met[decl] == required {
						met[decl]++
					}
				}
			}
			required++
		}
	}
	for decl := range sh.Len() {
		if met[decl] < required || int(words.missing[decl]) > p.spare {
			continue
		}
		facts := sh.Facts(decl)
		if !sh.current[facts.Module] || p.goal != nil && !p.goal.MayFit(facts.Keys) {
			continue
		}
		//nolint:gosec // a segment has far fewer declarations
		queue = append(queue, candidate{score: facts.Rank + words.sums[decl], shelf: int32(shelf), decl: int32(decl)})
	}
	return queue
}

// A tally has for each declaration of a shelf the sum of the words' scores, and how many words it lacks.
type tally struct {
	sums, latest []float32
	missing      []uint8
}

// scoreWords returns a tally for each shelf. A rare word counts for more.
func (p *plan) scoreWords() []tally {
	const fatal = 2 * maxConditions // more than can be spared
	tallies, total := make([]tally, len(p.shelves)), 0
	for i, sh := range p.shelves {
		tallies[i], total = tally{make([]float32, sh.Len()), make([]float32, sh.Len()), make([]uint8, sh.Len())}, total+sh.Len()
	}
	for _, w := range p.words {
		places := 1
		for i, sh := range p.shelves {
			places += w.score(sh, len(p.words) == 1, tallies[i].latest)
		}
		rarity := float32(0.5 + math.Log(1+float64(total)/float64(places))/8)
		for _, t := range tallies {
			for decl, score := range t.latest {
				if t.sums[decl] += rarity * score; score == 0 && w.nameOnly {
					t.missing[decl] = fatal
				} else if score == 0 {
					t.missing[decl]++
				}
			}
			clear(t.latest)
		}
	}
	return tallies
}

func (p *plan) check(c candidate) (m match, ok bool) {
	sh := p.shelves[c.shelf]
	if m.module = sh.Module(sh.Facts(int(c.decl)).Module); !p.admitsModule(m.module) {
		return m, false
	}
	if m.Decl, m.score = sh.Decl(int(c.decl)), c.score; !p.admits(m.module, &m.Decl) {
		return m, false
	}
	for _, s := range p.shapes {
		place := term.Find(s.pattern, m.Type, p.catalog)
		if place == term.Nowhere || s.conclusion && place != term.AsConclusion {
			return m, false
		}
		m.score += placeScore(place)
	}
	if p.file != nil && p.sees(m.module) {
		m.score += importedBonus
	}
	if p.goal == nil {
		return m, true
	}
	use, fit := p.goal.Fit(m.Type)
	m.use, m.score = use, m.score+float32(fit)
	return m, use != term.Useless
}

// candidates are a heap with the best on top.
type candidates []candidate

func (q candidates) Len() int           { return len(q) }
func (q candidates) Less(i, j int) bool { return q[i].score > q[j].score }
func (q candidates) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *candidates) Push(c any)        { *q = append(*q, c.(candidate)) }

// Pop returns nothing, which would cost an allocation: the caller has looked at the top.
func (q *candidates) Pop() any {
	*q = (*q)[:len(*q)-1]
	return nil
}
