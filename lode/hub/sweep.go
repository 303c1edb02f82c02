package hub

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/lode/hub/internal/db"
	"github.com/lode-agent/lode/lode/internal/tree"
)

// usage is what a session is taking. It is guarded by the hub's mu.
type usage struct {
	calls    int
	measured bool // no call has run since its files were measured
	overDisk bool
	reaping  bool
}

// using calls f with a session's usage.
func (h *Hub) using(id string, f func(*usage)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.usage[id] == nil {
		h.usage[id] = new(usage)
	}
	f(h.usage[id])
}

// admit counts a call as in progress, until done is called.
func (h *Hub) admit(row db.Session) (overDisk bool, done func(), err error) {
	h.using(row.ID, func(u *usage) {
		switch overDisk = u.overDisk; {
		case u.reaping:
			err = errNoSession
		case u.calls >= h.opts.Limits.Calls:
			err = overLimitf("the session has %d calls in progress, which is the limit", u.calls)
		default:
			u.calls++
		}
	})
	return overDisk, func() {
		h.using(row.ID, func(u *usage) { u.calls, u.measured = u.calls-1, false })
		if overDisk { // the call may have made room
			h.measure(row)
		}
	}, err
}

// measure includes the lode session's directory, which has the HOME of the toolkits' commands.
func (h *Hub) measure(row db.Session) {
	known := false
	h.using(row.ID, func(u *usage) { known, u.measured = u.measured && u.calls == 0, true })
	if !known {
		size, unreadable := tree.Size(h.path(workName, row.ID), h.path(engineName, "sessions", row.CoreID))
		h.using(row.ID, func(u *usage) { u.overDisk = size > h.opts.Limits.DiskBytes || unreadable != nil })
	}
}

func (h *Hub) keepSweeping() {
	ticker := time.NewTicker(h.opts.Limits.sweepEvery())
	defer ticker.Stop()
	for {
		select {
		case <-h.serving.Done():
			return
		case now := <-ticker.C:
			if err := h.sweep(h.serving, now); err != nil && h.serving.Err() == nil {
				h.opts.Logger.Error("sweeping the hub failed", "error", err)
			}
		}
	}
}

func (h *Hub) live(ctx context.Context) ([]db.Session, error) {
	return h.db.Sessions(ctx, api.SessionQuery{Limit: -1})
}

// sweep reaps idle sessions, measures the others, and forgets what is no longer needed.
func (h *Hub) sweep(ctx context.Context, now time.Time) error {
	rows, err := h.live(ctx)
	errs := []error{err, h.db.ExpireAgents(ctx, now.Add(-h.opts.Limits.Idle))}
	for _, row := range rows {
		if row.State != api.Active {
			continue
		}
		if now.Sub(row.LastActivityAt) > h.opts.Limits.Idle {
			errs = append(errs, h.reap(ctx, row.ID, now))
		} else {
			h.measure(row)
		}
	}
	h.forgetUsage()
	if keep := h.opts.Limits.Retention; keep > 0 {
		errs = append(errs, h.db.Forget(ctx, now.Add(-keep)))
	}
	return errors.Join(errs...)
}

// reap shuts out new calls, and then ends the session if it is still idle.
func (h *Hub) reap(ctx context.Context, id string, now time.Time) error {
	quiet := false
	h.using(id, func(u *usage) { quiet, u.reaping = u.calls == 0, u.calls == 0 })
	defer h.using(id, func(u *usage) { u.reaping = false })
	row, err := h.row(ctx, id)
	if err != nil || !quiet || row.State != api.Active || now.Sub(row.LastActivityAt) <= h.opts.Limits.Idle {
		return err
	}
	return h.end(ctx, row, api.Expired, "idle for "+h.opts.Limits.Idle.String(), api.Event{Op: api.OpReap, Session: id})
}

func (h *Hub) forgetUsage() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for id, u := range h.usage {
		if _, err := os.Lstat(h.path(workName, id)); err != nil && u.calls == 0 {
			delete(h.usage, id)
		}
	}
}
