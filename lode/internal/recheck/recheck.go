// Package recheck ends long work when the permission for it ends.
//
// It asks again and again, in place of being told, since a permission can run
// out by itself, or be taken away by another process.
package recheck

import (
	"context"
	"time"
)

// interval leaves the work most of two seconds in which to stop.
const interval = 500 * time.Millisecond

// While returns a context that ends, with check's error as its cause, when check
// first fails. Stop ends it too, and waits for a check that is in progress.
func While(ctx context.Context, check func(context.Context) error) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	done := make(chan struct{})
	// Most work is over before the first check, and needs no goroutine.
	first := time.AfterFunc(interval, func() {
		defer close(done)
		for ctx.Err() == nil {
			if err := check(ctx); err != nil {
				cancel(err)
			}
			select {
			case <-ctx.Done():
			case <-time.After(interval):
			}
		}
	})
	return ctx, func() {
		if cancel(nil); !first.Stop() {
			<-done
		}
	}
}
