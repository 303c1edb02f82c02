package lode

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// The locks of the index and the keys are held for moments, unless their holder is suspended.
const (
	fileLockRetry = 2 * time.Millisecond
	fileLockWait  = time.Minute
)

// fileLock waits for a lock, with try saying whether it is shared or exclusive.
func fileLock(ctx context.Context, path string,
	try func(*flock.Flock, context.Context, time.Duration) (bool, error),
) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, fileLockWait)
	defer cancel()
	lock := flock.New(path)
	if _, err := try(lock, ctx, fileLockRetry); err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return func() { _ = lock.Close() }, nil
}

func fileMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// fileAbsent reports whether path is known not to exist.
func fileAbsent(path string) bool {
	_, err := os.Lstat(path)
	return fileMissing(err)
}

// fileNotFound turns the absence of a session's file into that of the session.
func fileNotFound(err error) error {
	if fileMissing(err) {
		return ErrNotFound
	}
	return err
}

// makeDir creates a directory and its parents, durably.
func (s *FileStore) makeDir(dir string) error {
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	parent := filepath.Dir(dir)
	if fileAbsent(parent) {
		if err := s.makeDir(parent); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return s.syncDir(parent)
}

func (s *FileStore) syncDir(dir string) error {
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer file.Close()
	return s.sync(file)
}

// writeDurably creates or replaces a file, all or nothing.
func (s *FileStore) writeDurably(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(dir)); err != nil {
		return err
	}
	return s.syncDir(dir)
}
