package sandboxtest

import (
	"fmt"

	"golang.org/x/sys/unix"
)

func kernelHasLandlock() error {
	const needed = 3
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return errno
	}
	if version < needed {
		return fmt.Errorf("the kernel has version %d, not %d", version, needed)
	}
	return nil
}
