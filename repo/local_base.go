package repo

import (
	"context"
	"fmt"
	"strings"

	"github.com/lode-agent/lode/repo/internal/git"
)

const shallowAdvice = "this clone is shallow: run git fetch --unshallow, or in GitHub Actions check out with fetch-depth: 0"

// A base is a commit to compare with, and why it was chosen. An empty commit stands for no files.
type base struct{ commit, why string }

func (b base) String() string {
	if b.commit == "" {
		return "an empty repository, as there is no earlier commit"
	}
	return fmt.Sprintf("%s (%s)", short(b.commit), b.why)
}

func short(commit string) string { return commit[:min(len(commit), 12)] }

// commit returns the commit that a revision names, or "" if there is none.
func (r localRepo) commit(ctx context.Context, revision string) (string, error) {
	id := revision
	// In two steps, since ":/text" would take the suffix for part of its text.
	for _, suffix := range []string{"", "^{commit}"} {
		var err error
		id, err = r.git(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", id+suffix)
		if git.SaidNo(err) || err == nil && !objectID.MatchString(id) {
			return "", nil
		} else if err != nil {
			return "", err
		}
	}
	return id, nil
}

func (r localRepo) unknown(revision string) error {
	if r.shallow {
		return fmt.Errorf("%q names no commit in %s; %s", revision, r.root, shallowAdvice)
	}
	return fmt.Errorf("%q names no commit in %s: check the name, or fetch it", revision, r.root)
}

func (r localRepo) namedBase(ctx context.Context, revision, work string) (base, error) {
	commit, err := r.commit(ctx, revision)
	if err != nil {
		return base{}, err
	} else if commit == "" {
		return base{}, r.unknown(revision)
	}
	ref, err := r.git(ctx, "rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", revision)
	if err != nil {
		return base{}, err
	}
	if work != "" && revision != "HEAD" && (strings.HasPrefix(ref, "refs/heads/") || strings.HasPrefix(ref, "refs/remotes/")) {
		return r.mergeBase(ctx, revision, commit, work)
	}
	return base{commit, revision}, nil
}

func (r localRepo) mergeBase(ctx context.Context, branch, head, work string) (base, error) {
	commit, err := r.git(ctx, "merge-base", head, work)
	switch {
	case git.SaidNo(err) && r.shallow:
		return base{}, fmt.Errorf("cannot tell where the work left %s; %s", branch, shallowAdvice)
	case git.SaidNo(err):
		return base{}, fmt.Errorf("the work shares no history with %s: name a commit as the base", branch)
	}
	return base{commit, "the merge base with " + branch}, err
}

// defaultBase chooses the base of committed work.
func (r localRepo) defaultBase(ctx context.Context, work string) (base, error) {
	for _, ref := range []string{"remotes/origin/HEAD", "remotes/origin/main", "remotes/origin/master", "heads/main", "heads/master"} {
		head, err := r.commit(ctx, "refs/"+ref)
		if err != nil {
			return base{}, err
		} else if head == "" {
			continue
		}
		_, branch, _ := strings.Cut(ref, "/")
		if b, err := r.mergeBase(ctx, branch, head, work); err != nil || b.commit != work {
			return b, err
		}
		break // the default branch has the work already
	}
	parent, err := r.commit(ctx, work+"^")
	if err == nil && parent == "" && r.shallow {
		err = fmt.Errorf("there is no commit before %s to compare it with; %s", short(work), shallowAdvice)
	}
	return base{parent, "its parent"}, err
}
