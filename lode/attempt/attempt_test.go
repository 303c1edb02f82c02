package attempt_test

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/attempt"
	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo/repotest"
	"github.com/lode-agent/lode/tool/workspace"
)

// A double is a model whose replies take a while, and cost a credit and as many tokens as they may.
type double struct {
	takes    time.Duration
	endless  bool // it always calls a tool
	unpriced bool

	tokens, inFlight, peak atomic.Int64
}

func (d *double) Info() provider.Info {
	if d.unpriced {
		return provider.Info{Name: "double", MaxTokens: 8000}
	}
	return provider.Info{Name: "double", MaxTokens: 8000, Price: &provider.Price{Input: 10, Output: 10}}
}

func (d *double) Stream(ctx context.Context, req *provider.Request) iter.Seq2[provider.Delta, error] {
	return func(yield func(provider.Delta, error) bool) {
		if err := policy.Charge(ctx, 1); err != nil {
			yield(provider.Delta{}, err)
			return
		}
		if n := d.inFlight.Add(1); n > 1 {
			d.peak.Store(n)
		}
		defer d.inFlight.Add(-1)
		select {
		case <-time.After(d.takes):
		case <-ctx.Done():
			yield(provider.Delta{}, ctx.Err())
			return
		}
		reply := &provider.Reply{Text: "Done.", Stop: "end_turn", Usage: provider.Usage{Input: 100, Output: req.MaxTokens}}
		if d.endless {
			reply.Calls = []provider.Call{{Name: "todo", Arguments: `{"n":` + strings.Repeat("1", req.Turn+1) + `}`}}
		}
		d.tokens.Add(int64(reply.Usage.Total()))
		yield(provider.Delta{Reply: reply}, nil)
	}
}

func open(t *testing.T, limit lode.Budget, cfg lode.Config) (*attempt.Runner, *lode.Engine) {
	runner, err := attempt.New(limit)
	if err != nil {
		t.Fatal(err)
	}
	cfg.Toolkits = append(cfg.Toolkits, runner.Toolkit())
	engine, err := lode.Open(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { engine.Close() })
	return runner, engine
}

func TestTheFirstVerifiedWinsAndTheRestStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		runner, engine := open(t, lode.Budget{}, lode.Config{Models: map[string]provider.Model{
			"wrong": &double{takes: time.Second}, "right": &double{takes: time.Minute}, "slow": &double{takes: time.Hour},
		}})
		specs := []lode.Spec{{Model: "wrong", Owner: "wrong"}, {Model: "right"}, {Model: "slow"}}
		result, err := runner.First(t.Context(), engine, attempt.Task{Specs: specs, Message: "Go.",
			Verify: func(_ context.Context, env *lode.Env) ([]string, error) {
				if env.Owner == "wrong" {
					return []string{"it is wrong"}, nil
				}
				return nil, nil
			},
		})
		if err != nil {
			t.Fatal(err)
		}
		if a := result.Attempts; !strings.Contains(a[0].Err.Error(), "failed 3 times, the last with: it is wrong") || a[1].Err != nil || !errors.Is(a[2].Err, attempt.ErrLost) {
			t.Errorf("the attempts ended with %v, %v and %v", a[0].Err, a[1].Err, a[2].Err)
		}
		want := attempt.Cost{Budget: lode.Budget{Tokens: 4 * 8100, USD: 0.324, Credits: 5, Seconds: 60}, Unreported: 1}
		if diff := cmp.Diff([]attempt.Cost{want, want}, []attempt.Cost{result.Cost, runner.Cost()}); diff != "" {
			t.Error(diff)
		}
		var left []string
		for status := range engine.List(t.Context()) {
			left = append(left, status.ID)
		}
		if diff := cmp.Diff([]string{result.Winner.ID()}, left); diff != "" {
			t.Error(diff)
		}
	})
}

