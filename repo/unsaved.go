package repo

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo/internal/checkpoint"
)

//go:embed unsaved.sh
var unsavedScript string

// Unsaved names, in a few words, some work that would be lost with the checkout,
// or returns "" if there is none. Beside [Checkout.Changes] it looks at a publish
// that is under way, submodules, nested clones, and the commits, stashes and index
// of the working tree's own git. Ignored files are no work.
func (c *Checkout) Unsaved(ctx context.Context) (what string, err error) {
	s := c.State()
	if p := s.Progress; p.Push != nil || p.Update != nil || p.Unreported != nil {
		return "a publish that was cut off", nil
	}
	// Asked first because it leaves nothing in the mirror, which a large change would stay in.
	switch _, now, err := c.checkpoint(ctx, checkpoint.Request{ListChanges: true}); {
	case err != nil:
		return "", err
	case len(now.Changes) > 0:
		return "changes to " + firstOf(now.Changes[0].Path, len(now.Changes)), nil
	case now.Unreadable != "":
		return "whatever is in " + firstOf(now.Unreadable, 1) + ", which cannot be read", nil
	}
	snap, err := c.unpublished(ctx)
	if err != nil {
		return "", err
	}
	submodules := c.mirror.checkedOut()
	edited, err := c.submoduleEdits(ctx, submodules)
	if err != nil {
		return "", err
	}
	nested := snap.nested
	if project := c.workspace.Project; project != "" && exists(filepath.Join(c.workspace.ProjectDir(), ".git")) {
		nested = append(nested, project+"/")
	}
	if changed := append(pathsOf(snap.edits), edited...); len(changed) > 0 {
		return "changes to " + firstOf(changed[0], len(changed)), nil
	} else if len(nested) > 0 {
		return "a repository of its own in " + firstOf(nested[0], len(nested)), nil
	}

	args := []string{".", s.LocalBase}
	for _, sub := range submodules {
		if sub.Commit != "" {
			args = append(args, sub.Path, sub.Commit)
		}
	}
	out := sandbox.NewHead(1 << 10)
	if err := c.runConfined(ctx, out, unsavedScript, args...); err != nil {
		return "", fmt.Errorf("read the working tree's repository: %w", err)
	}
	word := strings.TrimSpace(out.String())
	return cmp.Or(map[string]string{
		"stash": "a git stash", "commits": "git commits", "staged": "staged changes", "worktrees": "another git worktree",
	}[word], word), nil
}

func firstOf(path string, count int) string {
	if count == 1 {
		return list([]string{path})
	}
	return fmt.Sprintf("%s and %d more", list([]string{path}), count-1)
}

// Leftovers lists the temporary files of the checkout in dir. While no process
// has the checkout open, they are what a crash left, and can be removed.
func Leftovers(dir string) (paths []string) {
	mirror := filepath.Join(dir, mirrorName)
	for _, pattern := range []string{"scratch-*", "incoming-*", "shallow_*", "objects/tmp_*", "objects/*/tmp_*", "objects/pack/.tmp-*", "checkpoints/*/tmp_*"} {
		names, _ := fs.Glob(os.DirFS(mirror), pattern) // the patterns are valid
		for _, name := range names {
			paths = append(paths, filepath.Join(mirror, name))
		}
	}
	return paths
}
