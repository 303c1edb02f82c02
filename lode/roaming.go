package lode

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"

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
// as they are now go in the same commit.
func (r *resident) keepWork(ctx context.Context, checkout *repo.Checkout, add func(*transaction)) error {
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
	b, err := bundle(ctx, checkout, r.lastBundle(), checkout.State(), tree)
	if err != nil {
		return err
	}
	return r.commitBundle(b, add)
}

// saveWorkspace stores a checkout's state. Of the states within a publish, a
// roaming session needs only the one before the push: from there another engine
// can tell whether it landed, and redo the rest.
func (r *resident) saveWorkspace(ctx context.Context, s repo.State) (err error) {
	var b *repo.Bundle
	if last := r.lastBundle(); last != nil && s.Pushing() {
		r.mu.Lock()
		checkout := r.gear.files.checkout
		r.mu.Unlock()
		if b, err = bundle(ctx, checkout, last, s, last.Tree); err != nil {
			return err
		}
	}
	return r.commitBundle(b, func(t *transaction) { t.keepHead, t.meta.Workspace = false, s })
}

// bundle returns nil if there is nothing new.
func bundle(ctx context.Context, checkout *repo.Checkout, last *repo.Bundle, s repo.State, trees ...string) (*repo.Bundle, error) {
	if last != nil && last.Tree == trees[0] && reflect.DeepEqual(last.State, s) {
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
func (r *resident) rebuild(ctx context.Context, cfg repo.Config) (checkout *repo.Checkout, err error) {
	if r.lastBundle() == nil { // no call has had an effect
		checkout, err = r.clone(ctx)
	} else {
		var bundles []*repo.Bundle
		if bundles, err = r.storedBundles(ctx); err == nil {
			checkout, err = repo.Rebuild(ctx, cfg, bundles)
		}
	}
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
