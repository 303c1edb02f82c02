package filestore

import (
	"github.com/lode-agent/lode/lode/internal/store"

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
	lockRetry = 2 * time.Millisecond
	lockWait  = time.Minute
)

// lockFile waits for a lock, with try saying whether it is shared or exclusive.
func lockFile(ctx context.Context, path string,
	try func(*flock.Flock, context.Context, time.Duration) (bool, error),
) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, lockWait)
	defer cancel()
	lock := flock.New(path)
	if _, err := try(lock, ctx, lockRetry); err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return func() { _ = lock.Close() }, nil
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// absent reports whether path is known not to exist.
func absent(path string) bool {
	_, err := os.Lstat(path)
	return isMissing(err)
}

// asNotFound turns the absence of a session's file into that of the session.
func asNotFound(err error) error {
	if isMissing(err) {
		return store.ErrNotFound
	}
	return err
}

// makeDir creates a directory and its parents, durably.
func (s *Store) makeDir(dir string) error {
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	parent := filepath.Dir(dir)
	if absent(parent) {
		if err := s.makeDir(parent); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return s.syncDir(parent)
}

func (s *Store) syncDir(dir string) error {
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer file.Close()
	return s.sync(file)
}

// writeDurably creates or replaces a file, all or nothing.
func (s *Store) writeDurably(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(dir)); err != nil {
		return err
	}
	return s.syncDir(dir)
}
