package worktree

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/lode-agent/lode/lode/internal/bundles"
	"github.com/lode-agent/lode/repo"
)

// historyBudget is how much of the store the files of earlier checkpoints may take,
// beyond what the latest files and the branch's commits need. The oldest go first.
func historyBudget(c *repo.Checkout) int64 { return min(16<<20, c.Workspace().Box.DiskCap()/16) }

// additions are the stored bundles after the first, which has the branch as it was at the start.
type additions struct {
	blobs []string
	size  int64

	checkedSize int64  // when it was last found that enough of them is needed
	checkedBase string // the checkout's commit at that time
	shortfall   int64  // by how much git's estimate of the last repack was too low
}

func (a *additions) add(b *bundles.Bundle) {
	if a.size += b.Size; b.Blob != "" {
		a.blobs = append(a.blobs, b.Blob)
	}
}

// repack replaces the additions with one bundle, if much of them is no longer needed.
// It looks only after they have grown, or a publish, so that a small step pays nothing.
func (r *roaming) repack(ctx context.Context) error {
	last, added, budget := r.last.Load(), &r.added, historyBudget(r.repo)
	if added.size <= budget || added.size < added.checkedSize+budget/4 && added.checkedBase == last.State.LocalBase {
		return nil
	}
	root := rootBundle(last.Root)
	objects, estimate, err := withinBudget(ctx, r.repo, root, last.State, last.Tree, r.cfg.Checkpoints())
	if err != nil {
		return err
	}
	// What is written again is at most twice what is freed.
	if needed := estimate + added.shortfall; added.size-needed > max(budget, needed/2) {
		b, err := writeBundle(ctx, r.cfg.Journal, math.MaxInt64, r.repo, root, last.State, objects...)
		if err != nil {
			return err
		}
		b.Replace(added.blobs)
		if err := r.cfg.Commit(b, nil); err != nil {
			return err
		}
		*added = additions{shortfall: max(0, b.Size-estimate)}
		r.stored(b)
	}
	added.checkedSize, added.checkedBase = added.size, last.State.LocalBase
	return nil
}

// Pack writes all from which a roaming session can rebuild a checkout as it is at the
// last of the checkpoints, and fork it at as many others as the budget allows.
func Pack(ctx context.Context, j bundles.Journal, c *repo.Checkout, history []Checkpoint) ([]*bundles.Bundle, error) {
	state, tree := c.State(), history[len(history)-1].Tree
	root := rootBundle(oldestCommit(history, state))
	objects, _, err := withinBudget(ctx, c, root, state, tree, history)
	if err != nil {
		return nil, err
	}
	first, err := writeBundle(ctx, j, maxBundleBytes, c, nil, root.State, root.Tree)
	if err != nil {
		return nil, err
	}
	rest, err := writeBundle(ctx, j, math.MaxInt64, c, root, state, objects...)
	return []*bundles.Bundle{first, rest}, err
}

// oldestCommit returns the commit at which the stored history of a fork or a copy starts.
func oldestCommit(history []Checkpoint, s repo.State) string {
	if i := slices.IndexFunc(history, func(c Checkpoint) bool { return c.Tree != "" }); i >= 0 {
		s = history[i].Workspace
	}
	return s.LocalBase
}

// rootBundle describes the least that a first bundle with this root has.
func rootBundle(commit string) *repo.Bundle {
	return &repo.Bundle{State: repo.State{LocalBase: commit}, Tree: commit, Root: commit}
}

// withinBudget returns tree, followed by the objects of the latest checkpoints that
// fit in the budget, and about how large their bundle would be.
func withinBudget(ctx context.Context, c *repo.Checkout, root *repo.Bundle, s repo.State, tree string, history []Checkpoint) (objects []string, size int64, err error) {
	always, budget := []string{tree, oldestCommit(history, s)}, historyBudget(c)
	least, err := c.BundleSize(ctx, root, s, always...)
	objects, size = always, least
	fitsFrom := func(i int) bool { // each call that says yes has more checkpoints than the one before
		if err != nil {
			return false
		}
		more := slices.Concat(always, objectsOf(history[i:]))
		var moreSize int64
		if moreSize, err = c.BundleSize(ctx, root, s, more...); moreSize > least+budget {
			return false
		}
		objects, size = more, moreSize
		return true
	}
	if !fitsFrom(0) {
		sort.Search(len(history), fitsFrom)
	}
	return objects, size, err
}
