package repo

import (
	"context"
	"fmt"
)

// Recover settles a publish that a crash cut off, and returns its commit if
// that reached the remote. If none was under way it does no I/O.
func (c *Checkout) Recover(ctx context.Context) (*Publication, error) {
	c.publishing.Lock()
	defer c.publishing.Unlock()
	before := c.State().Progress
	if before.Push == nil && before.Update == nil {
		return nil, nil
	}
	if err := c.mirror.removeLocks(); err != nil {
		return nil, err
	}
	if err := c.settle(ctx); err != nil {
		return nil, err
	}
	landed := c.State().Progress.Unreported
	if landed == nil {
		return nil, nil
	}
	publication, err := c.describe(ctx, landed)
	if err != nil {
		return nil, err
	}
	return &publication, nil
}

// land records that p reached the remote as head.
func (c *Checkout) land(ctx context.Context, p push, head Head) error {
	p.RemoteCommit, p.Branch, p.Note = head.Commit, head.Branch, sentences(head.Note, p.Note)
	s := c.State()
	s.RemoteHead, s.LocalBase, s.Progress = head.Commit, head.Local, progress{Unreported: &p}
	if p.Merged && p.Ours != head.Local {
		s.Progress.Update = &update{From: p.Ours, To: head.Local}
	}
	if err := c.advance(ctx, s); err != nil {
		return fmt.Errorf("commit %s reached %s, and publishing again will finish up: %w", head.Commit, head.Branch, err)
	}
	c.shrinkCheckpoints(ctx)
	return nil
}

// settle finishes whatever an earlier publish left undone.
func (c *Checkout) settle(ctx context.Context) (err error) {
	switch s := c.State(); {
	case s.Progress.Push != nil:
		_, _, err = c.settlePush(ctx)
	case s.Progress.Update != nil:
		err = c.advance(ctx, s)
	}
	return err
}

// settlePush asks the remote what became of the recorded push.
func (c *Checkout) settlePush(ctx context.Context) (head Head, landed bool, err error) {
	s := c.State()
	p := *s.Progress.Push
	if head, err = c.fetch(ctx); err != nil {
		return head, false, err
	}
	if landed, err = c.mirror.contains(ctx, head.Local, p.Commit); err != nil {
		return head, false, err
	}
	if landed {
		return head, true, c.land(ctx, p, Head{Branch: head.Branch, Commit: p.Commit, Local: p.Commit, Note: head.Note})
	}
	if head.Local != head.Commit && head.Commit != p.Onto {
		if landed, err = c.recognise(ctx, p, head); landed || err != nil {
			return head, landed, err
		}
	}
	s.Progress.Push = nil
	return head, false, c.save(ctx, s)
}

// recognise lands p if its files show that it reached a remote that makes its
// own commits, whose branch is now at head.
func (c *Checkout) recognise(ctx context.Context, p push, head Head) (landed bool, err error) {
	if edits, err := c.mirror.edits(ctx, p.Commit, head.Local); err != nil {
		return false, err
	} else if len(edits) == 0 {
		return true, c.land(ctx, p, head)
	}
	if finder, ok := c.remote.(Finder); ok {
		if id, err := finder.Find(ctx, c.mirror, p.Onto, p.Commit); err != nil {
			return false, err
		} else if id != "" {
			return true, c.land(ctx, p, Head{Branch: head.Branch, Commit: id, Local: p.Commit})
		}
	}
	// Under later commits, it shows as having nothing left to add.
	merged, conflicts, err := c.mirror.merge(ctx, p.Parent, p.Commit, head.Local)
	if err != nil || len(conflicts) > 0 {
		return false, err
	}
	if edits, err := c.mirror.edits(ctx, head.Local, merged); err != nil || len(edits) > 0 {
		return false, err
	}
	p.Merged = true
	head.Note = sentences("The commit named is the branch's head, which has these changes and later ones by others.", head.Note)
	return true, c.land(ctx, p, head)
}
