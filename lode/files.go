package lode

import (
	"context"
	"fmt"
	"slices"

	"github.com/lode-agent/lode/lode/internal/bundles"
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/lode/internal/worktree"
	"github.com/lode-agent/lode/repo"
)

// files returns the session's work tree, which is opened on first use.
func (r *loadedSession) files(ctx context.Context) (worktree.Tree, error) {
	r.resources.openingFiles.Lock()
	defer r.resources.openingFiles.Unlock()
	r.mu.Lock()
	m, files := r.Meta, r.resources.files
	r.mu.Unlock()
	if files != nil {
		return files, nil
	} else if m.Checkout != CheckoutReady {
		return nil, conflictf("the session has no checkout: it is %s", m.Checkout)
	}
	files, err := r.openFiles(ctx, &m)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.resources.files = files
	return files, nil
}

func (r *loadedSession) openFiles(ctx context.Context, m *state.Meta) (worktree.Tree, error) {
	pruned, dropped := r.engine.disk.Pruned(r.id)
	if _, isCopy := r.lease.(othersLease); pruned && isCopy {
		return nil, ErrBusy // only the holder may make a checkout
	} else if pruned && (m.Source == (Source{}) || r.engine.cfg.Roaming) { // it has lost only caches
		if err := r.engine.disk.Renewed(r.id); err != nil {
			return nil, err
		}
	}
	if m.Dir != "" {
		box, err := r.box(r.id, m.Dir)
		if err != nil {
			return nil, err
		}
		cfg := repo.DirConfig{Root: m.Dir, Project: m.InPlace.Path, Box: box, Guard: r.resources.guard}
		if _, cfg.ReadOnly = r.lease.(othersLease); !r.engine.cfg.Unprotected {
			cfg.Dir = r.engine.sessionDir(r.id)
		}
		return worktree.InPlace(cfg)
	} else if m.Source == (Source{}) {
		return worktree.None(), nil
	}
	cfg, err := r.checkoutConfig(m)
	if err != nil {
		return nil, err
	} else if pruned && !cfg.Roaming {
		return r.renewFiles(ctx, cfg, m, dropped)
	}
	files, err := worktree.Open(ctx, cfg, m.Workspace)
	if err != nil {
		return nil, fmt.Errorf("open the checkout: %w", err)
	}
	return files, nil
}

func (r *loadedSession) checkoutConfig(m *state.Meta) (cfg worktree.Config, err error) {
	e := r.engine
	cfg = worktree.Config{Roaming: e.cfg.Roaming, Commit: r.commitFiles, Logger: r.logger, Config: repo.Config{
		Dir: e.sessionDir(r.id), ID: r.id, Source: m.Source, Timeout: e.cfg.Limits.Git, Shared: e.disk.Clones(m.Owner),
		Queue: e.queue, Owner: m.Owner,
	}}
	r.mu.Lock()
	cfg.Journal = bundles.Journal{Store: e.store, ID: r.id, Lease: r.lease}
	r.mu.Unlock()
	cfg.Checkpoints = func() []worktree.Checkpoint {
		r.mu.Lock()
		defer r.mu.Unlock()
		return state.FileHistory(r.Checkpoints)
	}
	if cfg.Box, err = r.box(r.id, e.checkoutDir(r.id)); err != nil {
		return cfg, err
	}
	for _, toolkit := range slices.Backward(e.cfg.Toolkits) {
		if toolkit.Remote != nil {
			if cfg.Remote, err = toolkit.Remote(r.env(toolkit.Name, m)); err != nil || cfg.Remote != nil {
				break
			}
		}
	}
	return cfg, err
}

func (r *loadedSession) commitFiles(b *bundles.Bundle, s *repo.State) error {
	return r.update(func(t *transaction) error {
		t.AppendOnly = s == nil
		if s != nil {
			t.Meta.Workspace = *s
		}
		t.AddBundles(b)
		return nil
	})
}

// recordWork commits what add puts in a transaction. If sessions roam, the files
// as they are now go in the same commit, and so do any earlier trees.
func (d *dispatcher) recordWork(ctx context.Context, add func(*transaction), earlier ...string) error {
	return d.files.Keep(ctx, func(b *bundles.Bundle) error {
		return d.session.update(func(t *transaction) error {
			t.AppendOnly = true
			t.AddBundles(b)
			add(t)
			return nil
		})
	}, earlier...)
}

// recordStart stores n, which says that a call of the tool may now have an effect.
func (d *dispatcher) recordStart(ctx context.Context, tool string, n state.Note) (err error) {
	r := d.session
	if !isOwnTool(tool) {
		r.projectHosts(ctx)
		r.resources.unmeasured.Store(true)
		if n.Files, err = d.dueCheckpoint(ctx); err != nil {
			return err
		}
	}
	return r.update(func(t *transaction) error {
		if n.Files != nil {
			n.Files.Entries = t.Meta.Entries
		}
		t.AppendOnly = true
		t.Note(n)
		return nil
	})
}

// dueCheckpoint returns nil if there is no checkout, or the step has one already.
func (d *dispatcher) dueCheckpoint(ctx context.Context) (*state.Checkpoint, error) {
	r, checkout := d.session, d.files.Checkout()
	r.mu.Lock()
	current := len(r.Checkpoints) > 0 && r.Checkpoints[len(r.Checkpoints)-1].Entries == r.Meta.Entries
	conversed := r.Meta.Running || r.Meta.Ending != state.Ending{}
	r.mu.Unlock()
	if checkout == nil || current {
		return nil, nil
	}
	if conversed { // or there is nothing to fork
		now, err := d.files.Checkpoint(ctx)
		if ctx.Err() != nil || err == nil {
			return &state.Checkpoint{Checkpoint: now}, context.Cause(ctx)
		}
		r.logger.Warn("the files could not be kept for a fork", "error", err) // the call may be the one that mends this
	}
	return &state.Checkpoint{Checkpoint: worktree.Checkpoint{Workspace: checkout.State()}}, nil
}
