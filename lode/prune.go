package lode

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/lode-agent/lode/lode/internal/disk"
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/lode/internal/worktree"
	"github.com/lode-agent/lode/repo"
)

// PruneOptions say what [Engine.Prune] frees.
type PruneOptions struct {
	// OlderThan is how long a session's log must have had no entry, or a cache no use. Zero spares none.
	OlderThan time.Duration
	// Sessions, unless empty, are the ids of those to prune. Nothing else is looked at.
	Sessions []string
	// DropUnpublished also frees the checkouts that have unpublished work, which is then lost.
	DropUnpublished bool
	// DryRun reports what would be freed, and frees nothing.
	DryRun bool
}

// Pruned is something that [Engine.Prune] has freed, would free, or has kept although it is old.
type Pruned struct {
	Kind PrunedKind `json:"kind"`
	// Session is the id of the session that it belongs to, if any.
	Session string `json:"session,omitzero"`
	Path    string `json:"path"`
	// Bytes counts the history that sessions share with the last of them to go.
	Bytes int64 `json:"bytes"`
	// Kept, unless empty, says why it stays. Bytes is then zero.
	Kept string `json:"kept,omitzero"`
	// Unpublished names work that is only there: the reason to keep it, or else what is lost.
	Unpublished string `json:"unpublished,omitzero"`
}

// A PrunedKind says what was pruned.
type PrunedKind = disk.ItemKind

// The kinds.
const (
	PrunedCheckout PrunedKind = disk.Files    // a session's checkout, checkpoints and caches
	PrunedCache    PrunedKind = disk.Cache    // one that an owner's sessions share
	PrunedLeftover PrunedKind = disk.Leftover // what a crash left, or a deletion on another machine
)

// Prune frees disk: old sessions' checkouts and caches, shared caches that nobody
// has used, and what crashes have left. A pruned session keeps its log, and gets a
// new checkout when it next needs one. One that is in use, in any process, or waits
// for an answer is kept. Prune goes on after a failure, and returns what it did beside the errors.
func (e *Engine) Prune(ctx context.Context, opts PruneOptions) (pruned []Pruned, err error) {
	if opts.OlderThan < 0 {
		return nil, invalidf("OlderThan is negative: %v", opts.OlderThan)
	}
	ctx, stop := until(ctx, e.ctx)
	defer stop()
	items, err := e.disk.Prune(ctx, disk.Options{
		Before: time.Now().Add(-opts.OlderThan), Only: opts.Sessions, DropUnpublished: opts.DropUnpublished, DryRun: opts.DryRun,
	})
	for _, item := range items {
		pruned = append(pruned, Pruned(item))
	}
	return pruned, err
}

func (e *Engine) openDisk() (err error) {
	kind := disk.Elsewhere
	if files, ok := e.store.(*FileStore); e.cfg.Roaming {
		kind = disk.Roaming
	} else if ok && files.IsIn(e.cfg.Dir) {
		kind = disk.InPlace
	}
	e.disk, err = disk.Open(e.cfg.Dir, kind, e.store, e.closeUnused)
	if err == nil && !e.cfg.ManualPrune {
		e.disk.Tidy(e.ctx, e.cfg.Retention, e.cfg.Logger)
	}
	return err
}

// claim keeps the directory of the new session id from being taken for a leftover, and makes Close wait.
func (e *Engine) claim(id string) (release func(), err error) {
	e.closing.Lock()
	if e.ctx.Err() != nil {
		e.closing.Unlock()
		return nil, ErrClosed
	}
	e.claims.Add(1)
	e.closing.Unlock()
	unclaim, err := e.disk.Claim(id)
	if err != nil {
		defer e.claims.Done()
		return nil, errors.Join(e.checkRoom(), err)
	}
	return func() { unclaim(); e.claims.Done() }, nil
}

// closeUnused is the engine's [disk.Closer].
func (e *Engine) closeUnused(ctx context.Context, id string, inspect func(context.Context, disk.Loaded) error, closed func() error) error {
	r, fresh, err := e.tryAcquire(ctx, id)
	if errors.Is(err, ErrBusy) {
		return disk.ErrInUse
	} else if err != nil {
		return err
	}
	err = r.retireUnused(ctx, !fresh, inspect, closed)
	// One that was loaded only for this must not keep other processes out.
	retired := err == nil && closed != nil || fresh && r.stay.RetireAlone()
	if r.stay.Release(); retired {
		err = errors.Join(err, r.stay.Wait())
	}
	return err
}

func (r *loadedSession) retireUnused(ctx context.Context, wasOpen bool, inspect func(context.Context, disk.Loaded) error, closed func() error) error {
	ctx, stop := until(ctx, r.ctx)
	defer stop()
	r.mu.Lock()
	last := r.lastOperation
	r.mu.Unlock()
	if last != nil {
		<-last.released // a moment after those who waited for it were told
	}
	if !r.stay.Alone() { // a run, a call and a job each count as a user
		return disk.ErrInUse
	}
	m := r.snapshot()
	err := inspect(ctx, disk.Loaded{Meta: &m, WasOpen: wasOpen, Open: func(ctx context.Context) (*repo.Checkout, error) {
		files, err := r.files(ctx)
		if err != nil {
			return nil, err
		}
		return files.Checkout(), nil
	}})
	if err != nil || closed == nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Meta.Entries != m.Entries || !r.stay.RetireAlone() {
		return disk.ErrInUse
	}
	r.resources.closed = closed
	return nil
}

// renewFiles gives a pruned session a checkout again, and tells its model.
func (r *loadedSession) renewFiles(ctx context.Context, cfg worktree.Config, m *state.Meta, dropped bool) (worktree.Tree, error) {
	files, before, err := worktree.Renew(ctx, cfg, m.Workspace, dropped)
	if err != nil {
		return nil, fmt.Errorf("the session was pruned, and its repository could not be checked out again: %w", err)
	}
	if err := r.update(func(t *transaction) error {
		t.Renew(before, files.Checkout().State(), dropped)
		return nil
	}); err != nil {
		return nil, err
	}
	return files, r.engine.disk.Renewed(r.id)
}

// measure brings the session's size up to date, if its files are open and may have changed.
func (r *loadedSession) measure() {
	r.mu.Lock()
	files := r.resources.files
	r.mu.Unlock()
	if files != nil && files.Workspace() != nil && (r.resources.unmeasured.Swap(false) || !r.engine.disk.Measured(r.id)) {
		r.engine.disk.Measure(r.id)
	}
}

// hasNoWork reports that a session's checkout was pruned, so that there is no need to make one to see it unchanged.
func (e *Engine) hasNoWork(ctx context.Context, id string) bool {
	if pruned, _ := e.disk.Pruned(id); !pruned || e.cfg.Roaming {
		return false
	}
	m, err := e.metadata(ctx, id)
	return err == nil && m.Source != (Source{})
}
