package postgres

import (
	"context"
	"encoding/json"

	"github.com/jackc/pgx/v5"

	"github.com/lode-agent/lode/lode"
)

var _ lode.GrantStore = (*Store)(nil)

// PutGrant implements [lode.GrantStore].
func (s *Store) PutGrant(ctx context.Context, owner, id string, data json.RawMessage) error {
	return s.execute(ctx, `INSERT INTO lode_grants VALUES ($1, $2, $3) ON CONFLICT (owner, id) DO UPDATE SET data = $3`, []byte(owner), id, []byte(data))
}

// Grants implements [lode.GrantStore].
func (s *Store) Grants(ctx context.Context, owner string) ([]json.RawMessage, error) {
	scan := func(row pgx.CollectableRow) (json.RawMessage, error) { return pgx.RowTo[[]byte](row) }
	return rows(ctx, s, scan, `SELECT data FROM lode_grants WHERE owner = $1`, []byte(owner))
}

// DeleteGrant implements [lode.GrantStore].
func (s *Store) DeleteGrant(ctx context.Context, owner, id string) error {
	return s.execute(ctx, `DELETE FROM lode_grants WHERE owner = $1 AND id = $2`, []byte(owner), id)
}

// execute runs a statement that is safe to repeat.
func (s *Store) execute(ctx context.Context, statement string, args ...any) error {
	return s.persist(ctx, func(ctx context.Context) error {
		_, err := s.pool.Exec(ctx, statement, args...)
		return err
	})
}
