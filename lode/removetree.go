package lode

import (
	"os"
	"path/filepath"
)

// removeTree removes a tree that may have read-only directories, as Go's
// module cache does. It follows no link.
func removeTree(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	// Through a root, a directory that is swapped for a link cannot lead outside.
	if root, err := os.OpenRoot(dir); err == nil {
		unlockTree(root, ".")
		_ = root.Close()
	}
	return os.RemoveAll(dir)
}

// unlockTree makes directories writable, and leaves errors for their removal
// to report. It is not fs.WalkDir, which refuses names that are not UTF-8.
func unlockTree(root *os.Root, dir string) {
	_ = root.Chmod(dir, 0o700)
	file, err := root.Open(dir)
	if err != nil {
		return
	}
	entries, _ := file.ReadDir(0)
	_ = file.Close()
	for _, e := range entries {
		if e.IsDir() {
			unlockTree(root, filepath.Join(dir, e.Name()))
		}
	}
}
