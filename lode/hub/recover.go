package hub

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/lode/hub/internal/db"
	"github.com/lode-agent/lode/lode/internal/tree"
)

// recover fails the sessions that a crash or a restore has left without a clone,
// and removes the files that have no session. No other trouble costs a session its work.
func (h *Hub) recover(ctx context.Context) error {
	rows, err := h.live(ctx)
	if err != nil {
		return err
	}
	kept := map[string]bool{}
	for _, row := range rows {
		if _, err = os.Stat(h.clone(row.ID)); errors.Is(err, fs.ErrNotExist) || row.State != api.Active {
			err = h.fail(ctx, row, "its files were missing when the hub started")
		} else if err == nil {
			err = h.resume(ctx, &row)
			kept[row.ID], kept[row.CoreID] = true, true
		}
		if err != nil {
			return err
		}
	}
	if err := h.removeAllBut(ctx, kept); err != nil && ctx.Err() == nil {
		h.opts.Logger.Warn("the hub could not remove what ended sessions left behind", "error", err)
	}
	return ctx.Err()
}

// resume replaces a lode session that is lost, or that has the clone where it
// was before the hub's directory moved. The database has all that it needs.
func (h *Hub) resume(ctx context.Context, row *db.Session) error {
	if core, err := h.engine.Session(ctx, row.CoreID); err == nil {
		if status, err := core.Status(ctx); err == nil && status.Dir == h.clone(row.ID) {
			return nil
		}
	}
	if err := h.createCore(ctx, row); err != nil {
		return err
	}
	return h.db.SetCore(ctx, row.ID, row.CoreID)
}

func (h *Hub) createCore(ctx context.Context, row *db.Session) error {
	core, err := h.engine.Tenant(row.UserID).Create(ctx, lode.Spec{Dir: h.clone(row.ID)})
	if err == nil {
		row.CoreID = core.ID()
	}
	return err
}

// removeAllBut takes the ids of both hub sessions and lode sessions.
func (h *Hub) removeAllBut(ctx context.Context, kept map[string]bool) error {
	entries, err := os.ReadDir(h.path(workName))
	for _, entry := range entries {
		if !kept[entry.Name()] {
			err = errors.Join(err, tree.Remove(h.path(workName, entry.Name())))
		}
	}
	for status, damage := range h.engine.List(ctx) {
		if status.ID == "" {
			return errors.Join(err, damage)
		} else if !kept[status.ID] {
			err = errors.Join(err, h.deleteCore(ctx, status.ID))
		}
	}
	return err
}
