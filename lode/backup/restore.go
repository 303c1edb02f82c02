package backup

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/lode-agent/lode/lode/internal/tree"
)

// Restore makes a state directory of a backup, which it leaves as it is. The state
// directory must be missing or empty, and no engine opens it until Restore has finished.
// Its sessions carry on as after a crash.
func Restore(ctx context.Context, backup, state string) (Info, error) {
	m, err := readManifest(backup)
	if err != nil {
		if held, _ := fs.Glob(os.DirFS(backup), "*/"+manifestName); len(held) > 0 {
			return Info{}, fmt.Errorf("%s is not a backup, but holds some: name one, such as %s", backup, filepath.Join(backup, filepath.Dir(held[len(held)-1])))
		}
		return Info{}, err
	}
	if err := restore(ctx, m.Info, state); err != nil {
		return Info{}, fmt.Errorf("restore %s: %w", backup, err)
	}
	return m.Info, nil
}

func restore(ctx context.Context, backup Info, state string) error {
	from, err := realPath(backup.Dir)
	if err != nil {
		return err
	}
	if err := checkOutside(state, from); err != nil {
		return err
	}
	if err := os.MkdirAll(state, 0o700); err != nil {
		return err
	}
	// Before the lock too, whose taking would remove the mark of a restore that was cut off.
	if err := checkEmpty(state); err != nil {
		return err
	}
	if err := checkOwner(state); err != nil {
		return err
	}
	parent, err := tree.LockParent(ctx, state)
	if err != nil {
		return err
	}
	defer parent.Close()
	if err := checkEmpty(state); err != nil {
		return err
	}
	return parent.Fill(func(dir string) error {
		if err := copyParts(ctx, from, dir); err != nil {
			return err
		}
		if err := checkContents(backup, dir); err != nil {
			return fmt.Errorf("it is incomplete: %w. To use what is left, copy it to the state directory with cp -a", err)
		}
		return nil
	})
}

func checkEmpty(state string) error {
	entries, err := os.ReadDir(state)
	for _, e := range entries {
		if e.Name() != tree.Unfinished && e.Name() != "lost+found" {
			return fmt.Errorf("%s is not empty, and nothing is overwritten: stop the server and move it aside, or restore elsewhere", state)
		}
	}
	return err
}

func copyParts(ctx context.Context, from, to string) error {
	parts, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	for _, part := range parts {
		if !part.IsDir() {
			continue
		}
		c := tree.Copy{From: filepath.Join(from, part.Name()), To: filepath.Join(to, part.Name()), LongPaths: true, Links: tree.Links{}}
		if _, err := c.Update(ctx); err != nil {
			return err
		}
	}
	return nil
}
