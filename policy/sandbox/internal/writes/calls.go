//go:build linux && (amd64 || arm64)

package writes

import (
	"maps"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/policy/sandbox/internal/seccomp"
)

// An operand says which arguments of a call name a file: a descriptor, a path, or a path from a descriptor.
type operand struct{ fd, path int }

const none = -1

// A call is a system call that can change files.
type call struct {
	operands []operand // two for a rename or a hard link
	flags    uint32    // the argument that says whether it opens for writing, unless zero
}

func on(fd, path int) call { return call{operands: []operand{{fd, path}}} }

// calls has those that need no file to be open for writing already. Times
// are among them so that a file's status stays as the command left it.
var calls = func() map[uint32]call {
	all := map[uint32]call{
		unix.SYS_OPENAT: {operands: []operand{{0, 1}}, flags: 2}, unix.SYS_OPENAT2: on(0, 1), unix.SYS_TRUNCATE: on(none, 0),
		unix.SYS_RENAMEAT: {operands: []operand{{0, 1}, {2, 3}}}, unix.SYS_RENAMEAT2: {operands: []operand{{0, 1}, {2, 3}}},
		unix.SYS_LINKAT:  {operands: []operand{{0, 1}, {2, 3}}}, // the old name too, since a write to the new one changes it
		unix.SYS_MKDIRAT: on(0, 1), unix.SYS_MKNODAT: on(0, 1), unix.SYS_UNLINKAT: on(0, 1), unix.SYS_SYMLINKAT: on(1, 2),
		unix.SYS_FCHMOD: on(0, none), unix.SYS_FCHMODAT: on(0, 1), unix.SYS_FCHMODAT2: on(0, 1), unix.SYS_UTIMENSAT: on(0, 1),
		// An access list sets the mode too.
		unix.SYS_SETXATTR: on(none, 0), unix.SYS_LSETXATTR: on(none, 0), unix.SYS_FSETXATTR: on(0, none), unix.SYS_SETXATTRAT: on(0, 1),
	}
	maps.Copy(all, olderCalls)
	return all
}()

// Delegated hands the calls that can change a file to a listener, which is to call [Tracker.Note].
func Delegated() seccomp.Filter {
	const forWriting = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC
	// No filter sees what a ring does. Node.js makes one whenever it starts, and does without.
	f := seccomp.OneOf(seccomp.Fail(unix.ENOSYS), unix.SYS_IO_URING_SETUP)
	for _, number := range slices.Sorted(maps.Keys(calls)) {
		if flags := calls[number].flags; flags != 0 {
			f = append(f, seccomp.On(number, seccomp.Arg(flags), seccomp.When(unix.BPF_JSET, forWriting, seccomp.Delegate()))...)
		} else {
			f = append(f, seccomp.OneOf(seccomp.Delegate(), number)...)
		}
	}
	return f
}

// Foreign hands over the calls with which a 32-bit program opens any file, so that the tracker knows to give up.
func Foreign() seccomp.Filter { return seccomp.OneOf(seccomp.Delegate(), foreignOpen, foreignOpenat) }
