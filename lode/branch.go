package lode

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lode-agent/lode/lode/internal/worktree"
	"github.com/lode-agent/lode/repo"
)

// The events of a run that starts from a branch that others work on too. The model is told of both.
const (
	EventBranchMoved    EventKind = "branch_moved"    // its new commits are now in the working tree
	EventBranchUnmerged EventKind = "branch_unmerged" // the run goes on with the files that it has
)

const (
	maxUnpublished = 100
	// syncTimeout keeps a remote that does not answer from holding up the start of a run.
	syncTimeout = 2 * time.Minute
	// listTimeout keeps a slow working tree from holding up the end of a run.
	listTimeout = 30 * time.Second
)

// guardCheckout puts the kits' gates before the checkout's pushes.
func (q *toolbox) guardCheckout() {
	gated := slices.DeleteFunc(slices.Clone(q.kits), func(kit namedKit) bool { return kit.Gate == nil })
	if q.files.Checkout() == nil || len(gated) == 0 {
		return
	}
	q.files.Checkout().Guard(func(ctx context.Context, candidate repo.Candidate) error {
		for _, kit := range gated {
			if err := kit.Gate(ctx, candidate); err != nil {
				return err
			}
		}
		return nil
	})
}

// recoverPublication settles a push that a crash cut off. The model is told of the event.
func (r *run) recoverPublication(ctx context.Context) error {
	checkout := r.dispatcher.files.Checkout()
	if checkout == nil {
		return nil
	}
	published, err := checkout.Recover(ctx)
	if err != nil { // the next publication tries again, and reports it
		r.logger.Warn("an interrupted publication could not be settled", "error", err)
	}
	if published == nil {
		return nil
	}
	news := fmt.Sprintf("An interrupted publication did land, as %s on %s.", published.Commit, published.Branch)
	return r.record(event(EventPublishRecovered, news), false)
}

// syncBranch merges what others have put on the branch since the last run.
func (r *run) syncBranch(ctx context.Context) error {
	checkout := r.dispatcher.files.Checkout()
	if checkout == nil || r.keepsBase {
		return nil
	}
	before := checkout.State()
	bounded, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	synced, err := checkout.Sync(bounded)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return r.record(event(EventBranchUnmerged, fmt.Sprintf("The branch could not be fetched, so the files may be out of date: %.500s", err)), false)
	case synced.From == synced.To && synced.Note != "":
		return r.record(event(EventBranchUnmerged, synced.Note), false)
	case synced.From == synced.To:
		return nil
	}
	return r.dispatcher.recordWork(ctx, func(t *transaction) {
		t.notes = append(t.notes, note{Files: &checkpoint{Entries: t.meta.Entries, Checkpoint: worktree.Checkpoint{Tree: synced.Before, Workspace: before}}})
		t.add(event(EventBranchMoved, describeSync(synced)))
	}, synced.Before)
}

func describeSync(s repo.Synced) string {
	const most = 30
	text := fmt.Sprintf("The branch has moved from %s to %s, and its new commits are merged into the working tree.", s.From, s.To)
	if len(s.Changes) > 0 {
		text += " They change " + somePaths(pathsOf(s.Changes), most) + "."
	}
	if len(s.Conflicts) > 0 {
		text += " They conflict with the unpublished work in " + somePaths(s.Conflicts, most) + ": settle the parts between <<<<<<< and >>>>>>> before publishing."
	}
	return strings.TrimSpace(text + " " + s.Note)
}

// unpublished lists the files whose changes an ending run leaves off the branch,
// and words that for the run's last event.
func (r *run) unpublished(ctx context.Context) (paths []string, remark string) {
	r.mu.Lock()
	touched := len(r.checkpoints) > 0 // one is taken before the first call that can change a file
	r.mu.Unlock()
	if !touched || r.asked != nil || r.dispatcher == nil || r.dispatcher.files.Checkout() == nil || errors.Is(context.Cause(ctx), ErrClosed) {
		return nil, ""
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), listTimeout)
	defer cancel()
	changes, err := r.dispatcher.files.Checkout().Changes(ctx)
	if err != nil {
		return []string{"."}, fmt.Sprintf("work may be unpublished, and its files could not be listed: %.300s", err)
	} else if paths = pathsOf(changes); len(paths) == 0 {
		return nil, ""
	}
	return paths[:min(len(paths), maxUnpublished)], fmt.Sprintf("%d file(s) unpublished: %s", len(paths), somePaths(paths, 5))
}

func pathsOf(changes []repo.Change) (paths []string) {
	for _, change := range changes {
		paths = append(paths, change.Path)
	}
	return paths
}

func withRemark(detail, remark string) string {
	if remark == "" {
		return detail
	}
	return strings.TrimSuffix(detail, ".") + "; " + remark
}

func somePaths(paths []string, most int) string {
	if len(paths) <= most {
		return strings.Join(paths, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(paths[:most], ", "), len(paths)-most)
}
