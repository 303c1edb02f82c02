package disk

import (
	"context"
	"log/slog"
	"os"
	"time"
)

const (
	longestInterval = 6 * time.Hour
	// startDelay leaves the machine to a process that has just started, or ends soon.
	startDelay = 10 * time.Second
)

// Tidy frees what crashes leave and, unless retention is zero, what has been unused
// for so long. It returns at once, and goes on until ctx ends. The processes that
// share the directory take turns, so that a short-lived one seldom has a pass to make.
func (d *Dir) Tidy(ctx context.Context, retention time.Duration, logger *slog.Logger) {
	interval, delay, stamp := longestInterval, startDelay, d.join(tidiedName)
	if retention > 0 {
		stamp += "-old" // a pass without a retention is no substitute
		interval, delay = min(max(retention/4, time.Second), longestInterval), 0
	}
	report := func(items []Item, err error) {
		for _, item := range items {
			if item.Kept == "" {
				logger.Info("freed disk", "kind", item.Kind, "path", item.Path, "bytes", item.Bytes)
			}
		}
		if err != nil && ctx.Err() == nil {
			logger.Warn("some disk could not be freed", "error", err)
		}
	}
	claimed := namesIn(d.join(claimsName)) // now, or it could take a session that this process is making or pruning
	d.background.Go(func() {
		// This much is done however soon the process ends. It costs nothing unless there has been a crash.
		first := &pass{Dir: d}
		for _, id := range first.deadClaims(d.measuring, claimed) {
			first.session(ctx, id) // it may have been stored, with half a checkout
		}
		if len(first.items) > 0 {
			first.trimClones(false)
		}
		report(first.items, first.err)

		for wait := delay; sleep(ctx, wait); wait = interval {
			if last, known := modified(stamp); known && time.Since(last).Abs() < interval {
				continue
			}
			opts := Options{routine: true}
			if retention > 0 {
				opts.Before = time.Now().Add(-retention)
			}
			if report(d.Prune(ctx, opts)); ctx.Err() == nil {
				_ = os.WriteFile(stamp, nil, 0o600) // or the next process makes a pass too
				touch(stamp)
			}
		}
	})
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
