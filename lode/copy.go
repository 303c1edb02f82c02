package lode

import (
	"context"
	"errors"

	"github.com/lode-agent/lode/lode/internal/bundles"
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/lode/internal/store"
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
		files, err := worktree.None(), error(nil)
		if r.snapshot().Checkout == CheckoutReady {
			if files, err = r.files(ctx); err != nil {
				return err
			}
		}
		t, version, err := r.beginAtRest(ctx)
		if err != nil {
			return err
		}
		return store.Draft(ctx, to, t.Meta.Identity(), func(draft Lease) error {
			journal := bundles.Journal{Store: to, ID: s.id, Lease: draft}
			if err := journal.CopyRecords(ctx, s.engine.store); err != nil {
				return err
			} else if err := r.packWork(ctx, files, journal, t); err != nil {
				return err
			}
			if _, now, err := r.beginAtRest(ctx); err != nil {
				return err
			} else if now != version {
				return conflictf("the session is busy")
			}
			c, err := t.Encode()
			if err == nil {
				err = draft.Commit(ctx, c)
			}
			return errors.Join(err, draft.Close())
		})
	})
}

// beginAtRest starts a transaction on a session that is not busy, and returns the version of its head.
func (r *loadedSession) beginAtRest(ctx context.Context) (_ *transaction, version int64, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.operation != nil {
		return nil, 0, conflictf("the session is busy")
	}
	head, err := r.engine.store.Head(ctx, r.id)
	return r.begin(), head.Version, err
}

// packWork writes what, if anything, the checkout can be rebuilt and forked from, and adds it to t.
func (r *loadedSession) packWork(ctx context.Context, files worktree.Tree, to bundles.Journal, t *transaction) error {
	kept, err := r.checkpointsTo(ctx, files, t.Meta.Entries)
	if kept == nil {
		return err
	}
	packed, err := worktree.Pack(ctx, to, files.Checkout(), state.FileHistory(kept))
	t.AddBundles(packed...)
	t.Meta.Format = state.RoamingFormat
	return err
}
