package postgres

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/lode-agent/lode/lode"
)

var errLost = fmt.Errorf("%w: this node no longer holds it", lode.ErrBusy)

// A lease is a session's row with this node and one epoch in it.
type lease struct {
	store   *Store
	id      string
	epoch   atomic.Int64 // zero until it is acquired
	version int64
	lost    chan struct{}
	lose    func()
}

// reserve keeps the rest of this node away from a session, so that the
// database need only keep the other nodes away.
func (s *Store) reserve(id string) (*lease, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.leases[id] != nil {
		return nil, lode.ErrBusy
	}
	l := &lease{store: s, id: id, lost: make(chan struct{})}
	l.lose = sync.OnceFunc(func() { close(l.lost) })
	s.leases[id] = l
	return l, nil
}

// forget ends the lease here. If the row still names it, the next heartbeat mends that.
func (l *lease) forget() {
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	if l.store.leases[l.id] == l {
		delete(l.store.leases, l.id)
	}
	l.epoch.Store(0)
}

const (
	// alive is what the node $1 must believe of a node n. After an outage of the
	// database every node has expired, so one that went unheard itself gives the
	// others time to come back.
	alive = `(n.expires > now() OR NOT EXISTS (SELECT FROM lode_nodes WHERE id = $1 AND now() BETWEEN steady_from AND steady_until))`
	// vacant is the condition under which the node $1 can take a session s.
	vacant = `(NOT s.held OR NOT EXISTS (SELECT FROM lode_nodes n WHERE n.id = s.node AND ` + alive + `))`
)

// Acquire implements [lode.Store].
func (s *Store) Acquire(ctx context.Context, id string) (lode.Lease, error) {
	if !validID.MatchString(id) {
		return nil, lode.ErrNotFound
	}
	l, err := s.reserve(id)
	if err != nil {
		return nil, err
	}
	var epoch int64
	err = s.row(ctx, `UPDATE lode_sessions s SET node = $1, held = true, epoch = epoch + 1
		WHERE id = $2 AND (node = $1 OR `+vacant+`) RETURNING epoch, version`, []any{s.node, id}, &epoch, &l.version)
	if errors.Is(err, pgx.ErrNoRows) {
		if _, err = s.Head(ctx, id); err == nil {
			err = lode.ErrBusy
		}
	}
	if err != nil {
		l.forget()
		return nil, err
	}
	l.epoch.Store(epoch)
	return l, nil
}

// Create implements [lode.Store].
func (s *Store) Create(ctx context.Context, id lode.Identity, first lode.Commit) (lode.Lease, error) {
	if !validID.MatchString(id.ID) {
		return nil, fmt.Errorf("%w: %q is not a session id", lode.ErrInvalid, id.ID)
	}
	exists := fmt.Errorf("%w: session %s exists", lode.ErrConflict, id.ID)
	l, err := s.reserve(id.ID)
	if err != nil {
		return nil, exists
	}
	attempts := 0
	err = s.persist(ctx, func(ctx context.Context) error {
		attempts++
		var batch pgx.Batch // which is one transaction
		batch.Queue(`INSERT INTO lode_sessions (id, owner, key, node) VALUES ($1, $2, $3, $4)`, id.ID, []byte(id.Owner), []byte(id.Key), s.node)
		batch.Queue(commitQuery, commitArguments(id.ID, 1, 0, first)...)
		return s.pool.SendBatch(ctx, &batch).Close()
	})
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == "23505" { // a duplicate
		var holder string
		switch err = s.row(ctx, `SELECT id FROM lode_sessions WHERE id = $1 OR key = $2 AND key <> '' AND owner = $3 ORDER BY id <> $1`,
			[]any{id.ID, []byte(id.Key), []byte(id.Owner)}, &holder); {
		case errors.Is(err, pgx.ErrNoRows): // it has just been deleted
			l.forget()
			return s.Create(ctx, id, first)
		case err != nil:
		case holder != id.ID:
			err = &lode.KeyTakenError{ID: holder}
		case attempts == 1: // or else it is this call's own, whose answer was lost
			err = exists
		}
	}
	if err != nil {
		l.forget()
		return nil, err
	}
	l.version = 1
	l.epoch.Store(1)
	return l, nil
}

