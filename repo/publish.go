package repo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Publication is a commit that reached the remote.
type Publication struct {
	// Commit is its id there.
	Commit string `json:"commit"`
	// Branch is the branch it is on.
	Branch  string   `json:"branch"`
	Changes []Change `json:"changes"`
	// Merged reports that the branch had moved, and that the working tree now has its changes too.
	Merged bool `json:"merged"`
	// Note tells the user what was left out, or what is left for them to do.
	Note string `json:"note,omitempty"`
}

// Publish makes the changes in the project directory one commit on the head of
// the branch. Only the files count: HEAD, the index and any commits made in the
// working tree do not.
//
// If the branch has moved, its changes are merged into the working tree. If
// they conflict, Publish returns a [*ConflictError], and succeeds once the files
// are resolved. With no changes it returns [ErrNothingToPublish], or the
// publication that an interrupted call did not get to return. See also [Checkout.Guard].
//
// It takes its turn in [Config.Queue]. If others outside the queue push first, it
// pauses and tries again: at least 8 times, and for two minutes.
//
// Publish runs no git filter, such as git-crypt or LFS. It returns [ErrFiltered]
// for a change that needs one, or that alters which files do.
func (c *Checkout) Publish(ctx context.Context, message string) (Publication, error) {
	if strings.TrimSpace(message) == "" || strings.ContainsRune(message, 0) {
		return Publication{}, errors.New("the commit message is blank or has a NUL: say what changed")
	}
	c.publishing.Lock()
	defer c.publishing.Unlock()
	if err := c.mirror.removeLocks(); err != nil {
		return Publication{}, err
	}
	if err := c.settle(ctx); err != nil {
		return Publication{}, err
	}
	work, err := c.collect(ctx)
	if err != nil {
		return Publication{}, err
	}
	if expected, _ := ctx.Value(expectedKey{}).(string); expected != "" && expected != work.tree {
		return Publication{}, fmt.Errorf("%w, so nothing was pushed: publish again", ErrUnexpectedTree)
	}
	if err := c.checkResolved(ctx, work.tree); err != nil {
		return Publication{}, err
	}
	if work.changed {
		if err := c.deliver(ctx, work, message); err != nil {
			return Publication{}, err
		}
	}
	return c.report(ctx, work)
}

// work is the part of the working tree that may be published.
type work struct {
	tree    string
	changed bool
	merged  bool   // with commits that reached the branch during this publish
	note    string // names the rest
}

func (c *Checkout) collect(ctx context.Context) (work, error) {
	// The user's ignore rules may have changed since the last fetch.
	if g, ok := c.remote.(gitRemote); ok {
		if err := g.copyUserSettings(ctx, c.mirror); err != nil {
			return work{}, err
		}
	}
	snap, err := c.unpublished(ctx)
	if err != nil {
		return work{}, err
	}
	inside, outside := partition(snap.edits, c.mayPublish)
	w := work{tree: snap.tree, changed: len(inside) > 0}
	if w.note, err = c.submoduleNote(ctx, snap.base); err != nil {
		return work{}, err
	}
	if len(snap.nested) > 0 {
		w.note = sentences(w.note, fmt.Sprintf("Left out, as repositories of their own: %s.", list(snap.nested)))
	}
	if len(outside) > 0 {
		w.note = sentences(w.note, fmt.Sprintf("Left out, as outside the project directory %s: %s.", c.workspace.Project, list(pathsOf(outside))))
		w.tree, err = c.mirror.apply(ctx, snap.base, inside)
	}
	return w, err
}

func (c *Checkout) mayPublish(e edit) bool { return e.isContent() && c.inProject(e.path) }

func (c *Checkout) inProject(path string) bool {
	return c.workspace.Project == "" || strings.HasPrefix(path, c.workspace.Project+"/")
}

// checkResolved refuses a tree that still has conflict markers. A conflict
// without markers is resolved by changing the file, or by publishing again
// after being told. A restart may have lost the telling, so it is repeated.
func (c *Checkout) checkResolved(ctx context.Context, tree string) error {
	pending := c.State().Progress.Conflict
	if pending == nil {
		return nil
	}
	files, err := c.mirror.withMarkers(ctx, tree, pending.Files)
	if err != nil {
		return err
	}
	if c.reported != pending {
		edits, err := c.mirror.edits(ctx, pending.Tree, tree)
		if err != nil {
			return err
		}
		edited := pathsOf(edits)
		files = union(files, slices.DeleteFunc(slices.Clone(pending.Files), func(path string) bool { return slices.Contains(edited, path) }))
	}
	if len(files) == 0 {
		return nil
	}
	c.reported = pending
	return &ConflictError{Files: files}
}

// rebase bases the working tree on head without publishing.
func (c *Checkout) rebase(ctx context.Context, head Head, owed update, conflicts []string) error {
	s := c.State()
	s.RemoteHead, s.LocalBase, s.Progress = head.Commit, head.Local, progress{Update: &owed}
	if len(conflicts) > 0 {
		s.Progress.Conflict = &conflict{Tree: owed.To, Files: conflicts}
	}
	if err := c.advance(ctx, s); err != nil {
		return err
	}
	if c.reported = c.State().Progress.Conflict; c.reported != nil {
		return &ConflictError{Files: slices.Clone(c.reported.Files)}
	}
	return nil
}

func (c *Checkout) fetch(ctx context.Context) (Head, error) {
	s := c.State()
	head, err := c.remote.Fetch(ctx, c.mirror, Head{Branch: s.Branch, Commit: s.RemoteHead, Local: s.LocalBase})
	if err == nil && c.lacksSubmodules() {
		err = c.checkOutSubmodules(ctx)
	}
	return head, err
}

// report returns the publication that the caller has not heard of yet.
func (c *Checkout) report(ctx context.Context, w work) (Publication, error) {
	s := c.State()
	if s.Progress.Unreported == nil {
		if s.Progress.Conflict != nil { // resolved in favour of the branch
			s.Progress.Conflict = nil
			if err := c.save(ctx, s); err != nil {
				return Publication{}, err
			}
		}
		return Publication{}, fmt.Errorf("%w: %s", ErrNothingToPublish, sentences("the project is the same as in commit "+s.RemoteHead+".", w.note))
	}
	publication, err := c.describe(ctx, s.Progress.Unreported)
	if err != nil {
		return Publication{}, err
	}
	c.workspace.snapshots.Published(publication.Commit)
	s.Progress.Unreported = nil
	_ = c.save(ctx, s) // at worst the publication is reported twice
	return publication, nil
}

func (c *Checkout) describe(ctx context.Context, p *push) (Publication, error) {
	edits, err := c.mirror.edits(ctx, p.Parent, p.Commit)
	return Publication{Commit: p.RemoteCommit, Branch: p.Branch, Changes: changesOf(edits), Merged: p.Merged, Note: p.Note}, err
}

func sentences(a, b string) string { return strings.TrimSpace(a + " " + b) }
