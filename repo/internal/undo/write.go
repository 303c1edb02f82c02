package undo

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/repo/internal/checkpoint"
)

// write makes changes, which are sorted by path, and returns those that are made. It touches
// only what is as a change expects it, and a file is always wholly old or wholly new.
// So after a crash it can be called again.
func (h *History) write(ctx context.Context, changes []change) (made []change, left []Left, err error) {
	root, err := openRoot(h.cfg.Root)
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	deepestFirst := slices.Clone(changes)
	slices.Reverse(deepestFirst)
	w, failed := writer{h, root}, map[string]error{}
	for _, pass := range []struct {
		changes []change
		make    func(change) error
	}{{changes, w.unlock}, {deepestFirst, w.remove}, {changes, w.create}, {deepestFirst, w.setMode}} {
		for _, c := range pass.changes {
			if ctx.Err() != nil {
				return nil, nil, context.Cause(ctx)
			} else if failed[c.Path] == nil {
				failed[c.Path] = pass.make(c)
			}
			if isDiskFull(failed[c.Path]) {
				return nil, nil, failed[c.Path]
			}
		}
	}
	for _, c := range changes {
		if err := failed[c.Path]; err == nil {
			made = append(made, c)
		} else if c.After.exists() || !errors.Is(err, errNotEmpty) { // or else it stays for the files of others
			left = append(left, Left{c.Path, err.Error()})
		}
	}
	return made, left, nil
}

var (
	errNotEmpty = errors.New("a directory with other files is in its place")
	errNoParent = errors.New("something else is in the place of its directory")
)

type writer struct {
	*History
	root dir
}

// in calls use with the directory of path, and its name there.
func (w writer) in(path string, create bool, use func(parent dir, name string) error) error {
	parent, name, err := w.root.openParent(path, create)
	if isAbsent(err) {
		return errNoParent
	} else if err != nil {
		return err
	}
	defer parent.Close()
	return use(parent, name)
}

// unlock lets files be added to a directory and removed from it, until setMode.
func (w writer) unlock(c change) error {
	if c.Before.isDir() && c.Before.Mode&0o700 != 0o700 {
		_ = w.chmodDir(c.Path, c.Before.Mode|0o700) // or what is in it is reported
	}
	return nil
}

func (w writer) setMode(c change) error {
	if !c.After.isDir() {
		return nil
	}
	return w.chmodDir(c.Path, c.After.Mode)
}

func (w writer) chmodDir(path string, mode uint32) error {
	return w.in(path, false, func(parent dir, name string) error {
		d, err := parent.openDir(name)
		if err != nil {
			return err
		}
		defer d.Close()
		return unix.Fchmod(d.fd(), mode&permissions)
	})
}

// remove takes away what c ends, or what it cannot replace in one step.
func (w writer) remove(c change) error {
	if !c.Before.exists() || c.After.exists() && c.Before.isDir() == c.After.isDir() {
		return nil
	}
	switch now, err := w.look(w.root, c.Path); {
	case err != nil || !now.exists() || now.matches(c.After):
		return err
	case !now.matches(c.Before):
		return errChanged
	}
	return w.in(c.Path, false, func(parent dir, name string) error {
		if !c.Before.isDir() {
			return unix.Unlinkat(parent.fd(), name, 0)
		} else if err := unix.Unlinkat(parent.fd(), name, unix.AT_REMOVEDIR); !errors.Is(err, unix.ENOTEMPTY) {
			return err
		}
		return errNotEmpty
	})
}

// matches leaves aside the permissions of a directory, which are set last.
func (v version) matches(other version) bool { return v == other || v.isDir() && other.isDir() }

func (w writer) create(c change) error {
	if !c.After.exists() {
		return nil
	}
	return w.in(c.Path, true, func(parent dir, name string) error {
		removeIncoming := func() { _ = unix.Unlinkat(parent.fd(), checkpoint.Incoming, 0) }
		removeIncoming() // which a crash may have left
		defer removeIncoming()
		if !c.After.isDir() {
			if err := w.stage(parent, c.After); err != nil {
				return err
			}
		}
		expected := c.Before
		if c.Before.isDir() != c.After.isDir() { // it has been removed
			expected = version{}
		}
		switch now, err := w.look(parent, name); { // as late as can be, since an editor may be saving it
		case err != nil || now.matches(c.After):
			return err
		case now != expected:
			return errChanged
		case c.After.isDir():
			return unix.Mkdirat(parent.fd(), name, 0o700)
		}
		return unix.Renameat(parent.fd(), checkpoint.Incoming, parent.fd(), name)
	})
}

// stage writes v under a temporary name.
func (w writer) stage(parent dir, v version) error {
	content, err := w.objects.Read(v.ID)
	if err != nil {
		return err
	} else if v.kind() == unix.S_IFLNK {
		return unix.Symlinkat(string(content), parent.fd(), checkpoint.Incoming)
	}
	f, err := parent.open(checkpoint.Incoming, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
	if err != nil {
		return err
	}
	if _, err = f.Write(content); err == nil {
		err = errors.Join(unix.Fchmod(int(f.Fd()), v.Mode&permissions), f.Sync())
	}
	return errors.Join(err, f.Close())
}
