package lode

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/lode-agent/lode/repo"
)

// maxBundleBytes bounds what one call adds to the store, with [Config.Roaming].
const maxBundleBytes = 128 << 20

// Claim brings the session into this engine's memory, or fails with [ErrBusy].
// With [Config.Roaming], a run that another engine left unfinished goes on here.
func (s *Session) Claim(ctx context.Context) error {
	return s.control(ctx, func(*resident, *transaction) error { return nil })
}

// keepWork commits what add puts in a transaction. If sessions roam, the files
// as they are now go in the same commit, and so do any earlier trees.
func (r *resident) keepWork(ctx context.Context, checkout *repo.Checkout, add func(*transaction), earlier ...string) error {
	if !r.engine.cfg.Roaming || checkout == nil {
		return r.commitBundle(nil, add)
	}
	r.bundling.Lock()
	defer r.bundling.Unlock()
	ctx = context.WithoutCancel(ctx) // what a call did before it was canceled is kept too
	tree, err := checkout.Snapshot(ctx)
	if err != nil {
		return fmt.Errorf("keep the unpublished work: %w", err)
	}
	b, err := bundle(ctx, checkout, r.lastBundle(), checkout.State(), append([]string{tree}, earlier...)...)
	if err != nil {
		return err
	}
	return r.commitBundle(b, add)
}

// firstWork returns the notes from which a checkout can be rebuilt and forked.
// The objects are those of its checkpoints, or none if it has just been cloned.
// They end with its oldest commit, where the stored history is to start.
func firstWork(ctx context.Context, checkout *repo.Checkout, objects []string) ([]note, error) {
	state := checkout.State()
	if len(objects) == 0 {
		tree, err := checkout.Snapshot(ctx)
		if err != nil {
			return nil, err
		}
		b, err := bundle(ctx, checkout, nil, state, tree)
		return []note{{Work: b}}, err
	}
	oldest := objects[len(objects)-1]
	root, err := bundle(ctx, checkout, nil, repo.State{LocalBase: oldest}, oldest)
	if err != nil {
		return nil, err
	}
	rest, err := bundle(ctx, checkout, root, state, objects...)
	return []note{{Work: root}, {Work: rest}}, err
}

// keepCheckpoint stores a roaming session's tree, if it is not the one that the
// last call left: a check command, for one, changes files outside any call.
func (r *resident) keepCheckpoint(ctx context.Context, checkout *repo.Checkout, tree string) error {
	if last := r.lastBundle(); last == nil || last.Tree == tree {
		return nil
	}
	return r.keepWork(ctx, checkout, func(*transaction) {}, tree)
}

// saveWorkspace stores a checkout's state. Of the states within a publish, a
// roaming session needs only the one before the push: from there another engine
// can tell whether it landed, and redo the rest.
func (r *resident) saveWorkspace(ctx context.Context, s repo.State) (err error) {
	var b *repo.Bundle
	if last := r.lastBundle(); last != nil && s.Pushing() {
		r.mu.Lock()
		checkout := r.resources.files.checkout
		r.mu.Unlock()
		if b, err = bundle(ctx, checkout, last, s, last.Tree); err != nil {
			return err
		}
	}
	return r.commitBundle(b, func(t *transaction) { t.keepHead, t.meta.Workspace = false, s })
}

// bundle returns nil if there is nothing new.
func bundle(ctx context.Context, checkout *repo.Checkout, last *repo.Bundle, s repo.State, trees ...string) (*repo.Bundle, error) {
	if last != nil && slices.Equal(trees, []string{last.Tree}) && reflect.DeepEqual(last.State, s) {
		return nil, nil
	}
	b, err := checkout.Bundle(ctx, last, s, trees...)
	if err != nil {
		return nil, fmt.Errorf("keep the unpublished work: %w", err)
	} else if len(b.Pack) > maxBundleBytes {
		return nil, fmt.Errorf("keep the unpublished work: the files take over %d MiB, compressed", maxBundleBytes>>20)
	}
	return b, nil
}

func (r *resident) commitBundle(b *repo.Bundle, add func(*transaction)) error {
	return r.update(func(t *transaction) error {
		if t.keepHead = true; b != nil {
			t.notes = append(t.notes, note{Work: b})
		}
		add(t)
		return nil
	})
}

func (r *resident) lastBundle() *repo.Bundle {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.bundle
}

// rebuild makes this machine's copy of the checkout what the store says it is,
// whatever is there now.
func (r *resident) rebuild(ctx context.Context, cfg repo.Config) (*repo.Checkout, error) {
	bundles, err := r.storedBundles(ctx)
	if err != nil {
		return nil, err
	}
	checkout, err := repo.Rebuild(ctx, cfg, bundles)
	if err != nil {
		return nil, err
	}
	return checkout, r.update(func(t *transaction) error {
		t.meta.Workspace = checkout.State()
		return nil
	})
}

func (r *resident) storedBundles(ctx context.Context) (bundles []*repo.Bundle, err error) {
	for record, err := range r.engine.store.Read(ctx, r.id, 0) {
		var n note
		if err == nil && !record.Entry {
			err = json.Unmarshal(record.Data, &n)
		}
		if err != nil {
			return nil, err
		} else if n.Work != nil {
			bundles = append(bundles, n.Work)
		}
	}
	return bundles, nil
}
