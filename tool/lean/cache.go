package lean

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// A cache keeps built packages, each as {key}/package beside {key}/contents.json,
// whose modification time is that of its last use.
//
// Readers share a lock on the directory and a writer holds it alone. Entries
// come and go by rename through one staging directory, so a writer that is
// killed leaves only that behind, for the next to remove.
type cache struct {
	dir   string
	limit int64
}

const (
	stagingDir   = ".incoming"
	packageDir   = "package"
	contentsFile = "contents.json"
	keySuffix    = ".v1"
)

// cacheKey covers every pin, because a package's build depends on the
// revisions that the root project chose for its dependencies.
func cacheKey(toolchain string, m manifest, name string) string {
	lines := make([]string, len(m.pins))
	for i, pin := range m.pins {
		lines[i] = pin.rev + " " + pin.name
	}
	slices.Sort(lines)
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %s/%s", name, lines, toolchain, runtime.GOOS, runtime.GOARCH))
	return fmt.Sprintf("%x%s", sum[:16], keySuffix)
}

// contents says how large a package is, and how far its build has come.
type contents struct {
	Bytes  int64     `json:"bytes"`
	Traces int       `json:"traces"` // Lake writes one for each thing it builds
	Newest time.Time `json:"newest"` // of the traces
}

func measure(ctx context.Context, pkg *os.Root) (contents, error) {
	var c contents
	err := walk(ctx, pkg, func(name string, info fs.FileInfo) error {
		c.Bytes += footprint(info)
		if path.Ext(name) == ".trace" {
			c.Traces++
			if info.ModTime().After(c.Newest) {
				c.Newest = info.ModTime()
			}
		}
		return nil
	})
	return c, err
}

// wants reports whether a package like have fits, and would improve on the
// entry under key. Lake builds only the modules that are imported, so a later
// session may have built more of the same package.
func (c cache) wants(key string, have contents) bool {
	if have.Bytes > c.limit {
		return false
	}
	old, _, err := c.stat(key)
	return err != nil || have.Traces > old.Traces || have.Traces == old.Traces && have.Newest.After(old.Newest)
}

func (c cache) stat(key string) (_ contents, used time.Time, err error) {
	name := filepath.Join(c.dir, key, contentsFile)
	info, err := os.Stat(name)
	if err != nil {
		return contents{}, time.Time{}, err
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return contents{}, time.Time{}, err
	}
	var have contents
	err = json.Unmarshal(data, &have)
	return have, info.ModTime(), err
}

// locked calls f with the cache's directory, under a lock of that kind.
func (c cache) locked(ctx context.Context, how int, f func(dir *os.Root) error) error {
	dir, err := os.OpenRoot(c.dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	lock, err := lockDir(ctx, dir, how)
	if err != nil {
		return err
	}
	defer lock.Close()
	return f(dir)
}

// lend calls use with the package under key, or returns fs.ErrNotExist.
func (c cache) lend(ctx context.Context, key string, use func(*os.Root) error) error {
	if c.dir == "" {
		return fs.ErrNotExist
	}
	return c.locked(ctx, syscall.LOCK_SH, func(dir *os.Root) error {
		if err := dir.Chtimes(path.Join(key, contentsFile), time.Time{}, time.Now()); err != nil {
			return err
		}
		pkg, err := dir.OpenRoot(path.Join(key, packageDir))
		if err != nil {
			return err
		}
		defer pkg.Close()
		return use(pkg)
	})
}

// store copies pkg, which measured as have, to the entry under key.
func (c cache) store(ctx context.Context, key string, pkg *os.Root, have contents) error {
	record, err := json.Marshal(have)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	return c.locked(ctx, syscall.LOCK_EX, func(dir *os.Root) error {
		if !c.wants(key, have) {
			return nil // another session was quicker
		}
		if err := dir.RemoveAll(stagingDir); err != nil {
			return err
		}
		if err := c.makeRoom(dir, key, have.Bytes); err != nil {
			return err
		}
		err := copyTree(ctx, dir, path.Join(stagingDir, packageDir), pkg, have.Bytes)
		if err == nil {
			err = dir.WriteFile(path.Join(stagingDir, contentsFile), record, 0o600)
		}
		if err != nil {
			return errors.Join(err, dir.RemoveAll(stagingDir))
		}
		return dir.Rename(stagingDir, key)
	})
}

// makeRoom removes the entry under key, and then those least recently used
// until need more bytes fit.
func (c cache) makeRoom(dir *os.Root, key string, need int64) error {
	names, err := fs.ReadDir(dir.FS(), ".")
	if err != nil {
		return err
	}
	type entry struct {
		key   string
		bytes int64
		used  time.Time
	}
	var entries []entry
	for _, name := range names {
		if !strings.HasSuffix(name.Name(), keySuffix) {
			continue
		}
		if have, used, err := c.stat(name.Name()); err == nil && name.Name() != key {
			entries = append(entries, entry{name.Name(), have.Bytes, used})
		} else if err := evict(dir, name.Name()); err != nil {
			return err
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return b.used.Compare(a.used) })
	for _, e := range entries {
		if need += e.bytes; need > c.limit {
			if err := evict(dir, e.key); err != nil {
				return err
			}
		}
	}
	return nil
}

func evict(dir *os.Root, key string) error {
	if err := dir.Rename(key, stagingDir); err != nil {
		return err
	}
	return dir.RemoveAll(stagingDir)
}
