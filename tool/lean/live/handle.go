package live

import (
	"context"
	"errors"
	"slices"
)

// maxHandles is for each file. Past it the least recently used ends.
const maxHandles = 256

// ErrHandle is the error for a handle that the file does not have, or no longer has.
var ErrHandle = errors.New("the handle has ended, or is not of this file: probe at a position again")

// Release ends a handle, and reports whether the file had it. Handles that were
// made from it stay usable. All of a file's handles end when it or an import
// changes, and when its worker stops.
func (s *Server) Release(_ context.Context, path, handle string) (bool, error) {
	r, t := s.findHandle(path, handle, true)
	if t != nil {
		r.discard(t)
	}
	return t != nil, nil
}

// findHandle returns nil for a handle that has ended. It starts nothing.
func (s *Server) findHandle(path, handle string, take bool) (*revision, *trial) {
	file, _ := s.resolve(path) // a bad path is that of no document
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.running() {
		for _, doc := range p.docs {
			r := doc.rev
			i := slices.IndexFunc(r.handles, func(t *trial) bool { return t.id == handle })
			if i < 0 || path != "" && file != r.file || !r.current() {
				continue
			}
			t := r.handles[i]
			if r.handles = slices.Delete(r.handles, i, i+1); !take {
				r.handles = append(r.handles, t)
			}
			return r, t
		}
	}
	return nil, nil
}

func (r *revision) keep(t *trial) (handle string) {
	r.proc.server.mu.Lock()
	defer r.proc.server.mu.Unlock()
	if len(r.handles) == maxHandles {
		r.discard(r.handles[0])
		r.handles = slices.Delete(r.handles, 0, 1)
	}
	r.handles = append(r.handles, t)
	return t.id
}
