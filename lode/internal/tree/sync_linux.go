package tree

import (
	"os"

	"golang.org/x/sys/unix"
)

// syncDisk syncs all of a file's file system, which is far quicker than a tree's files one by one.
func syncDisk(file *os.File) error { return os.NewSyscallError("syncfs", unix.Syncfs(int(file.Fd()))) }
