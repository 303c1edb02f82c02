package repo

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// project looks in the base too, so that deleting a marker does not change the
// question. Like r.prefix, the directories here are empty or end in a slash.
func (l *Local) project(ctx context.Context, r localRepo, markers []string) (string, error) {
	if len(markers) == 0 {
		return "", nil
	}
	before, errBefore := l.markedDirs(ctx, l.Base, markers)
	now, errNow := l.markedDirs(ctx, l.Tree, markers)
	if err := errors.Join(errBefore, errNow); err != nil {
		return "", err
	}
	dir, err := r.nearest(union(before, now), markers)
	if err != nil || slices.Contains(before, dir) {
		return strings.TrimSuffix(dir, "/"), err
	}
	// A new project may be an old one that has moved, and alone it would have no base.
	for _, old := range before {
		changed := slices.ContainsFunc(l.Changes, func(c Change) bool { return c.Kind != Added && strings.HasPrefix(c.Path, old) })
		for changed && !strings.HasPrefix(old, dir) {
			dir, _ = path.Split(strings.TrimSuffix(dir, "/"))
		}
	}
	return strings.TrimSuffix(dir, "/"), nil
}

func (l *Local) markedDirs(ctx context.Context, tree string, markers []string) (dirs []string, err error) {
	files, err := l.Mirror.Files(ctx, tree)
	for _, f := range files {
		if dir, name := path.Split(f.Name); slices.Contains(markers, name) {
			dirs = append(dirs, dir)
		}
	}
	return dirs, err
}

// nearest chooses among sorted directories the first from r.prefix up, or else the only one below it.
func (r localRepo) nearest(dirs, markers []string) (string, error) {
	for _, dir := range slices.Backward(dirs) {
		if strings.HasPrefix(r.prefix, dir) {
			return dir, nil
		}
	}
	var outermost []string
	for _, dir := range dirs {
		if strings.HasPrefix(dir, r.prefix) && (outermost == nil || !strings.HasPrefix(dir, outermost[len(outermost)-1])) {
			outermost = append(outermost, dir)
		}
	}
	switch where := filepath.Join(r.root, r.prefix); len(outermost) {
	case 0:
		return "", fmt.Errorf("git has no %s in, above or below %s", strings.Join(markers, " or "), where)
	case 1:
		return outermost[0], nil
	default:
		return "", fmt.Errorf("%s has several projects: choose one of the directories %s", where, list(outermost))
	}
}
