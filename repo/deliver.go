package repo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"time"
)

// A pace is the times that govern a publish to a busy branch.
type pace struct {
	// shortTurn is for a fetch, a merge and a push. A gate adds twice what it last took.
	shortTurn time.Duration
	// longTurn bounds a first turn. It doubles each time that the publish is overtaken,
	// so a slow gate seldom holds up others, and still gets its work in.
	longTurn time.Duration
	// slowGate is a gate that only those who may push can run in their turn.
	slowGate time.Duration
	// After a lost push, the pause doubles from firstPause to lastPause.
	firstPause, lastPause time.Duration
	// patience is how long a publish goes on being overtaken, apart from its waits in the queue.
	patience time.Duration
	since    func(time.Time) time.Duration // times the gate
}

var defaultPace = pace{
	shortTurn: time.Minute, longTurn: 2 * time.Minute, slowGate: 10 * time.Second,
	firstPause: 100 * time.Millisecond, lastPause: 5 * time.Second, patience: 2 * time.Minute,
	since: time.Since,
}

const (
	minAttempts  = 8 // however long they take
	maxDoublings = 4 // of longTurn
)

type progressKey struct{}

// WithProgress returns a context in which [Checkout.Publish] tells w, a line at a time, what it is waiting for.
func WithProgress(ctx context.Context, w io.Writer) context.Context {
	return context.WithValue(ctx, progressKey{}, w)
}

func sayProgress(ctx context.Context, format string, args ...any) {
	if w, ok := ctx.Value(progressKey{}).(io.Writer); ok {
		fmt.Fprintf(w, format+"\n", args...)
	}
}

// A delivery is one publish's way to the branch.
type delivery struct {
	*Checkout
	work    work
	message string

	place    *place        // in the queue, once it has been joined
	planned  *draft        // the last that was previewed
	gateTook time.Duration // the last time

	overtaken, lostPushes int
	deadline              time.Time // from when it is first overtaken
}

// deliver puts w on the branch, unless the branch turns out to have it already.
// The work is first judged with no turn, so a gate that refuses it or hangs holds
// up nobody. It is judged again, in its turn, only if the branch has moved.
func (c *Checkout) deliver(ctx context.Context, w work, message string) error {
	d := &delivery{Checkout: c, work: w, message: message}
	defer d.leave()
	head, err := c.fetch(ctx)
	for err == nil {
		if d.hasTurn() && !d.mayJudgeInTurn(ctx, head) {
			d.leave()
		}
		var p *push
		if p, err = d.prepare(ctx, head); err != nil || p == nil {
			break
		}
		var landed bool
		if head, landed, err = d.attempt(ctx, head, p); landed {
			break
		}
	}
	return err
}

// attempt pushes p, in its turn, if the branch is still at onto. If not, it returns the head to try next.
func (d *delivery) attempt(ctx context.Context, onto Head, p *push) (next Head, landed bool, err error) {
	if d.queue != nil && !d.hasTurn() {
		if err := d.awaitTurn(ctx); err != nil {
			return next, false, err
		}
		if next, err = d.fetchAgain(ctx, onto); err != nil {
			return next, false, err
		}
		if next.Commit != onto.Commit || next.Branch != onto.Branch {
			return next, false, d.noteOvertaken()
		}
		d.announce(onto, p.Commit)
	}
	if landed, err = d.push(ctx, onto, p); landed || err != nil {
		return next, landed, err
	}
	if err := d.backOff(ctx); err != nil {
		return next, false, err
	}
	next, err = d.fetch(ctx)
	return next, false, err
}

// push returns false and no error if somebody else's came first.
func (d *delivery) push(ctx context.Context, onto Head, p *push) (landed bool, err error) {
	s := d.State()
	s.Progress = progress{Push: p}
	if err := d.save(ctx, s); err != nil {
		return false, err
	}
	pushed, pushErr := d.remote.Push(ctx, d.mirror, onto, p.Commit)
	if pushErr == nil {
		if d.place != nil {
			d.place.pushed(p.Commit)
		}
		d.leave()
		return true, d.land(ctx, *p, pushed)
	}
	// Only the branch can tell a lost race from a refusal or a lost reply.
	now, landed, err := d.settlePush(ctx)
	switch {
	case landed || errors.Is(err, ErrNoBranch):
		return landed, err
	case errors.Is(pushErr, ErrUnconfirmed):
		return false, unconfirmed(pushErr, err == nil && now.Commit != onto.Commit)
	case err != nil || now.Commit == onto.Commit:
		return false, pushErr
	}
	return false, d.noteOvertaken()
}

// unconfirmed leaves it to the caller to publish again, since a commit that
// landed and was undone looks like one that never did.
func unconfirmed(cause error, moved bool) error {
	if moved {
		return fmt.Errorf("%w; the branch has since moved and lacks these changes, so they either never landed or were changed again: publish again to merge them", cause)
	}
	return fmt.Errorf("%w; publish again, which commits only if the branch lacks these changes", cause)
}

// noteOvertaken fails once it is time to give up.
func (d *delivery) noteOvertaken() error {
	if d.overtaken++; d.overtaken == 1 {
		d.deadline = time.Now().Add(d.pace.patience)
	}
	if d.overtaken >= minAttempts && !time.Now().Before(d.deadline) {
		return fmt.Errorf("the branch moved %d times during this publish: publish again", d.overtaken)
	}
	return nil
}

// backOff keeps the turn, since the next in the queue would meet the same writer.
func (d *delivery) backOff(ctx context.Context) error {
	most := min(d.pace.firstPause<<min(d.lostPushes, 16), d.pace.lastPause)
	pause := most - rand.N(most/2+1)
	d.lostPushes++
	sayProgress(ctx, "Somebody else pushed first. Trying again in %v.", pause.Round(10*time.Millisecond))
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// awaitTurn joins the queue, and previews the work while it waits.
func (d *delivery) awaitTurn(ctx context.Context) error {
	defer func(since time.Time) { d.deadline = d.deadline.Add(time.Since(since)) }(time.Now())
	d.leave()
	limit := min(d.pace.shortTurn+2*d.gateTook, d.pace.longTurn<<min(d.overtaken, maxDoublings))
	d.place = d.queue.join(ctx, d.mirror.source, d.owner, limit)
	var tried *plan
	for told := 0; ; {
		n, basis, changed := d.place.ahead()
		if n > 0 && (told == 0 || n <= told/2) {
			told = n
			sayProgress(ctx, "Waiting for %d other publish(es) to this branch.", n)
		}
		if basis != nil && basis != tried {
			tried = basis
			d.previewOn(ctx, basis)
		}
		select {
		case <-d.place.started:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-changed:
		}
	}
}

func (d *delivery) hasTurn() bool { return d.place != nil && d.place.hasTurn() }

func (d *delivery) leave() {
	if d.place != nil {
		d.place.leave()
	}
}

// fetchAgain is fetch, at no cost if the branch can be seen to be still at known.
func (d *delivery) fetchAgain(ctx context.Context, known Head) (Head, error) {
	if known.Commit == d.State().RemoteHead && d.isUnmoved() {
		return known, nil
	}
	return d.fetch(ctx)
}

// mayJudgeInTurn is false for a gate that would outlast the turn, and for a slow
// one if git can tell that the push would be turned away.
func (d *delivery) mayJudgeInTurn(ctx context.Context, head Head) bool {
	if d.gateTook > d.place.limit {
		return false
	}
	g, plain := d.remote.(gitRemote)
	return d.gateTook <= d.pace.slowGate || !plain || g.push(ctx, d.mirror, head.Local, head.Branch, head.Commit, "--dry-run") == nil
}
