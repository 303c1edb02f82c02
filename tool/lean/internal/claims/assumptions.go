package claims

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool/lean/internal/olean"
	"github.com/lode-agent/lode/tool/ledger"
)

func assume(names ...string) ledger.Grants { return ledger.Grants{Assume: names} }

// judgePremises sees that there is no new sorry or axiom, and nothing that the kernel rejects.
func (j *judgement) judgePremises() {
	for _, d := range j.after.decls {
		was, e := j.was[d], d.entry()
		switch {
		case !j.isNewPremise(d):
			if j.After.listed(d) && !d.Broken {
				j.Open = append(j.Open, e)
			}
		case d.Rejected == Unchecked: // its file has the fault
		case d.Rejected != "":
			j.refuse(ledger.Violation{Entry: e, Rule: ledger.RuleKernel, Detail: fmt.Sprintf("the kernel rejects %s: %.1000s", e.Name, d.Rejected)})
		case d.Kind == olean.Axiom:
			detail := e.Name + " is a new axiom. Prove it as a theorem, or remove it."
			if strings.Contains(e.Name, "._native.") {
				detail = j.After.owner(d).written() + " trusts compiled code, as native_decide does, which adds the axiom " + e.Name + ". Use decide, or another proof."
			}
			e.After = d.Text
			j.Assumed = append(j.Assumed, ledger.Assumption{Entry: e, Kind: ledger.Axiom})
			j.refuse(ledger.Violation{Entry: e, Rule: ledger.RuleAssumption, Detail: detail, Needs: assume(e.Name), Digest: digestOf(d.Type.Digest)})
		case d.Broken && j.After.Files[d.File].Failed && j.After.listed(d):
			j.refuse(ledger.Violation{Entry: e, Rule: ledger.RuleBuilds, Detail: e.Name + " has an error that the base does not have."})
		case j.After.listed(d):
			j.Opened = append(j.Opened, e)
			e.After = d.Text
			j.refuse(ledger.Violation{
				Entry: e, Rule: ledger.RuleAssumption, Needs: assume(e.Name), Digest: digestOf(d.Type.Digest),
				Detail: e.Name + " uses a sorry that was not there before. Prove it.",
			})
		}
		if j.after.settled(d) && j.isNewlyProved(d, was) {
			j.Proved = append(j.Proved, d.entry())
		}
	}
}

func (j *judgement) isNewlyProved(d, was *Decl) bool {
	if was == nil {
		return j.After.isClaim(d) && !j.foreign(d.File)
	}
	return !j.before.settled(was) && (j.After.isClaim(d) || j.Before.isClaim(was))
}

func (j *judgement) isNewPremise(d *Decl) bool {
	was := j.was[d]
	switch {
	case !j.after.isPremise(d) || j.foreign(d.File):
		return false
	case was == nil:
		return true
	case d.Rejected != "":
		return was.Rejected == "" || was.Type.Digest != d.Type.Digest || was.Value.Digest != d.Value.Digest
	case d.Kind == olean.Axiom:
		return was.Kind != olean.Axiom || was.Type.Digest != d.Type.Digest || was.Unsafe != d.Unsafe
	default:
		// A sorry may not take the place of an error.
		return !j.before.open[was] || was.Broken && !d.Broken
	}
}

// judgeResting sees that nothing comes to rest on a premise.
func (j *judgement) judgeResting() {
	for _, d := range j.after.decls {
		was := j.was[d]
		part := d.Generated && (was == nil || !j.Before.isClaim(was))
		if part && !d.Nested || j.foreign(d.File) {
			continue
		}
		premises := j.newPremisesBelow(d)
		if part { // its owner answers for what that rests on too
			owner := j.After.owner(d)
			premises = slices.DeleteFunc(premises, func(p premise) bool {
				return j.after.isPremise(owner) || slices.Contains(j.after.rests[owner], p) || p.decl != nil && j.After.owner(p.decl) == owner
			})
		}
		names := premiseNames(premises)
		if len(names) == 0 {
			continue
		}
		e := d.entry()
		e.Through = names
		j.Resting = append(j.Resting, e)
		j.refuse(ledger.Violation{
			Entry: e, Rule: ledger.RuleAssumption, Needs: assume(names...), Digest: digestOf(d.Type.Digest, names),
			Detail: fmt.Sprintf("%s rests on what is not proved: %s. Prove that, or do without it.", e.Name, list(names)),
		})
	}
}

