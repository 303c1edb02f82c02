package packs

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/gofrs/flock"
)

// Trim removes from the stores in dir the packs that no mirror has, and what a
// crash left, and returns their size. It passes over a store that is being changed.
func Trim(dir string, dryRun bool) (freed int64, err error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	for _, entry := range entries {
		size, errStore := Store{dir: filepath.Join(dir, entry.Name())}.trim(dryRun)
		freed, err = freed+size, errors.Join(err, errStore)
	}
	return freed, err
}

func (s Store) trim(dryRun bool) (freed int64, err error) {
	for _, name := range []string{firstLockName, lockName} {
		lock := flock.New(filepath.Join(s.dir, name))
		if locked, _ := lock.TryLock(); !locked {
			return 0, nil
		}
		defer lock.Close()
	}
	all := s.Index()
	used := slices.DeleteFunc(slices.Clone(all), func(p Pack) bool {
		info, err := os.Stat(Path(s.dir, p.Name))
		return err != nil || isOnlyName(info)
	})
	if !dryRun && len(used) > 0 && len(used) < len(all) {
		err = s.write(used)
	}
	names := Chain(used).Names()
	entries, _ := os.ReadDir(s.dir) // it may be deleted at any time
	for _, entry := range entries {
		name, _ := nameOf(entry.Name())
		if slices.Contains(names, name) || slices.Contains([]string{indexName, lockName, firstLockName}, entry.Name()) {
			continue
		}
		if info, err := entry.Info(); err == nil && isOnlyName(info) {
			freed += info.Size()
		}
		if !dryRun {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.dir, entry.Name())))
		}
	}
	if !dryRun && len(used) == 0 {
		_ = os.RemoveAll(s.dir) // a clone that starts just now may get in the way, and at worst shares nothing
	}
	return freed, err
}

func isOnlyName(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Nlink == 1
}
