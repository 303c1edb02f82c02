package lode

import (
	"context"
	"fmt"

	"github.com/lode-agent/lode/lode/internal/request"
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/lode/internal/store"
)

// load takes the session's lease, reads its journal, and closes what the last
// holder left open. Only a roaming session then carries on. The caller holds r.mu.
func (r *loadedSession) load(ctx context.Context) error {
	lease, err := r.engine.store.Acquire(ctx, r.id)
	if err != nil {
		return err
	}
	r.hold(lease)
	head, left, err := r.restore(ctx)
	if err != nil {
		return err
	}
	t := r.begin()
	if r.Meta.Legacy() {
		old, err := request.Parse(head.Data)
		if err == nil {
			err = t.Upgrade(head.Identity, old, left)
		}
		if err == nil {
			err = t.apply(r.engine.cfg.Toolkits, OnImport, Fields(old))
		}
		if err != nil { // not wrapped: it is no fault of the caller's request
			return fmt.Errorf("session %s of lode 0.5.0 cannot be read: %s", r.id, err.Error())
		} else if err := r.commit(t); err != nil {
			return err
		}
		t = r.begin()
	}
	if t.takesOver = t.Meta.Running; !t.Recover(left, r.engine.cfg.Roaming) {
		return nil
	}
	r.logger.Info("recovering an interrupted session")
	return r.commitAndStart(r.ctx, t)
}

// restore reads the session from the store.
func (r *loadedSession) restore(ctx context.Context) (head Head, left state.Unfinished, err error) {
	if head, err = r.engine.store.Head(ctx, r.id); err != nil {
		return head, left, err
	}
	m, err := state.DecodeMeta(head)
	if err != nil {
		return head, left, err
	}
	if r.Session, left, err = state.Restore(m, store.Selective(r.engine.store).ReadOutline(ctx, r.id, 0)); err != nil {
		return head, left, fmt.Errorf("read session %s: %w", r.id, err)
	}
	r.Live, r.form = r.engine.memories.Recall(&r.Meta)
	r.policy.Narrow(r.Meta.Tools)
	return head, left, nil
}
