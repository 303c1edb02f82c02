// Package postgres is the [lode.Store] with which several machines act as one.
//
// Each process opens a [Store] and is then a node. PostgreSQL says which node
// holds a session and fences its writes. When a node dies or stops, a River
// job has another carry its runs on:
//
//	store, err := postgres.Open(ctx, url, postgres.Options{})
//	engine, err := lode.Open(ctx, lode.Config{Dir: dir, Store: store, Roaming: true})
//	go store.Serve(ctx, engine, "http://10.0.0.5:8080")
//
// Close the engine, and then the store.
package postgres

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy"
)

// Options configure a [Store]. Every field is optional.
type Options struct {
	// Silence is how long a node may go unheard before others take its
	// sessions. The default is five seconds.
	Silence time.Duration
	// Outage is how long an operation waits for a database that cannot be
	// reached, and how long a node works on without it. The default is thirty seconds.
	Outage time.Duration
	// Logger receives diagnostics. Nil discards them.
	Logger *slog.Logger
}

// A Store is one node's connection to the database. It is safe for concurrent use.
type Store struct {
	opts   Options
	pool   *pgxpool.Pool
	pulse  *pgxpool.Pool // for heartbeats alone, so that a busy node does not look dead
	peers  *http.Transport
	node   string
	secret policy.Secret

	stop       context.CancelFunc
	background sync.WaitGroup

	mu      sync.Mutex
	url     string
	leases  map[string]*lease // also those that are still being acquired
	waiters map[string]map[chan struct{}]bool
}

var (
	_ lode.Store          = (*Store)(nil)
	_ lode.SelectiveStore = (*Store)(nil)
)

// Open connects to the database at url, in either of libpq's forms, and brings
// its tables up to date. The caller must close the store.
func Open(ctx context.Context, url string, opts Options) (_ *Store, err error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil { // its text may quote the password
		return nil, errors.New("the database's URL is malformed: it looks like postgres://user:password@host/database")
	}
	if opts.Silence < 0 || opts.Outage < 0 {
		return nil, fmt.Errorf("a duration is negative: Silence is %v and Outage is %v", opts.Silence, opts.Outage)
	}
	opts.Silence, opts.Outage = cmp.Or(opts.Silence, 5*time.Second), cmp.Or(opts.Outage, 30*time.Second)
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, 5*time.Second)
	// A node that is paused in one of River's transactions must not hold up the others.
	// This is no start-up parameter, since poolers refuse those that they do not know.
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, fmt.Sprint("SET idle_in_transaction_session_timeout = ", opts.Silence.Milliseconds()))
		return err
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = 16
	}

	s := &Store{
		opts: opts, node: rand.Text(), secret: policy.NewSecret(rand.Text()),
		peers:  &http.Transport{IdleConnTimeout: time.Minute}, // no proxy: requests carry warrants
		leases: make(map[string]*lease), waiters: make(map[string]map[chan struct{}]bool),
	}
	if s.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return nil, err
	}
	if s.pulse, err = pgxpool.NewWithConfig(ctx, config.Copy()); err == nil {
		if err = s.migrate(ctx); err == nil {
			err = s.beat(ctx)
		}
		if err != nil {
			s.pulse.Close()
		}
	}
	if err != nil {
		s.pool.Close()
		return nil, fmt.Errorf("open the database: %w", err)
	}

	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.background.Go(func() { s.keepAlive(ctx) })
	s.background.Go(func() { s.repeat(ctx, "listening for commits", s.listen) })
	return s, nil
}

// Close ends the node, and with it any lease that it still has.
func (s *Store) Close() error {
	s.stop()
	s.background.Wait()
	s.peers.CloseIdleConnections()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	err := s.persist(ctx, func(ctx context.Context) error { // the connection may have died since the last heartbeat
		_, err := s.pulse.Exec(ctx, `DELETE FROM lode_nodes WHERE id = $1 OR expires < now() - interval '1 day'`, s.node)
		return err
	})
	s.pulse.Close()
	s.pool.Close()
	return err
}

// repeat calls f several times in each Silence, until ctx ends.
func (s *Store) repeat(ctx context.Context, what string, f func(context.Context) error) {
	for {
		if err := f(ctx); err != nil && ctx.Err() == nil {
			s.opts.Logger.Warn(what+" failed", "error", err)
		}
		if !s.rest(ctx) {
			return
		}
	}
}

// rest waits for a fifth of the Silence, and reports whether ctx has lasted.
func (s *Store) rest(ctx context.Context) bool {
	select {
	case <-time.After(s.opts.Silence / 5):
		return true
	case <-ctx.Done():
		return false
	}
}

// persist calls f, which must be safe to repeat, until the database answers
// or the outage has gone on too long.
func (s *Store) persist(ctx context.Context, f func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, s.opts.Outage)
	defer cancel()
	for {
		err := f(ctx)
		if !unreachable(err) {
			return err
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return fmt.Errorf("the database cannot be reached: %w", errors.Join(err, ctx.Err()))
		}
	}
}

func unreachable(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok { // a lost connection, or a server going down, coming up or out of connections
		return strings.HasPrefix(refusal.Code, "08") || strings.HasPrefix(refusal.Code, "57P") || refusal.Code == "53300"
	}
	return err != nil && !errors.Is(err, pgx.ErrNoRows)
}

// row runs a query that is safe to repeat. No row is pgx.ErrNoRows.
func (s *Store) row(ctx context.Context, query string, args []any, into ...any) error {
	return s.persist(ctx, func(ctx context.Context) error { return s.pool.QueryRow(ctx, query, args...).Scan(into...) })
}

func rows[T any](ctx context.Context, s *Store, scan pgx.RowToFunc[T], query string, args ...any) (all []T, err error) {
	err = s.persist(ctx, func(ctx context.Context) error {
		rows, _ := s.pool.Query(ctx, query, args...) // CollectRows reports the error
		all, err = pgx.CollectRows(rows, scan)
		return err
	})
	return all, err
}
