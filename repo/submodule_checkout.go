package repo

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode-agent/lode/policy/sandbox"
)

//go:embed submodule_edits.sh
var submoduleEditsScript string

const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// checkOutSubmodules gives each submodule's directory the files of the commit
// that the base pins it to. It can be repeated, and overwrites no edit.
func (c *Checkout) checkOutSubmodules(ctx context.Context) error {
	before := c.mirror.checkedOut()
	if len(before) == 0 && !c.declaresSubmodules() {
		return nil
	}
	var pins []pin
	if err := c.mirror.submodulesOf(ctx, c.State().LocalBase, func(s pin) error { pins = append(pins, s); return nil }); err != nil {
		return err
	}
	c.removeSubmodules(ctx, func(path string) bool { return !slices.ContainsFunc(pins, func(s pin) bool { return s.path == path }) })
	var after []Submodule
	for _, s := range pins {
		was := Submodule{Path: s.path}
		if i := slices.IndexFunc(before, func(b Submodule) bool { return b.Path == s.path }); i >= 0 {
			was = before[i]
		}
		now := Submodule{Path: s.path, Commit: s.commit}
		if !s.fetched {
			now.Commit, now.Missing = was.Commit, cmp.Or(c.mirror.unfetched[s.commit+s.path], was.Missing, "it was not fetched")
		} else if was.Commit != s.commit {
			if err := c.moveSubmodule(ctx, was.Commit, s); ctx.Err() != nil {
				return context.Cause(ctx)
			} else if err != nil { // the model may have put anything in the way, which must fail no publish
				now.Commit, now.Missing = was.Commit, err.Error()
			}
		}
		after = append(after, now)
	}
	return c.mirror.setCheckedOut(after)
}

// declaresSubmodules is a test that needs no process, for the many repositories without any.
func (c *Checkout) declaresSubmodules() bool {
	return exists(filepath.Join(c.workspace.Root, ".gitmodules"))
}

// lacksSubmodules reports whether a fetch may have brought a submodule that is not checked out.
func (c *Checkout) lacksSubmodules() bool {
	submodules := c.mirror.checkedOut()
	return len(submodules) == 0 && c.declaresSubmodules() || slices.ContainsFunc(submodules, func(s Submodule) bool { return s.Missing != "" })
}

