package filestore

import (
	"github.com/lode-agent/lode/lode/internal/store"

	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// A retry key is a file that holds a session's id. It counts only while that
// session exists, so no crash can leave a key taken by nobody.

// keyPaths returns a key's file and its lock. Keys share 256 lock files, which
// are never removed: removing one would race with taking it.
func (s *Store) keyPaths(id store.Identity) (file, lock string) {
	name := fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%d:%s%s", len(id.Owner), id.Owner, id.Key)))
	dir := s.path(keysDir)
	return filepath.Join(dir, name), filepath.Join(dir, name[:2]+".lock")
}

// claimKey gives the session its key, if it has one. The caller makes the
// session exist before it calls unlock.
func (s *Store) claimKey(ctx context.Context, id store.Identity) (unlock func(), err error) {
	if id.Key == "" {
		return func() {}, nil
	}
	path, lockPath := s.keyPaths(id)
	unlock, err = lockFile(ctx, lockPath, (*flock.Flock).TryLockContext)
	if err != nil {
		return nil, err
	}
	holder, err := os.ReadFile(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
	case string(holder) == id.ID:
	case s.exists(string(holder)):
		err = &store.KeyTakenError{ID: string(holder)}
	default:
		err = s.writeDurably(path, []byte(id.ID))
	}
	if err != nil {
		unlock()
		return nil, err
	}
	return unlock, nil
}

// restoreKey records the key of a session that exists, unless another has it.
func (s *Store) restoreKey(ctx context.Context, id store.Identity) error {
	unlock, err := s.claimKey(ctx, id)
	if _, taken := errors.AsType[*store.KeyTakenError](err); taken {
		return nil
	} else if err != nil {
		return err
	}
	unlock()
	return nil
}

// dropKey removes a deleted session's key file. The key is free even if it fails.
func (s *Store) dropKey(ctx context.Context, id store.Identity) {
	if id.Key == "" {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, tidyWait)
	defer cancel()
	path, lockPath := s.keyPaths(id)
	unlock, err := lockFile(ctx, lockPath, (*flock.Flock).TryLockContext)
	if err != nil {
		return
	}
	defer unlock()
	if holder, _ := os.ReadFile(path); !s.exists(string(holder)) {
		_ = os.Remove(path)
	}
}
