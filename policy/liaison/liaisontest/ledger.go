package liaisontest

import (
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
)

// A Call is one line of the ledger. It is written before the client is answered.
type Call struct {
	Provider  string
	Operation string
	// View is a repository call's "branch", "tree", "file", "ancestry", "metadata" or "commit".
	View      string
	Selector  []string
	Payload   string
	Org       string
	WarrantID string
	// Session and Initiator come from the call's context, if it had one.
	Session, Initiator string

	// Status is the provider's status, if its answer was relayed.
	Status int
	// Refusal is the code of a refusal, and Why the reason that liaison would keep to itself.
	Refusal, Why string
	// Charged is the number of credits taken.
	Charged int
	// Lost reports that the connection was dropped in place of the answer.
	Lost bool
}

// String describes the call and its outcome in a line.
func (c Call) String() string {
	what := strings.Join(strings.Fields(c.Operation+" "+c.View+" "+strings.Join(c.Selector, "/")), " ")
	if c.Refusal != "" {
		return fmt.Sprintf("%s: %s: %s", what, c.Refusal, c.Why)
	}
	return fmt.Sprintf("%s: %d", what, c.Status)
}

// Calls returns the ledger, in the order in which the calls ended.
func (b *Broker) Calls() []Call {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.calls)
}

// Refused returns the calls that were refused.
func (b *Broker) Refused() []Call {
	return slices.DeleteFunc(b.Calls(), func(c Call) bool { return c.Refusal == "" })
}

// Charged returns the credits taken so far, from all organizations.
func (b *Broker) Charged() int {
	total := 0
	for _, call := range b.Calls() {
		total += call.Charged
	}
	return total
}

// Peak returns the greatest number of calls that were in progress at once.
func (b *Broker) Peak() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.peak
}

// SetCredits sets an organization's balance. Until then it never runs out.
func (b *Broker) SetCredits(org string, credits int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.credits[org] = credits
}

var uuidPattern = regexp.MustCompile(`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)

// hold takes a call's cost from the balance, for release to give back if the call is refused.
func (b *Broker) hold(org, run string, cost *big.Int) (int, *refusal) {
	if !uuidPattern.MatchString(org) || !uuidPattern.MatchString(run) {
		return 0, refuse(budgetUnavailable, "the ledger needs UUIDs, not orgId %q and runId %q", org, run)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	balance, limited := b.credits[org]
	held := int(cost.Int64())
	if !cost.IsInt64() || limited && held > balance {
		return 0, refuse(budgetUnavailable, "the organization does not have %v credits", cost)
	}
	if limited {
		b.credits[org] -= held
	}
	return held, nil
}

func (b *Broker) release(org string, held int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, limited := b.credits[org]; limited {
		b.credits[org] += held
	}
}

// begin counts a call as in progress, unless the broker is closing.
func (b *Broker) begin() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.life.Err() != nil {
		return false
	}
	b.running.Add(1)
	b.inFlight++
	b.peak = max(b.peak, b.inFlight)
	return true
}

func (b *Broker) end(call *Call) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.calls = append(b.calls, *call)
	b.inFlight--
	b.running.Done()
}
