package repo

import (
	"context"
	"fmt"
	"time"
)

// A draft is what the work becomes on one head. Making one changes neither the
// state nor the working tree.
type draft struct {
	on, from string // the head's commit in the mirror, and the work's tree
	tree     string
	edits    []edit // from the head to tree
	// commit is empty if there are conflicts, or no edits.
	commit    string
	conflicts []string
	rewritten bool // the head lacks the commit that the work is based on
}

func (d *delivery) draftOn(ctx context.Context, onto Head) (_ *draft, err error) {
	s, head := d.State(), onto.Local
	if p := d.planned; p != nil && p.on == head && p.from == d.work.tree {
		return p, nil // with the very commit that others have built on
	}
	t := &draft{on: head, from: d.work.tree, tree: d.work.tree}
	if onto.Commit != s.RemoteHead {
		advanced, err := d.mirror.contains(ctx, head, s.LocalBase)
		if err != nil {
			return nil, err
		}
		merge := d.mirror.mergeOnto
		if t.rewritten = !advanced; t.rewritten {
			merge = d.mirror.merge
		}
		if t.tree, t.conflicts, err = merge(ctx, s.LocalBase, d.work.tree, head); err != nil {
			return nil, err
		}
	}
	if t.edits, err = d.mirror.edits(ctx, head, t.tree); err != nil {
		return nil, err
	}
	// A merge follows renames, which can carry an edit out of the project directory.
	_, forbidden := partition(t.edits, d.mayPublish)
	if t.conflicts = union(t.conflicts, pathsOf(forbidden)); len(t.conflicts) > 0 || len(t.edits) == 0 {
		return t, nil
	}
	if err := d.mirror.checkFilters(ctx, head, t.tree, t.edits); err != nil {
		return nil, withFilterAdvice(err)
	}
	t.commit, err = d.mirror.commit(ctx, t.tree, d.message, head)
	return t, err
}

func (t *draft) candidate(merged bool) Candidate {
	return Candidate{Base: t.on, Tree: t.tree, Changes: changesOf(t.edits), Merged: merged}
}

// prepare commits the work on head, and has the gate judge that. If it conflicts
// or changes nothing, it moves the working tree onto head instead, and returns no push.
func (d *delivery) prepare(ctx context.Context, head Head) (*push, error) {
	t, err := d.draftOn(ctx, head)
	if err != nil {
		return nil, err
	}
	merge := update{From: t.from, To: t.tree}
	if t.commit == "" {
		return nil, d.rebase(ctx, head, merge, t.conflicts)
	}
	d.announce(head, t.commit)
	known := d.State().RemoteHead
	p := &push{Commit: t.commit, Parent: head.Local, Onto: head.Commit, Ours: t.from, Merged: head.Commit != known, Note: d.work.note}
	if t.rewritten {
		p.Note = sentences(p.Note, fmt.Sprintf("The branch was rewritten and no longer has %s; what was dropped from it was not put back.", known))
	}
	if d.gate == nil {
		return p, nil
	}
	// A merge goes first to the working tree, where the gate may build it and the model may have to repair it.
	if p.Merged {
		if err := d.rebase(ctx, head, merge, nil); err != nil {
			return nil, err
		}
		d.work.tree, d.work.note, d.work.merged = t.tree, p.Note, true
	}
	p.Ours, p.Merged = t.commit, d.work.merged
	start := time.Now()
	err = d.gate(ctx, t.candidate(p.Merged))
	if t != d.planned { // or the preview did the work
		d.gateTook = d.pace.since(start)
	}
	return p, err
}

// mergeOnto is [Mirror.merge] for a commit theirs that descends from the commit
// base. Unless they conflict, it takes two processes in place of six.
func (m *Mirror) mergeOnto(ctx context.Context, base, ours, theirs string) (tree string, conflicts []string, err error) {
	commit, err := m.commit(ctx, ours, "yours", base)
	if err != nil {
		return "", nil, err
	}
	if tree, err = m.output(ctx, "merge-tree", "--write-tree", "--no-messages", commit, theirs); err == nil {
		return tree, nil, nil
	}
	return m.merge(ctx, base, ours, theirs) // whose markers have names
}
