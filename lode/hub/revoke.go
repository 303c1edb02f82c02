package hub

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/lode/internal/recheck"
)

var (
	errRevoked = refusef(http.StatusUnauthorized, api.Unauthorized, "the token is no longer valid")
	errDemoted = refusef(http.StatusForbidden, api.Unauthorized, "you are no longer an admin")
)

// revocation returns the refusal that ended ctx, if its caller lost their rights.
func revocation(ctx context.Context) error {
	if cause := context.Cause(ctx); errors.Is(cause, errRevoked) || errors.Is(cause, errDemoted) {
		return cause
	}
	return nil
}

// lastWords is how long a write may still take after a revocation.
const lastWords = 500 * time.Millisecond

// watchCaller makes x.ctx end when the caller loses the rights that they came with.
func (x *exchange) watchCaller() (stop func()) {
	r, admin := x.r.Clone(x.ctx), x.caller.admin()
	x.ctx, stop = recheck.While(x.ctx, func(ctx context.Context) error {
		now, err := x.hub.authenticate(r.WithContext(ctx))
		switch {
		case ctx.Err() != nil || err == nil && (now.admin() || !admin):
			return nil
		case err == nil:
			err = errDemoted
		default:
			err = errRevoked
		}
		x.w.Allow(lastWords) // for a client that has stopped reading
		return err
	})
	return stop
}

// unlessRevoked returns what work does, but after a revocation it does not wait
// for that: a command that is told to stop can take two seconds more.
func unlessRevoked[T any](ctx context.Context, h *Hub, work func() (T, error)) (none T, _ error) {
	var (
		result T
		err    error
	)
	done := make(chan struct{})
	h.work.Go(func() {
		defer close(done)
		result, err = work()
	})
	select {
	case <-done:
	case <-ctx.Done():
	}
	if revoked := revocation(ctx); revoked != nil {
		return none, revoked
	}
	<-done
	return result, err
}
