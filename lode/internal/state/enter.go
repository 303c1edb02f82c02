package state

import (
	"fmt"
	"slices"
	"time"
)

// A Phase says what a session is doing.
type Phase string

// The phases. A run that fails leaves the session idle.
const (
	Opening Phase = "opening" // the checkout is in progress
	Failed  Phase = "failed"  // the checkout failed
	Waiting Phase = "waiting" // a question is pending
	Running Phase = "running"
	Idle    Phase = "idle"
)

// A CheckoutState says how far a session's checkout has come.
// A session that needs none is ready.
type CheckoutState string

// The states.
const (
	CheckoutOpening CheckoutState = "opening"
	CheckoutReady   CheckoutState = "ready"
	CheckoutFailed  CheckoutState = "failed"
)

// An Ending locates the latest run in the log, and says how it ended if it has.
type Ending struct {
	From   int       `json:"from"`
	To     int       `json:"to"`
	Reason EventKind `json:"reason"`
	Detail string    `json:"detail"`
	// Dismissed says that a person has seen how it ended, and wants nothing done.
	Dismissed bool `json:"dismissed,omitzero"`
}

// A Transition is an event that changes a session's state. Any kind that
// [Meta.Enter] does not name ends a run as a failure.
type Transition struct {
	Kind     EventKind
	Detail   string
	Question *Question // for EventQuestion
	MidCall  bool      // a call waits for the answer, so its run is not over
	time     time.Time
}

// Enter is the one function that changes a session's state. It fails, and
// changes nothing, if the event cannot happen now.
func (m *Meta) Enter(t Transition) error {
	next, from := *m, []Phase{Running, Waiting}
	next.Running, next.Question, next.Error, next.Since = false, nil, "", 0
	next.Ending, next.Spent = Ending{From: m.Ending.From, To: m.Entries, Reason: t.Kind, Detail: t.Detail}, m.SpentBy(t.time)
	switch t.Kind {
	case EventCheckoutStarted:
		from, next.Checkout, next.Ending = []Phase{Idle, Failed}, CheckoutOpening, Ending{}
	case EventCheckoutReady:
		from, next.Checkout, next.Ending = []Phase{Opening}, CheckoutReady, Ending{}
	case EventCheckoutFailed:
		from, next.Checkout, next.Error = []Phase{Opening}, CheckoutFailed, t.Detail
	case EventRunStarted:
		from, next.Running, next.Since, next.Ending = []Phase{Idle, Waiting}, true, t.time.UnixMilli(), Ending{From: m.Ending.From}
		if !m.Running { // or else the same run goes on
			next.Ending.From, next.Steps, next.Unpublished, next.Changed = m.Entries, 0, nil, nil
		}
	case EventQuestion:
		from, next.Running, next.Question = []Phase{Running}, t.MidCall, t.Question
	case EventFinished, EventAborted, EventInterrupted:
	default:
		next.Error = t.Detail
	}
	if !slices.Contains(from, m.Phase()) {
		return fmt.Errorf("the event %s cannot come while the session is %s", t.Kind, m.Phase())
	}
	*m = next
	return nil
}

// Phase returns what the session is doing.
func (m *Meta) Phase() Phase {
	switch {
	case m.Checkout == CheckoutOpening:
		return Opening
	case m.Checkout == CheckoutFailed:
		return Failed
	case m.Question != nil:
		return Waiting
	case m.Running:
		return Running
	}
	return Idle
}

// Busy reports whether a run or a checkout is, or was left, in progress.
func (m *Meta) Busy() bool { return m.Running || m.Checkout == CheckoutOpening }

// AtRest reports whether nothing more will happen until the user speaks.
func (m *Meta) AtRest() bool { return !m.Busy() || m.Question != nil }
