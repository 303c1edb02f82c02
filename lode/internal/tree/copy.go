package tree

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// maxPath leaves the place of a copy half of what a path may have.
	maxPath = 2048

	settlePasses = 4
	settleTime   = 10 * time.Second
)

// A Copy follows a tree that commands may be changing. It follows no link, leaves
// out pipes and sockets, and makes directories that only their owner can open.
type Copy struct {
	// From is the tree. To must not exist, and no other program may write there.
	From, To string
	// Skip, unless nil, leaves out a path, which is given from the top.
	Skip func(path string) bool
	// SkipCaches leaves out what tools would make again in a git work tree, and git's locks.
	SkipCaches bool
	// LongPaths also takes paths of over 2,048 bytes, for a tree that holds copies.
	LongPaths bool
	// Links keeps hard links, also among the copies that share it. It must not be nil.
	Links Links

	// Unreadable lists the paths that the last pass had to leave out.
	Unreadable []string

	top     entry
	changed bool
}

// An entry is what has been copied of one name. The zero entry is nothing.
type entry struct {
	version  version
	children map[string]*entry
}

// A version tells one state of a file from another. A directory's has only its type.
type version struct {
	mode           fs.FileMode
	device, inode  uint64
	size, modified int64
}

func versionOf(info fs.FileInfo) version {
	if info.IsDir() {
		return version{mode: fs.ModeDir}
	}
	stat := info.Sys().(*syscall.Stat_t)
	return version{info.Mode(), uint64(stat.Dev), stat.Ino, info.Size(), info.ModTime().UnixNano()} //nolint:unconvert // not on macOS
}

// Update makes one pass, which copies what has changed since the last. If nothing
// has, the copy is the tree as it was at one moment. Once From has gone, so has To.
func (c *Copy) Update(ctx context.Context) (changed bool, err error) {
	c.changed, c.Unreadable = false, nil
	parent, err := os.OpenRoot(filepath.Dir(c.From))
	if err == nil {
		defer parent.Close()
		err = c.visit(ctx, place{parent: parent, name: filepath.Base(c.From), path: "."}, &c.top)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = c.forget(".", &c.top)
	}
	return c.changed, err
}

// Settle makes a few passes, and reports whether the last found nothing changed.
func (c *Copy) Settle(ctx context.Context) (settled bool, err error) {
	start := time.Now()
	for pass := range settlePasses {
		if pass > 1 && time.Since(start) > settleTime {
			break
		}
		if changed, err := c.Update(ctx); err != nil || !changed {
			return err == nil, err
		}
	}
	return false, nil
}

// A place is a name in an open directory, which no link can lead out of.
type place struct {
	parent     *os.Root
	name, path string
	work       *workTree // the nearest above it, if caches are skipped
}

// A sourceError is a failure to look at the tree, and not to write the copy.
type sourceError struct{ error }

func (c *Copy) visit(ctx context.Context, at place, e *entry) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	err := c.copy(ctx, at, e)
	source, ok := err.(sourceError) //nolint:errorlint // never wrapped
	if !ok {
		return err
	}
	errno, _ := errors.AsType[syscall.Errno](source.error)
	switch errno {
	case syscall.EACCES, syscall.EPERM, syscall.ENAMETOOLONG: // one user's files must not fail everyone's copy
		c.Unreadable = append(c.Unreadable, at.path)
	case 0, syscall.ENOENT, syscall.ENOTDIR, syscall.ELOOP, syscall.EINVAL, syscall.ENXIO: // removed or replaced just now
		c.changed = c.changed || at.path != "."
	default:
		return &fs.PathError{Op: "read", Path: filepath.Join(c.From, at.path), Err: errno}
	}
	return c.forget(at.path, e)
}

func (c *Copy) copy(ctx context.Context, at place, e *entry) error {
	if len(at.path) > maxPath && !c.LongPaths {
		return sourceError{syscall.ENAMETOOLONG}
	}
	info, err := at.parent.Lstat(at.name)
	if err != nil {
		return sourceError{err}
	}
	now := versionOf(info)
	if now != e.version {
		if err := c.forget(at.path, e); err != nil {
			return err
		}
	}
	switch to := filepath.Join(c.To, at.path); {
	case info.IsDir():
		return c.copyDir(ctx, at, e)
	case now == e.version:
		return nil
	case info.Mode().IsRegular():
		err = c.Links.copyFile(ctx, at, info, to)
	case info.Mode().Type() == fs.ModeSymlink:
		err = copyLink(at, to)
	default:
		return nil
	}
	if err == nil {
		e.version, c.changed = now, true
	}
	return err
}

func (c *Copy) copyDir(ctx context.Context, at place, e *entry) error {
	// With the dot, a pipe that has taken the name cannot block the opening.
	dir, err := at.parent.OpenRoot(at.name + "/.")
	if err != nil {
		return sourceError{err}
	}
	defer dir.Close()
	names, err := namesIn(dir)
	if err != nil {
		return sourceError{err}
	}
	work := at.work
	if c.SkipCaches && slices.Contains(names, ".git") {
		work = &workTree{root: dir, path: at.path}
	} else if work.isCache(at.path, names) {
		return c.forget(at.path, e)
	}
	if e.children == nil {
		if err := os.Mkdir(filepath.Join(c.To, at.path), 0o700); err != nil {
			return err
		}
		e.version, c.changed = version{mode: fs.ModeDir}, true
	}
	before := e.children
	e.children = make(map[string]*entry, len(names))
	for _, name := range names {
		path := filepath.Join(at.path, name)
		if c.SkipCaches && isGitLock(path) || c.Skip != nil && c.Skip(path) {
			continue
		}
		e.children[name] = cmp.Or(before[name], new(entry))
		delete(before, name)
		if err := c.visit(ctx, place{dir, name, path, work}, e.children[name]); err != nil {
			return err
		}
	}
	for name, gone := range before {
		if err := c.forget(filepath.Join(at.path, name), gone); err != nil {
			return err
		}
	}
	return nil
}

func (c *Copy) forget(path string, e *entry) error {
	if e.version == (version{}) {
		return nil
	}
	*e, c.changed = entry{}, true
	return os.RemoveAll(filepath.Join(c.To, path))
}

// namesIn puts files before directories, and "objects" last. So even in a tree that
// never settles, a journal or a ref is older than the objects that it names.
func namesIn(dir *os.Root) ([]string, error) {
	file, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	entries, err := file.ReadDir(0)
	rank := func(e fs.DirEntry) int {
		switch {
		case !e.IsDir():
			return 0
		case e.Name() != "objects":
			return 1
		}
		return 2
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a.Name(), b.Name())) })
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name()
	}
	return names, err
}

func copyLink(at place, to string) error {
	target, err := at.parent.Readlink(at.name)
	if err != nil {
		return sourceError{err}
	}
	return os.Symlink(target, to)
}
