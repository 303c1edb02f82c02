package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/postgres"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/scripted"
)

// inboxPages times the first page of a search over HTTP, among many sessions and among few.
func (b *bench) inboxPages(ctx context.Context) ([]line, error) {
	onFiles, err := b.searchBoth(ctx, "files", func() (string, func(), error) { return "", func() {}, nil })
	if err != nil {
		return nil, err
	}
	onDatabase, err := b.searchBoth(ctx, "PostgreSQL", func() (string, func(), error) { return startPostgres(ctx) })
	if errors.Is(err, exec.ErrNotFound) {
		return append(onFiles, line{work: "The inbox on PostgreSQL", lode: "skipped: PostgreSQL is not installed"}), nil
	}
	return append(onFiles, onDatabase...), err
}

func (b *bench) searchBoth(ctx context.Context, kind string, startDatabase func() (url string, stop func(), err error)) (lines []line, _ error) {
	modelURL, stopModel := new(model).serve()
	defer stopModel()
	few := min(100, b.stored)
	var hosts []*host
	var cold []time.Duration
	for _, n := range []int{b.stored, few} {
		database, stop, err := startDatabase()
		if err != nil {
			return nil, err
		}
		defer stop()
		state := b.scratch()
		if err := storeTasks(ctx, state, database, n); err != nil {
			return nil, err
		}
		h, err := b.startHost(ctx, state, modelURL, "LODE_DATABASE_URL="+database)
		if err != nil {
			return nil, err
		}
		defer h.stop()
		start := time.Now()
		if found, err := h.Search(ctx, lode.Query{}); err != nil || found.Needing != (n+1)/2 {
			return nil, cmp.Or(err, fmt.Errorf("%d of %d sessions need a person", found.Needing, n))
		}
		hosts, cold = append(hosts, h), append(cold, time.Since(start))
	}

	work, peer := fmt.Sprintf("The inbox of %d sessions on %s: ", b.stored, kind), fmt.Sprintf("%d sessions", few)
	half := (few + 1) / 2
	for _, c := range []struct {
		name  string
		query lode.Query
		want  int
	}{
		{"the first page", lode.Query{}, min(50, few)},
		{"a state", lode.Query{States: []string{"question"}}, half},
		{"common words and a state", lode.Query{Words: "DISCOUNT repair", States: []string{"needs"}}, half},
		{"a rare word", lode.Query{Words: "discount (0)"}, 1},
		{"a word that none has", lode.Query{Words: "discount zebra"}, 0},
	} {
		var trials []trial
		for _, h := range hosts {
			trials = append(trials, func() (cost, error) {
				start := time.Now()
				found, err := h.Search(ctx, c.query)
				if err == nil && len(found.Sessions) != c.want {
					err = fmt.Errorf("%s: %d sessions, not %d", c.name, len(found.Sessions), c.want)
				}
				return cost{Wall: time.Since(start)}, err
			})
		}
		costs, err := alternate(21*b.rounds, trials...)
		if err != nil {
			return nil, err
		}
		lines = append(lines, atMost(2, work+c.name, costs[0].Wall, peer, costs[1].Wall))
	}
	return append(lines, compare(work+"the first page after a start", cold[0], peer, cold[1])), nil
}

// storeTasks leaves n sessions with tasks that are longer than a title. Every other one waits for an answer.
func storeTasks(ctx context.Context, state, database string, n int) error {
	cfg := lode.Config{Dir: state, Limits: lode.Limits{Idle: 100 * time.Millisecond}, Models: map[string]provider.Model{
		"0": scripted.New(scripted.Use("ask_user", `{"text": "Which?"}`)), "1": scripted.New(scripted.Say(answer)),
	}}
	if database != "" {
		store, err := postgres.Open(ctx, database, postgres.Options{})
		if err != nil {
			return err
		}
		defer store.Close()
		cfg.Store, cfg.Roaming = store, true
	}
	engine, err := lode.Open(ctx, cfg)
	if err != nil {
		return err
	}
	err = inParallel(ctx, n, 32, func(ctx context.Context, i int) error {
		text := fmt.Sprintf("Repair the total of an order. %sThen test the discount (%d).", strings.Repeat("Keep each price as it is. ", 10), i)
		session, err := engine.Create(ctx, lode.Spec{Message: text, Model: fmt.Sprint(i % 2)})
		if err == nil {
			_, err = session.Wait(ctx)
		}
		return err
	})
	return cmp.Or(err, engine.Close())
}