// commitQuery is a whole commit in one statement, so that a paused node never
// leaves a row locked. It gives no row unless the epoch and the version match.
const commitQuery = `
	WITH session AS (
		UPDATE lode_sessions SET version = version + 1, records = records + cardinality($4::boolean[]), entries = entries + $5,
			head = coalesce($6::bytea, head),
			busy = CASE WHEN $6 IS NULL THEN busy ELSE $7 END,
			changed = CASE WHEN $6 IS NULL THEN changed ELSE nextval('lode_changes') END
		WHERE id = $1 AND epoch = $2 AND version = $3 AND held
		RETURNING records - cardinality($4::boolean[]) AS records, entries - $5 AS entries
	), added AS (
		INSERT INTO lode_records
		SELECT $1, session.entries + r.before, session.records + r.n - 1, r.entry, r.data
		FROM session, unnest($4::boolean[], $8::bigint[], $9::bytea[]) WITH ORDINALITY AS r (entry, before, data, n)
	), dropped AS (
		DELETE FROM lode_records
		WHERE cardinality($10::bytea[]) > 0 AND EXISTS (SELECT FROM session) AND session = $1 AND lode_blob(entry, data) = ANY ($10)
	)
	SELECT pg_notify('lode_commits', $1) FROM session`

func commitArguments(id string, epoch, version int64, c lode.Commit) []any {
	var entries int64
	isEntry, before, data := []bool{}, []int64{}, [][]byte{}
	for _, r := range c.Records {
		isEntry, before, data = append(isEntry, r.Entry), append(before, entries), append(data, r.Data)
		if r.Entry {
			entries++
		}
	}
	drop := make([][]byte, len(c.Drop))
	for i, blob := range c.Drop {
		drop[i] = []byte(blob)
	}
	return []any{id, epoch, version, isEntry, entries, []byte(c.Head), !c.AtRest, before, data, drop}
}

// Commit is never lazy: another node may already have shown it to a client.
func (l *lease) Commit(ctx context.Context, c lode.Commit) error {
	epoch := l.epoch.Load()
	if epoch == 0 || l.isLost() {
		return errLost
	}
	err := l.store.row(ctx, commitQuery, commitArguments(l.id, epoch, l.version, c), nil)
	if errors.Is(err, pgx.ErrNoRows) { // fenced off, unless an attempt whose answer was lost got through
		err = l.store.row(ctx, `SELECT 1 FROM lode_sessions WHERE id = $1 AND epoch = $2 AND version = $3`, []any{l.id, epoch, l.version + 1}, nil)
	}
	if err == nil {
		l.version++
		return nil
	}
	l.lose() // even after a refusal: only a new lease can tell whether an earlier attempt got through
	if errors.Is(err, pgx.ErrNoRows) {
		return errLost
	}
	return err
}

func (l *lease) Lost() <-chan struct{} { return l.lost }

func (l *lease) isLost() bool {
	select {
	case <-l.lost:
		return true
	default:
		return false
	}
}

func (l *lease) Delete(ctx context.Context) error {
	err := l.store.row(ctx, `WITH gone AS (DELETE FROM lode_sessions WHERE id = $1 AND epoch = $2 AND held RETURNING id)
		SELECT pg_notify('lode_commits', id) FROM gone`, []any{l.id, l.epoch.Load()}, nil)
	if errors.Is(err, pgx.ErrNoRows) {
		return errLost
	} else if err == nil {
		l.forget()
	}
	return err
}

func (l *lease) Close() error {
	defer l.forget()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_, _ = l.store.pool.Exec(ctx, releaseQuery, l.id, l.epoch.Load()) // left to the next heartbeat, or the lack of it
	return nil
}

const releaseQuery = `UPDATE lode_sessions SET held = false WHERE id = $1 AND epoch = $2`
