package db

import (
	"context"
	"database/sql"
	"encoding/json"
	"iter"
	"time"

	"github.com/lode-agent/lode/lode/hub/api"
)

// Record appends e to the audit log, and returns it with its Seq and Time.
func (d *DB) Record(ctx context.Context, e api.Event) (api.Event, error) {
	err := d.transact(ctx, func(tx *sql.Tx) error { return insert(ctx, tx, &e) })
	return e, err
}

// Complete replaces the record of a call's start with that of its end, which
// counts as activity.
func (d *DB) Complete(ctx context.Context, e api.Event) error {
	text, _ := json.Marshal(e)
	return d.transact(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, "UPDATE events SET event = ? WHERE seq = ?", string(text), e.Seq); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, touch, now(), e.Session)
		return err
	})
}

// recordWith records e only if the statement changes a row.
func (d *DB) recordWith(ctx context.Context, e api.Event, statement string, args ...any) error {
	return d.transact(ctx, func(tx *sql.Tx) error {
		if err := tx.QueryRowContext(ctx, statement+" RETURNING 1", args...).Scan(new(int)); err != nil {
			return err
		}
		return insert(ctx, tx, &e)
	})
}

func insert(ctx context.Context, tx *sql.Tx, e *api.Event) error {
	e.Time = now()
	text, _ := json.Marshal(e)
	return tx.QueryRowContext(ctx, "INSERT INTO events (session, ts, event) VALUES (?, ?, ?) RETURNING seq", e.Session, e.Time, string(text)).Scan(&e.Seq)
}

// Events yields those that follow a Seq, of one session or, if that is empty, of all.
// It reads a few at a time, so a slow caller holds no connection.
func (d *DB) Events(ctx context.Context, session string, after int64) iter.Seq2[api.Event, error] {
	const batch = 32
	where := "session = ?"
	if session == "" {
		where = "'' = ?"
	}
	columns := func(e *api.Event) []any { return []any{asJSON{e}, &e.Seq} }
	return func(yield func(api.Event, error) bool) {
		for last, more := after, true; more; {
			events, err := all(ctx, d, columns, "SELECT event, seq FROM events WHERE "+where+" AND seq > ? ORDER BY seq LIMIT ?", session, last, batch)
			if err != nil {
				yield(api.Event{}, err)
				return
			}
			for _, e := range events {
				if last = e.Seq; !yield(e, nil) {
					return
				}
			}
			more = len(events) == batch
		}
	}
}

// Forget deletes the events from before a time, but for those of live sessions.
func (d *DB) Forget(ctx context.Context, before time.Time) error {
	_, err := d.change(ctx, `DELETE FROM events WHERE ts < ?
		AND session NOT IN (SELECT id FROM sessions WHERE closed_at IS NULL UNION ALL SELECT id FROM agents WHERE live)`, before)
	return err
}
