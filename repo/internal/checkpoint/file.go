package checkpoint

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// A status is what the kernel says of a file. A command can choose all of it
// but the time of the last change, which any change moves to the present.
type status struct {
	changed, modified int64 // in nanoseconds
	size              int64
	inode             uint32 // as much of it as git's index has
}

func statusOf(st *unix.Stat_t) status {
	return status{st.Ctim.Nano(), st.Mtim.Nano(), st.Size, uint32(st.Ino)}
}

func modeOf(st *unix.Stat_t) mode {
	switch {
	case st.Mode&unix.S_IFMT == unix.S_IFLNK:
		return modeSymlink
	case st.Mode&unix.S_IXUSR != 0:
		return modeExecutable
	}
	return modeFile
}

// fileClock returns the time that the file system gives to a change now, by making one to name.
func fileClock(name string) (int64, error) {
	var st unix.Stat_t
	if err := os.Chtimes(name, time.Time{}, time.Now()); err != nil {
		return 0, err
	}
	err := retrying(func() error { return unix.Stat(name, &st) })
	return st.Ctim.Nano(), err
}

func retrying(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func (in scope) lstat(name string, st *unix.Stat_t) error {
	return retrying(func() error { return unix.Fstatat(in.fd, name, st, unix.AT_SYMLINK_NOFOLLOW) })
}

// open follows no link.
func (in scope) open(name string, flags int) (*os.File, error) {
	var fd int
	err := retrying(func() (err error) {
		fd, err = unix.Openat(in.fd, name, flags|unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
		return err
	})
	if slices.Contains([]error{unix.ENOENT, unix.ENOTDIR, unix.ELOOP, unix.ENXIO}, err) {
		err = ErrUnstable // it is not what it was a moment ago
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: in.path + name, Err: err}
	}
	return os.NewFile(uintptr(fd), in.path+name), nil
}

// openFile opens a regular file, and waits for no writer of a FIFO.
func (in scope) openFile(name string) (*os.File, *unix.Stat_t, error) {
	f, err := in.open(name, unix.O_NONBLOCK)
	if err != nil {
		return nil, nil, err
	}
	var st unix.Stat_t
	if err := unix.Fstat(int(f.Fd()), &st); err != nil || st.Mode&unix.S_IFMT != unix.S_IFREG {
		f.Close()
		return nil, nil, fmt.Errorf("%s: %w", f.Name(), ErrUnstable)
	}
	return f, &st, nil
}

// scanFile brings the file or link e up to date, and sees that its blob is stored.
func (s *scanner) scanFile(ctx context.Context, e *entry, in scope, st *unix.Stat_t) error {
	if len(s.converted) > 0 {
		if id, ok := s.converted[in.path+e.name]; ok && e.now.isBlob() {
			e.now.id, e.attributes = id, in.attributes
			return nil
		}
	}
	known := e.status == statusOf(st) && e.now.mode == modeOf(st) && (s.busy || !e.provisional) &&
		(!e.convertible || e.attributes == in.attributes)
	if known {
		if e.now.id == e.base.id {
			return nil
		} else if size, ok := s.store.size(e.now.id); ok {
			return s.count(size)
		} else if s.changed.Load()+s.store.atLeast(e.now.id) > s.limit {
			return ErrTooLarge
		}
	}
	if len(e.children) > 0 { // it was a directory
		if err := s.remove(e); err != nil {
			return err
		}
	}
	if modeOf(st) == modeSymlink {
		target := make([]byte, maxPath)
		n, err := unix.Readlinkat(in.fd, e.name, target)
		if err != nil {
			return fmt.Errorf("%s%s: %w", in.path, e.name, ErrUnstable)
		}
		return s.read(ctx, e, in, st, io.NewSectionReader(bytes.NewReader(target), 0, int64(n)))
	}
	f, st, err := in.openFile(e.name)
	if err != nil {
		return err
	}
	defer f.Close()
	return s.read(ctx, e, in, st, io.NewSectionReader(f, 0, st.Size))
}

// read hashes content before it stores it, since most files that were touched are as they were.
func (s *scanner) read(ctx context.Context, e *entry, in scope, st *unix.Stat_t, content *io.SectionReader) error {
	const smallFile = 16 << 10
	size, path := content.Size(), in.path+e.name
	s.work.Add(1 + size/smallFile)
	h, found := newHash("blob", size), new(conversionFinder)
	if _, err := io.CopyN(io.MultiWriter(h, found), interruptible{ctx, content}, size); err != nil {
		return cutShort(path, err)
	}
	e.now = version{modeOf(st), objectID(h.Sum(nil))}
	e.reading = reading{convertible: found.any && e.now != e.base && e.now.mode != modeSymlink, provisional: s.busy}
	if st.Ctim.Nano() < s.started { // or the next change could get the same time
		e.status = statusOf(st)
	}
	if e.convertible && in.attributes != (fingerprint{}) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.unconverted = append(s.unconverted, path)
		return nil
	} else if e.now.id == e.base.id {
		return nil
	} else if size, ok := s.store.size(e.now.id); ok {
		return s.count(size)
	}
	id, written, err := s.store.add("blob", size, interruptible{ctx, io.NewSectionReader(content, 0, size)}, s.admit)
	if errors.Is(err, ErrTooLarge) {
		s.store.noteAtLeast(e.now.id, written)
	} else if err == nil && id != e.now.id { // it changed between the two readings
		e.now.id, e.status = id, status{}
	}
	return cutShort(path, err)
}

func cutShort(path string, err error) error {
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", path, ErrUnstable)
	}
	return err
}

// convert stores what git makes of the files whose attributes may change them.
func (s *scanner) convert(ctx context.Context, base string) error {
	s.converted = map[string]objectID{}
	return s.cfg.Git.Convert(ctx, base, s.unconverted, func(path string, size int64, content io.Reader) (err error) {
		s.converted[path], _, err = s.store.add("blob", size, content, s.admit)
		return err
	})
}

// count adds stored bytes to the size of the changes.
func (s *scanner) count(bytes int64) error {
	if s.changed.Add(bytes) > s.limit {
		return ErrTooLarge
	}
	return nil
}

// admit is asked before bytes of a changed file are written.
func (s *scanner) admit(bytes int64) error {
	if err := s.count(bytes); err != nil {
		return err
	}
	return s.checkRoom(bytes)
}

// checkRoom lets the first MiB pass, so that changes can be listed on a disk that is nearly full.
func (s *scanner) checkRoom(bytes int64) error {
	const step = 1 << 20
	if total := s.written.Add(bytes); total/step > (total-bytes)/step {
		return s.cfg.CheckRoom(step)
	}
	return nil
}

// A conversionFinder looks for all that git may change in a file: CRLF, and an expanded $Id$.
type conversionFinder struct {
	any  bool
	tail []byte // of the last write
}

func (f *conversionFinder) Write(p []byte) (int, error) {
	const overlap = len("$Id:") - 1
	f.tail = append(f.tail, p[:min(len(p), overlap)]...)
	for _, text := range [][]byte{f.tail, p} {
		f.any = f.any || bytes.Contains(text, []byte("\r\n")) || bytes.Contains(text, []byte("$Id:"))
	}
	if len(p) > overlap {
		f.tail = append(f.tail[:0], p[len(p)-overlap:]...)
	}
	return len(p), nil
}

type interruptible struct {
	ctx context.Context //nolint:containedctx // for the length of one copy
	io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if r.ctx.Err() != nil {
		return 0, context.Cause(r.ctx)
	}
	return r.Reader.Read(p)
}
