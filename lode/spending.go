package lode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"math"

	"github.com/lode-agent/lode/provider"
)

// addUSD rounds to a billionth of a dollar, so that sums print as people expect.
func addUSD(a, b float64) float64 { return math.Round((a+b)*1e9) / 1e9 }

func unpriced(model string) string {
	return fmt.Sprintf("the price of %s is not known, so a budget in usd cannot be kept: give the model a price, or use a budget in tokens", model)
}

// checkPrice refuses a budget in dollars that could not be kept.
func (e *Engine) checkPrice(t *transaction) error {
	if t.meta.Budget.USD == 0 {
		return nil
	}
	if info, ok := e.modelInfo(t); ok && info.Price == nil {
		return invalidf("%s", unpriced(info.Name))
	}
	return nil
}

// charge counts usage that no entry of the log has.
func (r *loadedSession) charge(u provider.Usage, price *provider.Price) error {
	if u.Total() == 0 {
		return nil
	}
	return r.update(func(t *transaction) error {
		t.meta.use(u, price.Cost(u))
		return nil
	})
}

// budgeted is a model that is not called once the session's tokens or dollars
// are spent. It charges the session for what is billed beside a reply.
type budgeted struct {
	provider.Model
	session *loadedSession
}

func (b budgeted) Stream(ctx context.Context, req *provider.Request) iter.Seq2[provider.Delta, error] {
	return func(yield func(provider.Delta, error) bool) {
		if err := b.checkBudget(); err != nil {
			yield(provider.Delta{}, err)
			return
		}
		for delta, err := range b.Model.Stream(ctx, req) {
			if failed, ok := errors.AsType[*provider.Error](err); ok {
				err = cmp.Or(b.session.charge(failed.Usage, b.Info().Price), err)
			} else if err == nil && delta.Reply != nil {
				err = b.settle(delta.Reply)
			}
			if !yield(delta, err) {
				return
			}
		}
	}
}

func (b budgeted) checkBudget() error {
	switch limit, used := b.session.budget(); {
	case limit.Tokens > 0 && used.Tokens >= limit.Tokens:
		return spent("tokens", limit.Tokens)
	case limit.USD > 0 && used.USD >= limit.USD:
		return spent("usd", limit.USD)
	case limit.USD > 0 && b.Info().Price == nil:
		return errors.New(unpriced(b.Info().Name))
	default:
		return nil
	}
}

func (b budgeted) settle(reply *provider.Reply) error {
	info := b.Info()
	if limit, _ := b.session.budget(); limit.USD > 0 && reply.Usage.Total() == 0 && info.Price.Cost(provider.Usage{Input: 1, Output: 1}) > 0 {
		return fmt.Errorf("the server of %s reports no usage, so a budget in usd cannot be kept", info.Name)
	}
	return b.session.charge(reply.Overhead, info.Price)
}
