package hub

import "time"

// SweepAt sweeps as if the time were now.
func (h *Hub) SweepAt(now time.Time) error { return h.sweep(h.serving, now) }
