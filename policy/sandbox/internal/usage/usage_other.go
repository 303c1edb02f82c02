//go:build !linux

package usage

import "golang.org/x/sys/unix"

const fileClock = unix.CLOCK_REALTIME

func sameMemory(int, int) bool { return false }

func isTmpfs(*unix.Statfs_t) bool { return false }
