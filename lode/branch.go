package lode

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lode-agent/lode/lode/internal/briefing"
	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/lode/internal/worktree"
	"github.com/lode-agent/lode/repo"
)

// syncTimeout keeps a remote that does not answer from holding up the start of a run.
const syncTimeout = 2 * time.Minute

// guardCheckout puts the kits' gates before the checkout's pushes, or the commits made in place.
func (q *toolbox) guardCheckout() {
	gated := slices.DeleteFunc(slices.Clone(q.kits), func(kit namedKit) bool { return kit.Gate == nil })
	gate := func(ctx context.Context, candidate repo.Candidate) error {
		for _, kit := range gated {
			if err := kit.Gate(ctx, candidate); err != nil {
				return err
			}
		}
		return nil
	}
	switch {
	case len(gated) == 0:
	case q.committer != nil:
		q.committer.Guard(gate)
	case q.files.Checkout() != nil:
		q.files.Checkout().Guard(gate)
	}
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
	return r.record(state.Event(EventPublishRecovered, news), false)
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
		return r.record(state.Event(EventBranchUnmerged, fmt.Sprintf("The branch could not be fetched, so the files may be out of date: %.500s", err)), false)
	case synced.From == synced.To && synced.Note != "":
		return r.record(state.Event(EventBranchUnmerged, synced.Note), false)
	case synced.From == synced.To:
		return nil
	}
	return r.dispatcher.recordWork(ctx, func(t *transaction) {
		t.Note(state.Note{Files: &state.Checkpoint{Entries: t.Meta.Entries, Checkpoint: worktree.Checkpoint{Tree: synced.Before, Workspace: before}}})
		t.AddEvent(EventBranchMoved, briefing.Synced(synced))
	}, synced.Before)
}

// unpublished lists the files whose changes an ending run leaves off the branch,
// and words that for the run's last event.
func (r *run) unpublished(ctx context.Context) (paths []string, remark string) {
	r.mu.Lock()
	touched := len(r.Checkpoints) > 0 // one is taken before the first call that can change a file
	r.mu.Unlock()
	if !touched || r.asked != nil || r.dispatcher == nil || r.dispatcher.files.Checkout() == nil || errors.Is(context.Cause(ctx), ErrClosed) {
		return nil, ""
	}
	return briefing.Unpublished(ctx, r.dispatcher.files.Checkout())
}
