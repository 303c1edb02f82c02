package worktree

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/lode-agent/lode/repo"
)

// maxBundleBytes bounds what one call adds to the store.
const maxBundleBytes = 128 << 20

// A roaming tree is a checkout that is only a copy of what the store says.
type roaming struct {
	checkout
	commit func(*repo.Bundle, *repo.State) error

	keeping sync.Mutex                  // keeps bundles in the order of their snapshots
	last    atomic.Pointer[repo.Bundle] // the latest that was stored, less its pack
}

func newRoaming(cfg Config) (*roaming, repo.Config) {
	r := &roaming{commit: cfg.Commit}
	cfg.Save = r.save
	return r, cfg.Config
}

func cloneRoaming(ctx context.Context, cfg Config) (_ Tree, _ Stored, err error) {
	r, local := newRoaming(cfg)
	if r.repo, err = repo.Clone(ctx, local); err != nil {
		return nil, Stored{}, err
	}
	tree, err := r.repo.Checkpoint(ctx)
	if err != nil {
		return nil, Stored{}, err
	}
	first, err := bundle(ctx, r.repo, nil, r.repo.State(), tree)
	return r, Stored{r.repo.State(), []*repo.Bundle{first}}, r.stored(first, err)
}

// rebuild makes this machine's copy what the store says it is, whatever is there now.
func rebuild(ctx context.Context, cfg Config) (Tree, error) {
	bundles, err := cfg.Bundles(ctx)
	if err != nil {
		return nil, err
	}
	r, local := newRoaming(cfg)
	if r.repo, err = repo.Rebuild(ctx, local, bundles); err != nil {
		return nil, err
	}
	return r, r.stored(bundles[len(bundles)-1], cfg.Commit(nil, new(r.repo.State())))
}

// stored notes that b, if there is one, is the latest in the store, unless that failed with err.
func (r *roaming) stored(b *repo.Bundle, err error) error {
	if b != nil && err == nil {
		last := *b
		last.Pack = nil
		r.last.Store(&last)
	}
	return err
}

// Checkpoint also stores the tree, if it is not the one that the last call left:
// a check command, for one, changes files outside any call.
func (r *roaming) Checkpoint(ctx context.Context) (Checkpoint, error) {
	now, err := r.checkout.Checkpoint(ctx)
	if err == nil && now.Tree != r.last.Load().Tree {
		err = r.Keep(ctx, func(b *repo.Bundle) error { return r.commit(b, nil) }, now.Tree)
	}
	return now, err
}

func (r *roaming) Keep(ctx context.Context, commit func(*repo.Bundle) error, earlier ...string) error {
	r.keeping.Lock()
	defer r.keeping.Unlock()
	ctx = context.WithoutCancel(ctx) // what a call did before it was canceled is kept too
	tree, err := r.repo.Checkpoint(ctx)
	if err != nil {
		return fmt.Errorf("keep the unpublished work: %w", err)
	}
	b, err := bundle(ctx, r.repo, r.last.Load(), r.repo.State(), append([]string{tree}, earlier...)...)
	if err != nil {
		return err
	}
	return r.stored(b, commit(b))
}

// save stores the checkout's state. Of the states within a publish, only the one
// before the push needs a bundle: from there another machine can tell whether it
// landed, and redo the rest.
func (r *roaming) save(ctx context.Context, s repo.State) (err error) {
	var b *repo.Bundle
	if last := r.last.Load(); last != nil && s.Pushing() {
		if b, err = bundle(ctx, r.repo, last, s, last.Tree); err != nil {
			return err
		}
	}
	return r.stored(b, r.commit(b, &s))
}

func (r *roaming) Fork(ctx context.Context, to repo.Config, history []Checkpoint) (Stored, error) {
	fork, err := r.copy(ctx, to, history)
	if err != nil {
		return Stored{}, err
	}
	return Pack(ctx, fork, history)
}

// Pack returns all from which a roaming session can rebuild a checkout, and fork
// it at these checkpoints. The stored history starts at their oldest commit.
func Pack(ctx context.Context, c *repo.Checkout, history []Checkpoint) (Stored, error) {
	objects, state := objectsOf(history), c.State()
	oldest := objects[len(objects)-1]
	root, err := bundle(ctx, c, nil, repo.State{LocalBase: oldest}, oldest)
	if err != nil {
		return Stored{}, err
	}
	rest, err := bundle(ctx, c, root, state, objects...)
	return Stored{state, []*repo.Bundle{root, rest}}, err
}

// bundle returns nil if there is nothing new.
func bundle(ctx context.Context, c *repo.Checkout, last *repo.Bundle, s repo.State, trees ...string) (*repo.Bundle, error) {
	if last != nil && slices.Equal(trees, []string{last.Tree}) && reflect.DeepEqual(last.State, s) {
		return nil, nil
	}
	b, err := c.Bundle(ctx, last, s, trees...)
	if err != nil {
		return nil, fmt.Errorf("keep the unpublished work: %w", err)
	} else if len(b.Pack) > maxBundleBytes {
		return nil, fmt.Errorf("keep the unpublished work: the files take over %d MiB, compressed", maxBundleBytes>>20)
	}
	return b, nil
}
