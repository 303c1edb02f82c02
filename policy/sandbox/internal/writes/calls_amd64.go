//go:build linux

package writes

import "golang.org/x/sys/unix"

const foreignOpen, foreignOpenat = 5, 295

// olderCalls are those that newer architectures have only in their forms that end in "at".
var olderCalls = map[uint32]call{
	unix.SYS_OPEN: {operands: []operand{{none, 0}}, flags: 1}, unix.SYS_CREAT: on(none, 0), unix.SYS_RENAME: {operands: []operand{{none, 0}, {none, 1}}},
	unix.SYS_MKDIR: on(none, 0), unix.SYS_MKNOD: on(none, 0), unix.SYS_RMDIR: on(none, 0), unix.SYS_UNLINK: on(none, 0),
	unix.SYS_LINK: {operands: []operand{{none, 0}, {none, 1}}}, unix.SYS_SYMLINK: on(none, 1), unix.SYS_CHMOD: on(none, 0),
	unix.SYS_UTIME: on(none, 0), unix.SYS_UTIMES: on(none, 0), unix.SYS_FUTIMESAT: on(0, 1),
}
