package lode

import (
	"testing"
	"time"
)

func TestWhichEventMayFollowWhich(t *testing.T) {
	q := &Question{}
	events := []transition{
		{kind: EventCheckoutStarted}, {kind: EventCheckoutReady}, {kind: EventCheckoutFailed}, {kind: EventRunStarted},
		{kind: EventQuestion, question: q}, {kind: EventFinished}, {kind: EventAborted}, {kind: "a hook's own"},
	}
	const no, opening, failed, idle, running, waiting = SessionState(""), StateOpening, StateFailed, StateIdle, StateRunning, StateWaiting
	for _, c := range []struct {
		from meta
		want []SessionState // for each event
	}{
		{meta{Checkout: CheckoutOpening}, []SessionState{no, idle, failed, no, no, no, no, no}},
		{meta{Checkout: CheckoutFailed}, []SessionState{opening, no, no, no, no, no, no, no}},
		{meta{Checkout: CheckoutReady}, []SessionState{opening, no, no, running, no, no, no, no}},
		{meta{Checkout: CheckoutReady, Running: true}, []SessionState{no, no, no, no, waiting, idle, idle, idle}},
		{meta{Checkout: CheckoutReady, Question: q}, []SessionState{no, no, no, running, no, idle, idle, idle}},
		{meta{Checkout: CheckoutReady, Question: q, Running: true}, []SessionState{no, no, no, running, no, idle, idle, idle}},
	} {
		for i, event := range events {
			m := c.from
			err := m.enter(event)
			if want := c.want[i]; want == no && (err == nil || m.state() != c.from.state()) || want != no && m.state() != want {
				t.Errorf("%s, then %s: got %s, %v; want %q", c.from.state(), event.kind, m.state(), err, want)
			}
		}
	}
}

func TestTimeSpentWaitingForAnAnswerIsNotCounted(t *testing.T) {
	m := meta{Checkout: CheckoutReady}
	for i, event := range []transition{{kind: EventRunStarted}, {kind: EventQuestion, question: &Question{}, midCall: true}, {kind: EventRunStarted}, {kind: EventFinished}} {
		event.time = time.Unix(int64(1+10*i), 0)
		if err := m.enter(event); err != nil {
			t.Fatal(err)
		}
	}
	if m.Spent.Seconds != 20 {
		t.Errorf("got %v seconds, want 20", m.Spent.Seconds)
	}
}
