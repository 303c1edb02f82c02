package postgres

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/lode-agent/lode/lode"
)

// Import copies the sessions and grants of an engine that has another store, and
// writes a line to out for each. It changes nothing there, and can be repeated.
// If the engine has no session, the error wraps [lode.ErrNotFound].
func (s *Store) Import(ctx context.Context, engine *lode.Engine, out io.Writer) error {
	var ids, owners []string
	for status, err := range engine.List(ctx) {
		if status.ID == "" {
			return err
		}
		ids, owners = append(ids, status.ID), append(owners, status.Owner)
	}
	if len(ids) == 0 {
		return fmt.Errorf("there is nothing to import: %w", lode.ErrNotFound)
	}
	slices.Sort(owners)
	for _, owner := range slices.Compact(owners) {
		if err := s.importGrants(ctx, engine, owner, out); err != nil {
			return fmt.Errorf("copy the grants of the owner %q: %w", owner, err)
		}
	}
	failed := 0
	for _, id := range slices.Backward(ids) { // the oldest first, which keeps the list's order
		outcome, err := s.importSession(ctx, engine, id)
		if err != nil {
			outcome = "failed: " + err.Error()
			failed++
		}
		fmt.Fprintln(out, id, outcome)
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d sessions were not copied", failed, len(ids))
	}
	return nil
}

func (s *Store) importSession(ctx context.Context, engine *lode.Engine, id string) (outcome string, err error) {
	if head, err := s.Head(ctx, id); !errors.Is(err, lode.ErrNotFound) && !head.IsDraft() {
		return "is there already", err
	}
	session, err := engine.Session(ctx, id)
	if err != nil {
		return "", err
	}
	return "copied", session.CopyTo(ctx, s)
}

// importGrants passes over an owner who has sessions in the database, since they
// may have revoked there what an earlier import copied.
func (s *Store) importGrants(ctx context.Context, engine *lode.Engine, owner string, out io.Writer) error {
	grants, err := engine.Tenant(owner).Grants(ctx)
	if err != nil || len(grants) == 0 {
		return err
	}
	for _, err := range s.List(ctx, &owner) {
		if err == nil {
			fmt.Fprintf(out, "the grants of the owner %q are not copied, since that owner has sessions there already\n", owner)
		}
		return err
	}
	for _, grant := range grants {
		data, err := json.Marshal(grant)
		if err == nil {
			err = s.PutGrant(ctx, owner, grant.ID, data)
		}
		if err != nil {
			return err
		}
		fmt.Fprintln(out, "grant", grant.ID, "copied")
	}
	return nil
}
