package lean

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A store keeps prepared dependencies. An entry is a directory:
//
//	{key}/work        the only part that outlasts the preparation's sandbox
//	{key}/ready.json  written last, and touched at each use
//
// Readers share a lock on the entry. Whoever prepares or removes it holds that
// lock alone, so that concurrent sessions and processes prepare it once.
type store struct {
	dir   string
	limit int64
}

const (
	workDir   = "work"
	readyFile = "ready.json"
	keySuffix = ".v2"
)

type readyRecord struct {
	Bytes int64 `json:"bytes"`
}

// lend calls use with the work directory of the entry under key. If that is not
// ready, prepare is first given the entry's real path; without a prepare, the
// error is fs.ErrNotExist. A preparation that ctx cut short is kept for the
// next to continue, and one that failed is removed.
func (s store) lend(ctx context.Context, key string, prepare func(entry string) error, use func(*os.Root) error) error {
	entry := filepath.Join(s.dir, key)
	// Without the first test, a caller that cannot prepare would wait for one that does.
	if isReady(entry) {
		if err := useEntry(ctx, entry, syscall.LOCK_SH, nil, use); !errors.Is(err, errNotReady) {
			return err
		}
	}
	if prepare == nil {
		return fs.ErrNotExist
	}
	err := useEntry(ctx, entry, syscall.LOCK_EX, prepare, use)
	return errors.Join(err, s.trim(context.WithoutCancel(ctx)))
}

var errNotReady = errors.New("the entry is not ready")

func isReady(entry string) bool {
	_, err := os.Stat(filepath.Join(entry, readyFile))
	return err == nil
}

func useEntry(ctx context.Context, entry string, how int, prepare func(string) error, use func(*os.Root) error) error {
	dir, lock, err := lockEntry(ctx, entry, how)
	if err != nil {
		return err
	}
	defer dir.Close()
	defer lock.Close()
	if !isReady(entry) {
		if prepare == nil {
			return errNotReady
		}
		if err := fillEntry(ctx, dir, prepare); err != nil {
			if ctx.Err() == nil {
				err = errors.Join(err, removeEntry(entry))
			}
			return err
		}
	}
	if err := dir.Chtimes(readyFile, time.Time{}, time.Now()); err != nil {
		return err
	}
	work, err := openDir(dir, workDir, false)
	if err != nil {
		return err
	}
	defer work.Close()
	return use(work)
}

// lockEntry creates and locks an entry, and starts over if it was removed during the wait.
func lockEntry(ctx context.Context, entry string, how int) (*os.Root, io.Closer, error) {
	for {
		if err := os.MkdirAll(entry, 0o700); err != nil {
			return nil, nil, err
		}
		dir, lock, err := lockExisting(ctx, entry, how)
		if !errors.Is(err, fs.ErrNotExist) {
			return dir, lock, err
		}
	}
}

func lockExisting(ctx context.Context, entry string, how int) (*os.Root, io.Closer, error) {
	dir, err := os.OpenRoot(entry)
	if err != nil {
		return nil, nil, err
	}
	lock, err := lockDir(ctx, dir, how)
	if err != nil {
		return nil, nil, errors.Join(err, dir.Close())
	}
	locked, _ := dir.Stat(".")
	if named, _ := os.Stat(entry); !os.SameFile(locked, named) {
		return nil, nil, errors.Join(fs.ErrNotExist, lock.Close(), dir.Close())
	}
	return dir, lock, nil
}

func fillEntry(ctx context.Context, dir *os.Root, prepare func(string) error) error {
	entry, err := realDir(dir.Name())
	if err != nil {
		return err
	}
	if err := prepare(entry); err != nil {
		return err
	}
	size, err := measure(ctx, dir)
	if err != nil {
		return err
	}
	record, err := json.Marshal(readyRecord{Bytes: size})
	if err != nil {
		return err
	}
	return dir.WriteFile(readyFile, record, 0o600)
}

// removeEntry starts with the record, so that a half-removed entry is neither
// ready nor taken for a preparation to continue.
func removeEntry(entry string) error {
	if err := os.RemoveAll(filepath.Join(entry, readyFile)); err != nil {
		return err
	}
	_ = os.Rename(filepath.Join(entry, workDir), filepath.Join(entry, "removed")) // there may be none
	return removeTree(entry)
}

// trim removes the least recently used entries until the rest fit. It leaves those in use.
func (s store) trim(ctx context.Context) error {
	names, err := os.ReadDir(s.dir)
	if err != nil {
		return err
	}
	type usage struct {
		entry string
		bytes int64
		used  time.Time
	}
	var entries []usage
	for _, name := range names {
		if strings.HasSuffix(name.Name(), keySuffix) {
			entry := filepath.Join(s.dir, name.Name())
			bytes, used := entryUsage(ctx, entry)
			entries = append(entries, usage{entry, bytes, used})
		}
	}
	slices.SortFunc(entries, func(a, b usage) int { return b.used.Compare(a.used) })

	noWait, cancel := context.WithCancel(ctx)
	cancel()
	var errs []error
	room := s.limit
	for _, e := range entries {
		if e.bytes <= room {
			room -= e.bytes
		} else if dir, lock, err := lockExisting(noWait, e.entry, syscall.LOCK_EX); err == nil {
			errs = append(errs, removeEntry(e.entry), lock.Close(), dir.Close())
		}
	}
	return errors.Join(errs...)
}

// entryUsage estimates, as an entry can change or go while it is looked at.
func entryUsage(ctx context.Context, entry string) (bytes int64, used time.Time) {
	dir, err := os.OpenRoot(entry)
	if err != nil {
		return 0, time.Time{}
	}
	defer dir.Close()
	var record readyRecord
	dated := readyFile
	if data, err := dir.ReadFile(readyFile); err != nil || json.Unmarshal(data, &record) != nil {
		record.Bytes, _ = measure(ctx, dir)
		dated = "."
	}
	if info, err := dir.Stat(dated); err == nil {
		used = info.ModTime()
	}
	return record.Bytes, used
}

// discardUntrusted removes what earlier versions kept here, which they copied out of sessions.
func (s store) discardUntrusted() error {
	names, _ := os.ReadDir(s.dir) // there may be no store yet
	var errs []error
	for _, name := range names {
		if strings.HasSuffix(name.Name(), ".v1") || name.Name() == stagingDir {
			errs = append(errs, removeTree(filepath.Join(s.dir, name.Name())))
		}
	}
	return errors.Join(errs...)
}
