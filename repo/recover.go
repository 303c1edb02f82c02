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
	if p.Merged {
		s.Progress.Update = &update{From: p.Ours, To: p.Commit}
	}
	if err := c.advance(ctx, s); err != nil {
		return fmt.Errorf("commit %s reached %s, and publishing again will finish up: %w", head.Commit, head.Branch, err)
	}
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
	// A remote that makes its own commits is recognised by the files.
	if head.Local != head.Commit {
		edits, err := c.mirror.edits(ctx, p.Commit, head.Local)
		if err != nil {
			return head, false, err
		}
		if len(edits) == 0 {
			return head, true, c.land(ctx, p, head)
		}
	}
	s.Progress.Push = nil
	return head, false, c.save(ctx, s)
}
