package lode

import (
	"fmt"
	"slices"
	"time"
)

// A SessionState says what a session is doing.
type SessionState string

// The states. A run that fails leaves the session idle, with [Status.Error] set.
const (
	StateOpening SessionState = "opening" // the checkout is in progress
	StateFailed  SessionState = "failed"  // the checkout failed
	StateWaiting SessionState = "waiting" // a question is pending
	StateRunning SessionState = "running"
	StateIdle    SessionState = "idle"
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

// ending locates the latest run in the log, and says how it ended if it has.
type ending struct {
	From   int       `json:"from"`
	To     int       `json:"to"`
	Reason EventKind `json:"reason"`
	Detail string    `json:"detail"`
}

// A transition is an event that changes a session's state. Any kind that
// [meta.enter] does not name ends a run as a failure.
type transition struct {
	kind     EventKind
	detail   string
	question *Question // for EventQuestion
	midCall  bool      // a call waits for the answer, so its run is not over
	time     time.Time
}

// enter is the one function that changes a session's state. It fails, and
// changes nothing, if the event cannot happen now.
func (m *meta) enter(t transition) error {
	next, from := *m, []SessionState{StateRunning, StateWaiting}
	next.Running, next.Question, next.Error, next.Since = false, nil, "", 0
	next.Ending, next.Spent = ending{m.Ending.From, m.Entries, t.kind, t.detail}, m.spent(t.time)
	switch t.kind {
	case EventCheckoutStarted:
		from, next.Checkout, next.Ending = []SessionState{StateIdle, StateFailed}, CheckoutOpening, ending{}
	case EventCheckoutReady:
		from, next.Checkout, next.Ending = []SessionState{StateOpening}, CheckoutReady, ending{}
	case EventCheckoutFailed:
		from, next.Checkout, next.Error = []SessionState{StateOpening}, CheckoutFailed, t.detail
	case EventRunStarted:
		from, next.Running, next.Since, next.Ending = []SessionState{StateIdle, StateWaiting}, true, t.time.UnixMilli(), ending{From: m.Ending.From}
		if !m.Running { // or else the same run goes on
			next.Ending.From, next.Steps, next.Unpublished = m.Entries, 0, nil
		}
	case EventQuestion:
		from, next.Running, next.Question = []SessionState{StateRunning}, t.midCall, t.question
	case EventFinished, EventAborted, EventInterrupted:
	default:
		next.Error = t.detail
	}
	if !slices.Contains(from, m.state()) {
		return fmt.Errorf("the event %s cannot come while the session is %s", t.kind, m.state())
	}
	*m = next
	return nil
}

func (m *meta) state() SessionState {
	switch {
	case m.Checkout == CheckoutOpening:
		return StateOpening
	case m.Checkout == CheckoutFailed:
		return StateFailed
	case m.Question != nil:
		return StateWaiting
	case m.Running:
		return StateRunning
	}
	return StateIdle
}

// busy reports whether a run or a checkout is, or was left, in progress.
func (m *meta) busy() bool { return m.Running || m.Checkout == CheckoutOpening }

// atRest reports whether nothing more will happen until the user speaks.
func (m *meta) atRest() bool { return !m.busy() || m.Question != nil }
