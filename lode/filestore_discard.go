package lode

import "github.com/lode-agent/lode/lode/internal/tree"

// discard deletes a session whose journal is too damaged to be leased.
// Its key, which may be unreadable, names no session then and so is free.
func (s *FileStore) discard(id string) error {
	if !s.exists(id) {
		return ErrNotFound
	}
	lock, err := s.lockSession(id)
	if err != nil {
		return err
	}
	defer lock.Close()
	return tree.Remove(s.sessionPath(id, ""))
}
