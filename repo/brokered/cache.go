package brokered

import (
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"
)

// block is the least room that a file takes.
const block = 4 << 10

// A cache keeps one organization's blobs by id. Each is verified when it is
// read, so processes share it without locks, and a failure is only a miss.
// A nil cache keeps nothing.
type cache struct {
	root, dir string
	limit     int64
	grown     atomic.Bool
}

func newCache(opts Options, org string) *cache {
	if opts.Cache == "" {
		return nil
	}
	digest := sha256.Sum256([]byte(org))
	root := filepath.Join(opts.Cache, "blobs")
	return &cache{root: root, dir: filepath.Join(root, hex.EncodeToString(digest[:16])), limit: opts.CacheBytes}
}

func (c *cache) get(id string) ([]byte, bool) {
	if c == nil {
		return nil, false
	}
	path := filepath.Join(c.dir, id)
	content, err := os.ReadFile(path)
	if err != nil || blobID(content) != id {
		return nil, false
	}
	_ = os.Chtimes(path, time.Time{}, time.Now())
	return content, true
}

func (c *cache) put(id string, content []byte) {
	if c != nil && os.MkdirAll(c.dir, 0o700) == nil {
		_ = os.WriteFile(filepath.Join(c.dir, id), content, 0o600)
		c.grown.Store(true)
	}
}

// trim keeps the most recently used blobs, of all organizations, that fit.
func (c *cache) trim() {
	if c == nil || !c.grown.Load() {
		return
	}
	type blob struct {
		path string
		fs.FileInfo
	}
	var blobs []blob
	_ = filepath.WalkDir(c.root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				blobs = append(blobs, blob{path, info})
			}
		}
		return nil
	})
	slices.SortFunc(blobs, func(a, b blob) int { return b.ModTime().Compare(a.ModTime()) })
	room := c.limit
	for _, b := range blobs {
		if room -= max(b.Size(), block); room < 0 {
			_ = os.Remove(b.path)
		}
	}
}
