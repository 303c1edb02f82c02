package repo

import "context"

// Pending returns what [Checkout.Publish] would offer its gate if the branch had
// not moved, without asking the remote. Changes is empty if there is nothing to
// publish. Pending waits for a publish that is under way, so a [Gate] must not call it.
func (c *Checkout) Pending(ctx context.Context) (Candidate, error) {
	c.publishing.Lock()
	defer c.publishing.Unlock()
	// Half a merge would pass for work that undoes the other half.
	if s := c.State(); s.Progress.Update != nil {
		if err := c.mirror.removeLocks(); err != nil {
			return Candidate{}, err
		}
		if err := c.advance(ctx, s); err != nil {
			return Candidate{}, err
		}
	}
	w, err := c.collect(ctx)
	if err != nil {
		return Candidate{}, err
	}
	base := c.State().LocalBase
	edits, err := c.mirror.edits(ctx, base, w.tree)
	if err != nil {
		return Candidate{}, err
	}
	return Candidate{Base: base, Tree: w.tree, Changes: changesOf(edits)}, nil
}

type expectedKey struct{}

// Expecting returns a context in which [Checkout.Publish] and [Committer.Publish] fail with [ErrUnexpectedTree]
// unless the work is still the tree that [Checkout.Pending] returned. The empty tree expects nothing.
func Expecting(ctx context.Context, tree string) context.Context {
	return context.WithValue(ctx, expectedKey{}, tree)
}
