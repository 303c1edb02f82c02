//go:build linux && (amd64 || arm64)

package modes

import (
	"errors"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/policy/sandbox/internal/seccomp"
)

// Answer makes the change of mode that r asks for, if the file is the user's
// own, is no device, and lies in one of the writable trees.
func Answer(r seccomp.Request, writable []string) error {
	fd, mode, err := caller{r}.open()
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	// From here on the descriptor says which file it is, whatever the command renames.
	link := "/proc/self/fd/" + strconv.Itoa(fd)
	name, err := os.Readlink(link)
	var stat unix.Stat_t
	if err := errors.Join(err, unix.Fstat(fd, &stat)); err != nil {
		return err
	}
	holds := func(tree string) bool { return strings.HasPrefix(name+"/", strings.TrimSuffix(tree, "/")+"/") }
	switch kind := stat.Mode & unix.S_IFMT; {
	case kind == unix.S_IFLNK:
		return unix.EOPNOTSUPP
	case !r.Waiting(), int(stat.Uid) != os.Geteuid(), kind == unix.S_IFCHR, kind == unix.S_IFBLK,
		stat.Nlink > 0 && !slices.ContainsFunc(writable, holds),
		stat.Uid == 0 && kind != unix.S_IFDIR && mode&setID != 0:
		return unix.EPERM
	}
	return unix.Chmod(link, mode)
}

// A caller finds files as the thread that made a request would.
type caller struct{ seccomp.Request }

// open returns the file that the call names, and the mode that it asks for.
func (c caller) open() (fd int, mode uint32, err error) {
	dir, address, flags := int32(c.Args[0]), c.Args[1], uint64(0)
	switch mode = uint32(c.Args[2]); c.Call {
	case unix.SYS_FCHMOD:
		fd, err = c.openDescriptor(dir)
		return fd, uint32(c.Args[1]), err
	case sysChmod:
		dir, address, mode = unix.AT_FDCWD, c.Args[0], uint32(c.Args[1])
	case unix.SYS_FCHMODAT2:
		flags = c.Args[3]
	}
	name, err := c.ReadString(address)
	if err == nil {
		fd, err = c.openAt(dir, name, flags)
	}
	return fd, mode, err
}

func (c caller) openAt(dir int32, name string, flags uint64) (int, error) {
	// A C library goes through /proc to change a file without following a link.
	parent, last := path.Split(name)
	if fd, err := strconv.ParseInt(last, 10, 32); err == nil && slices.Contains([]string{"/proc/self/fd/", "/proc/thread-self/fd/", "/dev/fd/"}, parent) {
		return c.openDescriptor(int32(fd))
	}
	switch {
	case name == "" && flags&unix.AT_EMPTY_PATH != 0:
		return c.openDescriptor(dir)
	case name == "":
		return 0, unix.ENOENT
	case !path.IsAbs(name):
		base, err := os.Readlink(c.Descriptor(dir))
		if err != nil {
			return 0, unix.EBADF
		}
		name = base + "/" + name
	}
	if flags&unix.AT_SYMLINK_NOFOLLOW != 0 {
		return c.OpenPath(name, unix.O_NOFOLLOW)
	}
	return c.OpenPath(name, 0)
}

func (c caller) openDescriptor(fd int32) (int, error) {
	own, err := unix.Open(c.Descriptor(fd), unix.O_PATH|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ENOENT) {
		err = unix.EBADF
	}
	return own, err
}
