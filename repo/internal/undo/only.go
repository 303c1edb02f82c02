package undo

import (
	"cmp"
	"path"
	"slices"

	"golang.org/x/sys/unix"
)

// maxOnlyCopies bounds [History.OnlyCopies], since each costs every command a mount.
const maxOnlyCopies = 100

// builtExtensions are those of large files that a build replaces.
var builtExtensions = setOf(".a", ".o", ".so", ".dll", ".dylib", ".exe", ".jar", ".war", ".wasm", ".apk", ".whl", ".map")

// OnlyCopies returns the largest of the files that were too large to keep at the last
// comparison. It leaves out programs and libraries, and what the session has made.
func (h *History) OnlyCopies() (paths []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for name, f := range h.Index {
		switch own := h.Own[name]; {
		case f.Version.Omit != tooLarge && f.Version.Omit != tooLargeIgnored && f.Version.Omit != noRoom:
		case f.Status.Size <= smallFile, f.Version.Mode&unix.S_IXUSR != 0, builtExtensions[path.Ext(name)]:
		case len(own) == 0 || own[0].Before.exists() && own[0].Before.Omit != kept:
			paths = append(paths, name)
		}
	}
	slices.SortFunc(paths, func(a, b string) int {
		return cmp.Or(cmp.Compare(h.Index[b].Status.Size, h.Index[a].Status.Size), cmp.Compare(a, b))
	})
	return paths[:min(len(paths), maxOnlyCopies)]
}
