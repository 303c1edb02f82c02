package brokered

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// maxPauses bounds the pauses in a row after which no read succeeds. With the
// default backoff they outlast a limit that is counted by the minute.
const maxPauses = 8

// A throttle makes the reads of one fetch slow down together. A round is the
// time between two pauses: its reads that meet a limit cause one pause between
// them, and halve the number of reads at once.
type throttle struct {
	opts Options

	mu      sync.Mutex
	changed chan struct{} // closed and replaced whenever a read may be able to start
	width   int
	active  int
	round   int
	pauses  int // since the last success
	held    int // while above zero, no read starts
	until   time.Time
	waited  time.Duration
}

func newThrottle(opts Options) *throttle {
	return &throttle{opts: opts, changed: make(chan struct{}), width: opts.Parallel}
}

// enter waits until a read may start, and returns its round. The read then calls leave.
func (t *throttle) enter(ctx context.Context) (round int, err error) {
	for ctx.Err() == nil {
		t.mu.Lock()
		round, changed, pause := t.round, t.changed, time.Until(t.until)
		free := pause <= 0 && t.held == 0 && t.active < t.width
		if free {
			t.active++
		}
		t.mu.Unlock()
		if free {
			return round, nil
		}
		var resume <-chan time.Time
		if pause > 0 {
			resume = time.After(pause)
		}
		select {
		case <-ctx.Done():
		case <-changed:
		case <-resume:
		}
	}
	return 0, context.Cause(ctx)
}

func (t *throttle) leave(round int, succeeded bool) {
	t.update(func() {
		t.active--
		if succeeded && round == t.round {
			t.pauses = 0
		}
	})
}

// hold keeps reads from starting until release is called.
func (t *throttle) hold() (release func()) {
	t.update(func() { t.held++ })
	return func() { t.update(func() { t.held-- }) }
}

// endRound ends the round, and reports false if another read already has.
func (t *throttle) endRound(round int) (first bool) {
	t.update(func() {
		if first = round == t.round; first {
			t.round, t.pauses, t.width = round+1, t.pauses+1, max(t.width/2, 1)
		}
	})
	return first
}

// pause stops all reads for as long as the limit needs. It fails, with no
// wait, if that would be too long.
func (t *throttle) pause(l limit) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pauses > maxPauses {
		return fmt.Errorf("it went on through %d pauses, %v in all", maxPauses, t.waited.Round(time.Second))
	}
	longest, wait := t.opts.Retry.MaxWait, l.asked
	if wait == 0 {
		wait = l.backoff << max(t.pauses-1, 0)
		if longest > 0 {
			wait = min(wait, longest)
		}
	}
	added := max(wait-max(time.Until(t.until), 0), 0)
	if t.waited+added > t.opts.RateLimitWait || longest > 0 && wait > longest {
		return fmt.Errorf("try again in %v, which is too long to wait here", wait.Round(time.Second))
	}
	if added > 0 {
		t.until, t.waited = time.Now().Add(wait), t.waited+added
	}
	return nil
}

func (t *throttle) update(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	close(t.changed)
	t.changed = make(chan struct{})
}
