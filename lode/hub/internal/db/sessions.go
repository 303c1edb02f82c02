package db

import (
	"context"
	"database/sql"
	"errors"

	"github.com/lode-agent/lode/lode/hub/api"
)

// A Session is a hub session, with the id of the lode session that runs its tools.
type Session struct {
	api.Session
	CoreID string `json:"-"`
}

const selectSessions = `SELECT id, core_id, state, 'session/' || id, user, user_id, token_label, purpose, base_commit,
	created_at, last_activity_at, closed_at, close_reason FROM sessions `

func sessionColumns(s *Session) []any {
	return []any{
		&s.ID, &s.CoreID, &s.State, &s.Branch, &s.User, &s.UserID, &s.TokenLabel, &s.Purpose, &s.BaseCommit,
		&s.CreatedAt, &s.LastActivityAt, &s.ClosedAt, &s.CloseReason,
	}
}

// The errors for a session for which there is no [Room].
var (
	ErrUserFull = errors.New("the user has too many sessions")
	ErrHubFull  = errors.New("the hub has too many sessions")
)

// Room is how many sessions may be live, agent sessions among them.
type Room struct{ PerUser, InAll int }

// check reports whether the user may have one more. It holds until tx ends.
func (r Room) check(ctx context.Context, tx *sql.Tx, userID string) error {
	var own, live int
	err := tx.QueryRowContext(ctx, `SELECT count(*) FILTER (WHERE user_id = ?), count(*) FROM
		(SELECT user_id FROM sessions WHERE closed_at IS NULL UNION ALL SELECT user_id FROM agents WHERE live)`, userID).Scan(&own, &live)
	switch {
	case err != nil:
		return err
	case own >= r.PerUser:
		return ErrUserFull
	case live >= r.InAll:
		return ErrHubFull
	}
	return nil
}

// AddSession adds a session in the state created, if there is room.
func (d *DB) AddSession(ctx context.Context, by Login, purpose string, room Room) (Session, error) {
	var id string
	err := d.transact(ctx, func(tx *sql.Tx) error {
		err := room.check(ctx, tx, by.User.ID)
		if err != nil {
			return err
		}
		for err = ErrNotFound; errors.Is(err, ErrNotFound); { // ids are short enough to collide
			err = tx.QueryRowContext(ctx, `INSERT INTO sessions (id, state, user_id, user, token_label, purpose, created_at, last_activity_at)
				VALUES (?1, 'created', ?2, ?3, ?4, nullif(?5, ''), ?6, ?6) ON CONFLICT DO NOTHING RETURNING id`,
				newID(6), by.User.ID, by.User.Name, by.Token.Label, purpose, now()).Scan(&id)
		}
		return err
	})
	if err != nil {
		return Session{}, err
	}
	return d.Session(context.WithoutCancel(ctx), id)
}

// Activate makes a created session active, and records e.
func (d *DB) Activate(ctx context.Context, coreID string, e api.Event) error {
	return d.recordWith(ctx, e, "UPDATE sessions SET state = 'active', core_id = ?, base_commit = ? WHERE id = ? AND state = 'created'",
		coreID, e.BaseCommit, e.Session)
}

// SetCore gives a session another lode session.
func (d *DB) SetCore(ctx context.Context, id, coreID string) error {
	_, err := d.change(ctx, "UPDATE sessions SET core_id = ? WHERE id = ?", coreID, id)
	return err
}

// End gives a live session its final state, and records e. It fails with
// ErrNotFound if the session has ended already.
func (d *DB) End(ctx context.Context, state api.State, reason string, e api.Event) error {
	return d.recordWith(ctx, e, "UPDATE sessions SET state = ?, closed_at = ?, close_reason = ? WHERE id = ? AND closed_at IS NULL",
		state, now(), reason, e.Session)
}

const touch = "UPDATE sessions SET last_activity_at = ? WHERE id = ? AND closed_at IS NULL"

// Touch resets a session's idle clock.
func (d *DB) Touch(ctx context.Context, id string) error {
	_, err := d.change(ctx, touch, now(), id)
	return err
}

// Session returns one session, in any state.
func (d *DB) Session(ctx context.Context, id string) (Session, error) {
	return one(ctx, d, sessionColumns, selectSessions+"WHERE id = ?", id)
}

// Sessions returns the sessions that q selects. A negative limit is none.
func (d *DB) Sessions(ctx context.Context, q api.SessionQuery) ([]Session, error) {
	return all(ctx, d, sessionColumns, selectSessions+`WHERE (?1 OR closed_at IS NULL) AND ?2 IN ('', user_id, user)
		AND (?3 = '' OR seq < (SELECT seq FROM sessions WHERE id = ?3)) ORDER BY seq DESC LIMIT ?4`, q.All, q.User, q.Before, q.Limit)
}

// Counts counts the sessions.
func (d *DB) Counts(ctx context.Context) (api.Counts, error) {
	columns := func(c *api.Counts) []any { return []any{&c.Active, &c.Total} }
	return one(ctx, d, columns, "SELECT count(*) FILTER (WHERE state = 'active'), count(*) FROM sessions")
}
