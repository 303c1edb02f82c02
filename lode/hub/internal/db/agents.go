package db

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/lode-agent/lode/lode/hub/api"
)

// KeepAgentLive notes an agent session's activity, unless it did so within the
// last slack. If the session is not live, it becomes so if there is room.
func (d *DB) KeepAgentLive(ctx context.Context, id, userID string, room Room, slack time.Duration) error {
	return d.transact(ctx, func(tx *sql.Tx) error {
		var last time.Time
		err := tx.QueryRowContext(ctx, "SELECT last_activity_at FROM agents WHERE id = ? AND live", id).Scan(&last)
		if errors.Is(err, ErrNotFound) {
			err = room.check(ctx, tx, userID)
		}
		if err != nil || time.Since(last) < slack {
			return err
		}
		_, err = tx.ExecContext(ctx, "REPLACE INTO agents (id, user_id, live, last_activity_at) VALUES (?, ?, true, ?)", id, userID, now())
		return err
	})
}

// AgentOwner returns the user of an agent session, live or not.
func (d *DB) AgentOwner(ctx context.Context, id string) (string, error) {
	return one(ctx, d, func(user *string) []any { return []any{user} }, "SELECT user_id FROM agents WHERE id = ?", id)
}

// EndAgent records e, after which its agent session is not live.
func (d *DB) EndAgent(ctx context.Context, e api.Event) error {
	return d.recordWith(ctx, e, "UPDATE agents SET live = false WHERE id = ?", e.Session)
}

// ExpireAgents stops counting the agent sessions that have been idle since
// before a time, and those of removed users.
func (d *DB) ExpireAgents(ctx context.Context, before time.Time) error {
	_, err := d.change(ctx, `UPDATE agents SET live = false WHERE live
		AND (last_activity_at < ? OR user_id IN (SELECT id FROM users WHERE removed_at IS NOT NULL))`, before)
	return err
}

// Removed reports whether there is a user with this id, who has been removed.
func (d *DB) Removed(ctx context.Context, userID string) (bool, error) {
	return one(ctx, d, func(removed *bool) []any { return []any{removed} },
		"SELECT count(*) > 0 FROM users WHERE id = ? AND removed_at IS NOT NULL", userID)
}
