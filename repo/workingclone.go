package repo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lode-agent/lode/repo/internal/git"
)

// A userTree is a working tree of the user's own, where git runs with their settings.
type userTree struct {
	dir     string
	environ []string
	timeout time.Duration
}

func (u userTree) git(ctx context.Context, args ...string) (string, error) {
	env := append(git.Env(u.environ), "GIT_OPTIONAL_LOCKS=0") // or status would rewrite their index
	return git.Command{Dir: u.dir, Args: args, Env: env, Timeout: u.timeout}.Output(ctx)
}

// unhooked is git without the user's hooks. One that builds the project, or
// calls a script in it, would run the model's code outside the sandbox.
func (u userTree) unhooked(ctx context.Context, args ...string) (string, error) {
	return u.git(ctx, append([]string{"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"}, args...)...)
}

// branch returns the branch that is checked out, or "" if HEAD is detached.
func (u userTree) branch(ctx context.Context) (string, error) {
	return u.git(ctx, "branch", "--show-current")
}

// dirty reports whether there are uncommitted files, apart from Lake's.
func (u userTree) dirty(ctx context.Context) (bool, error) {
	out, err := u.git(ctx, "status", "--porcelain", "--untracked-files=normal", "--", ":/", ":(top,exclude,glob)**/.lake/**")
	return out != "", err
}

// A workingClone is a source that has a working tree. Its branch cannot simply
// be pushed to, so each commit goes to the mirror's fallback branch first, and
// waits there unless the clone can be fast-forwarded.
type workingClone struct {
	userTree
	remote gitRemote
	mirror *Mirror
}

func (g gitRemote) workingClone(m *Mirror) (workingClone, bool) {
	dir, ok := m.source.LocalDir()
	if filepath.Base(dir) == ".git" {
		dir = filepath.Dir(dir)
	}
	return workingClone{userTree{dir, g.opts.Environ, m.timeout}, g, m}, ok && exists(filepath.Join(dir, ".git"))
}

// waiting returns the fallback branch while it has commits that head lacks, and otherwise head.
func (w workingClone) waiting(ctx context.Context, head Head) (Head, error) {
	fallback, err := w.remote.fetchBranch(ctx, w.mirror, w.mirror.fallback)
	if errors.Is(err, ErrNoBranch) {
		return head, nil
	} else if err != nil {
		return Head{}, err
	}
	if merged, err := w.mirror.contains(ctx, head.Local, fallback.Local); merged || err != nil {
		return head, err
	}
	why := "it could not be fast-forwarded"
	if current, err := w.mirror.contains(ctx, fallback.Local, head.Local); err != nil {
		return Head{}, err
	} else if !current {
		why = "its branch has new commits, which the session will not see until the two are merged"
	}
	return w.leftWaiting(fallback.Commit, why), nil
}

func (w workingClone) push(ctx context.Context, onto Head, commit string) (Head, error) {
	fallback, expected := w.mirror.fallback, ""
	if err := checkBranch(fallback); err != nil {
		return Head{}, err
	}
	if onto.Branch == fallback {
		expected = onto.Commit
	}
	if err := w.remote.push(ctx, w.mirror, commit, fallback, expected); err != nil {
		return Head{}, err
	}
	// The commit is safe. An abort must not now leave the user's files half updated.
	ctx = context.WithoutCancel(ctx)
	hooks, err := w.git(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	if err == nil {
		err = w.fastForward(ctx, onto, commit, hooks)
	}
	head := Head{Branch: w.mirror.source.Branch, Commit: commit, Local: commit}
	if err != nil {
		head = w.leftWaiting(commit, err.Error())
	} else {
		_, _ = w.unhooked(ctx, "update-ref", "-d", "refs/heads/"+fallback, commit) // harmless if it stays
	}
	head.Note = sentences(head.Note, skippedHooks(hooks))
	return head, nil
}

// fastForward brings the clone to commit, or says why not.
func (w workingClone) fastForward(ctx context.Context, onto Head, commit, hooks string) error {
	if current, err := w.branch(ctx); err != nil {
		return err
	} else if current != w.mirror.source.Branch {
		return errors.New("it is not on " + w.mirror.source.Branch)
	}
	// Gaining any commit but this session's would undo a rewind.
	gained, err := w.git(ctx, "rev-list", "--no-commit-header", "--format=%ce", "HEAD.."+commit+"^", "--")
	if err != nil {
		return err
	}
	if gained != "" && (onto.Branch != w.mirror.fallback || strings.TrimSpace(strings.ReplaceAll(gained, authorEmail, "")) != "") {
		return errors.New("its branch has moved")
	}
	names, err := w.git(ctx, "diff-tree", "-r", "-z", "--name-only", "HEAD", commit)
	if err != nil {
		return err
	}
	paths := splitNUL(names)
	if busy, err := w.uncommittedAmong(ctx, paths); err != nil {
		return err
	} else if len(busy) > 0 {
		return fmt.Errorf("it has uncommitted changes in %s, which you must commit or move first", list(busy))
	}
	if changed, err := w.changesHooks(paths, hooks); err != nil {
		return err
	} else if changed {
		return errors.New("the commit changes git hooks, which would run outside the sandbox")
	}
	if err := w.checkFilterScripts(ctx, commit); err != nil {
		return err
	}
	_, err = w.unhooked(ctx, "merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", commit)
	return err
}

// uncommittedAmong returns the uncommitted files that writing paths would disturb.
// Git's merge refuses most of them itself, but would bring back a deleted one.
func (w workingClone) uncommittedAmong(ctx context.Context, paths []string) ([]string, error) {
	status, err := w.unhooked(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
	if err != nil {
		return nil, err
	}
	written, parents := map[string]bool{}, map[string]bool{}
	for _, name := range paths {
		written[name] = true
		for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
			parents[dir] = true
		}
	}
	var busy []string
	for _, record := range splitNUL(status) {
		name := record[len("XY "):]
		related := parents[name]
		for at := name; at != "." && !related; at = filepath.Dir(at) {
			related = written[at]
		}
		if related {
			busy = append(busy, name)
		}
	}
	return union(busy, nil), nil
}

// changesHooks looks for changes to hooks that are kept in the working tree,
// which the user's next git command would run unread.
func (w workingClone) changesHooks(paths []string, hooks string) (bool, error) {
	root, err := realPath(w.dir)
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(paths, func(name string) bool {
		path := filepath.Join(root, name) + "/"
		return strings.HasPrefix(path, hooks+"/") || strings.HasPrefix(hooks, path) ||
			hasComponent(name, "post-merge", "post-index-change", "reference-transaction")
	}), nil
}

func (w workingClone) leftWaiting(commit, why string) Head {
	fallback := w.mirror.fallback
	note := fmt.Sprintf("The clone at %s was left as it is, because %s. The commit is on %s; to take it, run this there on %s: `git merge --no-overwrite-ignore %s`.",
		w.dir, why, fallback, w.mirror.source.Branch, fallback)
	return Head{Branch: fallback, Commit: commit, Local: commit, Note: note}
}

// skippedHooks names the user's hooks that a commit or a merge of their own would have run.
func skippedHooks(dir string) string {
	return about("The commit was made outside your clone, so these hooks did not run: %s.", installedHooks(dir, "post-merge"))
}

// installedHooks returns those in dir that a commit runs, and those of more.
func installedHooks(dir string, more ...string) (names []string) {
	for _, name := range append([]string{"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"}, more...) {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode()&0o111 != 0 {
			names = append(names, name)
		}
	}
	return names
}
