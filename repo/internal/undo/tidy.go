package undo

import (
	"slices"

	"github.com/lode-agent/lode/repo/internal/checkpoint"
)

// tidy keeps the history within its bounds, at a cost that follows what was added.
// The latest run that changed anything is always kept.
func (h *History) tidy() {
	if !h.Scanned || !h.journal.isLong() && h.Added <= h.cfg.Budget()/16 {
		return
	}
	keep := map[checkpoint.ID]bool{}
	for _, f := range h.Index {
		keep[f.Version.ID] = true
	}
	for _, t := range h.Touched {
		keep[t.Before.ID] = true
	}
	h.Own.addBlobs(keep)
	h.Current.Changes.addBlobs(keep)
	for _, r := range h.Undone {
		r.Changes.addBlobs(keep)
		chains{}.add(r.Undone...).addBlobs(keep)
	}
	room := h.cfg.Budget() / 4
	for i, run := range slices.Backward(h.Done) {
		blobs := map[checkpoint.ID]bool{}
		run.Changes.addBlobs(blobs)
		for id := range blobs {
			if !keep[id] {
				room -= h.objects.Size(id)
			}
		}
		if isLatest := i == len(h.Done)-1 && h.Current.isEmpty(); room < 0 && !isLatest {
			for range i + 1 {
				h.forgetOldest()
			}
			break
		}
		h.Done[i].Changes.addBlobs(keep)
	}
	if h.Added = 0; h.Moving == nil && h.journal.rewrite(&h.state) == nil {
		_ = h.objects.Sweep(keep) // or the next time
	}
}
