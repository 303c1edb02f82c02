package githost

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	runName     = "run"
	refLockName = "refs.lock"
	aliveName   = "alive.lock"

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
		if old := scratchAt(filepath.Join(hostDir, runName, entry.Name())); entry.IsDir() && old.claim() == nil {
			if err := old.remove(); err != nil {
				return nil, err
			}
		}
	}
	dir, err := os.MkdirTemp(filepath.Join(hostDir, runName), "")
	if err != nil {
		return nil, err
	}
	s := scratchAt(dir)
	return s, s.claim()
}

func scratchAt(dir string) *scratch {
	return &scratch{dir: dir, alive: flock.New(filepath.Join(dir, aliveName))}
}

func (s *scratch) claim() error {
	ok, err := s.alive.TryLock()
	if err == nil && !ok {
		return fmt.Errorf("%s is in use", s.dir)
	}
	return err
}

func (s *scratch) remove() error { return errors.Join(os.RemoveAll(s.dir), s.alive.Close()) }

// anyOpen reports whether some Host has dir open.
func anyOpen(dir string) bool {
	entries, _ := os.ReadDir(filepath.Join(dir, runName))
	for _, entry := range entries {
		if entry.IsDir() {
			return true
		}
	}
	return false
}
