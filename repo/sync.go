package repo

import (
	"context"
	"fmt"
	"slices"
)

// Synced is what [Checkout.Sync] did.
type Synced struct {
	// From and To are the remote's commits that the working tree was, and now
	// is, based on. They are equal if nothing was merged.
	From string `json:"from"`
	To   string `json:"to"`
	// Changes are the differences between the two.
	Changes []Change `json:"changes,omitempty"`
	// Conflicts are the files to resolve before a publish, from the repository's root.
	Conflicts []string `json:"conflicts,omitempty"`
	// Note tells the user what was dropped from the branch, or was not merged.
	Note string `json:"note,omitempty"`
	// Before is the [Mirror]'s tree with the work as it was before the merge.
	Before string `json:"before,omitempty"`
}

// Sync merges the branch's new commits into the working tree, and keeps the
// unpublished work there. A conflict is no error: it is left in the files as
// [Checkout.Publish] leaves one, and nothing more is merged while its markers remain.
// If the branch has not moved, Sync does not read the working tree.
func (c *Checkout) Sync(ctx context.Context) (Synced, error) {
	c.publishing.Lock()
	defer c.publishing.Unlock()
	if s := c.State(); s.Progress.Push == nil && s.Progress.Update == nil && c.isUnmoved() {
		return Synced{From: s.RemoteHead, To: s.RemoteHead}, nil
	}
	if err := c.mirror.removeLocks(); err != nil {
		return Synced{}, err
	}
	if err := c.settle(ctx); err != nil {
		return Synced{}, err
	}
	head, err := c.fetch(ctx)
	if err != nil {
		return Synced{}, err
	}
	s := c.State()
	synced := Synced{From: s.RemoteHead, To: s.RemoteHead, Note: head.Note}
	if head.Commit == s.RemoteHead {
		return synced, nil
	}
	w, err := c.collect(ctx)
	if err != nil {
		return Synced{}, err
	}
	if earlier := s.Progress.Conflict; earlier != nil {
		if synced.Conflicts, err = c.mirror.withMarkers(ctx, w.tree, earlier.Files); err != nil {
			return Synced{}, err
		}
		if len(synced.Conflicts) > 0 {
			synced.Note = sentences(synced.Note, "The branch has moved again, and will be merged once the earlier conflict is resolved.")
			return synced, nil
		}
	}

	edits, err := c.mirror.edits(ctx, s.LocalBase, head.Local)
	if err != nil {
		return Synced{}, err
	}
	synced.To, synced.Changes, synced.Before = head.Commit, changesOf(edits), w.tree
	if advanced, err := c.mirror.contains(ctx, head.Local, s.LocalBase); err != nil {
		return Synced{}, err
	} else if !advanced {
		synced.Note = sentences(synced.Note, fmt.Sprintf("The branch was rewritten and no longer has %s; what was dropped from it is gone from the working tree too.", s.RemoteHead))
	}
	if synced.Conflicts, err = c.mergeIn(ctx, w, head); err != nil {
		return Synced{}, err
	}
	return synced, nil
}

// mergeIn bases the working tree, which holds w, on head. It returns the files left to resolve.
func (c *Checkout) mergeIn(ctx context.Context, w work, head Head) ([]string, error) {
	s := c.State()
	tree, conflicts, err := c.mirror.merge(ctx, s.LocalBase, w.tree, head.Local)
	if err != nil {
		return nil, err
	}
	edits, err := c.mirror.edits(ctx, head.Local, tree)
	if err != nil {
		return nil, err
	}
	_, strayed := partition(edits, c.mayPublish) // carried out of the project by a rename
	conflicts = union(conflicts, pathsOf(strayed))

	// A conflict without markers stands until its file is changed or Publish has named it.
	if earlier := s.Progress.Conflict; earlier != nil && earlier != c.reported {
		since, err := c.mirror.edits(ctx, earlier.Tree, w.tree)
		if err != nil {
			return nil, err
		}
		edited := pathsOf(since)
		conflicts = union(conflicts, slices.DeleteFunc(slices.Clone(earlier.Files), func(path string) bool { return slices.Contains(edited, path) }))
	}

	s.RemoteHead, s.LocalBase = head.Commit, head.Local
	s.Progress.Update, s.Progress.Conflict = &update{From: w.tree, To: tree}, nil
	if len(conflicts) > 0 {
		s.Progress.Conflict = &conflict{Tree: tree, Files: conflicts}
	}
	if err := c.advance(ctx, s); err != nil {
		return nil, err
	}
	if left := c.State().Progress.Conflict; left != nil {
		return slices.Clone(left.Files), nil
	}
	return nil, nil
}
