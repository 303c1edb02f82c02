package lode_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lode-agent/lode/lode"
)

func TestCloseDuringARun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate()
		cfg := lode.Config{Store: lode.NewMemoryStore(), Model: plays(uses("slow")), Tools: []lode.Tool{g.tool()}}
		e := open(t, cfg)
		s := create(t, e, lode.Spec{Message: "go"})
		<-g.reached
		send(t, s, "queued")
		ok(t, e.Close())
		is(t, errOf(s.Run(t.Context(), "on")), lode.ErrClosed)
		is(t, errOf(s.Status(t.Context())), lode.ErrClosed)
		is(t, errOf(e.Create(t.Context(), lode.Spec{})), lode.ErrClosed)

		s = resume(t, cfg, s)
		same(t, outline(t, s), "run_started 'go' assistant tool_results 'queued' interrupted")
		same(t, status(t, s).Error, "")
		run(t, s, "on")
	})
}

func TestCloseStopsRunsThatAreJustStarting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for range 100 {
			e := open(t, lode.Config{Model: plays(newGate().before(says("never")))})
			var wg sync.WaitGroup
			for range 4 {
				wg.Go(func() {
					if _, err := e.Create(t.Context(), lode.Spec{Message: "go"}); err != nil {
						is(t, err, lode.ErrClosed)
					}
				})
			}
			wg.Go(func() { is(t, e.Close(), nil) })
			wg.Wait()
		}
	})
}

func TestIdleSessionLeavesMemoryAndComesBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tr trace
		g := newGate()
		model := plays(g.before(says("hi")))
		s := newSession(t, lode.Config{Model: model, Toolkits: []lode.Toolkit{{
			Name: "kit", Open: func(context.Context, *lode.Env) (*lode.Kit, error) {
				tr.add("open")
				return &lode.Kit{Close: func() error { tr.add("close"); return nil }}, nil
			},
		}}})
		send(t, s, "one")
		time.Sleep(time.Hour)
		same(t, tr.take(), "open")
		g.open()
		result := await(t, s, lode.EventFinished)
		before := status(t, s)
		time.Sleep(time.Hour)
		same(t, status(t, s), before)
		same(t, tr.take(), "close")

		same(t, await(t, s, lode.EventFinished), result)
		run(t, s, "two")
		same(t, tr.take(), "open")
		same(t, len(model.last().Messages), 3)
	})
}

func TestTwoEnginesShareADirectory(t *testing.T) {
	g, ctx := newGate(), t.Context()
	cfg := lode.Config{Dir: t.TempDir(), Model: plays(uses("slow")), Tools: []lode.Tool{g.tool()}}
	first, second := open(t, cfg), open(t, cfg)
	mine := create(t, first, lode.Spec{Message: "go"})
	<-g.reached
	theirs, err := second.Session(ctx, mine.ID())
	ok(t, err)
	seen, own := status(t, theirs), status(t, mine)
	seen.Spent.Seconds = own.Spent.Seconds // the clock runs between the two
	same(t, seen, own)
	is(t, errOf(theirs.Send(ctx, lode.Message{Text: "hello"})), lode.ErrBusy)
	is(t, theirs.Delete(ctx), lode.ErrBusy)

	var followed []lode.Entry
	for e, err := range theirs.Follow(ctx, 0) {
		ok(t, err)
		if followed = append(followed, e); e.Index == 2 {
			g.open()
		} else if e.Kind == lode.EventFinished {
			break
		}
	}
	same(t, followed, logOf(t, mine))
	run(t, create(t, second, lode.Spec{}), "go")
	ok(t, first.Close())
	run(t, theirs, "on")
}

func TestDelete(t *testing.T) {
	t.Run("leaves nothing", func(t *testing.T) {
		dir := t.TempDir()
		e := open(t, lode.Config{Dir: dir})
		s := create(t, e, lode.Spec{Key: "k"})
		ok(t, s.Delete(t.Context()))
		is(t, s.Delete(t.Context()), lode.ErrNotFound)
		is(t, errOf(s.Status(t.Context())), lode.ErrNotFound)
		is(t, errOf(e.Session(t.Context(), s.ID())), lode.ErrNotFound)
		noSessionsIn(t, dir)
		lacks(t, create(t, e, lode.Spec{Key: "k"}).ID(), s.ID())
	})
	bubble(t, "during a direct call", func(t *testing.T) {
		g := newGate()
		s := newSession(t, lode.Config{Tools: []lode.Tool{g.tool()}})
		go func() { <-g.reached; is(t, s.Delete(t.Context()), nil) }()
		result, err := s.Call(t.Context(), "slow", []byte("{}"))
		ok(t, err)
		has(t, result.Content, "deleted")
		synctest.Wait()
	})
	bubble(t, "beside a message", func(t *testing.T) {
		e := open(t, lode.Config{Model: plays(newGate().before(says("never")))})
		for range 100 {
			s := create(t, e, lode.Spec{})
			var sent, deleted error
			var wg sync.WaitGroup
			wg.Go(func() { _, sent = s.Send(t.Context(), lode.Message{Text: "go"}) })
			wg.Go(func() { deleted = s.Delete(t.Context()) })
			if wg.Wait(); sent == nil {
				is(t, deleted, lode.ErrConflict)
			} else {
				is(t, sent, lode.ErrNotFound)
				ok(t, deleted)
			}
		}
	})
}

