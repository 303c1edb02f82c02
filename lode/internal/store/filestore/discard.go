package filestore

import (
	"github.com/lode-agent/lode/lode/internal/store"
	"github.com/lode-agent/lode/lode/internal/tree"
)

// Discard deletes a session whose journal is too damaged to be leased.
// Its key, which may be unreadable, names no session then and so is free.
func (s *Store) Discard(id string) error {
	if !s.exists(id) {
		return store.ErrNotFound
	}
	lock, err := s.lockSession(id)
	if err != nil {
		return err
	}
	defer lock.Close()
	return tree.Remove(s.sessionPath(id, ""))
}
