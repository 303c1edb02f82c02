package lean

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// blockBytes is what any directory entry counts for, so that a bound on bytes
// bounds the number of files too.
const blockBytes = 4 << 10

func realDir(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// removeTree removes dir, even if a build left parts of it read-only.
func removeTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// openDir opens the directory name below root, and refuses a link at any step.
// With create, it makes the steps that are missing.
func openDir(root *os.Root, name string, create bool) (*os.Root, error) {
	at := "."
	for step := range strings.SplitSeq(name, "/") {
		at = path.Join(at, step)
		if create {
			if err := root.Mkdir(at, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
				return nil, err
			}
		}
		info, err := root.Lstat(at)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			return nil, fmt.Errorf("%s is a link or a file where a directory should be", at)
		}
	}
	return root.OpenRoot(name)
}

// openRegular opens a regular file, without waiting on a pipe of that name.
func openRegular(root *os.Root, name string) (*os.File, fs.FileInfo, error) {
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = fmt.Errorf("%s is not a regular file", name)
	}
	if err != nil {
		f.Close()
		return nil, nil, err
	}
	return f, info, nil
}

// lockDir takes a flock on the directory itself, which leaves no lock file for
// a command to replace with a link. The lock ends with Close, or the process.
func lockDir(ctx context.Context, dir *os.Root, how int) (io.Closer, error) {
	f, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	for {
		err := syscall.Flock(int(f.Fd()), how|syscall.LOCK_NB)
		if err == nil {
			return f, nil
		}
		if errors.Is(err, syscall.EWOULDBLOCK) {
			select {
			case <-time.After(50 * time.Millisecond):
				continue
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		f.Close()
		return nil, fmt.Errorf("lock %s: %w", dir.Name(), err)
	}
}

// walk visits what is in root, parents first. It does not follow links.
func walk(ctx context.Context, root *os.Root, visit func(name string, info fs.FileInfo) error) error {
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return visit(name, info)
	})
}

// copyTree copies from to the directory name in parent. The copy shares no
// inode with the original. Links are copied as links; pipes and sockets are
// left out.
func copyTree(ctx context.Context, parent *os.Root, name string, from *os.Root) error {
	to, err := openDir(parent, name, true)
	if err != nil {
		return err
	}
	defer to.Close()
	return walk(ctx, from, func(name string, info fs.FileInfo) error {
		switch info.Mode().Type() {
		case fs.ModeDir:
			return to.MkdirAll(name, 0o755)
		case fs.ModeSymlink:
			target, err := from.Readlink(name)
			if err != nil {
				return err
			}
			return to.Symlink(target, name)
		case 0:
			return copyFile(to, from, name, info)
		default:
			return nil
		}
	})
}

// measure returns the bytes that a tree counts for.
func measure(ctx context.Context, root *os.Root) (bytes int64, _ error) {
	err := walk(ctx, root, func(_ string, info fs.FileInfo) error {
		bytes += max(info.Size(), blockBytes)
		return nil
	})
	return bytes, err
}

func copyFile(to, from *os.Root, name string, info fs.FileInfo) error {
	src, _, err := openRegular(from, name)
	if err != nil {
		return err
	}
	defer src.Close()
	dst, err := to.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	// On Linux this is copy_file_range, a reflink where the file system has them.
	_, err = io.CopyN(dst, src, info.Size())
	return errors.Join(err, dst.Close(), to.Chtimes(name, time.Time{}, info.ModTime()))
}
