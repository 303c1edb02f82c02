package claims

import (
	"fmt"
	"slices"

	"github.com/lode-agent/lode/tool/ledger"
)

// judgeGoals sees that each goal is there, and is proved.
func (j *judgement) judgeGoals() {
	if len(j.Case.Goals) == 0 {
		return
	}
	var goals []string
	for _, d := range j.after.decls {
		if j.isGoal(d) && j.wasEverClaimed(d) {
			goals = append(goals, d.written())
			j.judgeGoal(d)
		}
	}
	for _, pattern := range j.Case.Goals {
		if !slices.ContainsFunc(goals, func(name string) bool { return ledger.Match([]string{pattern}, name) }) {
			j.refuse(ledger.Violation{
				Entry: ledger.Entry{Name: pattern}, Rule: ledger.RuleGoal,
				Detail: fmt.Sprintf("no theorem is named %s. A goal is a full name, with its namespace.", pattern),
			})
		}
	}
	j.noteGoalsChangedByOthers()
}

func (j *judgement) isGoal(d *Decl) bool { return ledger.Match(j.Case.Goals, d.written()) }

// wasEverClaimed reports whether d is a claim, fills a hole, or is a helper lemma that a goal names in full.
func (j *judgement) wasEverClaimed(d *Decl) bool {
	return j.After.isClaim(d) || j.was[d] != nil && j.Before.isClaim(j.was[d]) || j.claimedEarlier(d) ||
		d.isProof() && j.was[d] != nil && slices.Contains(j.Case.Goals, d.written())
}

func (j *judgement) judgeGoal(d *Decl) {
	v := ledger.Violation{Entry: d.entry(), Rule: ledger.RuleGoal, Digest: digestOf(d.Type.Digest)}
	switch names := premiseNames(j.after.rests[d]); {
	case j.After.Files[d.File].Failed:
		v.Detail = "the goal " + v.Name + " is in a file that does not compile."
	case j.after.isPremise(d) || d.Unsafe:
		v.Detail = "the goal " + v.Name + " is not proved."
	case len(names) > 0:
		v.Through, v.Needs, v.Digest = names, assume(names...), digestOf(d.Type.Digest, names)
		v.Detail = fmt.Sprintf("the goal %s rests on what is not proved: %s.", v.Name, list(names))
	default:
		return
	}
	j.refuse(v)
}

// noteGoalsChangedByOthers tells the reader if a goal is no longer what was asked.
func (j *judgement) noteGoalsChangedByOthers() {
	last := j.Case.Start
	if last == nil {
		return
	}
	var changed []string
	for _, own := range append(slices.Clone(j.Case.Earlier), j.Change) {
		others := compare(Change{last, own.Before})
		for _, was := range others.before.decls {
			if !last.isClaim(was) || !ledger.Match(j.Case.Goals, was.written()) {
				continue
			}
			if now := others.now[was]; now == nil || now.Type.Digest != was.Type.Digest || len(others.redefinitions(was, now)) > 0 {
				changed = append(changed, was.written())
			}
		}
		last = own.After
	}
	if slices.Sort(changed); len(changed) > 0 {
		j.Notes = append(j.Notes, "Since the session began, other commits have changed these goals: "+list(slices.Compact(changed))+".")
	}
}
