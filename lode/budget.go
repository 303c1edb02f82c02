package lode

import (
	"context"
	"time"

	"github.com/lode-agent/lode/lode/internal/budget"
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

// checkPrice refuses a budget in dollars that could not be kept.
func (e *Engine) checkPrice(t *transaction) error {
	if t.Meta.Budget.USD == 0 {
		return nil
	} else if info, ok := e.modelInfo(t); ok && info.Price == nil {
		return invalid(budget.Unpriced(info.Name))
	}
	return nil
}

func outOfBudget(detail string) error { return &Halt{EventOutOfBudget, detail} }

func (sessionLog) Halt(detail string) error { return outOfBudget(detail) }

func (l sessionLog) Budget() (limit, used budget.Budget) {
	m := l.snapshot()
	return m.Budget, m.SpentBy(time.Now())
}

func (l sessionLog) Charge(u provider.Usage, price *provider.Price) error {
	if u.Total() == 0 {
		return nil
	}
	return l.update(func(t *transaction) error {
		t.Meta.Use(u, price.Cost(u))
		return nil
	})
}

// setDeadline has the run canceled when the budget's seconds, as they are now,
// are up. The caller holds r.mu.
func (r *loadedSession) setDeadline() {
	op, limit := r.operation, r.Meta.Budget.Seconds
	if op == nil {
		return
	} else if op.deadline != nil {
		op.deadline.Stop()
	}
	stop := func() { op.cancel(outOfBudget(budget.Spent(limit, "seconds"))) }
	switch left := limit - r.Meta.SpentBy(time.Now()).Seconds; {
	case limit == 0 || r.Meta.Phase() != StateRunning:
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
			if limit := t.Meta.Budget.Credits; limit > 0 && credits > limit-t.Meta.Spent.Credits {
				halt(outOfBudget(budget.Spent(limit, "credits")))
				return context.Cause(ctx)
			}
			t.Meta.Spent.Credits += credits
			return nil
		})
	}))
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
