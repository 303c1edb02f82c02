package filestore

import (
	"github.com/lode-agent/lode/lode/internal/store"

	"errors"
	"fmt"
	"syscall"

	"github.com/lode-agent/lode/lode/internal/reserve"
)

// asDiskFull names a full disk as such, and leaves out the path, which is not for clients.
func asDiskFull(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok && reserve.Exhausted(errno) {
		return fmt.Errorf("%w (%w)", store.ErrDiskFull, errno)
	}
	return err
}

// reserve is the space that is kept for ending runs, and for opening and deleting sessions.
func (s *Store) reserve() reserve.File { return reserve.File(s.path(reserveName)) }

// CheckRoom fails unless there is room for new work beside the reserve, which it refills.
func (s *Store) CheckRoom() error { return asDiskFull(s.reserve().Fill()) }
