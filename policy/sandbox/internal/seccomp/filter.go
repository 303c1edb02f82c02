//go:build linux && (amd64 || arm64)

package seccomp

import (
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Filter is a piece of a classic BPF program.
type Filter = []unix.SockFilter

// load loads a word, for the tests that follow.
func load(offset uint32) Filter {
	return Filter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}

// callNumber loads the number of the system call.
func callNumber() Filter { return load(0) }

// Arg loads the low half of an argument. The first is 0.
func Arg(index uint32) Filter { return load(16 + 8*index) }

// Mask keeps some bits of the loaded word.
func Mask(bits uint32) Filter {
	return Filter{{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: bits}}
}

// verdict ends the program.
func verdict(action uint32) Filter { return Filter{{Code: unix.BPF_RET | unix.BPF_K, K: action}} }

// Permit lets the call go ahead, unless another filter does not.
func Permit() Filter { return verdict(unix.SECCOMP_RET_ALLOW) }

// Fail makes the call fail.
func Fail(errno unix.Errno) Filter { return verdict(unix.SECCOMP_RET_ERRNO | uint32(errno)) }

// When runs then if the loaded word passes the test.
func When(test uint16, value uint32, then Filter) Filter {
	return append(Filter{{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: uint8(len(then))}}, then...)
}

// Unless runs then if the loaded word is not value.
func Unless(value uint32, then Filter) Filter {
	return append(Filter{{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jt: uint8(len(then))}}, then...)
}

// OneOf runs then if the loaded word is one of the values.
func OneOf(then Filter, values ...uint32) (f Filter) {
	for _, value := range values {
		f = append(f, When(unix.BPF_JEQ, value, then)...)
	}
	return f
}

// On runs checks for one call. It needs the call's number loaded, and leaves it so.
func On(call uint32, checks ...Filter) Filter {
	return OneOf(append(slices.Concat(checks...), callNumber()...), call)
}

// Program applies rules, with the call's number loaded, and permits what they
// leave. It refuses the calls of other ABIs, which are numbered differently.
func Program(rules ...Filter) Filter { return ProgramWith(Fail(unix.ENOSYS), rules...) }

// ProgramWith is [Program] with rules of their own for the calls of 32-bit programs.
func ProgramWith(foreign Filter, rules ...Filter) Filter {
	const (
		callArch = 4
		x32Calls = 0x40000000 // marks the calls of amd64's other ABI
	)
	return slices.Concat(
		load(callArch), Unless(nativeArch(), slices.Concat(callNumber(), foreign, Permit())),
		callNumber(), When(unix.BPF_JGE, x32Calls, Fail(unix.ENOSYS)),
		slices.Concat(rules...), Permit())
}

func nativeArch() uint32 {
	if runtime.GOARCH == "arm64" {
		return unix.AUDIT_ARCH_AARCH64
	}
	return unix.AUDIT_ARCH_X86_64
}

// Apply filters the calls of the calling thread, and of all that it starts, for good.
func Apply(program Filter) error {
	_, err := apply(program, 0)
	return err
}

func apply(program Filter, flags uintptr) (int, error) {
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	header := unix.SockFprog{Len: uint16(len(program)), Filter: &program[0]}
	result, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&header)))
	if errno != 0 {
		return 0, errno
	}
	return int(result), nil
}
