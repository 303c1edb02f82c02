package worktree

import (
	"context"
	"fmt"
	"io"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lode-agent/lode/lode/internal/bundles"
	"github.com/lode-agent/lode/repo"
)

// maxBundleBytes bounds what a checkout, or one call, adds to the store.
const maxBundleBytes = 128 << 20

// A roaming tree is a checkout that is only a copy of what the store says.
type roaming struct {
	checkout
	cfg Config

	keeping sync.Mutex // keeps bundles in the order of their snapshots
	// storing is held from choosing what a bundle builds on until its commit. A publish
	// takes it with the checkout's own locks held, so none of those is taken under it.
	storing sync.Mutex
	last    atomic.Pointer[repo.Bundle] // the latest that was stored
	added   additions                   // guarded by storing
}

func newRoaming(cfg Config) (*roaming, repo.Config) {
	r := &roaming{cfg: cfg}
	cfg.Save = r.save
	return r, cfg.Config
}

func cloneRoaming(ctx context.Context, cfg Config) (_ Tree, _ Stored, err error) {
	if _, err := cfg.Journal.Open(ctx); err != nil { // which drops what an earlier attempt left
		return nil, Stored{}, err
	}
	r, local := newRoaming(cfg)
	if r.repo, err = repo.Clone(ctx, local); err != nil {
		return nil, Stored{}, err
	}
	tree, err := r.repo.Checkpoint(ctx)
	if err != nil {
		return nil, Stored{}, err
	}
	first, err := writeBundle(ctx, cfg.Journal, maxBundleBytes, r.repo, nil, r.repo.State(), tree)
	if err != nil {
		return nil, Stored{}, err
	}
	r.stored(first)
	return r, Stored{State: first.State, Bundles: []*bundles.Bundle{first}}, nil
}

// rebuild makes this machine's copy what the store says it is, whatever is there now.
func rebuild(ctx context.Context, cfg Config) (Tree, error) {
	chain, err := cfg.Journal.Open(ctx)
	if err != nil {
		return nil, err
	} else if len(chain) == 0 {
		return nil, fmt.Errorf("%w: there are none", bundles.ErrDamaged)
	}
	var packs []func(io.Writer) error
	for _, b := range chain {
		packs = append(packs, func(w io.Writer) error { return cfg.Journal.Read(ctx, b, w) })
	}
	r, local := newRoaming(cfg)
	if r.repo, err = repo.Rebuild(ctx, local, &chain[len(chain)-1].Bundle, packs...); err != nil {
		return nil, err
	}
	for _, b := range chain {
		r.stored(b)
	}
	return r, cfg.Commit(nil, new(r.repo.State()))
}

// stored notes that b is the latest in the store.
func (r *roaming) stored(b *bundles.Bundle) {
	if r.last.Swap(new(b.Bundle)) != nil {
		r.added.add(b)
	}
}

// Checkpoint also stores the tree, if it is not the one that the last call left:
// a check command, for one, changes files outside any call.
func (r *roaming) Checkpoint(ctx context.Context) (Checkpoint, error) {
	now, err := r.checkout.Checkpoint(ctx)
	if err == nil && now.Tree != r.last.Load().Tree {
		err = r.Keep(ctx, func(b *bundles.Bundle) error { return r.cfg.Commit(b, nil) }, now.Tree)
	}
	return now, err
}

func (r *roaming) Keep(ctx context.Context, commit func(*bundles.Bundle) error, earlier ...string) error {
	r.keeping.Lock()
	defer r.keeping.Unlock()
	lasting := context.WithoutCancel(ctx) // what a call did before it was canceled is kept too
	tree, err := r.repo.Checkpoint(lasting)
	if err != nil {
		return fmt.Errorf("keep the unpublished work: %w", err)
	}
	state := r.repo.State()

	r.storing.Lock()
	defer r.storing.Unlock()
	if err := r.store(lasting, commit, state, append([]string{tree}, earlier...)...); err != nil {
		return err
	}
	if err := r.repack(ctx); err != nil && ctx.Err() == nil { // nothing is lost, and a later call tries again
		r.cfg.Logger.Warn("old versions of the files could not be removed from the store", "error", err)
	}
	return nil
}

// save stores the checkout's state. Of the states within a publish, only the one
// before the push needs a bundle: from there another machine can tell whether it
// landed, and redo the rest.
func (r *roaming) save(ctx context.Context, s repo.State) error {
	if r.last.Load() == nil || !s.Pushing() {
		return r.cfg.Commit(nil, &s)
	}
	r.storing.Lock()
	defer r.storing.Unlock()
	return r.store(ctx, func(b *bundles.Bundle) error { return r.cfg.Commit(b, &s) }, s, r.last.Load().Tree)
}

// store calls commit with a bundle of what is new, or with nil if nothing is.
func (r *roaming) store(ctx context.Context, commit func(*bundles.Bundle) error, s repo.State, trees ...string) error {
	last := r.last.Load()
	if slices.Equal(trees, []string{last.Tree}) && reflect.DeepEqual(last.State, s) {
		return commit(nil)
	}
	b, err := writeBundle(ctx, r.cfg.Journal, maxBundleBytes, r.repo, last, s, trees...)
	if err == nil {
		err = commit(b)
	}
	if err == nil {
		r.stored(b)
	}
	return err
}

func (r *roaming) Fork(ctx context.Context, to repo.Config, history []Checkpoint) (Stored, error) {
	fork, err := r.copy(ctx, to, history)
	if err != nil {
		return Stored{}, err
	}
	return Stored{State: fork.State(), Pack: func(ctx context.Context, j bundles.Journal) ([]*bundles.Bundle, error) {
		return Pack(ctx, j, fork, history)
	}}, nil
}

func writeBundle(ctx context.Context, j bundles.Journal, limit int64, c *repo.Checkout, last *repo.Bundle, s repo.State, trees ...string) (*bundles.Bundle, error) {
	b, err := j.Write(ctx, limit, func(w io.Writer) (*repo.Bundle, error) { return c.Bundle(ctx, w, last, s, trees...) })
	if err != nil {
		return nil, fmt.Errorf("keep the unpublished work: %w", err)
	}
	return b, nil
}
