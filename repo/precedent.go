package repo

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// maxPackFiles ends a chain of clones, each of which may add a pack, before
// the packs are so many that they slow git down.
const maxPackFiles = 48

// A precedent is what the latest clone of a branch fetched. It only names files
// in that clone's mirror, so that no object outlasts the sessions that have it.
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
// does, and keeps only the history of the head that the source names.
func (g gitRemote) fetchAfterPrecedent(ctx context.Context, m *Mirror, branch string) (Head, error) {
	if earlier, err := m.copyPrecedent(); err == nil {
		head, err := g.fetchBranch(ctx, m, branch)
		if err != nil || head.Commit == earlier {
			return head, err
		}
		if extends, _ := m.contains(ctx, head.Commit, earlier); extends {
			return head, nil
		}
	}
	for _, name := range []string{"objects/pack", fetchedRef, packedRefs} {
		if err := os.RemoveAll(filepath.Join(m.dir, name)); err != nil {
			return Head{}, err
		}
	}
	return g.fetchBranch(ctx, m, branch)
}

// copyPrecedent gives m the precedent's packs, and returns its commit. Links
// would not do: under Landlock a command can change the mode of what it reads.
func (m *Mirror) copyPrecedent() (string, error) {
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
		if err := copyPackFile(filepath.Join(from, name), filepath.Join(packDir(m.dir), name)); err != nil {
			return "", err
		}
	}
	return p.Commit, os.WriteFile(filepath.Join(m.dir, fetchedRef), []byte(p.Commit+"\n"), 0o644)
}

// copyPackFile copies a pack or its index, and checks the hash that ends it.
func copyPackFile(from, to string) error {
	src, err := os.Open(from)
	if err != nil {
		return err
	}
	defer src.Close()
	info, err := src.Stat()
	if err != nil {
		return err
	}
	dst, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o444)
	if err != nil {
		return err
	}
	var stored bytes.Buffer
	hash := sha1.New()
	_, errBody := io.CopyN(io.MultiWriter(dst, hash), src, info.Size()-sha1.Size)
	_, errHash := io.Copy(io.MultiWriter(dst, &stored), src)
	if !bytes.Equal(stored.Bytes(), hash.Sum(nil)) {
		err = fmt.Errorf("%s is damaged", from)
	}
	return errors.Join(err, errBody, errHash, dst.Sync(), dst.Close())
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
