//go:build linux

package modes

import "golang.org/x/sys/unix"

// Calls that newer architectures have only in their forms that end in "at".
const (
	sysChmod = unix.SYS_CHMOD
	sysCreat = unix.SYS_CREAT
	sysMknod = unix.SYS_MKNOD
	sysOpen  = unix.SYS_OPEN
)