func (j *judgement) newPremisesBelow(d *Decl) []premise {
	was := j.was[d]
	if len(j.after.rests[d]) == 0 {
		return nil
	}
	restated := was == nil || was.Type.Digest != d.Type.Digest || j.before.isPremise(was)
	var old []string
	if !restated {
		old = premiseNames(j.before.rests[was])
	}
	program := !d.isProof() && (was == nil || !j.Before.isClaim(was))
	return slices.DeleteFunc(slices.Clone(j.after.rests[d]), func(p premise) bool {
		switch {
		case slices.Contains(old, p.name):
			return true
		case p.decl == nil:
			return false
		case j.was[p.decl] != nil && !j.isNewPremise(p.decl) && slices.Contains(old, j.was[p.decl].written()):
			return true // Lean gave it another name
		case program && j.after.open[p.decl] && p.decl.Kind == olean.Definition:
			return true // code may call a function that is yet to be written
		case p.decl.Broken && j.After.Files[p.decl.File].Failed && !restated:
			return true
		default: // a new premise is refused itself, which covers its own declaration and proofs that were not touched
			return j.isNewPremise(p.decl) && (j.After.owner(p.decl) == d || !restated && was.Checksum == d.Checksum)
		}
	})
}

// judgeSwaps lists the new ways in which what runs is not what the kernel saw,
// and refuses those that a statement reaches.
func (j *judgement) judgeSwaps() {
	var reached, reachedBefore map[*Decl]bool
	for _, d := range j.after.decls {
		was := j.was[d]
		if j.foreign(d.File) {
			continue
		}
		if d.Unsafe && !d.Generated && (was == nil || !was.Unsafe) {
			j.Assumed = append(j.Assumed, ledger.Assumption{Entry: d.entry(), Kind: ledger.Unsafe})
		}
		if d.Swap == "" {
			continue
		}
		isNew, e := j.swapped(was, d), d.entry()
		if d.Implementation != "" {
			e.Through = []string{d.Implementation.Written()}
		}
		if isNew {
			j.Assumed = append(j.Assumed, ledger.Assumption{Entry: e, Kind: d.Swap})
		}
		if reached == nil {
			reached, reachedBefore = j.After.reached(), j.Before.reached()
		}
		// The kernel knows nothing of a partial function's value, so no statement is misled.
		if d.Swap != ledger.Partial && reached[d] && (isNew || !reachedBefore[was] && j.swappedEarlier(d)) {
			j.refuse(ledger.Violation{
				Entry: e, Rule: ledger.RuleAssumption, Needs: assume(e.Name), Digest: j.After.swapDigest(d),
				Detail: fmt.Sprintf("a statement is about %s, but by %s other code runs in its place. Remove the swap, or prove it with csimp.", e.Name, d.Swap),
			})
		}
	}
}

// swapped reports whether d is swapped in a way that was is not. The claim that
// two functions agree is new if either changed.
func (c *comparison) swapped(was, d *Decl) bool {
	switch {
	case d.Swap == "":
		return false
	case was == nil || was.Swap != d.Swap || was.Extern != d.Extern || was.Implementation.Written() != d.Implementation.Written():
		return true
	case d.Swap == ledger.Partial:
		return false
	}
	olds, news := c.Before.resolve(was.File, was.Implementation), c.After.resolve(d.File, d.Implementation)
	return was.Value.Digest != d.Value.Digest || c.differ(was, d) ||
		!slices.EqualFunc(olds, news, func(a, b *Decl) bool { return !c.differ(a, b) && !c.swappedOnce(a, b) })
}

// swappedOnce is swapped for an implementation, which may have one of its own.
func (c *comparison) swappedOnce(was, d *Decl) bool {
	if was.Swap != d.Swap || was.Extern != d.Extern || was.Implementation.Written() != d.Implementation.Written() {
		return true
	}
	olds, news := c.Before.resolve(was.File, was.Name+"._unsafe_rec"), c.After.resolve(d.File, d.Name+"._unsafe_rec")
	return !slices.EqualFunc(olds, news, func(a, b *Decl) bool { return !c.differ(a, b) })
}

func (j *judgement) swappedEarlier(d *Decl) bool {
	return slices.ContainsFunc(j.earlier, func(step *comparison) bool {
		return slices.ContainsFunc(step.after.byID[d.id()], func(then *Decl) bool { return step.swapped(step.was[then], then) })
	})
}

func (s *Snapshot) swapDigest(d *Decl) string {
	parts := []any{d.Value.Digest, d.Extern, d.Implementation.Written()}
	for _, implementation := range s.resolve(d.File, d.Implementation) {
		parts = append(parts, implementation.Value.Digest)
	}
	return digestOf(parts...)
}
