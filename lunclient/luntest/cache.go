package luntest

import (
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

//go:embed all:lean
var sources embed.FS

// unpack writes the embedded Lean package called name into dir.
func unpack(name, dir string) error {
	files, err := fs.Sub(sources, "lean/"+name)
	if err != nil {
		return err
	}
	return os.CopyFS(dir, files)
}

// cached returns the directory that build fills from the Lean package called
// name, and calls build only if no process has done so before. The directory
// gets its name last, so one that exists is complete.
func (t *toolchain) cached(ctx context.Context, name string, build func(dir string) error) (string, error) {
	key, err := t.cacheKey(name)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(t.cache, name+"-"+key)
	if exists(dir) {
		return dir, nil
	}
	if err := os.MkdirAll(t.cache, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return "", err
	}
	defer lock.Close()
	if exists(dir) {
		return dir, nil
	}

	// The compiler of a killed process may still be writing to its directory,
	// so each attempt has one of its own.
	attempts := dir + ".partial"
	defer os.RemoveAll(attempts)
	if err := os.MkdirAll(attempts, 0o755); err != nil {
		return "", err
	}
	attempt, err := os.MkdirTemp(attempts, "")
	if err != nil {
		return "", err
	}
	if err := build(attempt); err != nil {
		return "", err
	}
	return dir, os.Rename(attempt, dir)
}

// cacheKey covers the Lean version, the package and the stand-in it rests on.
func (t *toolchain) cacheKey(name string) (string, error) {
	sum := sha256.New()
	fmt.Fprintln(sum, t.version)
	for _, root := range []string{"lean/linen", "lean/" + name} {
		err := fs.WalkDir(sources, root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := sources.ReadFile(path)
			fmt.Fprintf(sum, "%s %x\n", path, sha256.Sum256(data))
			return err
		})
		if err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil)), nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