func noSessionsIn(t *testing.T, dir string) {
	t.Helper()
	left, err := filepath.Glob(filepath.Join(dir, "sessions", "*"))
	ok(t, err)
	same(t, left, nil)
}

func TestKeysUnderConcurrentRetries(t *testing.T) {
	ctx := t.Context()
	e := open(t, lode.Config{Dir: t.TempDir(), Model: plays()})
	spec := lode.Spec{Key: "request", Message: "first"}
	var wg sync.WaitGroup
	ids := make([]string, 8)
	for i := range ids {
		wg.Go(func() {
			s, err := e.Create(ctx, spec)
			if err == nil {
				ids[i] = s.ID()
				_, err = s.Send(ctx, lode.Message{Text: "second", Key: "message"})
			}
			is(t, err, nil)
		})
	}
	wg.Wait()
	same(t, slices.Compact(ids), listed(t, e.List(ctx)))
	s := create(t, e, spec)
	await(t, s, lode.EventFinished)
	same(t, strings.Count(outline(t, s), "'first'"), 1)
	same(t, strings.Count(outline(t, s), "'second'"), 1)

	ok(t, s.Update(ctx, lode.Change{Allow: lode.Allow()}))
	same(t, status(t, create(t, e, spec)).Tools, nil) // a retry widens nothing
	spec.Allow = lode.Allow("todo")
	is(t, errOf(e.Create(ctx, spec)), lode.ErrConflict)
}

// Whatever the interleaving, each accepted message is logged once, runs do not
// overlap, and the model gets a valid conversation.
func TestRandomConcurrentOperations(t *testing.T) {
	var tr trace
	ctx := t.Context()
	model := plays(slices.Repeat([]turn{uses("a", "look"), says("hi"), uses(askColour, "a"), uses("a")}, 200)...)
	model.window = 17500
	s := newSession(t, lode.Config{
		Model: model, Tools: []lode.Tool{tr.tool("a"), tr.tool("look").ReadOnly()},
		Limits: lode.Limits{Idle: time.Microsecond, Steps: 3, Queue: 4},
	})
	var accepted trace
	operations := []func(id string) error{
		func(id string) error {
			_, err := s.Send(ctx, lode.Message{Text: id, Key: id})
			if err == nil {
				accepted.add(id)
			}
			return err
		},
		func(string) error { return s.Abort(ctx) },
		func(string) error { return s.Update(ctx, lode.Change{Agent: "build"}) },
		func(string) error { return errOf(s.Call(ctx, "a", []byte("{}"))) },
		func(string) error { return errOf(s.Log(ctx, lode.LogQuery{Limit: 3})) },
		func(string) error { _, _ = s.Wait(ctx); return nil }, // the log is checked for how runs end
		func(string) error {
			status, err := s.Status(ctx)
			if err != nil || status.Question == nil {
				return err
			}
			return s.Answer(ctx, status.Question.ID, "red")
		},
	}
	var wg sync.WaitGroup
	for worker := range uint64(6) {
		wg.Go(func() {
			random := rand.New(rand.NewPCG(1, worker))
			for i := range 100 {
				err := operations[random.IntN(len(operations))](fmt.Sprintf("m%d-%d", worker, i))
				if !errors.Is(err, lode.ErrConflict) && !errors.Is(err, lode.ErrLimit) {
					is(t, err, nil)
				}
			}
		})
	}
	wg.Wait()
	if result, _ := s.Wait(ctx); result.Question != nil {
		ok(t, s.Abort(ctx))
	}

	var logged []string
	running := false
	for i, e := range logOf(t, s) {
		same(t, e.Index, i)
		switch {
		case e.Type == lode.EntryUser && e.Text[0] == 'm':
			logged = append(logged, e.Text)
		case e.Kind == lode.EventError, e.Kind == lode.EventInterrupted, e.Kind == lode.EventRunStarted && running:
			t.Errorf("entry %d is %s: %s", i, e.Kind, e.Detail)
		case e.Type == lode.EntryEvent:
			running = e.Kind == lode.EventRunStarted
		}
	}
	same(t, slices.Sorted(slices.Values(logged)), slices.Sorted(strings.FieldsSeq(accepted.take())))
}
