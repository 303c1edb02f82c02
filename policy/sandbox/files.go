package sandbox

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Files lets the host read what a box's commands may read, and no more, without
// starting one. It leaves out what is each command's own: /proc, /dev and /tmp.
// Its methods take absolute paths, and fail with [ErrNotShown] for all else.
type Files struct {
	view   *view
	mounts Mounts
}

// ErrNotShown is the error for a path that commands cannot reach, whether or not it exists.
var ErrNotShown = fmt.Errorf("not shown to commands: %w", fs.ErrPermission)

// Files returns what b's commands would see now.
func (b *Box) Files() (*Files, error) {
	if b == nil || b.runner == nil {
		return nil, ErrNoBackend
	}
	m := b.mounts
	if m.Scratch == "" {
		m.Scratch = m.Dir
	}
	if !filepath.IsAbs(m.Dir) || !filepath.IsAbs(m.Scratch) {
		return nil, fmt.Errorf("sandbox: the box's directories must be absolute, not %q and %q", m.Dir, m.Scratch)
	}
	p, err := b.runner.protection(context.Background(), m)
	if err != nil {
		return nil, fmt.Errorf("sandbox: %w", err)
	}
	defer p.release()
	v, err := b.runner.view(m, p)
	if err != nil {
		return nil, fmt.Errorf("sandbox: %w", err)
	}
	if b.mounts.Scratch != "" {
		v.addLink(shortName(m.Scratch))
	}
	return &Files{view: v, mounts: m}, nil
}

// Resolve returns where path leads, with no symbolic link in it.
func (f *Files) Resolve(path string) (string, error) {
	r := trace(f.mounts.unalias(filepath.Clean(path)))
	unseen := func(link Link) bool { return !f.shows(link.Path) && f.view.links[link.Path] != link.Target }
	if !filepath.IsAbs(path) || !f.shows(r.resolved) || slices.ContainsFunc(r.links, unseen) {
		return "", &fs.PathError{Op: "resolve", Path: path, Err: ErrNotShown}
	}
	return r.resolved, nil
}

func (f *Files) shows(path string) bool {
	return f.view.at(path) != Hidden && f.view.replaced[path] == "" && !within(path, "/proc") && !within(path, "/dev")
}

// Open opens a path from [Files.Resolve] for reading. It follows no link, since
// a command may have made one meanwhile, and does not wait for a FIFO's writer.
func (f *Files) Open(path string) (*os.File, error) {
	if !filepath.IsAbs(path) || path != filepath.Clean(path) || !f.shows(path) {
		return nil, &fs.PathError{Op: "open", Path: path, Err: ErrNotShown}
	}
	top := path
	for f.shows(filepath.Dir(top)) {
		top = filepath.Dir(top)
	}
	fd, err := openStep(unix.AT_FDCWD, top)
	for _, name := range strings.Split(path[len(top):], "/")[1:] {
		if err != nil {
			break
		}
		parent := fd
		fd, err = openStep(parent, name)
		_ = unix.Close(parent)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return os.NewFile(uintptr(fd), path), nil
}

func openStep(parent int, name string) (int, error) {
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	if err != nil || os.Geteuid() != 0 {
		return fd, err
	}
	// Root opens anything, but its commands have no capabilities.
	var stat unix.Stat_t
	if err = unix.Fstat(fd, &stat); err == nil {
		switch {
		case stat.Uid == 0 && stat.Mode&0o400 != 0, stat.Gid == 0 && stat.Mode&0o040 != 0, stat.Mode&0o004 != 0:
			return fd, nil
		default:
			err = unix.EACCES
		}
	}
	_ = unix.Close(fd)
	return -1, err
}

// ReadDir lists a directory from [Files.Resolve] by name, less what is hidden.
func (f *Files) ReadDir(path string) ([]fs.DirEntry, error) {
	dir, err := f.Open(path)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return !f.shows(filepath.Join(path, entry.Name())) }), err
}
