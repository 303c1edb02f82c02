package lode

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider"
)

// A Budget is what a session may spend over all its runs, or what it has spent.
// As a limit, zero means none.
type Budget struct {
	// Tokens counts every model call, summaries and sub-agents included. It is
	// checked before each, so the last call can take the total past it.
	Tokens int64 `json:"tokens,omitzero"`
	// Credits counts what is reported to [policy.Charge], such as each attempt
	// at a brokered model call. It is never exceeded.
	Credits int64 `json:"credits,omitzero"`
	// Seconds counts the time in runs. When it is up, the call in progress is canceled.
	Seconds float64 `json:"seconds,omitzero"`
	// USD counts the same calls as Tokens, and is checked likewise, in US dollars
	// at the model's price. As a limit it is refused if that price is not known.
	USD float64 `json:"usd,omitzero"`
}

// EventOutOfBudget ends a run that has used up a part of its [Budget].
// The run's error is a [*Halt].
const EventOutOfBudget EventKind = "out_of_budget"

func (b Budget) check() error {
	const century = 100 * 365 * 24 * 3600
	if b.Tokens < 0 || b.Credits < 0 || !(b.Seconds >= 0 && b.Seconds <= century) || !(b.USD >= 0 && b.USD <= math.MaxFloat64) {
		return invalidf("a budget cannot be negative, or longer than a century")
	}
	return nil
}

// Budget reads the member "budget". A zero in it is refused, since it could be
// meant as "nothing" or as "no limit".
func (f Fields) Budget() (Budget, error) {
	var (
		parts Fields
		b     Budget
	)
	if err := f.Decode("budget", &parts); err != nil {
		return b, invalidf("%w", err)
	}
	for name := range parts {
		var amount *float64
		if parts.Decode(name, &amount) != nil || amount != nil && *amount <= 0 || !slices.Contains([]string{"tokens", "credits", "seconds", "usd"}, name) {
			return b, invalidf("budget.%.64s: a budget has tokens, credits, seconds and usd, each a number above 0", name)
		}
	}
	if err := f.Decode("budget", &b); err != nil {
		return b, invalidf("%w", err)
	}
	return b, b.check()
}

func spent[N int64 | float64](unit string, limit N) *Halt {
	return &Halt{EventOutOfBudget, fmt.Sprintf("The budget of %v %s is spent.", limit, unit)}
}

func (r *loadedSession) budgetHooks() Hooks {
	return Hooks{
		Run:   r.meterCredits,
		Model: func(m provider.Model) provider.Model { return budgeted{m, r} },
	}
}

func (r *loadedSession) budget() (limit, used Budget) {
	m := r.snapshot()
	return m.Budget, m.spent(time.Now())
}

// spent counts in the run in progress, up to a time.
func (m *meta) spent(until time.Time) Budget {
	used := m.Spent
	if m.Since != 0 {
		used.Seconds += float64(max(0, until.UnixMilli()-m.Since)) / 1000
	}
	return used
}

// setDeadline has the run canceled when the budget's seconds, as they are now,
// are up. The caller holds r.mu.
func (r *loadedSession) setDeadline() {
	op, limit := r.operation, r.meta.Budget.Seconds
	if op == nil {
		return
	} else if op.deadline != nil {
		op.deadline.Stop()
	}
	stop := func() { op.cancel(spent("seconds", limit)) }
	switch left := limit - r.meta.spent(time.Now()).Seconds; {
	case limit == 0 || r.meta.state() != StateRunning:
	case left <= 0:
		stop()
	default:
		op.deadline = time.AfterFunc(time.Duration(left*float64(time.Second)), stop)
	}
}

// meterCredits cancels the run when its credits are up.
func (r *loadedSession) meterCredits(outer context.Context, next func(context.Context) error) error {
	ctx, halt := context.WithCancelCause(outer)
	defer halt(nil)
	err := next(policy.WithMeter(ctx, func(credits int64) error {
		return r.update(func(t *transaction) error {
			if limit := t.meta.Budget.Credits; limit > 0 && credits > limit-t.meta.Spent.Credits {
				halt(spent("credits", limit))
				return context.Cause(ctx)
			}
			t.meta.Spent.Credits += credits
			return nil
		})
	}))
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
