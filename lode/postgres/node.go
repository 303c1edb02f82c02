package postgres

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/lode-agent/lode/lode"
)

// keepAlive beats until ctx ends. A node that is cut off cannot learn that it has
// been deposed, so after an outage's length it stops its work anyway.
func (s *Store) keepAlive(ctx context.Context) {
	heard := time.Now() // by Open
	if !s.rest(ctx) {
		return
	}
	s.repeat(ctx, "a heartbeat", func(ctx context.Context) error {
		err := s.beat(ctx)
		if err == nil {
			heard = time.Now()
		} else if time.Since(heard) > s.opts.Outage {
			s.mu.Lock()
			defer s.mu.Unlock()
			for _, l := range s.leases {
				l.lose()
			}
		}
		return err
	})
}

// beat renews the node, and squares its leases with the database.
func (s *Store) beat(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.opts.Silence)
	defer cancel()
	s.mu.Lock()
	url, before := s.url, make(map[*lease]int64, len(s.leases))
	for l := range maps.Values(s.leases) {
		before[l] = l.epoch.Load()
	}
	s.mu.Unlock()

	var (
		id    string
		epoch int64
		held  = make(map[string]int64)
	)
	rows, _ := s.pulse.Query(ctx, `
		WITH renewed AS (
			INSERT INTO lode_nodes AS n VALUES ($1, $2, $3, now() + $4::interval, now(), now() + $4::interval / 2)
			ON CONFLICT (id) DO UPDATE SET url = excluded.url, expires = excluded.expires, steady_until = excluded.steady_until,
				steady_from = CASE WHEN n.steady_until < now() THEN excluded.expires ELSE n.steady_from END
		)
		SELECT id, epoch FROM lode_sessions WHERE node = $1 AND held`, s.node, url, s.secret.Reveal(), s.opts.Silence)
	if _, err := pgx.ForEachRow(rows, []any{&id, &epoch}, func() error { held[id] = epoch; return nil }); err != nil {
		return err
	}

	for l, epoch := range before {
		if epoch != 0 && held[l.id] != epoch && l.epoch.Load() == epoch {
			l.lose()
		}
	}
	s.mu.Lock()
	maps.DeleteFunc(held, func(id string, _ int64) bool { return s.leases[id] != nil })
	s.mu.Unlock()
	for id, epoch := range held {
		if _, err := s.pulse.Exec(ctx, releaseQuery, id, epoch); err != nil {
			return err
		}
	}
	return nil
}

// Serve has engine carry on the runs that other nodes leave unfinished, until
// ctx ends. The engine must use this store, with [lode.Config.Roaming]. The
// url, if not empty, is where [Store.Forward] on other nodes reaches this one.
func (s *Store) Serve(ctx context.Context, engine *lode.Engine, url string) error {
	s.mu.Lock()
	s.url = url
	s.mu.Unlock()
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, job *river.Job[takeOver]) error {
		session, err := engine.Session(ctx, job.Args.Session)
		if err == nil {
			err = session.Claim(ctx)
		}
		if errors.Is(err, lode.ErrBusy) || errors.Is(err, lode.ErrNotFound) {
			return nil
		}
		return err
	}))
	jobs, err := river.NewClient(riverpgxv5.New(s.pool), &river.Config{
		Queues: map[string]river.QueueConfig{queue: {MaxWorkers: 8}}, Workers: workers, Logger: s.quiet(),
	})
	if err == nil {
		err = s.beat(ctx) // which publishes the URL
	}
	if err == nil {
		err = jobs.Start(ctx)
	}
	if err != nil {
		return err
	}
	s.repeat(ctx, "looking for unfinished runs", func(ctx context.Context) error { return s.sweep(ctx, jobs) })
	<-jobs.Stopped()
	return nil
}

const queue = "lode"

// takeOver is the job of loading a session that has lost its node.
type takeOver struct {
	Session string `json:"session"`
}

func (takeOver) Kind() string { return "lode_take_over" }

// sweep makes a job for each busy session that no living node holds. Every
// node sweeps. A job that fails, or dies with its worker, is neither retried
// nor rescued: its session is simply found again in the next period.
func (s *Store) sweep(ctx context.Context, jobs *river.Client[pgx.Tx]) error {
	orphans, err := rows(ctx, s, pgx.RowTo[string], `SELECT id FROM lode_sessions s WHERE busy AND `+vacant+` ORDER BY random() LIMIT 500`, s.node)
	if err != nil || len(orphans) == 0 {
		return err
	}
	slices.Sort(orphans) // or two nodes that insert the same jobs could deadlock
	opts := &river.InsertOpts{Queue: queue, MaxAttempts: 1, UniqueOpts: river.UniqueOpts{ByArgs: true, ByPeriod: 2 * time.Second}}
	batch := make([]river.InsertManyParams, len(orphans))
	for i, id := range orphans {
		batch[i] = river.InsertManyParams{Args: takeOver{id}, InsertOpts: opts}
	}
	_, err = jobs.InsertMany(ctx, batch)
	return err
}

// quiet is the logger for River, whose routine messages are of no use here.
func (s *Store) quiet() *slog.Logger { return slog.New(warnings{s.opts.Logger.Handler()}) }

type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
