package usage

import "golang.org/x/sys/unix"

// fileClock is the clock that the kernel stamps files by.
const fileClock = unix.CLOCK_REALTIME_COARSE

func sameMemory(a, b int) bool {
	const kcmpVM = 1
	order, _, errno := unix.Syscall(unix.SYS_KCMP, uintptr(a), uintptr(b), kcmpVM)
	return errno == 0 && order == 0
}

func isTmpfs(fs *unix.Statfs_t) bool { return fs.Type == unix.TMPFS_MAGIC }
