package undo

import (
	"context"
	"maps"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/repo/internal/checkpoint"
)

// Trees returns two git trees of the files that are not ignored: as they would be
// without the session's changes, and as they are. They are in to, or if that is nil in
// [History.ObjectsDir] until the end of the next run. It needs [Config.InPlace].
func (h *History) Trees(ctx context.Context, to *checkpoint.Objects) (base, now checkpoint.ID, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.load(ctx); err != nil {
		return base, now, err
	} else if !h.running {
		h.survey = nil
	}
	st, err := h.compare(ctx, nil)
	if err != nil {
		return base, now, err
	}
	st.Author = h.Author
	h.record(st)

	files := map[string]version{}
	for path, f := range h.Index {
		if !f.Ignored && f.Version.hasBlob() {
			files[path] = f.Version
		}
	}
	before := maps.Clone(files)
	for path, chain := range h.Own {
		f, exists := h.Index[path]
		if exists && f.Ignored || !exists && chain[len(chain)-1].Ignored || f.Version.Omit != kept {
			continue
		}
		v, _, err := h.reverse(ctx, chain, f.Version)
		if err != nil { // the user's changes to it count as the session's
			v = chain[0].Before
		}
		if before[path] = v; !v.hasBlob() {
			delete(before, path)
		}
	}
	if ctx.Err() != nil {
		return base, now, context.Cause(ctx)
	} else if base, err = h.putTree(before, to); err == nil {
		now, err = h.putTree(files, to)
	}
	return base, now, err
}

func (h *History) putTree(files map[string]version, to *checkpoint.Objects) (checkpoint.ID, error) {
	if to == nil {
		to = h.objects
	}
	blobs := make(map[string]checkpoint.Blob, len(files))
	for path, v := range files {
		blobs[path] = checkpoint.Blob{ID: v.ID, Link: v.kind() == unix.S_IFLNK, Executable: v.Mode&unix.S_IXUSR != 0}
		if to != h.objects {
			if err := h.objects.Link(v.ID, to); err != nil {
				return checkpoint.ID{}, err
			}
		}
	}
	return to.PutTree(blobs)
}

// Entangled returns the files in which [History.Trees] cannot tell the user's changes from the
// session's, each with the blob that the user last left there, or "" if they left none.
func (h *History) Entangled(ctx context.Context) (map[string]string, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	entangled := map[string]string{}
	for path, chain := range h.Own {
		theirs, last := h.Index[path].Version, chain[len(chain)-1]
		if _, _, err := h.reverse(ctx, chain, theirs); err == nil {
			continue
		} else if theirs == last.After {
			theirs = last.Before
		}
		if entangled[path] = ""; theirs.hasBlob() {
			entangled[path] = theirs.ID.String()
		}
	}
	return entangled, context.Cause(ctx)
}
