package postgres

import (
	"context"
	"errors"
	"iter"
	"math"
	"regexp"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/lode-agent/lode/lode"
)

var validID = regexp.MustCompile(`^[0-9a-f]{32}$`)

// A session is a row of lode_sessions.
type session struct {
	lode.Head
	changed, records int64
}

const selectSession = `SELECT id, owner, key, head, entries, version, changed, records FROM lode_sessions `

func scanSession(row pgx.CollectableRow) (s session, err error) {
	var owner, key, head []byte
	err = row.Scan(&s.ID, &owner, &key, &head, &s.Entries, &s.Version, &s.changed, &s.records)
	s.Owner, s.Key, s.Data = string(owner), string(key), head
	return s, err
}

func (s *Store) session(ctx context.Context, id string) (session, error) {
	if !validID.MatchString(id) {
		return session{}, lode.ErrNotFound
	}
	found, err := rows(ctx, s, scanSession, selectSession+`WHERE id = $1`, id)
	if err != nil {
		return session{}, err
	} else if len(found) == 0 {
		return session{}, lode.ErrNotFound
	}
	return found[0], nil
}

// Head implements [lode.Store].
func (s *Store) Head(ctx context.Context, id string) (lode.Head, error) {
	found, err := s.session(ctx, id)
	return found.Head, err
}

// List implements [lode.Store]. It reads a page at a time, so a session whose
// head changes meanwhile may be left out.
func (s *Store) List(ctx context.Context, owner *string) iter.Seq2[lode.Head, error] {
	const pageSize = 100
	where, args := `WHERE changed < $1`, []any{int64(math.MaxInt64), pageSize}
	if owner != nil {
		where, args = where+` AND owner = $3`, append(args, []byte(*owner))
	}
	return func(yield func(lode.Head, error) bool) {
		for args := append([]any(nil), args...); ; {
			page, err := rows(ctx, s, scanSession, selectSession+where+` ORDER BY changed DESC LIMIT $2`, args...)
			if err != nil {
				yield(lode.Head{}, err)
			}
			for _, found := range page {
				if args[0] = found.changed; !yield(found.Head, nil) {
					return
				}
			}
			if len(page) < pageSize {
				return
			}
		}
	}
}

// Read implements [lode.Store].
func (s *Store) Read(ctx context.Context, id string, skip int) iter.Seq2[lode.Record, error] {
	type record struct {
		Before, Number int64
		Entry          bool
		Data           []byte
	}
	const query = `SELECT before, number, entry, data FROM lode_records
		WHERE session = $1 AND (before, number) > ($2, $3) AND number < $4 ORDER BY before, number LIMIT 200`
	return func(yield func(lode.Record, error) bool) {
		found, err := s.session(ctx, id) // stopping where it ends now, a reader sees whole commits
		for last := (record{Before: int64(skip), Number: -1}); err == nil && last.Number < found.records-1; {
			var page []record
			if page, err = rows(ctx, s, pgx.RowToStructByPos[record], query, id, last.Before, last.Number, found.records); len(page) == 0 {
				break
			}
			for _, last = range page {
				if !yield(lode.Record{Entry: last.Entry, Data: last.Data}, nil) {
					return
				}
			}
		}
		if err != nil {
			yield(lode.Record{}, err)
		}
	}
}

// Wait implements [lode.Store].
func (s *Store) Wait(ctx context.Context, id string, version int64) error {
	woken := make(chan struct{}, 1)
	s.mu.Lock()
	if s.waiters[id] == nil {
		s.waiters[id] = make(map[chan struct{}]bool)
	}
	s.waiters[id][woken] = true
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if delete(s.waiters[id], woken); len(s.waiters[id]) == 0 {
			delete(s.waiters, id)
		}
	}()

	for {
		if head, err := s.Head(ctx, id); err != nil || head.Version > version {
			return err
		}
		select {
		case <-woken:
		case <-time.After(s.opts.Silence): // notifications are lost while the listener reconnects
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// listen wakes those who wait for a session at each of its commits, on any node.
func (s *Store) listen(ctx context.Context) error {
	conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	if _, err := conn.Exec(ctx, `LISTEN lode_commits`); err != nil {
		return err
	}
	s.mu.Lock()
	for id := range s.waiters {
		s.wake(id)
	}
	s.mu.Unlock()
	for {
		commit, err := conn.WaitForNotification(ctx)
		if err != nil {
			return errors.Join(err, ctx.Err())
		}
		s.mu.Lock()
		s.wake(commit.Payload)
		s.mu.Unlock()
	}
}

// wake is called with s.mu held.
func (s *Store) wake(id string) {
	for woken := range s.waiters[id] {
		select {
		case woken <- struct{}{}:
		default:
		}
	}
}
