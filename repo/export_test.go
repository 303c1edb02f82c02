package repo

import "context"

// SetPackLimit lets a test reach the limit on changes with a small file.
func (c *Checkout) SetPackLimit(bytes int64) { c.packLimit = bytes }

// ReadAnew returns the working tree as a publish reads it.
func (c *Checkout) ReadAnew(ctx context.Context) (tree string, changes []Change, err error) {
	snap, err := c.unpublished(ctx)
	return snap.tree, changesOf(snap.edits), err
}
