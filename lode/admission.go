package lode

import "context"

// seekAdmission asks the toolkits about a session that has just been stored,
// when it is known not to be a retry. The caller holds r.mu, so its operation waits.
func (r *loadedSession) seekAdmission(ctx context.Context) error {
	m := &r.Meta
	for _, toolkit := range r.engine.cfg.Toolkits {
		if toolkit.Admit == nil {
			continue
		}
		err := r.catchPanic(func() error {
			return toolkit.Admit(ctx, m.Identity(), m.Source)
		})
		if err != nil {
			r.discard()
			return err
		}
	}
	return nil
}

func (e *Engine) reportDeleted(ctx context.Context, id string) {
	for _, toolkit := range e.cfg.Toolkits {
		if toolkit.Deleted != nil {
			toolkit.Deleted(ctx, id)
		}
	}
}
