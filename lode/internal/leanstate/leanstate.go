// Package leanstate lays out the part of the state directory that is for work on
// a user's own Lean projects: shared caches, and each process's scratch space.
package leanstate

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// folder is this package's part of the state directory.
const folder = "lean"

// A Dir is one process's use of the state directory.
type Dir struct {
	// Root is the real path of the state directory.
	Root string
	// Temp is scratch space. It is locked until Close, so that the next process
	// can remove what a killed one left.
	Temp string

	lock *flock.Flock
}

// Open creates the state directory if need be. The caller must close the result.
func Open(stateDir string) (_ *Dir, err error) {
	d := new(Dir)
	if err = os.MkdirAll(stateDir, 0o700); err != nil {
		return nil, err
	} else if stateDir, err = filepath.Abs(stateDir); err != nil {
		return nil, err
	} else if d.Root, err = filepath.EvalSymlinks(stateDir); err != nil {
		return nil, err
	}
	_, err = sweep(d.Root, func(hosts string) (err error) {
		if d.Temp, err = os.MkdirTemp(hosts, ""); err != nil {
			return err
		}
		d.lock = lockOf(d.Temp)
		return d.lock.Lock()
	})
	return d, err
}

// Plugins is where the compiled plugins of live Lean are kept.
func (d *Dir) Plugins() string { return filepath.Join(d.Root, folder, "plugins") }

// Search is where the search indexes of toolchains and projects are kept.
func (d *Dir) Search() string { return filepath.Join(d.Root, folder, "search") }

// Packages is where built dependencies are kept.
func (d *Dir) Packages() string { return filepath.Join(d.Root, folder, "cache", "lake") }

// Known is where the judge keeps what it knows of each tree.
func (d *Dir) Known() string { return filepath.Join(d.Root, folder, "cache", "known") }

// Close removes the scratch space.
func (d *Dir) Close() error { return errors.Join(os.RemoveAll(d.Temp), d.lock.Close()) }

func lockOf(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }

// Prune removes from a state directory the scratch space of processes that were
// killed, and says how many there were. [Open] does the same.
func Prune(stateDir string) (int, error) {
	return sweep(stateDir, func(string) error { return nil })
}

// sweep removes what no process has locked, and calls then before another sweep can start.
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
		left := Dir{Temp: filepath.Join(hosts, entry.Name())}
		left.lock = lockOf(left.Temp)
		// What cannot be removed now must not keep a process from starting.
		if free, _ := left.lock.TryLock(); free && left.Close() == nil {
			removed++
		}
	}
	return removed, then(hosts)
}
