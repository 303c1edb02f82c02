package lode_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/providertest"
)

// priced charges a dollar for each token of output.
type priced struct{ *fakeModel }

func (p priced) Info() provider.Info {
	return provider.Info{Name: "priced", Price: &provider.Price{Output: 1e6}}
}

func costs(usd int, calls ...provider.Call) turn {
	return replies(provider.Reply{Text: "hi", Calls: calls, Usage: provider.Usage{Output: usd}})
}

func TestEveryCallHasItsCost(t *testing.T) {
	var script playbook
	double := providertest.New("anthropic", providertest.Options{Answer: script.answer})
	cfg := lode.Config{
		Store: lode.NewMemoryStore(), Tools: []lode.Tool{dumpTool("Say a lot.")},
		Model: routes[0].serve(t, double, provider.Options{ContextWindow: 16_000})("claude-opus-5-5"),
	}
	e := open(t, cfg)
	s := create(t, e, lode.Spec{})
	script.set(append(slices.Repeat([]providertest.Reply{callsDump(12_000)}, 5), providertest.Reply{Calls: []providertest.Call{{Name: "task", Arguments: `{"prompt":"look"}`}}})...)
	result := run(t, s, "go")
	has(t, outline(t, s), "compaction", " task ")

	var billed provider.Usage
	for _, req := range double.Requests() {
		billed = billed.Add(req.Usage)
	}
	if billed.CacheRead == 0 || billed.CacheWrite == 0 {
		t.Fatalf("the cache took no part: %+v", billed)
	}
	want := fmt.Sprintf("%.7f", float64(40*billed.Input+200*billed.Output+2*billed.CacheRead+50*billed.CacheWrite)/1e7)
	ok(t, e.Close())
	same(t, fmt.Sprintf("%.7f", status(t, resume(t, cfg, s)).Spent.USD), want)
	same(t, fmt.Sprintf("%.7f", result.USD), want)
}

func TestWhatFailedIsChargedToo(t *testing.T) {
	refused := &provider.Error{Kind: provider.Refused, Usage: provider.Usage{Output: 4}}
	s := newSession(t, lode.Config{Model: priced{plays(
		replies(provider.Reply{Text: "hi", Usage: provider.Usage{Output: 1}, Overhead: provider.Usage{Output: 2}}), fails(refused))}})
	run(t, s, "one")
	is(t, errOf(s.Run(t.Context(), "two")), refused)
	same(t, status(t, s).Spent.USD, 7)
}

func TestABudgetInDollars(t *testing.T) {
	again := provider.Call{Name: "dump", Arguments: "{}"}
	model := priced{plays(costs(2, again), costs(2, again), costs(2))}
	s := create(t, open(t, lode.Config{Model: model, Tools: []lode.Tool{dump(1)}}), lode.Spec{Budget: lode.Budget{USD: 3.5}})
	send(t, s, "go")
	has(t, await(t, s, lode.EventOutOfBudget).Detail, "3.5 usd")
	same(t, status(t, s).Spent.USD, 4)

	ok(t, s.Update(t.Context(), lode.Change{Budget: lode.Budget{USD: 10}}))
	run(t, s, "on")
	_, err := s.Run(t.Context(), "and now no usage is reported")
	has(t, fmt.Sprint(err), "reports no usage")
}

func TestABudgetInDollarsNeedsAPrice(t *testing.T) {
	free, dollar := plays(), lode.Budget{USD: 1}
	e := open(t, lode.Config{Model: free, Models: map[string]provider.Model{"priced": priced{plays()}, "unpriced": free}})
	_, err := e.Create(t.Context(), lode.Spec{Budget: dollar})
	is(t, err, lode.ErrInvalid)
	has(t, fmt.Sprint(err), "price of fake is not known")
	is(t, create(t, e, lode.Spec{}).Update(t.Context(), lode.Change{Budget: dollar}), lode.ErrInvalid)
	is(t, create(t, e, lode.Spec{Model: "priced", Budget: dollar}).Update(t.Context(), lode.Change{Model: "unpriced"}), lode.ErrInvalid)

	// The model of this toolkit is not known until it is called.
	late := lode.Toolkit{Name: "late", Open: func(context.Context, *lode.Env) (*lode.Kit, error) {
		return &lode.Kit{Model: func(context.Context) (provider.Model, error) { return free, nil }}, nil
	}}
	_, err = create(t, open(t, lode.Config{Toolkits: []lode.Toolkit{late}}), lode.Spec{Budget: dollar}).Run(t.Context(), "go")
	has(t, fmt.Sprint(err), "price of fake is not known")
	same(t, len(free.seen()), 0)
}
