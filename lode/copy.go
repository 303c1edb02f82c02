package lode

import (
	"context"
	"slices"
)

// CopyTo copies the session, with its unpublished work, to the store of engines
// that have [Config.Roaming]. If the session is there already, or is busy here,
// the error wraps [ErrConflict].
func (s *Session) CopyTo(ctx context.Context, to Store) error {
	return s.use(ctx, func(ctx context.Context, r *resident) error {
		var work []note
		if status, err := s.Status(ctx); err != nil {
			return err
		} else if status.Checkout == CheckoutReady {
			if work, err = r.packWork(ctx); err != nil {
				return err
			}
		}

		r.mu.Lock()
		defer r.mu.Unlock()
		if r.job != nil {
			return conflictf("the session is busy")
		}
		t := r.begin()
		t.notes = work
		c, err := t.encode()
		if err != nil {
			return err
		}
		var journal []Record
		for record, err := range s.engine.store.Read(ctx, s.id, 0) {
			if err != nil {
				return err
			}
			journal = append(journal, Record{record.Entry, slices.Clone(record.Data)})
		}
		c.Records = append(journal, c.Records...)
		lease, err := to.Create(ctx, Identity{s.id, r.meta.Owner, r.meta.RequestKey}, c)
		if err != nil {
			return err
		}
		return lease.Close()
	})
}

// packWork returns the notes, if any are needed, from which the checkout can be
// rebuilt and forked.
func (r *resident) packWork(ctx context.Context) ([]note, error) {
	files, err := r.files(ctx)
	if err != nil || files.checkout == nil {
		return nil, err
	}
	kept, err := r.checkpointsTo(ctx, files.checkout, len(r.log()))
	if err != nil {
		return nil, err
	}
	return firstWork(ctx, files.checkout, objectsOf(kept))
}
