//go:build linux && (amd64 || arm64)

package modes

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/policy/sandbox/internal/seccomp"
)

const setID = unix.S_ISUID | unix.S_ISGID

// CanAnswer reports whether the system lets a process read its descendants' memory, as [Answer] must.
func CanAnswer() bool {
	scope, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope") // absent without Yama
	return len(scope) == 0 || scope[0] < '2'
}

var changes = []uint32{sysChmod, unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2}

// IsChange reports whether r is one of the calls that [Delegated] hands over.
func IsChange(r seccomp.Request) bool { return slices.Contains(changes, r.Call) }

// Delegated hands each change of mode to a listener, which is to call [Answer].
// It refuses extended attributes, since an access list sets the mode too.
func Delegated() seccomp.Filter {
	return slices.Concat(
		seccomp.OneOf(seccomp.Delegate(), changes...),
		seccomp.OneOf(seccomp.Fail(unix.EOPNOTSUPP), unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_SETXATTRAT),
		// Were the listener gone, one of the command's own could answer in its place.
		// The error is that of a kernel with no listeners, which gVisor can do without.
		seccomp.On(unix.SYS_SECCOMP, seccomp.Arg(1), seccomp.When(unix.BPF_JSET, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, seccomp.Fail(unix.EINVAL))))
}

// NoSetID refuses to create a setuid or setgid file. Unless changes of mode are
// delegated it refuses those with such bits too, even for a directory.
func NoSetID(delegated bool) seccomp.Filter {
	plain := func(mode uint32) seccomp.Filter {
		return slices.Concat(seccomp.Arg(mode), seccomp.When(unix.BPF_JSET, setID, seccomp.Fail(unix.EPERM)))
	}
	creating := func(flags uint32) seccomp.Filter { // otherwise the mode may be anything
		return slices.Concat(seccomp.Arg(flags), seccomp.When(unix.BPF_JSET, unix.O_CREAT|unix.O_TMPFILE&^unix.O_DIRECTORY, plain(flags+1)))
	}
	f := slices.Concat(
		seccomp.On(sysOpen, creating(1)), seccomp.On(unix.SYS_OPENAT, creating(2)),
		seccomp.On(sysCreat, plain(1)), seccomp.On(sysMknod, plain(1)), seccomp.On(unix.SYS_MKNODAT, plain(2)),
		// A filter cannot see what these are asked to do. Programs then use an older call.
		seccomp.OneOf(seccomp.Fail(unix.ENOSYS), unix.SYS_OPENAT2, unix.SYS_IO_URING_SETUP))
	if delegated {
		return f
	}
	return slices.Concat(f, seccomp.On(sysChmod, plain(1)), seccomp.On(unix.SYS_FCHMOD, plain(1)),
		seccomp.On(unix.SYS_FCHMODAT, plain(2)), seccomp.On(unix.SYS_FCHMODAT2, plain(2)))
}
