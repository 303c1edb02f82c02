package tree

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const maxIndex = 256 << 20

// A workTree is a directory with a .git.
type workTree struct {
	root  *os.Root
	path  string
	index []byte // nil until it is needed
}

// isCache reports whether the directory at path, which has these names, is a tool's
// own, and git tracks nothing in it. Outside a work tree there is no telling.
func (w *workTree) isCache(path string, names []string) bool {
	if w == nil || filepath.Base(path) != ".lake" && !slices.ContainsFunc(names, marksCache) {
		return false
	}
	below, _ := filepath.Rel(w.path, path) // both are from the top
	return !w.mayTrack(below)
}

// marksCache knows the files by which Cargo and others, Python, npm, pnpm and Yarn mark their directories.
func marksCache(name string) bool {
	return slices.Contains([]string{"CACHEDIR.TAG", "pyvenv.cfg", ".package-lock.json", ".modules.yaml", ".yarn-integrity"}, name)
}

// mayTrack searches the index, since git must not run on a tree that commands have
// written to. Versions 2 and 3 have each path whole.
func (w *workTree) mayTrack(dir string) bool {
	if w.index == nil {
		w.index = w.readIndex()
	}
	searchable := bytes.HasPrefix(w.index, []byte("DIRC\x00\x00\x00\x02")) || bytes.HasPrefix(w.index, []byte("DIRC\x00\x00\x00\x03"))
	return !searchable || bytes.Contains(w.index, []byte(dir+"/"))
}

func (w *workTree) readIndex() []byte {
	file, err := openRegular(w.root, ".git/index")
	if err != nil {
		return []byte{}
	}
	defer file.Close()
	index, err := io.ReadAll(io.LimitReader(file, maxIndex))
	if err != nil || len(index) == maxIndex {
		return []byte{}
	}
	return index
}

// isGitLock reports whether path is the lock of a running git, which in a copy would be held for ever.
func isGitLock(path string) bool {
	return strings.HasSuffix(path, ".lock") && strings.Contains("/"+path, "/.git/")
}
