package state

import (
	"testing"
	"time"
)

func TestWhichEventMayFollowWhich(t *testing.T) {
	q := &Question{}
	events := []Transition{
		{Kind: EventCheckoutStarted}, {Kind: EventCheckoutReady}, {Kind: EventCheckoutFailed}, {Kind: EventRunStarted},
		{Kind: EventQuestion, Question: q}, {Kind: EventFinished}, {Kind: EventAborted}, {Kind: "a hook's own"},
	}
	const no, opening, failed, idle, running, waiting = Phase(""), Opening, Failed, Idle, Running, Waiting
	for _, c := range []struct {
		from Meta
		want []Phase // for each event
	}{
		{Meta{Checkout: CheckoutOpening}, []Phase{no, idle, failed, no, no, no, no, no}},
		{Meta{Checkout: CheckoutFailed}, []Phase{opening, no, no, no, no, no, no, no}},
		{Meta{Checkout: CheckoutReady}, []Phase{opening, no, no, running, no, no, no, no}},
		{Meta{Checkout: CheckoutReady, Running: true}, []Phase{no, no, no, no, waiting, idle, idle, idle}},
		{Meta{Checkout: CheckoutReady, Question: q}, []Phase{no, no, no, running, no, idle, idle, idle}},
		{Meta{Checkout: CheckoutReady, Question: q, Running: true}, []Phase{no, no, no, running, no, idle, idle, idle}},
	} {
		for i, event := range events {
			m := c.from
			err := m.Enter(event)
			if want := c.want[i]; want == no && (err == nil || m.Phase() != c.from.Phase()) || want != no && m.Phase() != want {
				t.Errorf("%s, then %s: got %s, %v; want %q", c.from.Phase(), event.Kind, m.Phase(), err, want)
			}
		}
	}
}

func TestTimeSpentWaitingForAnAnswerIsNotCounted(t *testing.T) {
	m := Meta{Checkout: CheckoutReady}
	for i, event := range []Transition{{Kind: EventRunStarted}, {Kind: EventQuestion, Question: &Question{}, MidCall: true}, {Kind: EventRunStarted}, {Kind: EventFinished}} {
		event.time = time.Unix(int64(1+10*i), 0)
		if err := m.Enter(event); err != nil {
			t.Fatal(err)
		}
	}
	if m.Spent.Seconds != 20 {
		t.Errorf("got %v seconds, want 20", m.Spent.Seconds)
	}
}
