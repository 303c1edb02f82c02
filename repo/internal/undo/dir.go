package undo

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// A dir is an open directory. It opens each name from itself and follows no
// link, so that a command cannot lead it to other files.
type dir struct{ *os.File }

func openRoot(path string) (dir, error) {
	f, err := os.Open(path)
	return dir{f}, err
}

func (d dir) fd() int { return int(d.Fd()) }

func retrying(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func (d dir) lstat(name string) (st unix.Stat_t, err error) {
	err = retrying(func() error { return unix.Fstatat(d.fd(), name, &st, unix.AT_SYMLINK_NOFOLLOW) })
	return st, err
}

func (d dir) open(name string, flags int) (f *os.File, err error) {
	err = retrying(func() error {
		fd, err := unix.Openat(d.fd(), name, flags|unix.O_NOFOLLOW|unix.O_NOCTTY|unix.O_CLOEXEC, 0o600)
		if err == nil {
			f = os.NewFile(uintptr(fd), name)
		}
		return err
	})
	return f, err
}

func (d dir) openDir(name string) (dir, error) {
	f, err := d.open(name, unix.O_DIRECTORY)
	return dir{f}, err
}

// openParent opens the directory of a slash path below d, and returns the path's last element.
func (d dir) openParent(path string, create bool) (parent dir, name string, err error) {
	names := strings.Split(path, "/")
	parent, err = d.openDir(".")
	for _, name := range names[:len(names)-1] {
		if err != nil {
			break
		} else if create {
			_ = unix.Mkdirat(parent.fd(), name, 0o777) // it usually exists
		}
		above := parent
		parent, err = above.openDir(name)
		above.Close()
	}
	return parent, names[len(names)-1], err
}

var errNotFile = errors.New("it is not an ordinary file of a size that can be kept")

// read returns the content of a file, or the target of a link.
func (d dir) read(name string, kind uint32) ([]byte, error) {
	if kind == unix.S_IFLNK {
		target := make([]byte, maxPath)
		n, err := unix.Readlinkat(d.fd(), name, target)
		return target[:max(n, 0)], err
	}
	f, err := d.open(name, unix.O_NONBLOCK) // or a FIFO would wait for a writer
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return nil, errNotFile
	}
	content := make([]byte, info.Size())
	n, err := io.ReadFull(f, content)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) { // it is being written
		err = nil
	}
	return content[:n], err
}

// count returns how many entries are below the directory name, but stops soon after most.
func (d dir) count(name string, most int) (n int) {
	sub, err := d.openDir(name)
	if err != nil {
		return 0
	}
	defer sub.Close()
	names, _ := sub.Readdirnames(most + 1)
	n = len(names)
	for _, name := range names {
		if n <= most && name != gitName && !dependencyDirs[name] {
			n += sub.count(name, most-n)
		}
	}
	return n
}

// isAbsent reports whether err means that a path leads to nothing.
func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

// modeOf leaves out the permissions of a link, which cannot be set.
func modeOf(st *unix.Stat_t) uint32 {
	if st.Mode&unix.S_IFMT == unix.S_IFLNK {
		return unix.S_IFLNK
	}
	return uint32(st.Mode) //nolint:unconvert // the type differs between systems
}