func TestOneBudgetBoundsAllAttemptsAtAllTasks(t *testing.T) {
	for _, limit := range []lode.Budget{{Tokens: 10_000}, {Tokens: 100_000}, {USD: 0.1}, {USD: 1}, {Seconds: 4.5}, {Credits: 11}} {
		synctest.Test(t, func(t *testing.T) {
			model := &double{takes: time.Second, endless: true}
			runner, engine := open(t, limit, lode.Config{Model: model})
			for range 2 {
				_, err := runner.First(t.Context(), engine, attempt.Task{Specs: make([]lode.Spec, 4), Message: "Go."})
				if halt, ok := errors.AsType[*lode.Halt](err); !ok || halt.Reason != lode.EventOutOfBudget || !errors.Is(err, attempt.ErrNoWinner) {
					t.Errorf("%+v: %v", limit, err)
				}
			}
			cost := runner.Cost()
			for _, part := range [][2]float64{
				{float64(limit.Tokens), float64(cost.Tokens)}, {limit.USD, cost.USD}, {limit.Seconds, cost.Seconds}, {float64(limit.Credits), float64(cost.Credits)},
			} {
				if most, spent := part[0], part[1]; most > 0 && (spent > most || spent < most/2) {
					t.Errorf("of %+v, %+v was spent", limit, cost)
				}
			}
			if cost.Tokens != model.tokens.Load() {
				t.Errorf("%+v: the model billed %d tokens, and the cost is %+v", limit, model.tokens.Load(), cost)
			}
			if limit.Tokens == 100_000 && model.peak.Load() == 0 {
				t.Error("no calls were made in parallel")
			}
		})
	}
}

func TestOnlyTheWinnerCanPublish(t *testing.T) {
	origin := repotest.Bare(t, map[string]string{"a": "old"})
	before := origin.Git(t, "rev-parse", "main")
	box, err := sandbox.New(sandbox.None(), sandbox.Options{})
	if err != nil {
		t.Fatal(err)
	}
	const publish = `{"message":"Work"}`
	runner, engine := open(t, lode.Budget{}, lode.Config{
		Sandbox: box,
		Model:   scripted.New(scripted.Use("write", `{"path":"a","content":"new"}`), scripted.Use("publish", publish), scripted.Say("Done.")),
		Toolkits: []lode.Toolkit{{Name: "files", Tools: []string{"write", "publish"}, Open: func(_ context.Context, env *lode.Env) (*lode.Kit, error) {
			return &lode.Kit{Tools: []lode.Tool{workspace.Write(env.Workspace), workspace.Publish(env.Checkout)}}, nil
		}}},
	})
	result, err := runner.First(t.Context(), engine, attempt.Task{Specs: slices.Repeat([]lode.Spec{{Source: origin.Source()}}, 2), Message: "Go."})
	if err != nil || origin.Git(t, "rev-parse", "main") != before {
		t.Fatalf("an attempt published, or none won: %v", err)
	}
	if answer, err := result.Winner.Call(t.Context(), "publish", []byte(publish)); err != nil || origin.Git(t, "show", "main:a") != "new" {
		t.Errorf("the winner did not publish: %v %v", answer.Content, err)
	}
}

func TestWhatCannotBeKeptIsRefused(t *testing.T) {
	model := &double{unpriced: true}
	runner, engine := open(t, lode.Budget{USD: 1}, lode.Config{Model: model})
	_, otherEngine := open(t, lode.Budget{}, lode.Config{Model: model})
	for want, c := range map[string]struct {
		engine *lode.Engine
		specs  []lode.Spec
	}{
		"has none":             {engine, nil},
		"Message or a Key":     {engine, []lode.Spec{{Message: "Go."}}},
		"cannot both work":     {engine, []lode.Spec{{Dir: "a"}, {Dir: "./a"}}},
		"price of double":      {engine, []lode.Spec{{}}},
		"lacks this runner's ": {otherEngine, []lode.Spec{{}}},
	} {
		if _, err := runner.First(t.Context(), c.engine, attempt.Task{Specs: c.specs, Message: "Go."}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := attempt.New(lode.Budget{Tokens: -1}); err == nil || model.tokens.Load() > 0 {
		t.Errorf("a negative budget gave %v, and %d tokens were spent", err, model.tokens.Load())
	}
}
