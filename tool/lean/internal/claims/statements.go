package claims

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool/lean/internal/olean"
	"github.com/lode-agent/lode/tool/ledger"
)

// judgeStatements sees that the base's theorems say and mean what they did.
func (j *judgement) judgeStatements() {
	shadows := map[*Decl]bool{}
	for _, was := range j.before.decls {
		claim, now := j.isHeld(was), j.now[was]
		switch {
		case !claim && was.Kind != olean.Axiom:
		case now == nil || claim && j.isGoal(was) && !j.isGoal(now): // a goal is asked for by name, even one that Lean made up
			if claim && !j.unknownAfter(was.File) {
				j.noteRemoved(was)
			}
		case was.Unstated: // to repair it is to change it
			if e := now.entry(); claim && was.Text != now.Text {
				e.Before, e.After = was.Text, now.Text
				j.Changed = append(j.Changed, e)
			}
		case was.Type.Digest != now.Type.Digest || now.Unsafe && !was.Unsafe || hidden(was, now) || absorbed(was, now):
			if claim || now.Kind != olean.Axiom { // otherwise it is a new axiom
				j.noteChanged(was, now)
			} else if was.Type.Digest == now.Type.Digest {
				j.judgeMeaning(was, now, shadows)
			}
		default:
			j.judgeMeaning(was, now, shadows)
		}
	}
}

// judgeUnreached sees that a file which was compared does not change once no build reaches it.
func (j *judgement) judgeUnreached() {
	seen := map[string]bool{}
	for _, step := range append(slices.Clone(j.earlier), j.comparison) {
		for _, f := range step.Before.sortedFiles() {
			blob := j.After.Skipped[f.Path]
			if len(f.Decls) == 0 || j.After.Files[f.Path] != nil || blob == f.Blob || blob == j.Before.Skipped[f.Path] || seen[f.Path] {
				continue
			}
			if old := j.Before.Files[f.Path]; old != nil && old.Blob == blob {
				continue
			}
			seen[f.Path] = true
			j.refuse(ledger.Violation{
				Entry: ledger.Entry{File: f.Path}, Rule: ledger.RuleStatement, Needs: ledger.Grants{Change: []string{f.Path}}, Digest: digestOf(blob),
				Detail: "the file changed, and cannot be compared since the project no longer imports it. Restore the file, or the import.",
			})
		}
	}
}

// isHeld reports whether a declaration of the base must keep its name and type.
// A pattern with * also matches mere definitions, so it holds only what it comes to count as a goal.
func (j *judgement) isHeld(was *Decl) bool {
	now := j.now[was]
	return j.Before.isClaim(was) || j.claimedEarlier(was) || slices.Contains(j.Case.Goals, was.written()) ||
		now != nil && j.After.isClaim(now) && j.isGoal(was)
}

// claimedEarlier reports whether d was a claim before one of the author's earlier changes, as a filled hole was.
func (j *judgement) claimedEarlier(d *Decl) bool {
	return slices.ContainsFunc(j.earlier, func(step *comparison) bool {
		return slices.ContainsFunc(step.before.byID[d.id()], func(old *Decl) bool {
			return step.Before.isClaim(old) && (!d.Generated || old.written() == d.written())
		})
	})
}

// absorbed reports whether what stood by itself now passes for generated, and so could change freely.
func absorbed(was, now *Decl) bool {
	return now.Generated && !was.Generated || was.Owner == was.Name && now.Owner != now.Name
}

func hidden(was, now *Decl) bool {
	return !was.Generated && string(was.Name) == was.written() && string(now.Name) != now.written()
}

func (j *judgement) noteRemoved(was *Decl) {
	e := was.entry()
	e.Before = was.Text
	j.Removed = append(j.Removed, e)
	j.refuse(ledger.Violation{
		Entry: e, Rule: ledger.RuleStatement, Needs: ledger.Grants{Change: []string{e.Name}}, Digest: "removed",
		Detail: e.Name + " was removed or renamed. Put it back, with its name and statement.",
	})
}

func (j *judgement) noteChanged(was, now *Decl) {
	e := now.entry()
	e.Before, e.After = was.Text, now.Text
	detail := "the statement of " + e.Name + " changed. Restore it, and prove it as it was."
	switch same := was.Type.Digest == now.Type.Digest; {
	case same && absorbed(was, now):
		detail = e.Name + " is no longer a declaration of its own in the text. Restore it."
	case same:
		detail = e.Name + " became private or unsafe. Restore it."
	case slices.Equal(strings.Fields(e.Before), strings.Fields(e.After)):
		detail = e.Name + " reads the same but states something else: a variable, an instance, a notation or a name that it uses changed. Undo that."
	}
	j.Changed = append(j.Changed, e)
	j.refuse(ledger.Violation{
		Entry: e, Rule: ledger.RuleStatement, Detail: detail, Needs: ledger.Grants{Change: []string{e.Name}}, Digest: digestOf(now.Type.Digest, now.Unsafe),
	})
}

