package githost

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/internal/git"
)

// checkFilters refuses an upload from a git that has no filters, if it stores
// what one should have handled. Clear text that a later commit deletes would
// still be in the history, so each commit counts, as well as their sum.
func (r repository) checkFilters(ctx context.Context, tip string) error {
	_, err := r.output(ctx, "grep", "--quiet", "-e", "filter", mainRef, tip, "--", ":(glob)**/.gitattributes")
	if git.SaidNo(err) {
		return nil
	} else if err != nil {
		if refs, errRefs := r.refs(ctx); errRefs == nil && refs[mainRef] == "" {
			return errNoMain
		}
		return err
	}
	commits, err := r.output(ctx, "rev-list", "--parents", "--no-merges", tip, "--not", "--branches")
	if err != nil {
		return err
	}
	base, err := r.output(ctx, "merge-base", mainRef, tip)
	if git.SaidNo(err) {
		return errMainMoved
	} else if err != nil {
		return err
	}
	for line := range strings.Lines(tip + " " + base + "\n" + commits) {
		commit, parent, ok := strings.Cut(strings.TrimSpace(line), " ")
		if !ok {
			parent = base
		}
		err := repo.CheckFilters(ctx, parent, commit, r.quarantine, filepath.Join(r.dir, "objects"))
		if errors.Is(err, repo.ErrFiltered) {
			return refuse("%v Take those changes out of every commit (`git reset --soft origin/main` undoes the commits), and push again", err)
		} else if err != nil {
			return err
		}
	}
	return nil
}
