package live

import (
	"context"
	"errors"
	"time"
)

// defaultPatience is how long a worker may take over a request that needs no checking.
const defaultPatience = 12 * time.Second

var errSilent = errors.New("the file's worker no longer answers. That happens when its code writes to the real standard output, " +
	"as a task or a process that it starts can: capture that output, with IO.Process.output for one")

// watchForSilence ends r if its worker stops answering, until stop. Lean's
// server would wait for ever on a worker whose output it cannot parse.
func (r *revision) watchForSilence() (stop func()) {
	p, patience := r.proc, r.proc.server.patience
	watch, cancel := context.WithCancel(r.ctx)
	timer := time.AfterFunc(patience/4, func() {
		p.spawn(func() {
			for r.answers(watch, patience) {
				select {
				case <-time.After(patience / 4):
				case <-watch.Done():
					return
				}
			}
			if watch.Err() == nil {
				r.end(errSilent)
			}
		})
	})
	return func() {
		cancel()
		timer.Stop()
	}
}

// answers asks the worker what it answers at once, even while it checks.
func (r *revision) answers(ctx context.Context, patience time.Duration) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	conn, answered := r.proc.conn, make(chan struct{})
	r.proc.tasks.Go(func() {
		defer close(answered)
		_ = conn.Call(ctx, "$/lean/rpc/connect", r.id(), nil) // a refusal is an answer too
	})
	// The server passes nothing on while it waits for its index. It refuses this itself, once it is free.
	for range 2 {
		_ = conn.Call(ctx, "$/lode/unknown", struct{}{}, nil)
		select {
		case <-answered:
			return true
		case <-time.After(patience / 2):
		}
	}
	return false
}
