package disk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/lode-agent/lode/lode/internal/store"
	"github.com/lode-agent/lode/lode/internal/tree"
	"github.com/lode-agent/lode/repo"
)

// grantsName is the file store's. Its other files at the top are rebuilt from the sessions.
const grantsName = "grants"

// IsState reports whether an engine has opened path.
func IsState(path string) bool {
	return exists(filepath.Join(path, sessionsName)) || HasOtherStore(path)
}

// HasOtherStore reports whether an engine in path has kept its sessions elsewhere, as in a database.
func HasOtherStore(path string) bool { return exists(filepath.Join(path, otherStoreName)) }

// Backup copies the sessions that are recorded in the state directory from, and its
// grants, into the directory to. Engines may be working there.
func Backup(ctx context.Context, from, to string) (sessions int, flaws tree.Flaws, err error) {
	entries, err := os.ReadDir(filepath.Join(from, sessionsName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, flaws, err
	}
	if err := os.Mkdir(filepath.Join(to, sessionsName), 0o700); err != nil {
		return 0, flaws, err
	}
	links := tree.Links{}
	for _, e := range entries {
		c := &tree.Copy{From: filepath.Join(from, sessionsName, e.Name()), To: filepath.Join(to, sessionsName, e.Name()), Links: links}
		if !store.ValidID(e.Name()) || !isRecorded(c.From) {
			continue
		}
		settled, err := copySession(ctx, c)
		if err == nil && !isRecorded(c.From) { // it has been deleted meanwhile
			err = os.RemoveAll(c.To)
		} else {
			sessions++
			flaws.Add(filepath.Join(sessionsName, e.Name()), c, settled)
		}
		if err != nil {
			return 0, flaws, fmt.Errorf("session %s: %w", e.Name(), err)
		}
	}
	// Last, so that as few as can be of those revoked come back.
	grants := &tree.Copy{From: filepath.Join(from, grantsName), To: filepath.Join(to, grantsName), Links: links}
	settled, err := grants.Settle(ctx)
	flaws.Add(grantsName, grants, settled)
	return sessions, flaws, err
}

func isRecorded(session string) bool {
	return exists(filepath.Join(session, "journal.jsonl")) || exists(filepath.Join(session, "session.json"))
}

// copySession copies the bulk while the session works, and then what has changed while
// it is paused. Each of its steps starts with a checkpoint, so only a call in progress goes on.
func copySession(ctx context.Context, c *tree.Copy) (settled bool, err error) {
	skipped := []string{scratchName, tempName, spoolName, sizeName, "lock", "lean-search"}
	for _, path := range repo.Leftovers(c.From) {
		skipped = append(skipped, path[len(c.From)+1:])
	}
	c.SkipCaches, c.Skip = true, func(path string) bool { return slices.Contains(skipped, path) }
	if _, err := c.Update(ctx); err != nil {
		return false, err
	}
	resume, err := repo.Pause(ctx, c.From)
	if err != nil {
		return false, err
	}
	defer resume()
	return c.Settle(ctx)
}

// CheckRestored refuses a directory that a restore has not finished with.
func CheckRestored(path string) error {
	if exists(filepath.Join(path, tree.Unfinished)) {
		return fmt.Errorf("a restore into %s is running or was cut off: let it finish, or empty the directory and restore again", path)
	}
	return nil
}
