package worktree

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lode-agent/lode/repo"
)

// Place checks where a new session is to work: in a checkout of source, in dir
// itself, or nowhere. It returns the two in canonical form.
func Place(source repo.Source, dir, stateDir string) (_ repo.Source, _ string, err error) {
	switch hasSource := source != (repo.Source{}); {
	case hasSource && dir != "":
		return source, dir, errors.New("a session has a source or a directory, not both")
	case hasSource:
		source, err = source.Clean()
		return source, "", err
	case dir == "":
		return source, "", nil
	}
	resolved, err := RealPath(dir)
	if err != nil {
		return source, "", err
	}
	if info, err := os.Stat(resolved); err != nil || !info.IsDir() {
		return source, "", fmt.Errorf("%s is not a directory", dir)
	}
	if holds(resolved, stateDir) || holds(filepath.Join(stateDir, "sessions"), resolved) {
		return source, "", unprotected(dir, errors.New("it overlaps the state directory, which tools must not reach; move one of them"))
	}
	return source, resolved, nil
}

// RealPath returns the absolute path with no symbolic link in it.
func RealPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// holds reports whether path is dir or lies below it.
func holds(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}
