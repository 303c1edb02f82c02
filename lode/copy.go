package lode

import (
	"context"
	"slices"

	"github.com/lode-agent/lode/lode/internal/worktree"
)

// Claim brings the session into this engine's memory, or fails with [ErrBusy].
// With [Config.Roaming], a run that another engine left unfinished goes on here.
func (s *Session) Claim(ctx context.Context) error {
	return s.control(ctx, func(*loadedSession, *transaction) error { return nil })
}

// CopyTo copies the session, with its unpublished work, to the store of engines
// that have [Config.Roaming]. If the session is there already, or is busy here,
// the error wraps [ErrConflict].
func (s *Session) CopyTo(ctx context.Context, to Store) error {
	return s.use(ctx, func(ctx context.Context, r *loadedSession) error {
		var work worktree.Stored
		if status, err := s.Status(ctx); err != nil {
			return err
		} else if status.Checkout == CheckoutReady {
			if work, err = r.packWork(ctx); err != nil {
				return err
			}
		}

		r.mu.Lock()
		defer r.mu.Unlock()
		if r.operation != nil {
			return conflictf("the session is busy")
		}
		t := r.begin()
		t.AddBundles(work.Bundles...)
		c, err := t.Encode()
		if err != nil {
			return err
		}
		var journal []Record
		for record, err := range s.engine.store.Read(ctx, s.id, 0) {
			if err != nil {
				return err
			}
			journal = append(journal, Record{Entry: record.Entry, Data: slices.Clone(record.Data)})
		}
		c.Records = append(journal, c.Records...)
		lease, err := to.Create(ctx, r.Meta.Identity(), c)
		if err != nil {
			return err
		}
		return lease.Close()
	})
}

// packWork returns what, if anything, the checkout can be rebuilt and forked from.
func (r *loadedSession) packWork(ctx context.Context) (none worktree.Stored, err error) {
	files, err := r.files(ctx)
	if err != nil {
		return none, err
	}
	kept, err := r.checkpointsTo(ctx, files, r.snapshot().Entries)
	if kept == nil {
		return none, err
	}
	return worktree.Pack(ctx, files.Checkout(), historyOf(kept))
}
