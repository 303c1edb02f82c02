package repo

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// maxPackFiles ends a chain of clones, each of which may add a pack, before
// the packs are so many that they slow git down.
const maxPackFiles = 48

// A precedent is what the latest clone of a branch fetched. It only names files
// in that clone's mirror, so objects still go with the last session that has them.
type precedent struct {
	Commit string   `json:"commit"`
	Mirror string   `json:"mirror"` // relative to the precedent's directory
	Packs  []string `json:"packs"`  // Commit's history, and none of that clone's own work
}

// precedentFile returns where clones of s keep their precedent, or "" if shared is.
func precedentFile(shared string, s Source) (string, error) {
	if shared == "" {
		return "", nil
	}
	if err := os.MkdirAll(shared, 0o700); err != nil {
		return "", err
	}
	dir, err := realPath(shared)
	branch := sha256.Sum256([]byte(s.URL + "\x00" + s.Branch))
	return filepath.Join(dir, hex.EncodeToString(branch[:])), err
}

// fetchAfterPrecedent fills an empty mirror. It asks the source as any fetch
// does, and keeps only that branch's history, so nobody gets more than the source gives.
func (g gitRemote) fetchAfterPrecedent(ctx context.Context, m *Mirror, branch string) (Head, error) {
	if earlier, err := m.linkPrecedent(); err == nil {
		head, err := g.fetchBranch(ctx, m, branch)
		if err != nil || head.Commit == earlier {
			return head, err
		}
		if extends, _ := m.contains(ctx, head.Commit, earlier); extends {
			return head, nil
		}
	}
	if err := errors.Join(os.RemoveAll(packDir(m.dir)), os.RemoveAll(filepath.Join(m.dir, fetchedRef))); err != nil {
		return Head{}, err
	}
	return g.fetchBranch(ctx, m, branch)
}

// linkPrecedent gives m the precedent's packs, and returns its commit.
func (m *Mirror) linkPrecedent() (string, error) {
	data, err := os.ReadFile(m.precedent)
	if err != nil {
		return "", err
	}
	var p precedent
	if err := errors.Join(json.Unmarshal(data, &p), os.Mkdir(packDir(m.dir), 0o755)); err != nil {
		return "", err
	}
	from := packDir(filepath.Join(filepath.Dir(m.precedent), p.Mirror))
	for _, name := range p.Packs {
		if err := os.Link(filepath.Join(from, name), filepath.Join(packDir(m.dir), name)); err != nil {
			return "", err
		}
	}
	return p.Commit, os.WriteFile(filepath.Join(m.dir, fetchedRef), []byte(p.Commit+"\n"), 0o644)
}

// setPrecedent offers the next clone what m has just fetched. Failing to costs only time.
func (m *Mirror) setPrecedent(commit string) {
	entries, errPacks := os.ReadDir(packDir(m.dir))
	mirror, errPath := filepath.Rel(filepath.Dir(m.precedent), m.dir)
	p := precedent{Commit: commit, Mirror: mirror}
	for _, entry := range entries {
		p.Packs = append(p.Packs, entry.Name())
	}
	data, err := json.Marshal(p)
	if errors.Join(errPacks, errPath, err) != nil || len(p.Packs) > maxPackFiles || exists(filepath.Join(m.dir, "shallow")) {
		_ = os.Remove(m.precedent)
		return
	}
	_ = renameio.WriteFile(m.precedent, data, 0o600)
}

func packDir(mirror string) string { return filepath.Join(mirror, "objects", "pack") }
