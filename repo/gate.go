package repo

import "context"

// A Candidate is what a publish would put on the branch. Its ids are the [Mirror]'s.
type Candidate struct {
	// Base is the commit that it would sit on.
	Base string
	// Tree has its files.
	Tree string
	// Changes are the differences between the two.
	Changes []Change
	// Merged reports that the branch had moved during this publish, and that
	// Tree and the working tree have its new commits.
	Merged bool
}

// A Gate decides whether a candidate may be pushed. An error refuses it, and is
// what [Checkout.Publish] returns. A gate must not itself publish.
type Gate func(context.Context, Candidate) error

// Guard puts gate before every later push, in place of any earlier one. If the
// branch moves, the working tree is merged with it first and the gate is asked
// again, so what it accepts is exactly what lands.
func (c *Checkout) Guard(gate Gate) {
	c.publishing.Lock()
	defer c.publishing.Unlock()
	c.gate = gate
}

// pass asks the gate about p, which is what w becomes on head. A merge is first
// brought into the working tree, where the gate may build it and the model may
// have to repair it; w and p then describe the merged work.
func (c *Checkout) pass(ctx context.Context, w *work, p *push, head Head) error {
	if c.gate == nil {
		return nil
	}
	tree, err := c.mirror.TreeOf(ctx, p.Commit)
	if err != nil {
		return err
	}
	if p.Merged {
		if err := c.rebase(ctx, head, update{From: w.tree, To: tree}, nil); err != nil {
			return err
		}
		w.tree, w.note, w.merged = tree, p.Note, true
	}
	p.Ours, p.Merged = tree, w.merged
	edits, err := c.mirror.edits(ctx, head.Local, tree)
	if err != nil {
		return err
	}
	return c.gate(ctx, Candidate{Base: head.Local, Tree: tree, Changes: changesOf(edits), Merged: w.merged})
}