// moveSubmodule brings a submodule from the commit from, which may be "", to its pin.
func (c *Checkout) moveSubmodule(ctx context.Context, from string, s pin) error {
	root, err := os.OpenRoot(c.workspace.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	dir, err := makeRoot(root, s.path)
	if err != nil {
		return err
	}
	defer dir.Close()
	if from == "" {
		err = c.mirror.writeNew(ctx, dir, s.files, func(name string) bool { return !absent(dir, name) })
	} else {
		err = c.mirror.updateUnedited(ctx, dir, from, s.commit)
	}
	if err != nil {
		return err
	}
	index, err := c.mirror.indexOf(ctx, s.commit)
	if err != nil {
		return err
	}
	if info, err := dir.Lstat(".git"); err == nil && !info.IsDir() { // an adopted clone's pointer to its repository
		_ = dir.Remove(".git")
	}
	// A repository of its own, so that builds, and git submodule, find what they would in a clone.
	return writeFiles(dir, map[string]string{
		".git/HEAD":                    s.commit + "\n",
		".git/shallow":                 s.commit + "\n",
		".git/index":                   index,
		".git/refs/":                   "",
		".git/config":                  checkoutConfig,
		".git/info/exclude":            checkoutExcludes,
		".git/info/attributes":         checkoutAttributes,
		".git/objects/info/alternates": strings.Repeat("../", strings.Count(s.path, "/")+1) + checkoutAlternates,
	})
}

// removeSubmodules deletes the unedited files of the submodules that gone names.
// Any others stay, in what is then a repository of its own, which a publish names.
func (c *Checkout) removeSubmodules(ctx context.Context, gone func(path string) bool) {
	root, err := os.OpenRoot(c.workspace.Root)
	if err != nil {
		return
	}
	defer root.Close()
	submodules := c.mirror.checkedOut()
	for _, s := range slices.Backward(submodules) {
		if !gone(s.Path) || s.Commit == "" {
			continue
		}
		dir, err := root.OpenRoot(s.Path)
		if err != nil {
			continue
		}
		_ = c.mirror.updateUnedited(ctx, dir, s.Commit, emptyTree)
		if entries, err := fs.ReadDir(dir.FS(), "."); err == nil && len(entries) == 1 && dir.RemoveAll(".git") == nil {
			removeEmpty(root, s.Path, c.workspace.Project)
		}
		dir.Close()
	}
	_ = c.mirror.setCheckedOut(slices.DeleteFunc(submodules, func(s Submodule) bool { return gone(s.Path) }))
}

// updateUnedited applies the difference between two commits to those files in dir that are still as from has them.
func (m *Mirror) updateUnedited(ctx context.Context, dir *os.Root, from, to string) error {
	edits, err := m.edits(ctx, from, to)
	if err != nil {
		return err
	}
	var writes []File
	for _, e := range edits {
		if !mayCheckOut(e.path) {
			continue
		}
		if e.old.mode == modeGitlink || holds(dir, e.path, e.old) {
			removeEmpty(dir, e.path, ".")
		}
		if e.new.mode != modeAbsent {
			writes = append(writes, File{e.path, e.new.id, e.new.mode})
		}
	}
	return m.writeNew(ctx, dir, writes, func(name string) bool { return !absent(dir, name) })
}

func absent(root *os.Root, name string) bool {
	_, err := root.Lstat(name)
	return errors.Is(err, fs.ErrNotExist)
}

// indexOf returns the content of a git index that has the files of commit.
func (m *Mirror) indexOf(ctx context.Context, commit string) (string, error) {
	scratch, remove, err := m.scratch()
	if err != nil {
		return "", err
	}
	defer remove()
	file := filepath.Join(scratch.dir, "index")
	cmd := m.command("read-tree", commit)
	cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+file)
	if err := cmd.Run(ctx, nil); err != nil {
		return "", err
	}
	index, err := os.ReadFile(file)
	return string(index), err
}

// submoduleNote names what a publish on base leaves out because it is in a
// submodule, and the submodules that the work was done without.
func (c *Checkout) submoduleNote(ctx context.Context, base string) (string, error) {
	files, err := c.mirror.specialFiles(ctx, base)
	if err != nil {
		return "", err
	}
	submodules := c.mirror.checkedOut()
	for _, f := range files {
		if f.mode == modeGitlink && !slices.ContainsFunc(submodules, func(s Submodule) bool { return s.Path == f.Name }) {
			submodules = append(submodules, Submodule{Path: f.Name})
		}
	}
	edited, err := c.submoduleEdits(ctx, submodules)
	if err != nil {
		return "", err
	}
	var note string
	if len(edited) > 0 {
		note = fmt.Sprintf("Left out, as changes to submodules, which are other repositories: %s. They are only in this checkout.", list(edited))
	}
	var missing []string
	for _, s := range submodules {
		if s.Missing != "" {
			missing = append(missing, fmt.Sprintf("%s (%s)", s.Path, s.Missing))
		}
	}
	if len(missing) > 0 {
		note = sentences(note, fmt.Sprintf("Submodules that are not checked out: %s.", list(missing)))
	}
	return note, nil
}

// submoduleEdits lists the files that differ from what was checked out in the submodules.
func (c *Checkout) submoduleEdits(ctx context.Context, submodules []Submodule) ([]string, error) {
	if len(submodules) == 0 {
		return nil, nil
	}
	args := []string{c.mirror.objects()}
	for _, s := range submodules {
		args = append(args, s.Path, cmp.Or(s.Commit, emptyTree))
	}
	out := sandbox.NewHead(1 << 20)
	if err := c.runConfined(ctx, out, submoduleEditsScript, args...); err != nil {
		return nil, fmt.Errorf("read the submodules: %w", err)
	}
	return union(splitNUL(out.String()), nil), nil
}
