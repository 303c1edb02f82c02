package postgres

import (
	"context"
	"time"

	"github.com/lode-agent/lode/lode"
)

// feedPatience is how long a feed may go unread. Changes are kept for twice as long.
const feedPatience = 24 * time.Hour

// A feed has seen the transactions that are visible in its snapshot.
type feed struct {
	store    *Store
	snapshot string
	taken    time.Time // by the database's clock
}

var _ lode.FeedStore = (*Store)(nil)

// Feed implements [lode.FeedStore].
func (s *Store) Feed(ctx context.Context) (lode.Feed, error) {
	f := &feed{store: s}
	err := s.row(ctx, `WITH forgotten AS (DELETE FROM lode_feed WHERE id IN (
			SELECT id FROM lode_feed WHERE at < now() - $1::interval FOR UPDATE SKIP LOCKED))
		SELECT pg_current_snapshot()::text, now()`, []any{2 * feedPatience}, &f.snapshot, &f.taken)
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (f *feed) Changed(ctx context.Context) (ids []string, err error) {
	last := *f
	err = f.store.row(ctx, `SELECT pg_current_snapshot()::text, now(), ARRAY(
		SELECT id FROM lode_feed
		WHERE xid >= pg_snapshot_xmin($1::text::pg_snapshot) AND xid < pg_snapshot_xmax(pg_current_snapshot())
			AND NOT pg_visible_in_snapshot(xid, $1::text::pg_snapshot))`, []any{last.snapshot}, &f.snapshot, &f.taken, &ids)
	if err == nil && f.taken.Sub(last.taken) > feedPatience {
		return nil, lode.ErrFeedLost
	}
	return ids, err
}

func (*feed) Close() error { return nil }
