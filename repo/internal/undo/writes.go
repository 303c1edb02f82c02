package undo

import (
	"path"
	"sync"
)

// writes follows what a call says that it writes, so that a file which the user saves meanwhile stays theirs.
type writes struct {
	mu    sync.Mutex
	paths map[string]bool // nil if any file may change
}

// begin starts a call. What it returns gives the paths that the call wrote, or nil if they are not known.
func (w *writes) begin(reported bool) (end func() map[string]bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.paths = nil; reported {
		w.paths = map[string]bool{}
	}
	return func() (paths map[string]bool) {
		w.mu.Lock()
		defer w.mu.Unlock()
		paths, w.paths = w.paths, nil
		return paths
	}
}

// Wrote notes that the file at a slash path was created or replaced.
func (h *History) Wrote(name string) {
	h.writes.mu.Lock()
	defer h.writes.mu.Unlock()
	for ; h.writes.paths != nil && name != "." && name != "/"; name = path.Dir(name) {
		h.writes.paths[name] = true
	}
}

// Changing notes that the calls in progress may change any file.
func (h *History) Changing() { h.writes.begin(false) }
