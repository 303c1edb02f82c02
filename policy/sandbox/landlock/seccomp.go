//go:build linux && (amd64 || arm64)

package landlock

import (
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Offsets in the kernel's struct seccomp_data. An argument's is that of its low half.
const (
	callNumber = 0
	callArch   = 4
	firstArg   = 16
	secondArg  = 24
)

const (
	x32Calls   = 0x40000000 // marks the calls of amd64's other ABI
	socketType = 0xf        // the rest of the argument is flags
)

// A filter is a piece of a classic BPF program.
type filter = []unix.SockFilter

// restrictCalls closes, for the calling thread, the ways out that Landlock leaves open.
func restrictCalls(network, ownNetwork, unixSockets bool) error {
	f := callFilter(network, ownNetwork, unixSockets)
	program := unix.SockFprog{Len: uint16(len(f)), Filter: &f[0]}
	_, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return errno
	}
	return nil
}

func callFilter(network, ownNetwork, unixSockets bool) filter {
	permit, refuse := verdict(unix.SECCOMP_RET_ALLOW), verdict(unix.SECCOMP_RET_ERRNO|uint32(unix.EPERM))
	absent := verdict(unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)) // programs then use an older call

	arch := uint32(unix.AUDIT_ARCH_X86_64)
	if runtime.GOARCH == "arm64" {
		arch = unix.AUDIT_ARCH_AARCH64
	}
	var families []uint32
	if network {
		families = append(families, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK)
	} else if ownNetwork {
		families = append(families, unix.AF_INET, unix.AF_INET6) // the stricter verdict of socketCalls wins
	}
	// One of a pair of datagram sockets can still send to any other.
	pairs := slices.Concat(load(secondArg), mask(socketType), oneOf(permit, unix.SOCK_STREAM, unix.SOCK_SEQPACKET), refuse)
	if unixSockets {
		families, pairs = append(families, unix.AF_UNIX), permit
	}
	return slices.Concat(
		load(callArch), unless(arch, absent), // another ABI numbers its calls differently
		load(callNumber), when(unix.BPF_JGE, x32Calls, absent),
		oneOf(slices.Concat(load(firstArg), oneOf(permit, families...), refuse), unix.SYS_SOCKET),
		oneOf(slices.Concat(load(firstArg), unless(unix.AF_UNIX, refuse), pairs), unix.SYS_SOCKETPAIR),
		// A user namespace would give capabilities back.
		oneOf(slices.Concat(load(firstArg), when(unix.BPF_JSET, unix.CLONE_NEWUSER, refuse), permit), unix.SYS_CLONE, unix.SYS_UNSHARE),
		// Lowering the limits of the host or the supervisor would kill them.
		oneOf(slices.Concat(load(firstArg), oneOf(permit, 0), refuse), unix.SYS_PRLIMIT64),
		// A filter cannot see what these are asked to do.
		oneOf(absent, unix.SYS_CLONE3, unix.SYS_IO_URING_SETUP),
		// Keys and System V objects are shared by all of a user's processes.
		oneOf(absent, unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
			unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL,
			unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL,
			unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL,
			unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK),
		permit,
	)
}

func load(offset uint32) filter {
	return filter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

func mask(bits uint32) filter {
	return filter{{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: bits}}
}

func verdict(action uint32) filter { return filter{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }

// when runs then if the loaded word passes the test.
func when(test uint16, value uint32, then filter) filter {
	return append(filter{{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: uint8(len(then))}}, then...)
}

func unless(value uint32, then filter) filter {
	return append(filter{{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jt: uint8(len(then))}}, then...)
}

func oneOf(then filter, values ...uint32) (f filter) {
	for _, value := range values {
		f = append(f, when(unix.BPF_JEQ, value, then)...)
	}
	return f
}
