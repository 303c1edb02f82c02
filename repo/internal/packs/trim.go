package packs

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/gofrs/flock"
)

// trimWait is enough for another Trim, and does not hold up a deletion for a large clone.
const trimWait = time.Second

// Trim removes from the stores in dir the packs that no mirror has, and what a
// crash left, and returns their size. It passes over a store that stays locked.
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
	ctx, cancel := context.WithTimeout(context.Background(), trimWait)
	defer cancel()
	lock := flock.New(filepath.Join(s.dir, lockName))
	if locked, _ := lock.TryLockContext(ctx, lockRetry); !locked {
		return 0, nil
	}
	defer lock.Close()
	all := s.Index()
	used := slices.DeleteFunc(slices.Clone(all), func(p Pack) bool {
		info, err := os.Stat(Path(s.dir, p.Name))
		return err != nil || isOnlyName(info)
	})
	if !dryRun && len(used) < len(all) {
		_ = s.write(used) // on a full disk it names packs that are gone, which is allowed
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
		s.removeEmpty()
	}
	return freed, err
}

// removeEmpty leaves a store that a clone is fetching for. One that starts just now at worst waits for no other.
func (s Store) removeEmpty() {
	first := flock.New(filepath.Join(s.dir, firstLockName))
	if locked, _ := first.TryLock(); locked {
		_, _ = os.RemoveAll(s.dir), first.Close()
	}
}

func isOnlyName(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Nlink == 1
}
