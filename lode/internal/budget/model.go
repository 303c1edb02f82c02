package budget

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/lode-agent/lode/provider"
)

// An Account is a session's spending.
type Account interface {
	// Budget returns its limit, and what it has used so far.
	Budget() (limit, used Budget)
	// Charge counts usage that no entry of its log has.
	Charge(provider.Usage, *provider.Price) error
	// Halt returns the error that ends its run, for want of budget.
	Halt(detail string) error
}

// Keep returns a model that is not called once the account's tokens or dollars
// are spent. It charges the account for what is billed beside a reply.
func Keep(m provider.Model, a Account) provider.Model { return model{m, a} }

type model struct {
	provider.Model
	account Account
}

func (m model) Spools(provider.Model) bool { return provider.TakesSpool(m.Model) }

func (m model) Stream(ctx context.Context, req *provider.Request) iter.Seq2[provider.Delta, error] {
	return func(yield func(provider.Delta, error) bool) {
		if err := m.admit(); err != nil {
			yield(provider.Delta{}, err)
			return
		}
		for delta, err := range m.Model.Stream(ctx, req) {
			if failed, ok := errors.AsType[*provider.Error](err); ok {
				err = cmp.Or(m.account.Charge(failed.Usage, m.Info().Price), err)
			} else if err == nil && delta.Reply != nil {
				err = m.settle(delta.Reply)
			}
			if !yield(delta, err) {
				return
			}
		}
	}
}

func (m model) admit() error {
	switch limit, used := m.account.Budget(); {
	case limit.Tokens > 0 && used.Tokens >= limit.Tokens:
		return m.account.Halt(Spent(limit.Tokens, "tokens"))
	case limit.USD > 0 && used.USD >= limit.USD:
		return m.account.Halt(Spent(limit.USD, "usd"))
	case limit.USD > 0 && m.Info().Price == nil:
		return Unpriced(m.Info().Name)
	default:
		return nil
	}
}

func (m model) settle(reply *provider.Reply) error {
	info := m.Info()
	if limit, _ := m.account.Budget(); limit.USD > 0 && reply.Usage.Total() == 0 && info.Price.Cost(provider.Usage{Input: 1, Output: 1}) > 0 {
		return fmt.Errorf("the server of %s reports no usage, so a budget in usd cannot be kept", info.Name)
	}
	return m.account.Charge(reply.Overhead, info.Price)
}
