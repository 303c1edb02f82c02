package postgres

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/jackc/pgx/v5"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/forward"
)

// Forward wraps the handler of package httpapi, at the root of its paths. A
// request that changes a session, or needs its checkout, goes to the living node
// that last held it, where its warrants and build outputs are. That node checks
// the caller's token itself. Logs, events and lists are read where they arrive.
func (s *Store) Forward(api http.Handler) http.Handler {
	cluster := &forward.Cluster{
		Self: forward.Node{ID: s.node, Secret: s.secret}, Holder: s.holder, AwaitDeath: s.awaitDeath,
		Transport: s.peers, OptionalWait: s.opts.Silence / 5, Logger: s.opts.Logger,
	}
	return cluster.Wrap(api)
}

func (s *Store) holder(ctx context.Context, id, key string) (node forward.Node, err error) {
	if key == "" && !validID.MatchString(id) {
		return node, lode.ErrNotFound
	}
	var secret, address string
	err = s.row(ctx, `SELECT n.id, n.secret, n.url FROM lode_sessions s JOIN lode_nodes n ON n.id = s.node AND `+alive+`
		WHERE s.id = $2 OR s.key = $3 AND s.key <> '' LIMIT 1`, []any{s.node, id, []byte(key)}, &node.ID, &secret, &address)
	if node.Secret = lode.NewSecret(secret); err == nil && address != "" {
		node.URL, err = url.Parse(address)
	}
	return node, err
}

func (s *Store) awaitDeath(ctx context.Context, node string) {
	for s.rest(ctx) {
		if err := s.row(ctx, `SELECT 1 FROM lode_nodes n WHERE id = $2 AND `+alive, []any{s.node, node}, nil); errors.Is(err, pgx.ErrNoRows) {
			return
		}
	}
}
