package githost

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

const (
	runName      = "run"
	refLockName  = "refs.lock"
	packLockName = "packs.lock"
	aliveName    = "alive.lock"

	lockWait = 2 * time.Minute
	lockPoll = 5 * time.Millisecond
)

func makeRunDir(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.MkdirAll(filepath.Join(dir, runName), 0o700)
}

// A lock excludes other processes, and serves this one's callers in order.
type lock struct {
	path string
	turn chan struct{}
}

func newLock(dir, name string) *lock {
	return &lock{path: filepath.Join(dir, runName, name), turn: make(chan struct{}, 1)}
}

func (l *lock) hold(ctx context.Context, work func() error) error {
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	busy := func() error { return fmt.Errorf("gave up waiting for a busy repository: %w", context.Cause(ctx)) }
	select {
	case l.turn <- struct{}{}:
		defer func() { <-l.turn }()
	case <-ctx.Done():
		return busy()
	}
	file := flock.New(l.path)
	defer file.Close()
	if _, err := file.TryLockContext(ctx, lockPoll); err != nil && ctx.Err() != nil {
		return busy()
	} else if err != nil {
		return err
	}
	return work()
}

// A scratch is the directory of one open Host's sockets and uploads. It holds a
// lock, so that the next Host can tell whether its owner is still there.
type scratch struct {
	dir   string
	alive *flock.Flock
}

// newScratch also removes those of dead hosts. The caller holds the ref lock.
func newScratch(hostDir string) (*scratch, error) {
	entries, err := os.ReadDir(filepath.Join(hostDir, runName))
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if old := filepath.Join(hostDir, runName, entry.Name()); entry.IsDir() && !inUse(old) {
			if err := os.RemoveAll(old); err != nil {
				return nil, err
			}
		}
	}
	dir, err := os.MkdirTemp(filepath.Join(hostDir, runName), "")
	if err != nil {
		return nil, err
	}
	s := &scratch{dir: dir, alive: flock.New(filepath.Join(dir, aliveName))}
	return s, s.alive.Lock() // at worst inUse has it for a moment
}

func (s *scratch) remove() error { return errors.Join(os.RemoveAll(s.dir), s.alive.Close()) }

// inUse reports whether the owner of a scratch directory is still there.
func inUse(dir string) bool {
	alive := flock.New(filepath.Join(dir, aliveName), flock.SetFlag(os.O_RDONLY))
	defer alive.Close()
	free, err := alive.TryRLock()
	return !free && !errors.Is(err, fs.ErrNotExist)
}

// anyOpen reports whether some Host has dir open.
func anyOpen(dir string) bool {
	entries, _ := os.ReadDir(filepath.Join(dir, runName))
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return entry.IsDir() && inUse(filepath.Join(dir, runName, entry.Name()))
	})
}
