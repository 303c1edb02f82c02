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
func (h *Hub) admit(id string) (overDisk bool, done func(), err error) {
	h.using(id, func(u *usage) {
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
		h.using(id, func(u *usage) { u.calls, u.measured = u.calls-1, false })
		if overDisk { // the call may have made room
			h.measure(id)
		}
	}, err
}

func (h *Hub) measure(id string) {
	known := false
	h.using(id, func(u *usage) { known, u.measured = u.measured && u.calls == 0, true })
	if !known {
		over := tree.Size(h.path(workName, id)) > h.opts.Limits.DiskBytes
		h.using(id, func(u *usage) { u.overDisk = over })
	}
}

func (h *Hub) keepSweeping() {
	ticker := time.NewTicker(max(min(h.opts.Limits.Idle/4, time.Minute), time.Millisecond))
	defer ticker.Stop()
	for {
		select {
		case <-h.serving.Done():
			return
		case <-ticker.C:
			if err := h.sweep(h.serving); err != nil && h.serving.Err() == nil {
				h.opts.Logger.Error("sweeping the hub failed", "error", err)
			}
		}
	}
}

func (h *Hub) live(ctx context.Context) ([]db.Session, error) {
	return h.db.Sessions(ctx, api.SessionQuery{Limit: -1})
}

// sweep reaps idle sessions, measures the others, and forgets what is no longer needed.
func (h *Hub) sweep(ctx context.Context) error {
	rows, err := h.live(ctx)
	errs := []error{err}
	for _, row := range rows {
		if row.State != api.Active {
			continue
		}
		if time.Since(row.LastActivityAt) > h.opts.Limits.Idle {
			errs = append(errs, h.reap(ctx, row.ID))
		} else {
			h.measure(row.ID)
		}
	}
	h.forgetUsage()
	if keep := h.opts.Limits.Retention; keep > 0 {
		errs = append(errs, h.db.Forget(ctx, time.Now().Add(-keep)))
	}
	return errors.Join(errs...)
}

// reap shuts out new calls, and then ends the session if it is still idle.
func (h *Hub) reap(ctx context.Context, id string) error {
	quiet := false
	h.using(id, func(u *usage) { quiet, u.reaping = u.calls == 0, u.calls == 0 })
	defer h.using(id, func(u *usage) { u.reaping = false })
	row, err := h.row(ctx, id)
	if err != nil || !quiet || row.State != api.Active || time.Since(row.LastActivityAt) <= h.opts.Limits.Idle {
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

// recover fails the sessions that a crash or a restore has left without their
// files, and removes the files that have no session.
func (h *Hub) recover(ctx context.Context) error {
	rows, err := h.live(ctx)
	if err != nil {
		return err
	}
	kept := map[string]bool{}
	for _, row := range rows {
		if h.intact(ctx, row) {
			kept[row.ID], kept[row.CoreID] = true, true
		} else if err := h.fail(ctx, row, "its files were missing when the hub started"); err != nil {
			return err
		}
	}
	entries, err := os.ReadDir(h.path(workName))
	for _, entry := range entries {
		if !kept[entry.Name()] {
			err = errors.Join(err, tree.Remove(h.path(workName, entry.Name())))
		}
	}
	for status, damage := range h.engine.List(ctx) {
		if status.ID == "" {
			return damage
		} else if !kept[status.ID] {
			err = errors.Join(err, h.deleteCore(ctx, status.ID))
		}
	}
	return err
}

// intact also needs the clone to be where its lode session has it.
func (h *Hub) intact(ctx context.Context, row db.Session) bool {
	core, err := h.engine.Session(ctx, row.CoreID)
	if err != nil || row.State != api.Active {
		return false
	}
	status, err := core.Status(ctx)
	_, missing := os.Stat(h.clone(row.ID))
	return err == nil && missing == nil && status.Dir == h.clone(row.ID)
}
