package lode

import (
	"context"
	"errors"
)

// inspect is [Session.use] for work that changes nothing. If another process has the
// session, f gets a copy of it, on the same files. Only a roaming one's are out of reach.
func (s *Session) inspect(ctx context.Context, f func(context.Context, *loadedSession) error) error {
	e := s.engine
	if err := s.use(ctx, f); !errors.Is(err, ErrBusy) || e.cfg.Roaming {
		return err
	}
	ctx, stop := until(ctx, e.ctx)
	defer stop()
	r := e.newLoadedSession(ctx, s.id)
	r.lease = othersLease{}
	if err := r.catchUp(ctx); err != nil {
		return err
	}
	return errors.Join(f(ctx, r), r.closeResources())
}

// catchUp reads the session again, if it is another process's.
func (r *loadedSession) catchUp(ctx context.Context) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, isCopy := r.lease.(othersLease); isCopy {
		_, _, err = r.restore(ctx)
	}
	return err
}

// othersLease stands for a lease that another process holds.
type othersLease struct{ Lease }

func (othersLease) Commit(context.Context, Commit) error { return ErrBusy }
