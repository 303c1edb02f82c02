package sandbox

import (
	"errors"
	"fmt"
)

// ErrCapped is wrapped by the error of work that a [Cap] stopped.
var ErrCapped = errors.New("stopped")

// A Resource is something that a session can take too much of.
type Resource string

// The resources that a command can be stopped for.
const (
	Memory    Resource = "memory"
	Processes Resource = "processes"
	Disk      Resource = "disk"       // what the session's directories hold
	FreeSpace Resource = "free space" // what their file system has left
)

// A Cap is a limit that a command ran into. The zero value is none.
type Cap struct {
	Resource Resource
	// Limit is in bytes, or for [Processes] in threads.
	Limit int64
}

// Err returns nil for the zero Cap. For any other the error wraps [ErrCapped],
// and says what to do.
func (c Cap) Err() error {
	switch mib := c.Limit >> 20; c.Resource {
	case Memory:
		return fmt.Errorf("%w: the session's commands took more than %d MiB of memory; LODE_SANDBOX_MEMORY_MIB raises that, or for a hub's user LODE_HUB_MEMORY_MIB", ErrCapped, mib)
	case Processes:
		return fmt.Errorf("%w: the session's commands had more than %d processes and threads; LODE_SANDBOX_PROCESSES raises that, or for a hub's user LODE_HUB_PROCESSES", ErrCapped, c.Limit)
	case Disk:
		return fmt.Errorf("%w: the session's files may not take more than %d MiB of disk; delete some, or LODE_SANDBOX_DISK_MIB raises that", ErrCapped, mib)
	case FreeSpace:
		return fmt.Errorf("%w: the disk is nearly full, and a session may not take its last %d MiB; delete some files", ErrCapped, mib)
	}
	return nil
}
