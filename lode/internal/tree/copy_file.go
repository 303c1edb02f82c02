package tree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// piece is how much is copied between looks at the context and the free space.
	piece = 64 << 20
	// A copy leaves a tenth of its disk free, or this much if that is less, as commands must.
	mostSpare = 1 << 30
)

// Links remembers the copies of files that have several names.
type Links map[version]copied

type copied struct {
	path string
	info fs.FileInfo
}

// link reports whether it could give to an earlier copy of v, which a later pass may have replaced.
func (l Links) link(v version, to string) bool {
	earlier, ok := l[v]
	if !ok {
		return false
	}
	now, err := os.Lstat(earlier.path)
	return err == nil && versionOf(now) == versionOf(earlier.info) && os.Link(earlier.path, to) == nil
}

func (l Links) copyFile(ctx context.Context, at place, info fs.FileInfo, to string) error {
	if l.link(versionOf(info), to) {
		return nil
	}
	in, err := openRegular(at.parent, at.name)
	if err != nil {
		return sourceError{err}
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	// The permissions stay, whatever the umask: to undo, a file with others is one that someone has changed.
	err = errors.Join(copyData(ctx, out, in, info.Size()), out.Chmod(info.Mode().Perm()|0o400), out.Close(), os.Chtimes(to, time.Time{}, info.ModTime()))
	if err != nil {
		return err
	}
	if info.Sys().(*syscall.Stat_t).Nlink == 1 {
		return nil
	}
	made, err := os.Lstat(to)
	l[versionOf(info)] = copied{to, made}
	return err
}

// openRegular does not wait for a pipe that has taken a file's name.
func openRegular(dir *os.Root, name string) (*os.File, error) {
	file, err := dir.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		_ = file.Close()
		return nil, errors.Join(err, fs.ErrInvalid)
	}
	return file, nil
}

// copyData copies up to size bytes. It keeps holes, which cost their maker nothing.
func copyData(ctx context.Context, out, in *os.File, size int64) error {
	for offset := int64(0); offset < size; {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		start, end, err := nextData(in, offset)
		if errors.Is(err, syscall.ENXIO) || err == nil && start >= size { // only a hole is left, or the file has shrunk
			break
		} else if err != nil {
			return err
		}
		offset = min(end, size, start+piece)
		if err := checkRoom(out, offset-start); err != nil {
			return err
		}
		if _, err := out.Seek(start, io.SeekStart); err != nil {
			return err
		}
		if _, err := io.Copy(out, io.LimitReader(in, offset-start)); err != nil {
			return err
		}
	}
	now, err := in.Stat()
	if err != nil {
		return err
	}
	return out.Truncate(min(size, now.Size()))
}

// nextData returns the first stretch from offset that is no hole, and seeks to its start.
func nextData(file *os.File, offset int64) (start, end int64, err error) {
	if start, err = file.Seek(offset, unix.SEEK_DATA); err != nil {
		return 0, 0, err
	}
	if end, err = file.Seek(start, unix.SEEK_HOLE); err != nil {
		return 0, 0, err
	}
	_, err = file.Seek(start, io.SeekStart)
	return start, end, err
}

// checkRoom keeps a copy from filling a disk that a server may be working on.
func checkRoom(file *os.File, bytes int64) error {
	var disk unix.Statfs_t
	if err := unix.Fstatfs(int(file.Fd()), &disk); err != nil || disk.Blocks == 0 { // some do not say
		return err
	}
	unit := uint64(disk.Bsize)
	if spare := min(disk.Blocks*unit/10, mostSpare); disk.Bavail*unit < spare+uint64(bytes) {
		return fmt.Errorf("%w: %d MiB of the disk must stay free", syscall.ENOSPC, spare>>20)
	}
	return nil
}
