package nosandbox

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Enter takes Landlock from every process that the calling goroutine starts from
// now on. It returns variables for them, with which bubblewrap fails as well.
func Enter(t testing.TB) (environ []string) {
	t.Helper()
	bin := t.TempDir()
	if err := os.Symlink("/bin/false", filepath.Join(bin, "bwrap")); err != nil {
		t.Fatal(err)
	}

	runtime.LockOSThread() // never unlocked, so the thread and its filter end with the test
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}, // the system call's number
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_LANDLOCK_CREATE_RULESET, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		t.Fatal(err)
	}
	if _, _, errno := unix.Syscall(unix.SYS_PRCTL, unix.PR_SET_SECCOMP, unix.SECCOMP_MODE_FILTER, uintptr(unsafe.Pointer(&program))); errno != 0 {
		t.Fatal(errno)
	}
	return []string{"PATH=" + bin + ":" + os.Getenv("PATH"), "LODE_SANDBOX="}
}
