package liaisontest

import (
	"net/http"
	"slices"
)

// A Fault makes chosen calls go wrong. All but Before and LoseReply apply only
// to a call that has passed the broker's own checks.
type Fault struct {
	// Operation and View choose the calls, as in [Call]. Empty matches any.
	Operation, View string
	// Skip is how many of those calls go by untouched first.
	Skip int
	// Times is how many are then affected. Zero means one; a negative number, all.
	Times int

	// Before runs ahead of the checks. It may block, advance the clock, revoke
	// warrants or move a branch.
	Before func()
	// Refuse is a code, such as "upstream_failed", given before the provider is reached.
	Refuse string
	// Status, with Header and Body, is the provider's answer in place of doing
	// the work. It is relayed and charged, except in a repository call of
	// several steps, where it becomes "resource_denied".
	Status int
	Header http.Header
	Body   string
	// RefuseAfter is a code, such as "budget_unavailable", given after the call took effect.
	RefuseAfter string
	// LoseReply drops the connection after the call took effect and was charged.
	LoseReply bool
}

// Inject adds a fault. A call is claimed by the oldest fault that matches it.
// The returned function withdraws what is left of the fault.
func (b *Broker) Inject(f Fault) (withdraw func()) {
	if f.Times == 0 {
		f.Times = 1
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.faults = append(b.faults, &f)
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		f.Times = 0
	}
}

// faultFor returns the fault that claims the call, or the zero Fault.
func (b *Broker) faultFor(call *Call) Fault {
	b.mu.Lock()
	defer b.mu.Unlock()
	i := slices.IndexFunc(b.faults, func(f *Fault) bool {
		return f.Times != 0 && (f.Operation == "" || f.Operation == call.Operation) && (f.View == "" || f.View == call.View)
	})
	if i < 0 {
		return Fault{}
	}
	f := b.faults[i]
	if f.Skip > 0 {
		f.Skip--
		return Fault{}
	}
	f.Times--
	return *f
}
