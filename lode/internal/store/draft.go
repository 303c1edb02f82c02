package store

import (
	"context"
	"errors"
	"fmt"
)

// draftHead marks a session that is too large for one commit, and is still being
// written. Its format is one that a lode which knows no drafts refuses.
const draftHead = `{"format":2,"draft":true}`

// IsDraft reports whether h is the head of a session that does not exist yet. See [Draft].
func (h Head) IsDraft() bool { return string(h.Data) == draftHead }

// Draft creates a session in several commits, all or nothing: it stays a draft
// until fill commits a head. If fill fails, the lease is ended and the draft
// deleted. Otherwise the lease is fill's to close.
func Draft(ctx context.Context, s Store, id Identity, fill func(Lease) error) error {
	if err := deleteAbandoned(ctx, s, id.ID); err != nil { // an earlier attempt
		return err
	}
	lease, err := s.Create(ctx, id, Commit{Head: []byte(draftHead)})
	if err != nil {
		return err
	}
	if err = fill(lease); err != nil {
		_ = lease.Close()
		_ = deleteAbandoned(context.WithoutCancel(ctx), s, id.ID) // or else the next reader does
	}
	return err
}

// HideDraft fails with [ErrNotFound] if h is a draft's, which it deletes if its writer has gone.
func HideDraft(ctx context.Context, s Store, h Head) error {
	if !h.IsDraft() {
		return nil
	}
	_ = deleteAbandoned(ctx, s, h.ID) // or else the next reader does
	return fmt.Errorf("%w: %s", ErrNotFound, h.ID)
}

// deleteAbandoned deletes the session id if it is a draft that nobody holds.
func deleteAbandoned(ctx context.Context, s Store, id string) (err error) {
	defer func() {
		if errors.Is(err, ErrNotFound) || errors.Is(err, ErrBusy) {
			err = nil
		}
	}()
	if head, err := s.Head(ctx, id); err != nil || !head.IsDraft() {
		return err
	}
	lease, err := s.Acquire(ctx, id)
	if err != nil {
		return err
	}
	defer lease.Close()
	if head, err := s.Head(ctx, id); err != nil || !head.IsDraft() { // it may have been finished meanwhile
		return err
	}
	return lease.Delete(ctx)
}
