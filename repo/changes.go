package repo

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode-agent/lode/repo/internal/checkpoint"
)

// A ChangeKind says what happened to a file. A rename is a deletion and an
// addition; a change of type or mode is a modification.
type ChangeKind string

// The kinds of change.
const (
	Added    ChangeKind = "added"
	Modified ChangeKind = "modified"
	Deleted  ChangeKind = "deleted"
)

// A Change is one changed file.
type Change struct {
	// Path is from the repository's root.
	Path string     `json:"path"`
	Kind ChangeKind `json:"kind"`
}

// Changes lists the unpublished changes in the whole working tree, untracked
// files included. Ignored files, .lake, submodules and nested clones are not.
func (c *Checkout) Changes(ctx context.Context) ([]Change, error) {
	_, now, err := c.checkpoint(ctx, checkpoint.Request{ListChanges: true})
	var changes []Change
	for _, change := range now.Changes {
		changes = append(changes, Change{Path: change.Path, Kind: kindOf(change.Added, change.Deleted)})
	}
	return changes, err
}

// Diff writes what [Checkout.Changes] lists as a unified diff. It changes
// nothing in the working tree or its index, so it is safe during a run.
func (c *Checkout) Diff(ctx context.Context, w io.Writer) error {
	release, err := c.checkpoints.Hold(ctx)
	if err != nil {
		return err
	}
	defer release()
	base, now, err := c.checkpoint(ctx, checkpoint.Request{Readable: true})
	if err != nil {
		return err
	}
	return c.mirror.withCheckpoints().Git(ctx, nil, w, "diff-tree", "--patch", "--find-renames", base, now.Tree)
}

// Git's file modes.
const (
	modeAbsent     = "000000"
	modeExecutable = "100755"
	modeSymlink    = "120000"
	modeGitlink    = "160000"
)

// An edit is the difference between two trees at one path.
type edit struct {
	path     string
	old, new entry
}

type entry struct{ mode, id string }

// isContent reports whether e is the project's own: not a submodule, nor git's or Lake's files.
func (e edit) isContent() bool {
	return e.old.mode != modeGitlink && e.new.mode != modeGitlink && !hasComponent(e.path, ".git", ".lake")
}

func changesOf(edits []edit) []Change {
	var changes []Change
	for _, e := range edits {
		changes = append(changes, Change{Path: e.path, Kind: kindOf(e.old.mode == modeAbsent, e.new.mode == modeAbsent)})
	}
	return changes
}

func kindOf(added, deleted bool) ChangeKind {
	switch {
	case added:
		return Added
	case deleted:
		return Deleted
	}
	return Modified
}

func pathsOf(edits []edit) []string {
	var paths []string
	for _, e := range edits {
		paths = append(paths, e.path)
	}
	return paths
}

func partition(edits []edit, keep func(edit) bool) (kept, dropped []edit) {
	for _, e := range edits {
		if keep(e) {
			kept = append(kept, e)
		} else {
			dropped = append(dropped, e)
		}
	}
	return kept, dropped
}

// edits compares two trees or commits.
func (m *Mirror) edits(ctx context.Context, from, to string) ([]edit, error) {
	out, err := m.output(ctx, "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to)
	if err != nil {
		return nil, err
	}
	var edits []edit
	for record := range slices.Chunk(splitNUL(out), 2) {
		e := edit{path: record[len(record)-1]}
		if _, err := fmt.Sscanf(record[0], ":%s %s %s %s", &e.old.mode, &e.new.mode, &e.old.id, &e.new.id); err != nil {
			return nil, fmt.Errorf("git diff-tree printed %q: %w", record[0], err)
		}
		edits = append(edits, e)
	}
	return edits, nil
}

// apply returns the tree that base becomes with edits.
func (m *Mirror) apply(ctx context.Context, base string, edits []edit) (tree string, err error) {
	dir, err := os.MkdirTemp(m.objects(), "tmp_index_")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	var entries strings.Builder
	for _, e := range edits {
		fmt.Fprintf(&entries, "%s %s\t%s\x00", e.new.mode, e.new.id, e.path)
	}
	for _, args := range [][]string{{"read-tree", base}, {"update-index", "-z", "--index-info"}, {"write-tree"}} {
		cmd := m.command(args...)
		cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+filepath.Join(dir, "index"))
		cmd.Stdin = strings.NewReader(entries.String())
		if tree, err = cmd.Output(ctx); err != nil {
			return "", err
		}
	}
	return tree, nil
}
