//go:build linux && (amd64 || arm64)

package writes

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/policy/sandbox/internal/seccomp"
)

// ownFile matches the paths by which a process names its own open files, which would mean others to the host.
var ownFile = regexp.MustCompile(`^/(?:dev|proc/self|proc/thread-self)/(fd/\d+|cwd)(/.*)?$`)

// pathsOf returns the path that an operand of r names and, if that is a link, those that it
// leads to. Not every call follows a link, but to note a file that stays as it is does no harm.
func pathsOf(r seccomp.Request, o operand) (paths []string, err error) {
	const mostLinks = 40
	name, err := nameOf(r, o)
	for err == nil && path.IsAbs(name) && len(paths) <= mostLinks { // a pipe or a socket has no path
		if own := ownFile.FindStringSubmatch(name); own != nil {
			name, err = os.Readlink(r.Proc(own[1]))
			name += own[2]
		}
		if err == nil && path.IsAbs(name) {
			var resolved string
			resolved, name, err = resolve(r, name)
			paths = append(paths, resolved)
		}
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.EFAULT) || errors.Is(err, unix.ENAMETOOLONG) {
		err = nil // the call will fail too
	}
	return paths, err
}

func nameOf(r seccomp.Request, o operand) (name string, err error) {
	if o.path != none && r.Args[o.path] != 0 {
		if name, err = r.ReadString(r.Args[o.path]); err != nil || path.IsAbs(name) {
			return name, err
		}
	}
	fd := int32(unix.AT_FDCWD)
	if o.fd != none {
		fd = int32(r.Args[o.fd])
	}
	dir, err := os.Readlink(r.Descriptor(fd))
	return dir + "/" + name, err
}

// resolve returns an absolute path without the links in its directory, and its target if it is a link itself.
func resolve(r seccomp.Request, name string) (resolved, target string, err error) {
	dir, base := path.Split(strings.TrimRight(name, "/"))
	fd, err := r.OpenPath("/"+dir, unix.O_DIRECTORY)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) {
		return path.Clean(name), "", nil // another thread may be making the directory just now
	} else if err != nil {
		return path.Clean(name), "", err
	}
	defer unix.Close(fd)
	if dir, err = os.Readlink("/proc/self/fd/" + strconv.Itoa(fd)); err != nil {
		return path.Clean(name), "", err
	}
	var buf [unix.PathMax]byte
	if n, notLink := unix.Readlinkat(fd, base, buf[:]); notLink == nil {
		if target = string(buf[:n]); !path.IsAbs(target) {
			target = dir + "/" + target
		}
	}
	return path.Join(dir, base), target, nil
}
