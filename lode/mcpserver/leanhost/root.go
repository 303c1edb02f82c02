package leanhost

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ErrNoProject means that a path lies in no project.
var ErrNoProject = errors.New("no lakefile, _RocqProject or _CoqProject")

const lakeDir = ".lake"

// FindRoot returns the real path of the nearest Lake or Rocq project that holds
// a file or directory. A package below .lake belongs to the project that fetched it.
func FindRoot(path string) (string, error) {
	start, err := realPath(path)
	if err != nil {
		return "", err
	}
	markers := []string{"lakefile.toml", "lakefile.lean", "_RocqProject", "_CoqProject"}
	for dir, _, _ := strings.Cut(start, "/"+lakeDir+"/"); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if hasAny(dir, markers...) {
			return dir, nil
		}
	}
	return "", fmt.Errorf("there is %w at or above %s", ErrNoProject, start)
}

// Root returns the real path of a directory that is to be a project, with or
// without a lakefile.
func Root(dir string) (string, error) {
	root, err := realPath(dir)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a directory", dir)
	}
	return root, nil
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(path)
	if errors.Is(err, os.ErrNotExist) {
		return "", fmt.Errorf("%s: %w", path, os.ErrNotExist)
	}
	return resolved, err
}

func hasAny(dir string, files ...string) bool {
	return slices.ContainsFunc(files, func(name string) bool {
		info, err := os.Stat(filepath.Join(dir, name))
		return err == nil && info.Mode().IsRegular()
	})
}
