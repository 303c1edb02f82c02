package lode

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/lode-agent/lode/lode/internal/reserve"
)

// ErrDiskFull means that the state directory's disk has no room for new work.
// Sessions can still be read, aborted and deleted.
var ErrDiskFull = errors.New("the state directory's disk is full; delete sessions, or make room")

// fileFull names a full disk as such, and leaves out the path, which is not for clients.
func fileFull(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok && reserve.Exhausted(errno) {
		return fmt.Errorf("%w (%w)", ErrDiskFull, errno)
	}
	return err
}

// reserve is the space that is kept for ending runs, and for opening and deleting sessions.
func (s *FileStore) reserve() reserve.File { return reserve.File(s.path(fileReserveName)) }

// checkRoom fails unless there is room for new work beside the reserve, which it refills.
func (s *FileStore) checkRoom() error { return fileFull(s.reserve().Fill()) }

func (e *Engine) checkRoom() error {
	if files, ok := e.store.(*FileStore); ok {
		return files.checkRoom()
	}
	return nil
}

// Ready returns nil if the engine can take new work: it is open, its store
// answers, and a [FileStore]'s disk can be written to and is not full.
func (e *Engine) Ready(ctx context.Context) error {
	if err := context.Cause(e.ctx); err != nil {
		return err
	}
	if _, err := e.store.Head(ctx, strings.Repeat("0", storeIDLength)); err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	return e.checkRoom()
}
