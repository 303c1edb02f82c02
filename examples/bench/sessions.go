package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/client"
	"github.com/lode-agent/lode/provider/scripted"
)

// inParallel calls f with 0 to n-1, at most limit at once.
func inParallel(ctx context.Context, n, limit int, f func(context.Context, int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for i := range n {
		group.Go(func() error { return f(ctx, i) })
	}
	return group.Wait()
}

// sessionSteps is how many files each of many sessions reads.
const sessionSteps = 20

// startReading returns a host whose model reads files of origin.
func (b *bench) startReading(ctx context.Context) (origin string, m *model, h *host, stop func(), err error) {
	const files = 10
	if origin, err = b.repository(ctx, files); err != nil {
		return "", nil, nil, nil, err
	}
	m = &model{steps: reads(sessionSteps, files, "path"), delay: b.delay}
	url, stopModel := m.serve()
	if h, err = b.startHost(ctx, b.scratch(), url); err != nil {
		stopModel()
		return "", nil, nil, nil, err
	}
	return origin, m, h, func() { h.stop(); stopModel() }, nil
}

func (h *host) createAll(ctx context.Context, n int, origin string) ([]*client.Session, error) {
	sessions := make([]*client.Session, n)
	return sessions, inParallel(ctx, n, 8, func(ctx context.Context, i int) (err error) {
		sessions[i], err = h.Create(ctx, lode.Spec{Source: lode.Source{URL: origin, Branch: "main"}})
		return err
	})
}

// manySessions has a client for each session, which follows its log to the end.
func (b *bench) manySessions(ctx context.Context) ([]line, error) {
	origin, m, h, stop, err := b.startReading(ctx)
	if err != nil {
		return nil, err
	}
	defer stop()
	together := func(n int) (time.Duration, error) {
		sessions, err := h.createAll(ctx, n, origin)
		if err != nil {
			return 0, err
		}
		start := time.Now()
		err = inParallel(ctx, n, n, func(ctx context.Context, i int) error { return finish(ctx, sessions[i]) })
		return time.Since(start), err
	}
	one, err := together(1)
	if err != nil {
		return nil, err
	}
	all, err := together(b.sessions)
	if err != nil {
		return nil, err
	}
	_, peak, err := h.memory()
	work := fmt.Sprintf("%d sessions at once: ", b.sessions)
	return []line{
		atMost(10, work+"time until all finish", all, "one session", one),
		under(300*mebibyte, work+"host memory", peak),
	}, cmp.Or(err, m.check(1+b.sessions))
}

// tenfoldSessions compares the memory of a host that runs ten times as many.
func (b *bench) tenfoldSessions(ctx context.Context) ([]line, error) {
	few, err := b.peakWith(ctx, b.sessions)
	if err != nil {
		return nil, err
	}
	many, err := b.peakWith(ctx, 10*b.sessions)
	return []line{atMost(11, fmt.Sprintf("%d sessions at once: host memory", 10*b.sessions), many, fmt.Sprintf("%d sessions", b.sessions), few)}, err
}

// peakWith runs n sessions, none of which gets a reply until all have started.
// A few clients wait for them in turn, as a connection for each would take too many files.
func (b *bench) peakWith(ctx context.Context, n int) (size, error) {
	const clients = 32
	origin, m, h, stop, err := b.startReading(ctx)
	if err != nil {
		return 0, err
	}
	defer stop()
	sessions, err := h.createAll(ctx, n, origin)
	if err != nil {
		return 0, err
	}
	m.silent.Lock()
	err = inParallel(ctx, n, clients, func(ctx context.Context, i int) error {
		_, err := sessions[i].Send(ctx, lode.Message{Text: task})
		return err
	})
	if m.silent.Unlock(); err != nil {
		return 0, err
	}
	if err := inParallel(ctx, n, clients, func(ctx context.Context, i int) error {
		_, err := sessions[i].Wait(ctx)
		return err
	}); err != nil {
		return 0, err
	}
	_, peak, err := h.memory()
	return peak, cmp.Or(err, m.check(n))
}

func (b *bench) storedSessions(ctx context.Context) ([]line, error) {
	const page = 50
	few := min(100, b.stored)
	var trials []trial
	for _, n := range []int{b.stored, few} {
		state := b.scratch()
		if err := store(ctx, state, n); err != nil {
			return nil, err
		}
		if _, err := b.firstPage(ctx, state, 0, n); err != nil { // all are really there
			return nil, err
		}
		trials = append(trials, func() (cost, error) { return b.firstPage(ctx, state, page, min(page, n)) })
	}
	costs, err := alternate(7*b.rounds, trials...)
	if err != nil {
		return nil, err
	}
	work := fmt.Sprintf("%d stored sessions: start-up and a page of %d", b.stored, page)
	return []line{atMost(2, work, costs[0].Wall, fmt.Sprintf("%d sessions", few), costs[1].Wall)}, nil
}

// store leaves n sessions in a state directory, each with a finished run.
func store(ctx context.Context, state string, n int) error {
	engine, err := lode.Open(ctx, lode.Config{Dir: state, Model: scripted.New(scripted.Say(answer)), Limits: lode.Limits{Idle: 100 * time.Millisecond}})
	if err != nil {
		return err
	}
	err = inParallel(ctx, n, 32, func(ctx context.Context, _ int) error {
		session, err := engine.Create(ctx, lode.Spec{Message: task})
		if err == nil {
			_, err = session.Wait(ctx)
		}
		return err
	})
	return cmp.Or(err, engine.Close())
}

// firstPage times a host from its start to its answer to a list request.
func (b *bench) firstPage(ctx context.Context, state string, limit, want int) (cost, error) {
	m := new(model)
	url, stop := m.serve()
	defer stop()
	start := time.Now()
	h, err := b.startHost(ctx, state, url)
	if err != nil {
		return cost{}, err
	}
	defer h.stop()
	listed, err := h.List(ctx, limit)
	if err == nil && len(listed) != want {
		err = fmt.Errorf("the list has %d sessions, not %d", len(listed), want)
	}
	return cost{Wall: time.Since(start)}, err
}
