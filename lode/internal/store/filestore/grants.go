package filestore

import (
	"github.com/lode-agent/lode/lode/internal/store"

	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
)

const grantsDir = "grants"

func (s *Store) grantsDir(owner string) string {
	digest := sha256.Sum256([]byte(owner))
	return filepath.Join(s.dir, grantsDir, hex.EncodeToString(digest[:16]))
}

func (s *Store) grantPath(owner, id string) (string, error) {
	return filepath.Join(s.grantsDir(owner), id+".json"), store.CheckIdentity(store.Identity{ID: id})
}

// PutGrant implements [store.GrantStore].
func (s *Store) PutGrant(_ context.Context, owner, id string, data json.RawMessage) error {
	path, err := s.grantPath(owner, id)
	if err = cmp.Or(err, s.makeDir(s.grantsDir(owner))); err != nil {
		return asDiskFull(err)
	}
	return asDiskFull(s.writeDurably(path, data))
}

// Grants implements [store.GrantStore].
func (s *Store) Grants(_ context.Context, owner string) (grants []json.RawMessage, err error) {
	files, err := os.ReadDir(s.grantsDir(owner))
	if err != nil && !isMissing(err) {
		return nil, err
	}
	for _, file := range files {
		if id, ok := strings.CutSuffix(file.Name(), ".json"); !ok || store.CheckIdentity(store.Identity{ID: id}) != nil {
			continue
		}
		if data, err := os.ReadFile(filepath.Join(s.grantsDir(owner), file.Name())); err == nil {
			grants = append(grants, data)
		} else if !isMissing(err) { // or it has just been revoked
			return nil, err
		}
	}
	return grants, nil
}

// DeleteGrant implements [store.GrantStore].
func (s *Store) DeleteGrant(_ context.Context, owner, id string) error {
	path, err := s.grantPath(owner, id)
	if err != nil {
		return err
	}
	if err := os.Remove(path); isMissing(err) {
		return nil
	} else if err != nil {
		return err
	}
	return s.syncDir(filepath.Dir(path))
}
