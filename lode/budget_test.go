package lode_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider"
)

// costly returns a model that spends 10 tokens and 3 credits on each of its calls of a tool.
func costly(call provider.Call) *fakeModel {
	return &fakeModel{reply: func(ctx context.Context, _ *provider.Request, _ func(provider.Delta)) (*provider.Reply, error) {
		if err := policy.Charge(ctx, 3); err != nil {
			return nil, err
		}
		return &provider.Reply{Calls: []provider.Call{call}, Usage: provider.Usage{Input: 6, Output: 4}}, nil
	}}
}

func spentBy(t *testing.T, s *lode.Session) [2]int64 {
	t.Helper()
	status, err := s.Status(t.Context())
	ok(t, err)
	return [2]int64{status.Spent.Tokens, status.Spent.Credits}
}

func TestBudgetCannotBeGotRound(t *testing.T) {
	for name, budget := range map[string]lode.Budget{"tokens": {Tokens: 25}, "credits": {Credits: 11}} {
		t.Run(name, func(t *testing.T) {
			cfg := lode.Config{Dir: t.TempDir(), Model: costly(provider.Call{Name: "task", Arguments: `{"prompt": "spend"}`})}
			e := open(t, cfg)
			s := create(t, e, lode.Spec{Budget: budget, Message: "go"})
			has(t, await(t, s, lode.EventOutOfBudget).Detail, name)
			same(t, spentBy(t, s), [2]int64{30, 9})
			ok(t, e.Close())

			s = resume(t, cfg, s)
			fork, err := s.Fork(t.Context(), 1)
			ok(t, err)
			for _, s := range []*lode.Session{s, fork} {
				send(t, s, "again")
				await(t, s, lode.EventOutOfBudget)
				same(t, spentBy(t, s), [2]int64{30, 9})
			}

			_, err = s.Send(t.Context(), lode.Message{Text: "more", Change: lode.Change{Budget: lode.Budget{Tokens: 40}}})
			ok(t, err)
			await(t, s, lode.EventOutOfBudget)
			same(t, spentBy(t, s), [2]int64{40, 12})
		})
	}
	bubble(t, "seconds", func(t *testing.T) {
		model := plays(uses("slow"))
		s := create(t, open(t, lode.Config{Model: model, Tools: []lode.Tool{newGate().tool()}}), lode.Spec{Budget: lode.Budget{Seconds: 90}})
		start := time.Now()
		for range 2 {
			send(t, s, "go")
			await(t, s, lode.EventOutOfBudget)
		}
		same(t, time.Since(start), 90*time.Second)
		same(t, len(model.seen()), 1)
	})
}

func TestBadBudgetIsRefused(t *testing.T) {
	for _, budget := range []string{`{"tokens": 0}`, `{"tokens": 1.5}`, `{"token": 1}`, `{"seconds": -1}`, `{"seconds": 1e300}`, `5`} {
		is(t, errOf(lode.ParseSpec([]byte(`{"budget": `+budget+`}`))), lode.ErrInvalid)
	}
}

func TestSecondsOfTheRunInProgressCount(t *testing.T) {
	slow := func(ctx context.Context, _ *provider.Request, _ func(provider.Delta)) (*provider.Reply, error) {
		select {
		case <-time.After(time.Minute):
		case <-ctx.Done():
		}
		return &provider.Reply{Text: "done"}, ctx.Err()
	}
	bubble(t, "when a message prolongs it", func(t *testing.T) {
		var (
			s    *lode.Session
			once sync.Once
		)
		late := lode.Hooks{Run: func(ctx context.Context, next func(context.Context) error) error {
			defer once.Do(func() { _, _ = s.Send(ctx, lode.Message{Text: "and more"}) })
			return next(ctx)
		}}
		s = create(t, open(t, lode.Config{Model: plays(slow, slow), Hooks: late}), lode.Spec{Budget: lode.Budget{Seconds: 90}})
		send(t, s, "go")
		await(t, s, lode.EventOutOfBudget)
	})
	bubble(t, "for a fork", func(t *testing.T) {
		s := create(t, open(t, lode.Config{Model: plays(slow)}), lode.Spec{Budget: lode.Budget{Seconds: 90}, Message: "go"})
		time.Sleep(50 * time.Second)
		fork, err := s.Fork(t.Context(), 1)
		ok(t, err)
		same(t, status(t, fork).Spent.Seconds, 50)
	})
}

func TestSecondsAreCountedAndChangedDuringARun(t *testing.T) {
	bubble(t, "raised, then lowered", func(t *testing.T) {
		e := open(t, lode.Config{Tools: []lode.Tool{newGate().tool()}, Model: plays(uses("slow"))})
		s := create(t, e, lode.Spec{Budget: lode.Budget{Seconds: 10}, Message: "go"})
		time.Sleep(5 * time.Second)
		ok(t, s.Update(t.Context(), lode.Change{Budget: lode.Budget{Seconds: 1000}}))
		time.Sleep(15 * time.Second)
		same(t, []any{status(t, s).State, status(t, s).Spent.Seconds}, []any{lode.StateRunning, 20.0})
		ok(t, s.Update(t.Context(), lode.Change{Budget: lode.Budget{Seconds: 30}}))
		await(t, s, lode.EventOutOfBudget)
		same(t, status(t, s).Spent.Seconds, 30)
	})
}
