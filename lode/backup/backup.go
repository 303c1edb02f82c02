// Package backup copies a state directory while it is in use, once or on a
// [Schedule], and restores it.
//
// A backup is a private directory, which appears whole or not at all. It has each
// session's journal, checkout and checkpoints, the grants, and the hub that is in the
// state directory's folder "hub", with its sessions' clones. It has no caches, no home
// directory of a session's commands, and nothing of a store elsewhere, such as PostgreSQL.
package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/lode-agent/lode/lode/internal/disk"
	"github.com/lode-agent/lode/lode/internal/tree"
)

// Info describes a backup. Its paths are from the top of the state directory.
type Info struct {
	Dir  string    `json:"-"`
	Time time.Time `json:"time"` // when it was begun
	// Sessions counts the agent sessions, and Hub says whether there is one.
	Sessions int  `json:"sessions"`
	Hub      bool `json:"hub"`
	// Files and Bytes count each name of a regular file.
	Files int   `json:"files"`
	Bytes int64 `json:"bytes"`

	// Changing lists the sessions whose files a command kept changing. Such a session opens as
	// after a crash, but its files are not all of one moment, as those of any other are.
	Changing []string `json:"changing,omitempty"`
	// Unreadable lists what was left out because the server's user cannot read it, or
	// its path has over 2,048 bytes: at most 20 of each session.
	Unreadable []string `json:"unreadable,omitempty"`
	// OtherStore means that the state directory has been used with a store elsewhere.
	OtherStore bool `json:"otherStore,omitempty"`
}

// Warnings words what the backup lacks, for an operator.
func (i Info) Warnings() (warnings []string) {
	if i.OtherStore {
		warnings = append(warnings, "sessions and grants that are kept in a database are not in this backup: use pg_dump for PostgreSQL")
	}
	if len(i.Changing) > 0 {
		warnings = append(warnings, fmt.Sprintf("these were copied while commands kept changing their files: %q", i.Changing))
	}
	if len(i.Unreadable) > 0 {
		warnings = append(warnings, fmt.Sprintf("these could not be read, and are left out: %q", i.Unreadable))
	}
	return warnings
}

// Create backs up the state directory to a new directory outside it. Servers may be
// working there: a session's next step waits only while its latest changes are copied.
// The caller must be the user who owns the state directory.
func Create(ctx context.Context, state, to string) (info Info, err error) {
	if err := checkPlaces(state, to); err != nil {
		return Info{}, err
	}
	if err := os.MkdirAll(filepath.Dir(filepath.Clean(to)), 0o700); err != nil {
		return Info{}, err
	}
	err = tree.Make(ctx, to, func(dir string) error {
		info, err = write(ctx, state, dir, manifest{Info: Info{Dir: to, Time: time.Now().UTC()}})
		return err
	})
	if _, taken := os.Lstat(to); taken == nil && errors.Is(err, fs.ErrExist) {
		return Info{}, fmt.Errorf("%w: a backup goes to a new directory", err)
	} else if err != nil {
		return Info{}, fmt.Errorf("back up %s: %w", state, err)
	}
	return info, nil
}

// write fills dir with a backup, and completes m for it.
func write(ctx context.Context, state, dir string, m manifest) (_ Info, err error) {
	if m.Hub = hasHub(state); !m.Hub && !disk.IsState(state) {
		return Info{}, errors.New("it is no state directory: it has neither sessions nor a hub")
	}
	// Sessions go first, so that what they have published to the hub is in its repository.
	var flaws tree.Flaws
	if m.Sessions, flaws, err = disk.Backup(ctx, filepath.Clean(state), dir); err != nil {
		return Info{}, err
	}
	if m.Hub {
		if err := copyHub(ctx, state, dir, &flaws); err != nil {
			return Info{}, err
		}
	}
	m.Changing, m.Unreadable, m.OtherStore = flaws.Changing, flaws.Unreadable, disk.HasOtherStore(state)
	if m.Files, m.Bytes, err = count(dir); err != nil {
		return Info{}, err
	}
	return m.Info, errors.Join(writeContents(dir), m.write(dir))
}

// checkPlaces refuses a state directory that is missing or another user's, and backups inside it.
func checkPlaces(state, backups string) error {
	if state == "" || backups == "" {
		return errors.New("a backup needs a state directory, and a directory to go to")
	}
	if err := checkOwner(state); err != nil {
		return err
	}
	return checkOutside(backups, state)
}

// checkOwner keeps root from leaving files, such as locks, that the server could not open.
func checkOwner(state string) error {
	info, err := os.Stat(state)
	if err != nil {
		return fmt.Errorf("the state directory: %w", err)
	}
	if owner := info.Sys().(*syscall.Stat_t).Uid; owner != 0 && int(owner) != os.Geteuid() {
		return fmt.Errorf("%s belongs to the user with id %d: run this as that user", state, owner)
	}
	return nil
}

// checkOutside refuses a path that is dir or below it. Only dir has to exist.
func checkOutside(path, dir string) error {
	inner, errInner := realPath(path)
	outer, errOuter := realPath(dir)
	if err := errors.Join(errInner, errOuter); err != nil {
		return err
	}
	if strings.HasPrefix(inner+"/", outer+"/") {
		return fmt.Errorf("%s is inside %s: choose a directory outside it", path, dir)
	}
	return nil
}

// realPath follows the links in as much of path as exists.
func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		resolved, err = realPath(filepath.Dir(path))
		resolved = filepath.Join(resolved, filepath.Base(path))
	}
	return resolved, err
}
