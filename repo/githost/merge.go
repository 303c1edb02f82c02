package githost

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/internal/git"
)

// merge adds to the quarantine a commit that joins p.After to main, and returns
// it. Each of its files is one side's, as it is; if that cannot be, the pusher must merge.
func (h *Host) merge(ctx context.Context, r repository, p *Push, unfiltered bool) (commit string, err error) {
	merge := r.command("merge-tree", "--write-tree", "--no-messages", p.MainBefore, p.After)
	merge.Env = append(merge.Env, "GIT_ALLOC_LIMIT=64m") // files that must be compared may be huge
	tree, err := merge.Output(ctx)
	if _, failed := errors.AsType[*git.Error](err); failed { // they conflict, share no history, or are too large
		return "", errMainMoved
	} else if err != nil {
		return "", err
	}
	if commit, err = r.output(ctx, "commit-tree", "-m", "Merge "+p.Branch, "-p", p.MainBefore, "-p", p.After, tree); err != nil {
		return "", err
	}
	if mixed, err := r.output(ctx, "diff-tree", "-r", "-c", "--no-commit-id", "--name-only", commit); err != nil {
		return "", err
	} else if mixed != "" {
		return "", errMainMoved
	}
	// Each side may be within the rules, and the two together not.
	if err := r.checkFiles(ctx, commit, h.maxUnpacked); err != nil {
		return "", err
	}
	if unfiltered {
		err := repo.CheckFilters(ctx, p.MainBefore, commit, r.quarantine, filepath.Join(r.dir, "objects"))
		if errors.Is(err, repo.ErrFiltered) {
			return "", errMainMoved // the pusher's own merge is refused with the reason
		} else if err != nil {
			return "", err
		}
	}
	// Only packs leave the quarantine.
	_, err = r.feed(ctx, fmt.Sprintf("%s\n^%s\n^%s\n", commit, p.MainBefore, p.After), "pack-objects", "--quiet", "--revs", filepath.Join(r.quarantine, "pack", "pack"))
	return commit, err
}

// main returns where main is, as a rule without a process, or "" if that cannot be told.
func (r repository) main(ctx context.Context) string {
	if loose, err := os.ReadFile(filepath.Join(r.dir, mainRef)); err == nil {
		return strings.TrimSpace(string(loose))
	}
	refs, _ := r.refs(ctx)
	return refs[mainRef]
}
