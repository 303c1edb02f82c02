package postgres

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/lode-agent/lode/lode"
)

var _ lode.TurnStore = (*Store)(nil)

// turnPoll is how often a node asks whether its turn has come.
const turnPoll = 20 * time.Millisecond

// TakeTurn implements [lode.TurnStore]. A node has a ticket, which it renews
// while it waits and while it has the turn, and holds no connection meanwhile.
// That of a node that dies or stops expires after the Silence.
func (s *Store) TakeTurn(ctx context.Context, key string) (release func(), err error) {
	var ticket int64
	var batch pgx.Batch // which is one transaction
	// The lock has a key's tickets appear in the order of their numbers.
	batch.Queue(`SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, key)
	batch.Queue(`DELETE FROM lode_turns WHERE ticket IN (SELECT ticket FROM lode_turns WHERE expires < now() FOR UPDATE SKIP LOCKED)`)
	batch.Queue(`INSERT INTO lode_turns (key, expires) VALUES ($1, now() + $2::interval) RETURNING ticket`, key, s.opts.Silence).
		QueryRow(func(row pgx.Row) error { return row.Scan(&ticket) })
	bounded, cancel := context.WithTimeout(ctx, s.opts.Outage)
	defer cancel()
	if err := s.pool.SendBatch(bounded, &batch).Close(); err != nil {
		return nil, err
	}
	release = s.keepTicket(ctx, ticket)
	for {
		var behind bool
		err := s.row(ctx, `SELECT EXISTS (SELECT FROM lode_turns WHERE key = $1 AND ticket < $2 AND expires > now())`, []any{key, ticket}, &behind)
		if err != nil {
			release()
			return nil, err
		} else if !behind {
			return release, nil
		}
		select {
		case <-time.After(turnPoll):
		case <-ctx.Done(): // the next query says so
		}
	}
}

// keepTicket renews a ticket until release is called. If a statement fails, the ticket expires.
func (s *Store) keepTicket(ctx context.Context, ticket int64) (release func()) {
	ctx = context.WithoutCancel(ctx)
	kept, stop := context.WithCancel(ctx)
	var renewing sync.WaitGroup
	renewing.Go(func() {
		for s.rest(kept) {
			_, _ = s.pulse.Exec(kept, `UPDATE lode_turns SET expires = now() + $2::interval WHERE ticket = $1`, ticket, s.opts.Silence)
		}
	})
	return func() {
		stop()
		renewing.Wait()
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_, _ = s.pool.Exec(ctx, `DELETE FROM lode_turns WHERE ticket = $1`, ticket)
	}
}
