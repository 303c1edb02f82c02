package postgres

import (
	"context"
	"errors"
	"iter"
	"math"
	"regexp"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/lode-agent/lode/lode"
)

var validID = regexp.MustCompile(`^[0-9a-f]{32}$`)

// A session is a row of lode_sessions.
type session struct {
	lode.Head
	changed int64
}

const selectSession = `SELECT id, owner, key, head, entries, version, changed FROM lode_sessions `

func scanSession(row pgx.CollectableRow) (s session, err error) {
	var owner, key, head []byte
	err = row.Scan(&s.ID, &owner, &key, &head, &s.Entries, &s.Version, &s.changed)
	s.Owner, s.Key, s.Data = string(owner), string(key), head
	return s, err
}

// Head implements [lode.Store].
func (s *Store) Head(ctx context.Context, id string) (lode.Head, error) {
	if !validID.MatchString(id) {
		return lode.Head{}, lode.ErrNotFound
	}
	found, err := rows(ctx, s, scanSession, selectSession+`WHERE id = $1`, id)
	if err != nil {
		return lode.Head{}, err
	} else if len(found) == 0 {
		return lode.Head{}, lode.ErrNotFound
	}
	return found[0].Head, nil
}

// List implements [lode.Store]. It reads a page at a time, so a session whose
// head changes meanwhile may be left out.
func (s *Store) List(ctx context.Context, owner *string) iter.Seq2[lode.Head, error] {
	const firstSize, laterSize = 100, 1000 // most readers want the first few, and the rest want all
	where, args := `WHERE changed < $1`, []any{int64(math.MaxInt64), firstSize}
	if owner != nil {
		where, args = where+` AND owner = $3`, append(args, []byte(*owner))
	}
	return func(yield func(lode.Head, error) bool) {
		for args, size := slices.Clone(args), firstSize; ; size = laterSize {
			args[1] = size
			page, err := rows(ctx, s, scanSession, selectSession+where+` ORDER BY changed DESC LIMIT $2`, args...)
			if err != nil {
				yield(lode.Head{}, err)
			}
			for _, found := range page {
				if args[0] = found.changed; !yield(found.Head, nil) {
					return
				}
			}
			if len(page) < size {
				return
			}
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
