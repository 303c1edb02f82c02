package approval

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
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/lode/internal/store"
	"github.com/lode-agent/lode/lode/internal/wire"
)

// ReadGrants returns those that an owner gave with the answer "always", oldest first.
func ReadGrants(ctx context.Context, s store.Store, owner string) ([]state.Grant, error) {
	shared, ok := s.(store.GrantStore)
	if !ok {
		return nil, nil
	}
	stored, err := shared.Grants(ctx, owner)
	grants := make([]state.Grant, len(stored))
	for i := range grants {
		err = cmp.Or(err, json.Unmarshal(stored[i], &grants[i]))
	}
	if err != nil {
		return nil, fmt.Errorf("read the grants: %w", err)
	}
	slices.SortFunc(grants, func(a, b state.Grant) int { return cmp.Or(a.Created.Compare(b.Created), cmp.Compare(a.ID, b.ID)) })
	return grants, nil
}

// GrantsFor returns all that hold for a session: its owner's for this project, and then its own.
func GrantsFor(ctx context.Context, s store.Store, m *state.Meta) ([]state.Grant, error) {
	grants, err := ReadGrants(ctx, s, m.Owner)
	return append(slices.DeleteFunc(grants, func(g state.Grant) bool { return g.Project != m.Project() }), m.Grants...), err
}

// Give stores g with the owner, if it is for the whole project and the store can keep
// that. Otherwise it adds g to m. The same leave always has the same id.
func Give(ctx context.Context, s store.Store, m *state.Meta, g state.Grant, wholeProject bool) error {
	shared, ok := s.(store.GrantStore)
	if g.Project = m.Project(); !wholeProject || !ok {
		g.Session = m.ID
	}
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", []string{g.Project, g.Session, g.Tool, g.Command, g.Host}))
	g.ID, g.Created = hex.EncodeToString(digest[:16]), time.Now().UTC().Truncate(time.Millisecond)
	if g.Session != "" {
		m.Grants = append(state.Without(m.Grants, g.ID), g)
		return nil
	}
	data, err := wire.Compact(g)
	if err != nil {
		return err
	}
	return shared.PutGrant(ctx, m.Owner, g.ID, data)
}

// Granted reports whether the grants allow a tool its edit, or every command of its line.
func Granted(grants []state.Grant, tool string, call Offer) bool {
	var prefixes []string
	for _, g := range grants {
		if g.Edits && call.Edits {
			return true
		} else if g.Tool == tool {
			prefixes = append(prefixes, g.Command)
		}
	}
	return shell.Covered(call.Line, prefixes)
}
