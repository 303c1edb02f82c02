//go:build linux && (amd64 || arm64)

package seccomp

import (
	"bytes"
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// Proc returns the path of one of the caller's files in /proc.
func (r Request) Proc(name string) string { return fmt.Sprintf("/proc/%d/%s", r.Thread, name) }

// Descriptor returns the link in /proc to one of the caller's open files, or to its working directory.
func (r Request) Descriptor(fd int32) string {
	if fd == unix.AT_FDCWD {
		return r.Proc("cwd")
	}
	return r.Proc(fmt.Sprint("fd/", fd))
}

// ReadString reads a path from the caller's memory.
func (r Request) ReadString(address uint64) (string, error) {
	memory, err := unix.Open(r.Proc("mem"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return "", err
	}
	defer unix.Close(memory)
	buf := make([]byte, unix.PathMax)
	n, _ := unix.Pread(memory, buf, int64(address)) // it stops short at the end of a mapping
	text, _, ended := bytes.Cut(buf[:max(n, 0)], []byte{0})
	switch {
	case ended:
		return string(text), nil
	case n == len(buf):
		return "", unix.ENAMETOOLONG
	}
	return "", unix.EFAULT
}

// OpenPath finds an absolute path among the caller's mounts, and opens it with O_PATH and flags.
func (r Request) OpenPath(name string, flags uint64) (int, error) {
	root, err := unix.Open(r.Proc("root"), unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(root)
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC | flags, Resolve: unix.RESOLVE_IN_ROOT | unix.RESOLVE_NO_MAGICLINKS}
	for {
		// Any rename on the machine makes the kernel give up on a path with "..".
		if fd, err := unix.Openat2(root, name, &how); !errors.Is(err, unix.EAGAIN) || !r.Waiting() {
			return fd, err
		}
	}
}
