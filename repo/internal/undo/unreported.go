package undo

import "sync"

// unreported follows the calls and commands that may change files without saying which.
// It has a lock of its own, since a checkout's survey runs commands.
type unreported struct {
	mu       sync.Mutex
	running  map[int]bool
	begun    int
	sinceCut bool
}

func (u *unreported) begin() (done func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.running == nil {
		u.running = map[int]bool{}
	}
	id := u.begun
	u.running[id], u.begun, u.sinceCut = true, id+1, true
	return func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		delete(u.running, id)
	}
}

// forget drops those that are running.
func (u *unreported) forget() {
	u.mu.Lock()
	defer u.mu.Unlock()
	clear(u.running)
}

// cut reports whether there has been one since the last cut, and whether one is still running.
func (u *unreported) cut() (before, after bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	before, u.sinceCut = u.sinceCut, len(u.running) > 0
	return before, u.sinceCut
}

// Changing notes that the session may change any file until done.
func (h *History) Changing() (done func()) {
	done = h.unreported.begin()
	if h.cfg.InPlace {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.goBlind()
	}
	return done
}

// goBlind stores that all changes since the last cut count as the session's.
func (h *History) goBlind() {
	if h.Author != byUser && !h.Blind {
		h.record(step{Blind: true, Author: h.Author})
	}
}
