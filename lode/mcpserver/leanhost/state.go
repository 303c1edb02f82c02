package leanhost

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// folder is the hosts' part of the state directory.
const folder = "lean"

// A tempDir is one host's scratch space. It is locked while the host lives,
// so that the next one can remove what a killed one left.
type tempDir struct {
	path string
	lock *flock.Flock
}

func makeRealDir(dir string) (string, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return realPath(dir)
}

func newTempDir(stateDir string) (t *tempDir, err error) {
	_, err = sweep(stateDir, func(hosts string) error {
		path, err := os.MkdirTemp(hosts, "")
		if err != nil {
			return err
		}
		t = &tempDir{path: path, lock: lockOf(path)}
		return t.lock.Lock()
	})
	return t, err
}

func (t *tempDir) remove() error { return errors.Join(os.RemoveAll(t.path), t.lock.Close()) }

func lockOf(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }

// Prune removes from a state directory the scratch space of hosts that were
// killed, and says how many there were. [Open] does the same.
func Prune(stateDir string) (int, error) {
	return sweep(stateDir, func(string) error { return nil })
}

// sweep removes what no host has locked, and calls then before another sweep can start.
func sweep(stateDir string, then func(hosts string) error) (removed int, err error) {
	hosts := filepath.Join(stateDir, folder, "hosts")
	if err := os.MkdirAll(hosts, 0o700); err != nil {
		return 0, err
	}
	turn := lockOf(hosts)
	if err := turn.Lock(); err != nil {
		return 0, err
	}
	defer turn.Close()
	entries, err := os.ReadDir(hosts)
	if err != nil {
		return 0, err
	}
	for _, entry := range entries {
		left := tempDir{path: filepath.Join(hosts, entry.Name())}
		left.lock = lockOf(left.path)
		// What cannot be removed now must not keep a host from starting.
		if free, _ := left.lock.TryLock(); free && left.remove() == nil {
			removed++
		}
	}
	return removed, then(hosts)
}
