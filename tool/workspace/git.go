package workspace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/lode-agent/lode/policy/sandbox"
)

// A git runs commands on one work tree, in the sandbox.
type git struct {
	box       *sandbox.Box
	dir, tree string
	temporary bool // dir is an empty repository of our own
}

// findGit returns a git for the directory p, to be closed after use.
//
// It uses the nearest repository inside the workspace. Failing that (a plain
// directory, a linked work tree, a subdirectory of a repository) there is none
// that the sandbox could see, so an empty one stands in: every file is then
// untracked, and the .gitignore files still apply.
func (p place) findGit(ctx context.Context) (git, error) {
	for dir := p.real; ; dir = filepath.Dir(dir) {
		if info, err := p.root.Lstat(filepath.Join(dir, ".git")); err == nil {
			tree := filepath.Join(p.ws.Root, dir)
			if !info.IsDir() {
				return emptyGit(p.ws.Box, tree)
			}
			return git{box: p.ws.Box, dir: filepath.Join(tree, ".git"), tree: tree}, nil
		}
		if dir == "." {
			break
		}
	}
	tree, ignores := enclosingTree(p.ws.Root)
	if len(ignores) == 0 {
		tree = p.ws.Root
	}
	g, err := emptyGit(p.ws.Box.Reading(ignores...), tree)
	// Rules that ignore the workspace as a whole would leave nothing to see.
	if err == nil && tree != p.ws.Root && g.run(ctx, p.ws.Root, io.Discard, "check-ignore", "-q", ".") == nil {
		g.tree = p.ws.Root
	}
	return g, err
}

// enclosingTree returns the top of the repository around root and the
// .gitignore files on the way there, or root if there is no repository.
func enclosingTree(root string) (tree string, ignores []string) {
	for dir := root; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		ignore := filepath.Join(dir, ".gitignore")
		if info, err := os.Lstat(ignore); err == nil && info.Mode().IsRegular() {
			ignores = append(ignores, ignore)
		}
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir, ignores
		}
	}
	return root, nil
}

func emptyGit(box *sandbox.Box, tree string) (git, error) {
	dir, err := os.MkdirTemp("", "lode-git-")
	if err != nil {
		return git{}, fmt.Errorf("no temporary directory for git: %v", err) //nolint:errorlint // wrapped, it would pass for a fault of the model's path
	}
	g := git{box: box.Reading(dir), dir: dir, tree: tree, temporary: true}
	err = errors.Join(
		os.Mkdir(filepath.Join(dir, "objects"), 0o700),
		os.Mkdir(filepath.Join(dir, "refs"), 0o700),
		os.WriteFile(filepath.Join(dir, "HEAD"), []byte("ref: refs/heads/main\n"), 0o600),
	)
	if err != nil {
		g.close()
		return git{}, err
	}
	return g, nil
}

func (g git) close() {
	if g.temporary {
		os.RemoveAll(g.dir)
	}
}

func (g git) run(ctx context.Context, dir string, stdout io.Writer, args ...string) error {
	return g.box.Git(ctx, sandbox.Git{Args: append([]string{"--git-dir", g.dir, "--work-tree", g.tree}, args...), Dir: dir, Stdout: stdout})
}
