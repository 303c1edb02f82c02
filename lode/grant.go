package lode

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/lode-agent/lode/lode/internal/shell"
)

// A Grant is leave that a user gave in an answer, and that holds until it is
// revoked: to run commands that start a certain way, or to reach a host.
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
	// Host may be reached by commands.
	Host string `json:"host,omitzero"`
}

// Grants returns those that the tenant gave with the answer "always", oldest first.
func (t *Tenant) Grants(ctx context.Context) ([]Grant, error) {
	store, ok := t.engine.store.(GrantStore)
	if !ok {
		return nil, nil
	}
	stored, err := store.Grants(ctx, t.owner)
	grants := make([]Grant, len(stored))
	for i := range grants {
		err = cmp.Or(err, json.Unmarshal(stored[i], &grants[i]))
	}
	if err != nil {
		return nil, fmt.Errorf("read the grants: %w", err)
	}
	slices.SortFunc(grants, func(a, b Grant) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID)) })
	return grants, nil
}

// Revoke ends one of [Tenant.Grants], for all calls and connections that have yet to start.
func (t *Tenant) Revoke(ctx context.Context, id string) error {
	grants, err := t.Grants(ctx)
	if err != nil {
		return err
	} else if !slices.ContainsFunc(grants, withID(id)) {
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
	return s.engine.grantsFor(ctx, &m)
}

// Revoke ends one of [Session.Grants]. One of the owner's ends for all their sessions.
func (s *Session) Revoke(ctx context.Context, id string) error {
	m, err := s.engine.metadata(ctx, s.id)
	if err != nil {
		return err
	} else if !slices.ContainsFunc(m.Grants, withID(id)) {
		return s.engine.Tenant(m.Owner).Revoke(ctx, id)
	}
	return s.control(ctx, func(r *loadedSession, t *transaction) error {
		t.meta.Grants = slices.DeleteFunc(slices.Clone(t.meta.Grants), withID(id))
		return r.commit(t)
	})
}

func withID(id string) func(Grant) bool { return func(g Grant) bool { return g.ID == id } }

func (m *meta) project() string { return cmp.Or(m.Source.URL, m.Dir) }

func (e *Engine) grantsFor(ctx context.Context, m *meta) ([]Grant, error) {
	grants, err := e.Tenant(m.Owner).Grants(ctx)
	return append(slices.DeleteFunc(grants, func(g Grant) bool { return g.Project != m.project() }), m.Grants...), err
}

// grant stores g with the owner, if it is to last, or else adds it to t.
func (r *loadedSession) grant(ctx context.Context, t *transaction, g Grant, lasts bool) error {
	store, shared := r.engine.store.(GrantStore)
	g.Project = t.meta.project()
	if !lasts || !shared {
		g.Session = r.id
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", []string{g.Project, g.Session, g.Tool, g.Command, g.Host}))
	g.ID, g.Created = hex.EncodeToString(digest[:16]), time.Now().UTC().Truncate(time.Millisecond)
	if g.Session != "" {
		t.meta.Grants = append(slices.DeleteFunc(slices.Clone(t.meta.Grants), withID(g.ID)), g)
		return nil
	}
	data, err := marshal(g)
	if err != nil {
		return err
	}
	return store.PutGrant(ctx, t.meta.Owner, g.ID, data)
}

// grants are read for each use, so that a revocation in any process counts at
// once. If they cannot be read, the user is asked.
func (r *loadedSession) grants(ctx context.Context) []Grant {
	grants, err := r.engine.grantsFor(ctx, new(r.snapshot()))
	if err != nil {
		r.logger.Warn("the owner's grants could not be read", "error", err)
	}
	return grants
}

// grantsCover reports whether the user has allowed every command of a line.
func (r *loadedSession) grantsCover(ctx context.Context, tool, line string) bool {
	if line == "" {
		return false
	}
	var prefixes []string
	for _, g := range r.grants(ctx) {
		if g.Tool == tool {
			prefixes = append(prefixes, g.Command)
		}
	}
	return shell.Covered(line, prefixes)
}
