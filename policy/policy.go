package policy

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
)

var (
	// ErrDenied means that the policy does not allow the tool.
	ErrDenied = errors.New("denied by the session tool policy")
	// ErrBadWitness means that a witness is zero, already spent, or was
	// issued for another tool or by another policy.
	ErrBadWitness = errors.New("no valid witness")
)

// A Policy says what may run now. No method widens it.
// It is safe for concurrent use.
type Policy struct {
	parent *Policy

	mu      sync.RWMutex
	allowed Allowlist
}

// New returns a policy that allows what every one of the lists allows.
func New(lists ...Allowlist) *Policy {
	p := new(Policy)
	for _, list := range lists {
		p.Narrow(list)
	}
	return p
}

// Child returns a policy that allows what both list and p allow, now and
// after p is narrowed. Narrowing the child leaves p as it is.
func (p *Policy) Child(list Allowlist) *Policy {
	return &Policy{parent: p, allowed: list}
}

// Narrow removes, for good, whatever list does not allow.
// Once it returns, no witness for a removed tool can be spent.
func (p *Policy) Narrow(list Allowlist) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.allowed = p.allowed.Intersect(list)
}

// Allowed returns what the policy allows now.
func (p *Policy) Allowed() Allowlist {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if p.parent == nil {
		return p.allowed
	}
	return p.parent.Allowed().Intersect(p.allowed)
}

// A Witness is the proof that a policy permitted one call of one tool.
// Its copies share that single use.
type Witness struct {
	grant *grant
}

type grant struct {
	policy *Policy
	tool   string
	spent  atomic.Bool
}

// Permit returns a witness for one call of the named tool, or an error that
// wraps [ErrDenied].
func (p *Policy) Permit(name string) (Witness, error) {
	if err := p.check(name); err != nil {
		return Witness{}, err
	}
	return Witness{&grant{policy: p, tool: name}}, nil
}

// Spend uses up w to start a call of the named tool. The error wraps
// [ErrBadWitness], or [ErrDenied] if the tool was removed since w was issued.
func (p *Policy) Spend(w Witness, name string) error {
	g := w.grant
	if g == nil || g.policy != p || g.tool != name || g.spent.Swap(true) {
		return fmt.Errorf("tool %q has %w", name, ErrBadWitness)
	}
	return p.check(name)
}

func (p *Policy) check(name string) error {
	if !p.Allowed().Allows(name) {
		return fmt.Errorf("tool '%s' is %w", name, ErrDenied)
	}
	return nil
}
