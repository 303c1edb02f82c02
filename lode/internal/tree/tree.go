// Package tree handles directories that commands have written to.
package tree

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Remove removes a tree that may have read-only directories, as Go's
// module cache does. It follows no link.
func Remove(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	// Through a root, a directory that is swapped for a link cannot lead outside.
	if root, err := os.OpenRoot(dir); err == nil {
		unlock(root, ".")
		_ = root.Close()
	}
	return os.RemoveAll(dir)
}

// unlock makes directories writable, and leaves errors for their removal
// to report. It is not fs.WalkDir, which refuses names that are not UTF-8.
func unlock(root *os.Root, dir string) {
	_ = root.Chmod(dir, 0o700)
	file, err := root.Open(dir)
	if err != nil {
		return
	}
	entries, _ := file.ReadDir(0)
	_ = file.Close()
	for _, e := range entries {
		if e.IsDir() {
			unlock(root, filepath.Join(dir, e.Name()))
		}
	}
}

// block is the least that an entry counts for, so that empty files are not free.
const block = 4 << 10

// Size returns about how much disk a tree takes. It follows no link, and
// counts what it cannot read as nothing.
func Size(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			size += max(info.Size(), block)
		}
		return nil
	})
	return size
}
