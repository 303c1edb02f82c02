package disk

import (
	"errors"
	"os"
)

// Pruned reports whether a session's checkout has been freed, and whether unpublished work went with it.
func (d *Dir) Pruned(id string) (pruned, dropped bool) {
	pruned = exists(d.join(sessionsName, id, prunedName))
	return pruned, pruned && exists(d.join(sessionsName, id, droppedName))
}

// markPruned comes before any file goes, so that half a checkout never passes for a whole one.
// The marks are empty files, for which a full disk has room.
func (d *Dir) markPruned(id string, dropped bool) error {
	if dropped {
		if err := os.WriteFile(d.join(sessionsName, id, droppedName), nil, 0o600); err != nil {
			return err
		}
	}
	if err := os.WriteFile(d.join(sessionsName, id, prunedName), nil, 0o600); err != nil {
		return err
	}
	return syncDir(d.Session(id))
}

// Renewed notes that a pruned session has a checkout again. Until it has
// returned, nothing may be done there: after a crash the checkout is made anew.
func (d *Dir) Renewed(id string) error {
	if err := removeAll(d.inSession(id, prunedName, droppedName, sizeName)); err != nil {
		return err
	}
	return syncDir(d.Session(id))
}

func syncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
