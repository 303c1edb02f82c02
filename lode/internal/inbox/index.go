package inbox

import (
	"cmp"
	"hash/maphash"
	"iter"
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode/internal/state"
)

// A Card is what a session is found and ordered by.
type Card struct {
	ID, Owner string
	Phase     state.Phase
	Need      state.Need
	Updated   int64

	title, project string
	text                 // empty until it has been read
	version        int64 // of its head, if known
	number         int   // stands for it in sets
}

// A text is a card's task and repository, as they are searched.
type text struct{ task, repo string }

func textOf(task, project string) text { return text{strings.Join(wordsOf(task), " "), fold(project)} }

func (c *Card) rank() rank {
	if c.Need != "" {
		return rank{1, c.Updated, c.ID}
	}
	return rank{2, c.Updated, c.ID}
}

func byRank(c *Card, r rank) int { return c.rank().compare(r) }

// A facet is something that a card has, or lacks: an owner or a state.
type facet struct {
	isOwner bool
	name    string
}

func (c *Card) facets() []facet {
	facets := []facet{{true, c.Owner}, {false, string(c.Phase)}}
	if c.Need != "" {
		facets = append(facets, facet{false, anyNeed}, facet{false, string(c.Need)})
	}
	return facets
}

const (
	gramBytes = 3
	gramSets  = 8192 // which grams share, so that memory does not grow with the words
	// fewCards are sorted sooner than they are met in the order of all.
	fewCards = 256
)

// An index finds cards without looking at those that cannot match.
type index struct {
	byID     map[string]*Card
	byNumber []*Card
	unused   []int // numbers
	ordered  []*Card

	all    set
	facets map[facet]set
	// grams has the cards whose task, or repository, has a run of bytes with some hash.
	grams              [gramSets]set
	taskSeed, repoSeed maphash.Seed
}

func newIndex() *index {
	return &index{byID: map[string]*Card{}, facets: map[facet]set{}, taskSeed: maphash.MakeSeed(), repoSeed: maphash.MakeSeed()}
}

// put adds a card, in place of any with its id.
func (x *index) put(c *Card) {
	old := x.byID[c.ID]
	if old != nil && old.text == c.text {
		x.file(old, false)
		c.number = old.number
	} else {
		x.remove(c.ID)
		if n := len(x.unused); n > 0 {
			c.number, x.unused = x.unused[n-1], x.unused[:n-1]
		} else {
			c.number, x.byNumber = len(x.byNumber), append(x.byNumber, nil)
		}
		x.fileText(c, true)
	}
	x.byID[c.ID], x.byNumber[c.number] = c, c
	x.file(c, true)
}

// setText changes a card that is in the index.
func (x *index) setText(c *Card, t text) {
	x.fileText(c, false)
	c.text = t
	x.fileText(c, true)
}

func (x *index) remove(id string) {
	if c := x.byID[id]; c != nil {
		x.file(c, false)
		x.fileText(c, false)
		delete(x.byID, id)
		x.byNumber[c.number], x.unused = nil, append(x.unused, c.number)
	}
}

// file puts a card in the order and under its facets, or takes it out.
func (x *index) file(c *Card, in bool) {
	x.all.put(c.number, in)
	for _, f := range c.facets() {
		s := x.facets[f]
		s.put(c.number, in)
		x.facets[f] = s
	}
	if i, _ := slices.BinarySearchFunc(x.ordered, c.rank(), byRank); in {
		x.ordered = slices.Insert(x.ordered, i, c)
	} else {
		x.ordered = slices.Delete(x.ordered, i, i+1)
	}
}

func (x *index) fileText(c *Card, in bool) {
	for n := 1; n <= gramBytes; n++ {
		for s := range x.setsOf(x.taskSeed, c.task, n) {
			s.put(c.number, in)
		}
		for s := range x.setsOf(x.repoSeed, c.repo, n) {
			s.put(c.number, in)
		}
	}
}

// setsOf yields the set for each run of n bytes in text.
func (x *index) setsOf(seed maphash.Seed, text string, n int) iter.Seq[*set] {
	return func(yield func(*set) bool) {
		for i := 0; n > 0 && i+n <= len(text); i++ {
			if !yield(&x.grams[maphash.String(seed, text[i:i+n])%gramSets]) {
				return
			}
		}
	}
}

// visible returns the cards of a tenant, or all if that is nil.
func (x *index) visible(tenant *string) set {
	if tenant == nil {
		return slices.Clone(x.all)
	}
	return slices.Clone(x.facets[facet{true, *tenant}])
}

func (x *index) needing(tenant *string) int {
	s := x.visible(tenant)
	s.keep(x.facets[facet{false, anyNeed}])
	return s.size()
}

// find returns a page of cards, and the cursor of the next if there is one.
func (x *index) find(q Query, tenant *string) (page []Card, next string) {
	words, repo := wordsOf(q.Words), fold(strings.TrimSpace(q.Repo))
	candidates := x.visible(tenant)
	if q.Owner != "" {
		candidates.keep(x.facets[facet{true, q.Owner}])
	}
	if len(q.States) > 0 {
		var inState set
		for _, name := range q.States {
			inState = union(inState, x.facets[facet{false, name}])
		}
		candidates.keep(inState)
	}
	narrow := func(seed maphash.Seed, text string) {
		for s := range x.setsOf(seed, text, min(len(text), gramBytes)) {
			candidates.keep(*s)
		}
	}
	narrow(x.repoSeed, repo)
	for _, word := range words {
		narrow(x.taskSeed, word)
	}

	after, _ := parseRank(q.Cursor) // it has been checked
	limit := min(cmp.Or(q.Limit, defaultLimit), maxLimit)
	for _, c := range x.inOrder(candidates, after) {
		lacked := func(word string) bool { return !strings.Contains(c.task, word) }
		if !candidates.has(c.number) || !strings.Contains(c.repo, repo) || slices.ContainsFunc(words, lacked) {
			continue
		} else if len(page) == limit {
			return page, page[limit-1].rank().String()
		}
		page = append(page, *c)
	}
	return page, ""
}

// inOrder returns cards that come after a rank, with all such candidates among them.
func (x *index) inOrder(candidates set, after rank) []*Card {
	cards := x.ordered
	if candidates.size() <= fewCards {
		cards = nil
		for number := range candidates.members() {
			cards = append(cards, x.byNumber[number])
		}
		slices.SortFunc(cards, func(a, b *Card) int { return byRank(a, b.rank()) })
	}
	i, found := slices.BinarySearchFunc(cards, after, byRank)
	if found {
		i++
	}
	return cards[i:]
}
