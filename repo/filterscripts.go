package repo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode-agent/lode/repo/internal/git"
)

// checkFilterScripts fails if commit changes a file of the clone that one of
// the user's filter commands names, or a file beside it in a subdirectory.
// The fast-forward, or any later git status, would run that outside the sandbox.
func (w workingClone) checkFilterScripts(ctx context.Context, commit string) error {
	commands, err := w.git(ctx, "config", "-z", "--get-regexp", `^filter\..+\.(clean|smudge|process)$`)
	if err != nil && !git.SaidNo(err) {
		return err
	}
	var guarded []string
	for _, record := range splitNUL(commands) {
		_, command, _ := strings.Cut(record, "\n")
		for _, word := range strings.FieldsFunc(command, func(r rune) bool { return strings.ContainsRune(" \t\n'\"();|&<>=", r) }) {
			// What follows $(git rev-parse --show-toplevel) starts with a slash.
			name := filepath.Clean(strings.TrimPrefix(strings.TrimPrefix(word, w.dir), "/"))
			if info, err := os.Stat(filepath.Join(w.dir, name)); err != nil || info.IsDir() || !filepath.IsLocal(name) {
				continue
			}
			guarded = append(guarded, name, filepath.Dir(name))
		}
	}
	if len(guarded) == 0 {
		return nil
	}
	names, err := w.git(ctx, "diff-tree", "-r", "-z", "--name-only", "HEAD", commit)
	if err != nil {
		return err
	}
	changed := slices.DeleteFunc(splitNUL(names), func(name string) bool {
		return !slices.ContainsFunc(guarded, func(dir string) bool { return within(name, dir) })
	})
	if len(changed) > 0 {
		return fmt.Errorf("the commit changes %s, which a git filter of yours could run outside the sandbox", list(changed))
	}
	return nil
}
