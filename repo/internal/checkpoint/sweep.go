package checkpoint

import (
	"context"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/gofrs/flock"
)

// leastShare divides the budget into what earlier checkpoints may always take,
// however large the latest is. It is also what they may take after a publish.
const leastShare = 32

// keepBudget goes down to three quarters of the budget, so that it is not needed at each step.
func (t *Tracker) keepBudget(l *ledger) error {
	budget := t.cfg.Budget()
	if l.last.Bytes <= max(budget, l.last.Swept+budget/4) {
		return nil
	}
	return t.unlessHeld(func() error {
		objects, err := t.list(l)
		if err != nil {
			return err
		}
		return t.sweep(l, objects, budget/4*3, budget/leastShare)
	})
}

// Shrink is for after a publish. If the checkpoints take much, it calls take,
// which adds the present one, removes what the mirror has too, and drops the oldest.
func (t *Tracker) Shrink(ctx context.Context, take func() error) error {
	allowance := t.cfg.Budget() / leastShare
	l, err := t.lock(ctx)
	if err != nil {
		return err
	}
	l.unlock()
	if l.last.Bytes <= allowance {
		return nil
	}
	if err := take(); err != nil {
		return err
	}
	if l, err = t.lock(ctx); err != nil {
		return err
	}
	defer l.unlock()
	return t.unlessHeld(func() error {
		objects, err := t.list(l)
		if err != nil {
			return err
		}
		ids := slices.Collect(maps.Keys(objects))
		mirrored, err := t.inMirror(ctx, ids)
		if err != nil {
			return err
		}
		for id := range mirrored {
			objects[id] = 0
		}
		return t.sweep(l, objects, 0, allowance)
	})
}

// unlessHeld does nothing while somebody reads checkpoints. A later one tries again.
func (t *Tracker) unlessHeld(remove func() error) error {
	readers := flock.New(t.path(readersName))
	if alone, err := readers.TryLock(); !alone {
		return err
	}
	defer readers.Unlock() //nolint:errcheck // closing the file releases it too
	return remove()
}

// sweep keeps the latest checkpoint, and those before it for as long as all take
// no more than total, or they add no more than extra. Objects has the size of each
// in the store, or zero if the mirror has it too.
func (t *Tracker) sweep(l *ledger, objects map[objectID]int64, total, extra int64) error {
	trees, err := l.trees()
	if err != nil {
		return err
	}
	var kept []objectID
	var bytes int64
	needed := map[objectID]bool{}
	for _, tree := range trees {
		more := map[objectID]bool{}
		size, err := t.mark(version{modeDir, tree}, objects, needed, more)
		if err != nil {
			continue // it is damaged
		}
		if kept == nil {
			total = max(total, size+extra)
		} else if bytes+size > total {
			break
		}
		kept, bytes = append(kept, tree), bytes+size
		maps.Copy(needed, more)
	}
	if err := t.rewrite(l, kept, bytes); err != nil {
		return err
	}
	for id := range objects {
		if !needed[id] {
			if err := t.store.remove(id); err != nil {
				return err
			}
		}
	}
	return nil
}

// mark adds to more what v needs of objects, beyond those in needed, and returns
// its size. A tree that is not in the store is in the mirror, with all below it.
func (t *Tracker) mark(v version, objects map[objectID]int64, needed, more map[objectID]bool) (int64, error) {
	size, stored := objects[v.id]
	if !stored || needed[v.id] || more[v.id] || v.mode != modeDir && size == 0 {
		return 0, nil
	}
	more[v.id] = true
	if v.mode != modeDir {
		return size, nil
	}
	children, err := t.store.readTree(v.id)
	for _, child := range children {
		below, err := t.mark(child, objects, needed, more)
		if err != nil {
			return 0, err
		}
		size += below
	}
	return size, err
}

// repair follows a restart of the machine, which may have cut any file short.
// It removes the damaged objects, and the checkpoints that lack one.
func (t *Tracker) repair(ctx context.Context, l *ledger) error {
	if err := os.MkdirAll(t.store.dir, 0o700); err != nil {
		return err
	}
	objects, err := t.list(l)
	if err != nil {
		return err
	}
	var bytes int64
	for id, size := range objects {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		} else if t.store.copy(io.Discard, id) == nil {
			bytes += size
		} else if err := t.store.remove(id); err != nil {
			return err
		}
	}
	trees, err := l.trees()
	if err != nil {
		return err
	}
	if trees, err = t.whole(ctx, trees); err != nil {
		return err
	}
	return t.rewrite(l, trees, bytes)
}

// whole returns those of trees whose every object is in the store or the mirror.
func (t *Tracker) whole(ctx context.Context, trees []objectID) ([]objectID, error) {
	var elsewhere []objectID
	parents := map[objectID][]objectID{}
	var visit func(v version, parent objectID)
	visit = func(v version, parent objectID) {
		if parents[v.id] = append(parents[v.id], parent); len(parents[v.id]) > 1 || v.mode == modeGitlink {
			return
		}
		if _, stored := t.store.size(v.id); !stored {
			elsewhere = append(elsewhere, v.id)
		} else if v.mode == modeDir {
			children, _ := t.store.readTree(v.id) // it was just found sound
			for _, child := range children {
				visit(child, v.id)
			}
		}
	}
	for _, tree := range trees {
		visit(version{modeDir, tree}, tree)
	}
	mirrored, err := t.inMirror(ctx, elsewhere)
	if err != nil {
		return nil, err
	}
	broken := map[objectID]bool{}
	for lost := slices.DeleteFunc(elsewhere, func(id objectID) bool { return mirrored[id] }); len(lost) > 0; lost = lost[1:] {
		if id := lost[0]; !broken[id] {
			broken[id], lost = true, append(lost, parents[id]...)
		}
	}
	return slices.DeleteFunc(trees, func(tree objectID) bool { return broken[tree] }), nil
}

// inMirror returns those of ids that the mirror has.
func (t *Tracker) inMirror(ctx context.Context, ids []objectID) (map[objectID]bool, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = id.String()
	}
	has, err := t.cfg.Git.Has(ctx, names)
	found := map[objectID]bool{}
	for i, ok := range has {
		if ok {
			found[ids[i]] = true
		}
	}
	return found, err
}
