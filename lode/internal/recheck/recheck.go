// Package recheck ends long work when the permission for it ends.
//
// It asks again and again, in place of being told, since a permission can run
// out by itself, or be taken away by another process.
package recheck

import (
	"context"
	"sync"
	"time"
)

// interval leaves the work most of two seconds in which to stop.
const interval = 500 * time.Millisecond

// While returns a context that ends, with check's error as its cause, when check
// first fails. Stop ends it too, and waits for a check that is in progress.
func While(ctx context.Context, check func(context.Context) error) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	var (
		checking sync.Mutex
		timer    *time.Timer // in place of a goroutine, of which a busy server would have thousands
	)
	checking.Lock()
	defer checking.Unlock()
	timer = time.AfterFunc(interval, func() {
		checking.Lock()
		defer checking.Unlock()
		if ctx.Err() != nil {
			return
		} else if err := check(ctx); err != nil {
			cancel(err)
		}
		timer.Reset(interval)
	})
	return ctx, func() {
		cancel(nil)
		checking.Lock()
		defer checking.Unlock()
		timer.Stop()
	}
}
