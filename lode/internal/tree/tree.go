// Package tree handles directories that commands have written to.
package tree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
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

// Size returns about how much disk some trees take. It follows no link. An
// error means that a part could not be read, and may hold any amount.
func Size(dirs ...string) (size int64, err error) {
	count := func(_ string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if err == nil {
			size += max(info.Size(), block)
		} else if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) { // a command is at work
			return nil
		}
		return err
	}
	for _, dir := range dirs {
		err = errors.Join(err, filepath.WalkDir(dir, count))
	}
	return size, err
}
