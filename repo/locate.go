package repo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/lode-agent/lode/repo/internal/git"
	"github.com/lode-agent/lode/repo/internal/sensitive"
)

// Locate turns what a user typed into a [Source]. A URL or a bare repository
// stands for itself. A directory in a working clone gives the clone, its current
// branch and that directory as the project, with a warning if the clone has
// uncommitted files, which a checkout leaves out.
//
// Since it acts for the user, Locate runs git with the process's environment.
// If HEAD is detached it returns the source without a branch, and an error
// that wraps [ErrNoBranch]; a caller that was given a branch can go on.
func Locate(ctx context.Context, location string) (src Source, warning string, err error) {
	src, err = Source{URL: location}.Clean()
	if err != nil || !isLocalPath(location) {
		return src, "", err
	}
	dir, _ := src.LocalDir()
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return Source{}, "", fmt.Errorf("%s: %w: there is no such directory; check the path", dir, ErrNotRepository)
	}
	tree := userTree{dir: dir, environ: os.Environ(), timeout: defaultTimeout}
	inside, err := tree.git(ctx, "rev-parse", "--is-inside-work-tree")
	if failure, ok := errors.AsType[*git.Error](err); ok && strings.Contains(failure.Stderr, "not a git repository") {
		return Source{}, "", fmt.Errorf("%s: %w: run git init there and commit, or name another directory", dir, ErrNotRepository)
	} else if err != nil {
		return Source{}, "", err
	}
	if inside != "true" {
		return src, "", nil
	}
	return tree.locate(ctx)
}

func (u userTree) locate(ctx context.Context) (src Source, warning string, err error) {
	out, err := u.git(ctx, "rev-parse", "--show-toplevel", "--show-prefix")
	if err != nil {
		return Source{}, "", err
	}
	root, project, _ := strings.Cut(out, "\n")
	branch, err := u.branch(ctx)
	if err != nil {
		return Source{}, "", err
	}
	dirty, err := u.dirty(ctx)
	if err != nil {
		return Source{}, "", err
	}
	if dirty {
		warning = root + " has uncommitted files, which are left out: commit them first if the agent should see them"
	}
	src, err = Source{URL: root, Branch: branch, Path: project}.Clean()
	if err == nil && branch == "" {
		err = fmt.Errorf("%s: %w: HEAD is detached; switch to a branch with git switch, or name one", root, ErrNoBranch)
	}
	return src, warning, err
}

// TopOf returns the top of the working tree that dir is in. If it is in none, the
// error wraps [ErrNotRepository]. Like [Locate], it runs git with the process's environment.
func TopOf(ctx context.Context, dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	top, err := userTree{dir: dir, environ: os.Environ(), timeout: defaultTimeout}.git(ctx, "rev-parse", "--show-toplevel")
	if failure, ok := errors.AsType[*git.Error](err); ok && strings.Contains(failure.Stderr, "not a git repository") {
		return "", fmt.Errorf("%s: %w: run git init there and commit, or name another directory", dir, ErrNotRepository)
	} else if ok && strings.Contains(failure.Stderr, "must be run in a work tree") {
		return "", fmt.Errorf("%s: %w", dir, ErrNoWorkingTree)
	}
	return top, err
}

// IsWorkingTree reports whether dir is the top of a working tree.
func IsWorkingTree(dir string) bool { return sensitive.GitDirs(dir) != nil }
