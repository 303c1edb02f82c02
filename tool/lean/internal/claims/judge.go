package claims

import (
	"cmp"
	"slices"

	"github.com/lode-agent/lode/tool/ledger"
)

// A Case is what there is to judge.
type Case struct {
	Change
	// Earlier has the same author's earlier changes, oldest first.
	Earlier []Change
	// Whole makes the ledger's lists cover Earlier too.
	Whole bool
	// MustBuild is the directory of a package whose modules the base cannot excuse, or empty.
	MustBuild string
	// Goals are patterns for the theorems that must be proved.
	Goals []string
	// Start, if not nil, is the project as it was when the goals were set.
	Start *Snapshot
	// Provided reports whether a dependency may be added.
	Provided func(name string, d Dependency) bool
}

// A judgement is a ledger in the making.
type judgement struct {
	*comparison
	Case    Case
	earlier []*comparison
	spans   map[*comparison]*comparison // see since
	ledger.Ledger
}

// Judge returns the ledger of a case, without its level.
func Judge(c Case) *ledger.Ledger {
	j := newJudgement(c)
	j.judgeBuild()
	j.judgeGround()
	j.judgeFiles()
	j.judgeStatements()
	j.judgeUnreached()
	j.judgePremises()
	j.judgeResting()
	j.judgeSwaps()
	j.judgeRewrites()
	j.judgeLocalRewrites()
	j.judgeText()
	j.judgeGoals()
	if c.Whole && len(c.Earlier) > 0 {
		j.addEarlier()
	}
	return j.sorted()
}

// JudgeBuild returns only the violations of [ledger.RuleBuilds] and, if there
// are any, of the ground. It needs no declarations.
func JudgeBuild(c Case) *ledger.Ledger {
	j := &judgement{comparison: &comparison{Change: c.Change}, Case: c}
	if j.judgeBuild(); !j.Passed() {
		j.judgeGround()
	}
	return j.sorted()
}

func newJudgement(c Case) *judgement {
	j := &judgement{comparison: compare(c.Change), Case: c, spans: map[*comparison]*comparison{}, Ledger: ledger.Ledger{Compared: true}}
	for _, change := range c.Earlier {
		j.earlier = append(j.earlier, compare(change))
	}
	return j
}

func (j *judgement) refuse(v ledger.Violation) { j.Violations = append(j.Violations, v) }

func byPlace(a, b ledger.Entry) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Name, b.Name))
}

func (j *judgement) sorted() *ledger.Ledger {
	l := j.Ledger
	for _, list := range append(changeLists(&l), &l.Open) {
		slices.SortStableFunc(*list, byPlace)
	}
	slices.SortStableFunc(l.Assumed, func(a, b ledger.Assumption) int { return byPlace(a.Entry, b.Entry) })
	slices.SortStableFunc(l.Violations, func(a, b ledger.Violation) int { return byPlace(a.Entry, b.Entry) })
	return &l
}

func changeLists(l *ledger.Ledger) []*[]ledger.Entry {
	return []*[]ledger.Entry{&l.Proved, &l.Opened, &l.Changed, &l.Removed, &l.Redefined, &l.Resting, &l.Ground}
}

// addEarlier makes the lists those of all the author's changes. An entry counts
// if one of them made it, and it still holds: others' work, and work that was
// undone, are left out.
func (j *judgement) addEarlier() {
	var whole ledger.Ledger
	for _, change := range append(slices.Clone(j.Case.Earlier), j.Change) {
		made, holds := Judge(Case{Change: change}), Judge(Case{Change: Change{change.Before, j.After}})
		for i, list := range changeLists(&whole) {
			*list = addOwn(*list, *changeLists(made)[i], *changeLists(holds)[i], func(e ledger.Entry) ledger.Entry { return e })
		}
		whole.Assumed = addOwn(whole.Assumed, made.Assumed, holds.Assumed, func(a ledger.Assumption) ledger.Entry { return a.Entry })
	}
	open := slices.Concat(j.Open, j.Opened)
	for i, list := range changeLists(&j.Ledger) {
		*list = *changeLists(&whole)[i]
	}
	j.Assumed = whole.Assumed
	j.Open = slices.DeleteFunc(open, func(e ledger.Entry) bool {
		return slices.ContainsFunc(j.Opened, func(o ledger.Entry) bool { return byPlace(e, o) == 0 })
	})
}

func addOwn[T any](list, made, holds []T, entry func(T) ledger.Entry) []T {
	own := map[string]bool{}
	for _, item := range made {
		own[entry(item).Name] = true
	}
	for _, item := range list {
		delete(own, entry(item).Name)
	}
	for _, item := range holds {
		if own[entry(item).Name] {
			list = append(list, item)
		}
	}
	return list
}
