package liaison

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// While a call waits, it asks its source at intervals that grow between these.
const (
	firstPause = 20 * time.Millisecond
	lastPause  = time.Second
)

// A Route is a broker, and whose credentials to present to it. It is safe for
// concurrent use.
type Route struct {
	client *Client
	source Source
}

// Route returns the route that presents whatever source holds at the time.
func (c *Client) Route(source Source) *Route { return &Route{c, source} }

// Do makes one attempt at a call, with the current warrant for its operation.
// The error is a [*Refusal], wraps [ErrNoReply], or else means that nothing was
// sent.
//
// With [Options.Wait], a call refused as expired is made again once the source
// has another warrant. That repeats nothing: expiry is checked on admission.
func (r *Route) Do(ctx context.Context, call Call) (*Reply, error) {
	if err := call.check(); err != nil {
		return nil, fmt.Errorf("the broker would refuse this call: %w", err)
	}
	var (
		reply   *Reply
		tried   string // the warrant last sent
		outcome error  // and how that ended
	)
	err := r.withCredentials(ctx, func(creds Credentials) error {
		w, err := creds.For(call.Operation)
		if err != nil {
			return err
		}
		if w.text.Reveal() != tried {
			tried = w.text.Reveal()
			reply, outcome = r.client.charged(ctx, call, creds, w)
		}
		return outcome
	})
	return reply, err
}

// Identity returns whose credentials the route presents.
func (r *Route) Identity(ctx context.Context) (Identity, error) {
	var identity Identity
	err := r.withCredentials(ctx, func(creds Credentials) error {
		identity = creds.Identity()
		return nil
	})
	return identity, err
}

// withCredentials calls use with the current credentials, and again while they
// are stale and there is time to wait.
func (r *Route) withCredentials(ctx context.Context, use func(Credentials) error) error {
	err := r.try(ctx, use)
	opts := r.client.opts
	if !stale(err) || opts.Wait <= 0 {
		return err
	}
	if opts.Waiting != nil {
		opts.Waiting(ctx, err)
	}
	deadline := time.Now().Add(opts.Wait)
	for pause := firstPause; stale(err); pause = min(2*pause, lastPause) {
		left := time.Until(deadline)
		if left <= 0 {
			return fmt.Errorf("%w (none came in %v)", err, opts.Wait)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(min(pause, left)):
		}
		err = r.try(ctx, use)
	}
	return err
}

func (r *Route) try(ctx context.Context, use func(Credentials) error) error {
	creds, err := r.source(ctx)
	if err != nil {
		return err
	}
	if creds.IsZero() {
		return fmt.Errorf("no warrant is held: %w", ErrNoCredentials)
	}
	return use(creds)
}

func stale(err error) bool {
	refusal, refused := errors.AsType[*Refusal](err)
	return refused && refusal.Code == "expired" || errors.Is(err, ErrNoCredentials)
}