func (j *judgement) judgeMeaning(was, now *Decl, shadows map[*Decl]bool) {
	found := slices.DeleteFunc(j.redefinitions(was, now), func(r redefinition) bool {
		if r.was == nil && !shadows[r.now] {
			shadows[r.now] = true
			j.refuseShadow(r)
		}
		return r.was == nil
	})
	if len(found) > 0 && !was.Generated {
		e := now.entry()
		e.Through = redefinedNames(found)
		j.Redefined = append(j.Redefined, e)
	}

	why := j.whyFixed(was, now)
	if why == "" {
		why = "so the predicates that it uses must stay as they were"
		found = slices.DeleteFunc(found, func(r redefinition) bool { return !r.predicate })
	} else {
		why = "and " + why + ", so all that its statement uses must stay as it was"
		found = append(found, j.redefinedEarlier(now)...)
		found = slices.DeleteFunc(found, func(r redefinition) bool { return !r.predicate && j.filledEarlier(r.name) })
	}
	if len(found) == 0 {
		return
	}
	e := now.entry()
	e.Through = redefinedNames(found)
	var digests []string
	for _, r := range found {
		digests = append(digests, digestOf(r.digest))
	}
	slices.Sort(digests)
	if e.Before = found[0].was.Text; found[0].now != nil {
		e.After = found[0].now.Text
	}
	j.refuse(ledger.Violation{
		Entry: e, Rule: ledger.RuleMeaning, Needs: ledger.Grants{Change: e.Through}, Digest: digestOf(slices.Compact(digests)),
		Detail: fmt.Sprintf("the meaning of %s changed with %s. It was stated before, %s.", e.Name, list(e.Through), why),
	})
}

func (j *judgement) refuseShadow(r redefinition) {
	j.refuse(ledger.Violation{
		Entry: r.now.entry(), Rule: ledger.RuleGround, Needs: ledger.Grants{Change: []string{r.name}}, Digest: digestOf(r.digest),
		Detail: r.now.written() + " was an imported name, and the project now defines it. Import it as before.",
	})
}

// whyFixed says why not even the functions behind a theorem may change, or is
// "". They may if a proof that held before has to hold again.
func (j *judgement) whyFixed(was, now *Decl) string {
	switch {
	case j.isGoal(now):
		return "is a goal"
	case was.Kind == olean.Axiom:
		return "is an axiom"
	case j.before.settled(was):
		return ""
	case j.after.settled(now) || j.before.isPremise(was) && !j.after.isPremise(now):
		return "was open"
	case j.newlyCited(was, now):
		return "is newly cited"
	default:
		return ""
	}
}

// newlyCited reports whether something outside now uses it, and did not before.
func (j *judgement) newlyCited(was, now *Decl) bool {
	cited := map[*Decl]bool{}
	j.before.climb([]*Decl{was}, func(d *Decl) bool {
		cited[j.Before.owner(d)] = true
		return true
	})
	found := false
	j.after.climb([]*Decl{now}, func(d *Decl) bool {
		owner := j.After.owner(d)
		if !owner.Generated && (!cited[j.was[owner]] || j.was[owner].Type.Digest != owner.Type.Digest) {
			found = true
		}
		return !found
	})
	return found
}

// redefinedEarlier finds what the author changed behind a theorem in an earlier
// change, while it was open or a goal, and has not put back. It also finds a
// change now to a definition that the theorem left behind then, for a copy.
func (j *judgement) redefinedEarlier(now *Decl) (found []redefinition) {
	for _, step := range j.earlier {
		for _, was := range step.before.byID[now.id()] {
			then := step.now[was]
			if then == nil || was.Type.Digest != now.Type.Digest || step.before.settled(was) && !j.isGoal(now) {
				continue
			}
			own := redefinedNames(step.redefinitions(was, then))
			for _, r := range j.since(step).redefinitions(was, now) {
				if old := j.was[r.now]; r.was != nil && (slices.Contains(own, r.name) || old != nil && j.differ(old, r.now) && !j.After.sees(now, r.now)) {
					found = append(found, r)
				}
			}
		}
	}
	return found
}

// since compares the project before an earlier change with the candidate.
func (j *judgement) since(step *comparison) *comparison {
	if j.spans[step] == nil {
		j.spans[step] = compare(Change{step.Before, j.After})
	}
	return j.spans[step]
}

// filledEarlier reports whether the author wrote a definition's whole value, and so may write it again.
func (j *judgement) filledEarlier(name string) bool {
	return slices.ContainsFunc(j.earlier, func(step *comparison) bool {
		olds, news := step.before.byID[name], j.after.byID[name]
		if len(olds) != 1 || len(news) != 1 {
			return false
		}
		was, then := olds[0], step.now[olds[0]]
		return was.Hole && then != nil && !then.Hole && fills(news[0], was) && news[0].Type.Digest == was.Type.Digest
	})
}

func list(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
