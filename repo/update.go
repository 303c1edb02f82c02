package repo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/lode-agent/lode/repo/internal/checkpoint"
)

// incoming is where a file is written before it takes its name. Snapshots skip it.
const incoming = checkpoint.Incoming

// advance moves to state s, first bringing into the working tree any update that s owes it.
func (c *Checkout) advance(ctx context.Context, s State) error {
	c.updating.Lock()
	defer c.updating.Unlock()
	if err := c.save(ctx, s); err != nil {
		return err
	}
	if s.Progress.Update != nil {
		if err := c.finishUpdate(ctx); err != nil {
			return fmt.Errorf("bring the branch's changes into the working tree: %w", err)
		}
	}
	c.resetGitDir(ctx)
	return c.checkOutSubmodules(ctx)
}

// finishUpdate merges the update into the working tree as it is now, so it can
// be repeated after a crash, and keeps edits that were made in the meantime.
func (c *Checkout) finishUpdate(ctx context.Context) error {
	s := c.State()
	owed := s.Progress.Update
	now, err := c.snapshot(ctx, owed.From)
	if err != nil {
		return err
	}
	target, conflicts := owed.To, []string(nil)
	if len(now.edits) > 0 {
		if target, conflicts, err = c.mirror.merge(ctx, owed.From, now.tree, owed.To); err != nil {
			return err
		}
	}
	conflicts = slices.DeleteFunc(conflicts, func(path string) bool { return !c.inProject(path) })
	if len(conflicts) > 0 {
		if earlier := s.Progress.Conflict; earlier != nil {
			conflicts = union(conflicts, earlier.Files)
		}
		s.Progress.Conflict = &conflict{Tree: target, Files: conflicts}
		if err := c.save(ctx, s); err != nil {
			return err
		}
	}
	if err := c.rewrite(ctx, now.tree, target); err != nil {
		return err
	}
	s.Progress.Update = nil
	return c.save(ctx, s)
}

// resetGitDir points the model's own git at the new base. Nothing depends on
// that repository, so one that is past repair fails no publish.
func (c *Checkout) resetGitDir(ctx context.Context) {
	root, err := os.OpenRoot(c.workspace.Root)
	if err != nil {
		return
	}
	defer root.Close()
	s := c.State()
	for _, locked := range []string{"index", "HEAD", "ORIG_HEAD", "refs/heads/" + s.Branch} {
		_ = root.Remove(".git/" + locked + ".lock")
	}
	if c.mirror.writeGitDir(root, s) == nil {
		_ = c.runConfined(ctx, io.Discard, "", "--git-dir=.git", "-c", "core.hooksPath=/dev/null", "reset", "--quiet", "--no-refresh")
	}
}

// rewrite turns a working tree that matches from into to. Git would truncate
// each file and then fill it, and after a crash half a file would pass for the
// model's edit; here a file is always wholly old or wholly new.
func (c *Checkout) rewrite(ctx context.Context, from, to string) error {
	defer c.workspace.snapshots.history.Aside(ctx)() // an undo must not take back the commits of others
	defer c.workspace.Changing()()
	source := c.mirror.withCheckpoints()
	edits, err := source.edits(ctx, from, to)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(c.workspace.Root)
	if err != nil {
		return err
	}
	defer root.Close()

	for _, e := range edits { // first, since files of the branch's own may take their place
		if e.old.mode == modeGitlink && e.new.mode != modeGitlink {
			c.removeSubmodules(ctx, func(path string) bool { return within(path, e.path) })
		}
	}
	removals, writes := partition(edits, func(e edit) bool { return e.new.mode == modeAbsent })
	for _, e := range removals {
		if err := c.remove(root, e); err != nil {
			return err
		}
	}
	submodules, files := partition(writes, func(e edit) bool { return e.new.mode == modeGitlink })
	for _, e := range submodules {
		_ = root.Remove(e.path) // the file that it replaces, if any
		if err := root.MkdirAll(e.path, 0o755); err != nil {
			return err
		}
	}
	ids := make([]string, len(files))
	for i, e := range files {
		ids[i] = e.new.id
	}
	err = source.ReadBlobs(ctx, ids, func(i int, content io.Reader) error { return replace(root, files[i], content) })
	if err != nil {
		return err
	}
	return syncParents(root, edits)
}

// remove deletes a file, and the directories that this empties, short of the project's.
func (c *Checkout) remove(root *os.Root, e edit) error {
	err := root.Remove(e.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && e.old.mode != modeGitlink {
		return err
	}
	removeEmpty(root, filepath.Dir(e.path), c.workspace.Project)
	return nil
}

// removeEmpty removes a file or an empty directory, and the directories that this empties, short of keep.
func removeEmpty(root *os.Root, name, keep string) {
	for name != "." && name != keep && root.Remove(name) == nil {
		name = filepath.Dir(name)
	}
}

func replace(root *os.Root, e edit, content io.Reader) error {
	if err := root.RemoveAll(incoming); err != nil {
		return err
	}
	if err := create(root, incoming, e.new.mode, content); err != nil {
		return err
	}
	if err := root.MkdirAll(filepath.Dir(e.path), 0o755); err != nil {
		return err
	}
	// A directory in the way holds only what no snapshot has: keep it.
	if info, err := root.Lstat(e.path); err == nil && info.IsDir() && root.Remove(e.path) != nil {
		if err := root.Rename(e.path, e.path+"~yours"); err != nil {
			return err
		}
	}
	return root.Rename(incoming, e.path)
}

func create(root *os.Root, name, mode string, content io.Reader) error {
	perm := fs.FileMode(0o644)
	switch mode {
	case modeExecutable:
		perm = 0o755
	case modeSymlink:
		target, err := io.ReadAll(io.LimitReader(content, 1<<16))
		if err != nil {
			return err
		}
		return root.Symlink(string(target), name)
	}
	f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Sync(), f.Close())
}

// syncParents makes edits durable before the state says that they were made.
func syncParents(root *os.Root, edits []edit) error {
	synced := map[string]bool{}
	for _, e := range edits {
		for dir := filepath.Dir(e.path); !synced[dir]; dir = filepath.Dir(dir) {
			synced[dir] = true
			f, err := root.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
			if err != nil {
				continue // removed with its last file
			}
			if err := errors.Join(f.Sync(), f.Close()); err != nil {
				return err
			}
		}
	}
	return nil
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
