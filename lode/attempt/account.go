package attempt

import (
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/budget"
	"github.com/lode-agent/lode/provider"
)

// Bounds on a reply's room, in tokens, when the budget is tight.
const (
	// A call waits for others to end rather than start with less than this.
	usefulReply = 4096
	// With less than this, the budget counts as spent.
	leastReply = 256
)

// A Cost is what attempts have spent.
type Cost struct {
	// Budget has the tokens that servers reported, and their price if it is known.
	lode.Budget
	// Unreported counts the model calls whose usage no server told, such as those
	// of losers that were cut off. They may be billed, so an estimate of each is
	// held against the limit.
	Unreported int `json:"unreported,omitzero"`
}

// An amount is the size and the price of model calls.
type amount struct {
	tokens int64
	usd    float64
}

func (a amount) plus(b amount) amount {
	return amount{a.tokens + b.tokens, budget.AddUSD(a.usd, b.usd)}
}

func (a amount) minus(b amount) amount { return a.plus(amount{-b.tokens, -b.usd}) }

// An account is a limit, and what has been spent or set aside.
type account struct {
	limit lode.Budget

	mu       sync.Mutex
	cost     Cost
	used     amount        // cost, and the estimates for unreported calls
	reserved amount        // for the calls in flight
	calls    int           // in flight
	settled  chan struct{} // closed and replaced when one ends
	attempts int           // of the tasks in progress
	since    time.Time     // when attempts last rose from zero
}

func newAccount(limit lode.Budget) *account {
	return &account{limit: limit, settled: make(chan struct{})}
}

func (a *account) total() Cost {
	a.mu.Lock()
	defer a.mu.Unlock()
	cost := a.cost
	if a.attempts > 0 {
		cost.Seconds += time.Since(a.since).Seconds()
	}
	return cost
}

func spent[N int64 | float64](limit N, unit string) error {
	return &lode.Halt{Reason: lode.EventOutOfBudget, Detail: budget.Spent(limit, unit)}
}

// A tab is one task's use of the account.
type tab struct {
	*account
	size  int // its attempts
	began time.Time
	own   Cost // guarded by the account's mu
}

func (a *account) open(attempts int) *tab {
	a.mu.Lock()
	defer a.mu.Unlock()
	t := &tab{account: a, size: attempts, began: time.Now()}
	if a.attempts == 0 {
		a.since = t.began
	}
	a.attempts += attempts
	return t
}

func (t *tab) close() Cost {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.attempts -= t.size; t.attempts == 0 {
		t.cost.Seconds += time.Since(t.since).Seconds()
	}
	t.own.Seconds = time.Since(t.began).Seconds()
	return t.own
}

func (t *tab) withDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	if t.limit.Seconds == 0 {
		return ctx, func() {}
	}
	left := time.Duration((t.limit.Seconds - t.total().Seconds) * float64(time.Second))
	return context.WithTimeoutCause(ctx, left, spent(t.limit.Seconds, "seconds"))
}

func (t *tab) chargeCredits(credits int64) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.limit.Credits > 0 && credits > t.limit.Credits-t.cost.Credits {
		return spent(t.limit.Credits, "credits")
	}
	t.cost.Credits += credits
	t.own.Credits += credits
	return nil
}

// A call is a request to a model, in tokens.
type call struct {
	input, reply int
	price        *provider.Price
}

// most assumes that none of the input is read from a cache, and that all is written to one if that is dearer.
func (c call) most() amount {
	plain, cached := provider.Usage{Input: c.input, Output: c.reply}, provider.Usage{CacheWrite: c.input, Output: c.reply}
	return amount{int64(c.input + c.reply), max(c.price.Cost(plain), c.price.Cost(cached))}
}

// room returns how long a reply to c could be with one of so many shares of what
// is not taken, and the error that names the part of the limit which decides that.
func (a *account) room(c call, taken amount, shares int) (tokens int, tightest error) {
	c.reply = 0
	input, room := c.most(), float64(math.MaxInt32)
	tooLittle := func(limit any, unit string) error {
		return &lode.Halt{Reason: lode.EventOutOfBudget, Detail: fmt.Sprintf("The budget of %v %s has too little left for another model call.", limit, unit)}
	}
	if limit := a.limit.Tokens; limit > 0 {
		room, tightest = min(room, float64((limit-taken.tokens)/int64(shares)-input.tokens)), tooLittle(limit, "tokens")
	}
	if limit := a.limit.USD; limit > 0 {
		left, each := (limit-taken.usd)/float64(shares)-input.usd, c.price.Cost(provider.Usage{Output: 1})
		if left < room*each {
			room, tightest = left/each, tooLittle(limit, "usd")
		}
	}
	return int(max(room, 0)), tightest
}

// reserve sets aside the most that c can cost, and returns it with the reply that there is room for.
func (a *account) reserve(ctx context.Context, c call) (call, error) {
	for ctx.Err() == nil {
		a.mu.Lock()
		free, tightest := a.room(c, a.used.plus(a.reserved), 1)
		if free >= min(c.reply, usefulReply) || a.calls == 0 && free >= leastReply {
			share, _ := a.room(c, a.used, a.attempts)
			c.reply = min(c.reply, free, max(share, usefulReply))
			a.reserved = a.reserved.plus(c.most())
			a.calls++
			a.mu.Unlock()
			return c, nil
		}
		alone, settled := a.calls == 0, a.settled
		a.mu.Unlock()
		if alone {
			return c, tightest
		}
		select {
		case <-settled:
		case <-ctx.Done():
		}
	}
	return c, context.Cause(ctx)
}

// settle ends a call that was reserved. The estimate is zero unless some of its usage went unreported.
func (t *tab) settle(c call, usage provider.Usage, estimate amount) {
	t.mu.Lock()
	defer t.mu.Unlock()
	reported := amount{int64(usage.Total()), c.price.Cost(usage)}
	for _, cost := range []*Cost{&t.cost, &t.own} {
		cost.Tokens, cost.USD = cost.Tokens+reported.tokens, budget.AddUSD(cost.USD, reported.usd)
		if estimate != (amount{}) {
			cost.Unreported++
		}
	}
	t.used, t.reserved = t.used.plus(reported).plus(estimate), t.reserved.minus(c.most())
	t.calls--
	close(t.settled)
	t.settled = make(chan struct{})
}
