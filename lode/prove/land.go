package prove

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lode-agent/lode/tool/lean"
	"github.com/lode-agent/lode/tool/ledger"
)

// A candidate is some edits of a file, with the judge's word on them.
type candidate struct {
	edits  edits
	tree   string
	ledger *ledger.Ledger
}

// judge compares the project with what edits would make of it. Several calls can run at once.
func (p *prover) judge(ctx context.Context, f *file, es edits) (c candidate, err error) {
	c.edits = es
	if c.tree, err = p.history.commit(ctx, p.tree, entry{name: f.name, mode: f.mode, content: []byte(es.apply(f.text))}); err != nil {
		return c, err
	}
	dir, err := os.MkdirTemp(p.state.Temp, "judge-")
	if err != nil {
		return c, err
	}
	defer os.RemoveAll(dir)
	c.ledger, err = lean.Judge(ctx, p.opts.Sandbox, lean.Work{Mirror: p.history.Mirror, Base: p.tree, Tree: c.tree},
		lean.JudgeOptions{Options: p.leanOptions(), Dir: filepath.Join(dir, "copies"), Known: p.state.Known()})
	if err != nil {
		return c, fmt.Errorf("the judge could not test %s: %w", f.shown, err)
	}
	return c, nil
}

// landFound judges and writes the proofs that wait in a file, even if ctx has ended.
func (p *prover) landFound(ctx context.Context, f *file) error {
	patient, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		select {
		case <-time.After(p.opts.grace):
			cancel()
		case <-patient.Done():
		}
	})()
	if err := p.land(patient, f, f.waiting()); err != nil {
		return err
	}
	return p.landSupported(patient)
}

// land judges the goals' proofs together, and if one is at fault, in halves.
func (p *prover) land(ctx context.Context, f *file, goals []*goal) error {
	if goals = slices.DeleteFunc(slices.Clone(goals), func(g *goal) bool { return len(g.found) == 0 }); len(goals) == 0 {
		return nil
	}
	p.tell(Step{Kind: Judging, File: f.shown})
	began := time.Now()
	c, err := p.judge(ctx, f, foundFor(goals))
	p.judging = time.Since(began)
	switch {
	case err != nil:
		for _, g := range f.waiting() {
			g.Proof, g.Reason = g.found.pieces(), "this proof was not judged, and so not written"
		}
		return err
	case c.ledger.Passed():
		proofs := map[*goal]edits{}
		for _, g := range goals {
			proofs[g] = g.found
		}
		p.write(ctx, f, c, proofs, ByAutomation)
		return nil
	case len(goals) > 1:
		if err := p.land(ctx, f, goals[:len(goals)/2]); err != nil {
			return err
		}
		return p.land(ctx, f, goals[len(goals)/2:])
	}
	g := goals[0]
	if g.restsOn = restsOn(c.ledger); g.restsOn != nil {
		g.Reason = "the proof that was found rests on what is not proved: " + strings.Join(g.restsOn, ", ")
	} else {
		g.found, g.Reason = nil, "the judge refused what automation found: "+p.benches[0].explain(c.ledger.Violations[0].Detail)
	}
	return nil
}

// restsOn returns the open declarations that a ledger was refused for, if that is all its fault.
func restsOn(l *ledger.Ledger) (names []string) {
	for _, v := range l.Violations {
		if v.Rule != ledger.RuleAssumption || len(v.Through) == 0 {
			return nil
		}
		names = append(names, v.Through...)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// landSupported lands the proofs that were refused only for resting on what has since been proved.
func (p *prover) landSupported(ctx context.Context) error {
	isOpen := func(name string) bool {
		return !slices.ContainsFunc(p.ledger.Proved, func(e ledger.Entry) bool { return e.Name == name })
	}
	for _, g := range p.goals() { // each after those that it can cite
		if g.isWanted() && g.restsOn != nil && !slices.ContainsFunc(g.restsOn, isOpen) {
			g.restsOn = nil
			if err := p.land(ctx, g.file, []*goal{g}); err != nil {
				return err
			}
		}
	}
	return nil
}

// write puts an accepted candidate in the user's file. proofs has each goal's part of it.
func (p *prover) write(ctx context.Context, f *file, c candidate, proofs map[*goal]edits, by Prover) {
	proved := map[*goal]bool{}
	for g, es := range proofs {
		g.Proof = append(g.Proof, es.pieces()...)
		proved[g] = !slices.ContainsFunc(g.sorries, func(at int) bool { return !es.covers(at) }) && p.benches[0].isProved(ctx, g, c)
	}
	if err := f.write(c.edits); err != nil {
		if pathErr, ok := errors.AsType[*os.PathError](err); ok {
			err = pathErr.Err
		}
		f.giveUp(fmt.Sprintf("nothing more was written to %s: %v", f.shown, err))
		return
	}
	p.tree = c.tree
	p.record(c.ledger)
	for _, g := range f.goals {
		switch isProved, hasProof := proved[g]; {
		case isProved:
			g.Status, g.By, g.Reason, g.found, g.restsOn = Proved, by, "", nil, nil
			p.tell(Step{Kind: Settled, File: f.shown, Goal: g.describe()})
		case hasProof && len(g.sorries) > 0:
			g.Reason = fmt.Sprintf("automation closed some of its sorries, and left %d", len(g.sorries))
		case hasProof:
			g.giveUp("its sorries are closed, but it still rests on what is not proved")
		}
	}
}

// isProved reports whether a goal rests on nothing open in an accepted candidate.
func (b *bench) isProved(ctx context.Context, g *goal, c candidate) bool {
	if g.kind == exampleKind {
		return b.isExampleProved(ctx, g, c.edits)
	}
	return g.isProvedIn(c.ledger, c.edits)
}

// record adds a step's ledger to that of the run.
func (p *prover) record(step *ledger.Ledger) {
	l := &p.ledger
	l.Compared, l.Open = true, step.Open
	l.Proved, l.Assumed, l.Notes = append(l.Proved, step.Proved...), append(l.Assumed, step.Assumed...), append(l.Notes, step.Notes...)
	l.Redefined, l.Ground = append(l.Redefined, step.Redefined...), append(l.Ground, step.Ground...)
}
