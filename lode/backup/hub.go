package backup

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/lode-agent/lode/lode/hub"
	"github.com/lode-agent/lode/lode/internal/tree"
)

const (
	hubName  = "hub"
	workName = hubName + "/work" // has {id}/clone for each live session
)

func hasHub(state string) bool {
	_, err := os.Stat(filepath.Join(state, hubName, "hub.db"))
	return !errors.Is(err, fs.ErrNotExist)
}

func copyHub(ctx context.Context, state, to string, flaws *tree.Flaws) error {
	if err := hub.Backup(ctx, filepath.Join(state, hubName), filepath.Join(to, hubName)); err != nil {
		return err
	}
	if err := makePrivate(filepath.Join(to, hubName)); err != nil {
		return err
	}
	// Clones go after the repository: one that is ahead of it only has to push again.
	sessions, err := os.ReadDir(filepath.Join(state, workName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, session := range sessions {
		if !session.IsDir() {
			continue
		}
		name := filepath.Join(workName, session.Name(), "clone")
		c := &tree.Copy{From: filepath.Join(state, name), To: filepath.Join(to, name), SkipCaches: true, Links: tree.Links{}}
		if err := os.MkdirAll(filepath.Dir(c.To), 0o700); err != nil {
			return err
		}
		settled, err := c.Settle(ctx)
		if err != nil {
			return err
		}
		flaws.Add(name, c, settled)
	}
	return nil
}

// makePrivate is for what git has written, which has no links.
func makePrivate(dir string) error {
	return filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		return os.Chmod(path, info.Mode().Perm()&0o700)
	})
}
