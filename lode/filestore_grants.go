package lode

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
)

const fileGrantsDir = "grants"

func (s *FileStore) grantsDir(owner string) string {
	digest := sha256.Sum256([]byte(owner))
	return filepath.Join(s.dir, fileGrantsDir, hex.EncodeToString(digest[:16]))
}

func (s *FileStore) grantPath(owner, id string) (string, error) {
	return filepath.Join(s.grantsDir(owner), id+".json"), Identity{ID: id}.storable()
}

// PutGrant implements [GrantStore].
func (s *FileStore) PutGrant(_ context.Context, owner, id string, data json.RawMessage) error {
	path, err := s.grantPath(owner, id)
	if err = cmp.Or(err, s.makeDir(s.grantsDir(owner))); err != nil {
		return err
	}
	return s.writeDurably(path, data)
}

// Grants implements [GrantStore].
func (s *FileStore) Grants(_ context.Context, owner string) (grants []json.RawMessage, err error) {
	files, err := os.ReadDir(s.grantsDir(owner))
	if err != nil && !fileMissing(err) {
		return nil, err
	}
	for _, file := range files {
		if id, ok := strings.CutSuffix(file.Name(), ".json"); !ok || (Identity{ID: id}).storable() != nil {
			continue
		}
		if data, err := os.ReadFile(filepath.Join(s.grantsDir(owner), file.Name())); err == nil {
			grants = append(grants, data)
		} else if !fileMissing(err) { // or it has just been revoked
			return nil, err
		}
	}
	return grants, nil
}

// DeleteGrant implements [GrantStore].
func (s *FileStore) DeleteGrant(_ context.Context, owner, id string) error {
	path, err := s.grantPath(owner, id)
	if err != nil {
		return err
	}
	if err := os.Remove(path); fileMissing(err) {
		return nil
	} else if err != nil {
		return err
	}
	return s.syncDir(filepath.Dir(path))
}
