package lode

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lode-agent/lode/lode/internal/approval"
	"github.com/lode-agent/lode/lode/internal/state"
)

// A Grant is leave that a user gave in an answer, and that holds until it is
// revoked: to run commands that start a certain way, to edit files, or to reach a host.
type Grant struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	// Project is the source's URL, or the directory, of the owner's sessions that it holds for.
	Project string `json:"project"`
	// Session is set if it holds for that session alone.
	Session string `json:"session,omitzero"`

	// Tool runs, unasked, commands that start with Command.
	Tool    string `json:"tool,omitzero"`
	Command string `json:"command,omitzero"`
	// Edits lets the tools that only edit a file, such as write and edit, run unasked.
	Edits bool `json:"edits,omitzero"`
	// Host may be reached by commands.
	Host string `json:"host,omitzero"`
}

// Grants returns those that the tenant gave with the answer "always", oldest first.
func (t *Tenant) Grants(ctx context.Context) ([]Grant, error) {
	grants, err := approval.ReadGrants(ctx, t.engine.store, t.owner)
	return publicGrants(grants), err
}

func publicGrants(grants []state.Grant) (public []Grant) {
	for _, g := range grants {
		public = append(public, Grant(g))
	}
	return public
}

// Revoke ends one of [Tenant.Grants], for all calls and connections that have yet to start.
func (t *Tenant) Revoke(ctx context.Context, id string) error {
	grants, err := t.Grants(ctx)
	if err != nil {
		return err
	} else if !slices.ContainsFunc(grants, func(g Grant) bool { return g.ID == id }) {
		return fmt.Errorf("%w: %.64s", ErrNoGrant, id)
	}
	return t.engine.store.(GrantStore).DeleteGrant(ctx, t.owner, id)
}

// Grants returns all that hold for the session: its owner's for this project, and then its own.
func (s *Session) Grants(ctx context.Context) ([]Grant, error) {
	m, err := s.engine.metadata(ctx, s.id)
	if err != nil {
		return nil, err
	}
	grants, err := approval.GrantsFor(ctx, s.engine.store, &m)
	return publicGrants(grants), err
}

// Revoke ends one of [Session.Grants]. One of the owner's ends for all their sessions.
func (s *Session) Revoke(ctx context.Context, id string) error {
	m, err := s.engine.metadata(ctx, s.id)
	if err != nil {
		return err
	} else if len(state.Without(m.Grants, id)) == len(m.Grants) {
		return s.engine.Tenant(m.Owner).Revoke(ctx, id)
	}
	return s.control(ctx, func(r *loadedSession, t *transaction) error {
		t.Meta.Grants = state.Without(t.Meta.Grants, id)
		return r.commit(t)
	})
}

// grants are read for each use, so that a revocation in any process counts at
// once. If they cannot be read, the user is asked.
func (r *loadedSession) grants(ctx context.Context) []state.Grant {
	grants, err := approval.GrantsFor(ctx, r.engine.store, new(r.snapshot()))
	if err != nil {
		r.logger.Warn("the owner's grants could not be read", "error", err)
	}
	return grants
}
