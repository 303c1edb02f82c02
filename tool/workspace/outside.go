package workspace

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
)

// A source is a path that read, ls, grep and glob look at.
type source interface {
	// path is the name of the source itself, for open.
	path() string
	// files returns the sorted names of the files at or below it. It stops once it has more than limit.
	files(ctx context.Context, limit int) ([]string, error)
	// open opens a regular file, not a link to one, and returns its size.
	open(name string) (*os.File, int64, error)
	// show returns a name as the model is to see it.
	show(name string) string
}

// An outside is a path beyond the workspace that commands may read, such as a toolchain's sources.
type outside struct {
	shown *sandbox.Files
	real  string
}

func findOutside(ws *repo.Workspace, given string) (o outside, ok bool) {
	if !filepath.IsAbs(given) {
		given = filepath.Join(ws.ProjectDir(), given)
	}
	var err error
	if o.shown, err = ws.Box.Files(); err == nil {
		o.real, err = o.shown.Resolve(given)
	}
	return o, err == nil
}

func (o outside) path() string { return o.real }

func (o outside) show(name string) string { return quoteIfOdd(name) }

func (o outside) open(name string) (*os.File, int64, error) { return regular(o.shown.Open(name)) }

func (o outside) files(ctx context.Context, limit int) (names []string, err error) {
	f, _, err := o.open(o.real)
	if err == nil {
		return []string{o.real}, f.Close()
	} else if !errors.Is(err, errDirectory) {
		return nil, err
	}
	for dirs := []string{o.real}; len(dirs) > 0 && len(names) <= limit && ctx.Err() == nil; dirs = dirs[1:] {
		entries, _ := o.shown.ReadDir(dirs[0]) // one closed directory should not hide the others
		for _, entry := range entries {
			if name := filepath.Join(dirs[0], entry.Name()); !entry.IsDir() {
				names = append(names, name)
			} else if !reserved(entry.Name()) {
				dirs = append(dirs, name)
			}
		}
	}
	slices.Sort(names)
	return names, ctx.Err()
}
