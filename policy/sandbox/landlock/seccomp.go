//go:build linux && (amd64 || arm64)

package landlock

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/policy/sandbox/internal/modes"
	"github.com/lode-agent/lode/policy/sandbox/internal/seccomp"
)

const socketType = 0xf // the rest of the argument is flags

// callFilter closes the ways out that Landlock leaves open.
func callFilter(p plan) seccomp.Filter {
	permit, refuse := seccomp.Permit(), seccomp.Fail(unix.EPERM)
	absent := seccomp.Fail(unix.ENOSYS) // programs then use an older call

	var asRoot seccomp.Filter
	if os.Geteuid() == 0 {
		asRoot = modes.NoSetID(p.DelegateModes)
	}
	var families []uint32
	if p.Network {
		families = append(families, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK)
	} else if p.OwnNetwork {
		families = append(families, unix.AF_INET, unix.AF_INET6) // socketCalls has judged them first
	}
	// One of a pair of datagram sockets can still send to any other.
	pairs := slices.Concat(seccomp.Arg(1), seccomp.Mask(socketType), seccomp.OneOf(permit, unix.SOCK_STREAM, unix.SOCK_SEQPACKET), refuse)
	if p.Unix {
		families, pairs = append(families, unix.AF_UNIX), permit
	}
	return slices.Concat(
		asRoot,
		seccomp.OneOf(slices.Concat(seccomp.Arg(0), seccomp.OneOf(permit, families...), refuse), unix.SYS_SOCKET),
		seccomp.OneOf(slices.Concat(seccomp.Arg(0), seccomp.Unless(unix.AF_UNIX, refuse), pairs), unix.SYS_SOCKETPAIR),
		// A user namespace would give capabilities back.
		seccomp.OneOf(slices.Concat(seccomp.Arg(0), seccomp.When(unix.BPF_JSET, unix.CLONE_NEWUSER, refuse), permit), unix.SYS_CLONE, unix.SYS_UNSHARE),
		// Lowering the limits of the host or the supervisor would kill them.
		seccomp.OneOf(slices.Concat(seccomp.Arg(0), seccomp.OneOf(permit, 0), refuse), unix.SYS_PRLIMIT64),
		// A filter cannot see what these are asked to do.
		seccomp.OneOf(absent, unix.SYS_CLONE3, unix.SYS_IO_URING_SETUP),
		// Keys and System V objects are shared by all of a user's processes.
		seccomp.OneOf(absent, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
			unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL,
			unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL,
			unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL,
			unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK),
	)
}
