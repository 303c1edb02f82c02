package sandbox

import (
	"maps"
	"slices"
	"sync"
	"time"
)

// accountLife is how long the size of an idle session's files is remembered.
const accountLife = 10 * time.Minute

// An account holds what one session's commands take together.
type account struct {
	disk diskAccount

	mu       sync.Mutex // guards each watch's root and cap too
	watches  []*watch   // of the running commands, oldest first
	lastUsed time.Time
}

// accounts finds a session's account by its scratch directory. Copies of a runner share them.
type accounts struct {
	mu        sync.Mutex
	byScratch map[string]*account
}

// join adds w to its session's account. Without a scratch directory it has one of its own.
func (as *accounts) join(scratch string, w *watch) *account {
	as.mu.Lock()
	defer as.mu.Unlock()
	a := as.byScratch[scratch]
	if a == nil {
		maps.DeleteFunc(as.byScratch, func(_ string, old *account) bool { return old.expired() })
		if a = new(account); scratch != "" {
			as.byScratch[scratch] = a
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.watches = append(a.watches, w)
	return a
}

// held returns what a session's directories held when they were last walked, or zero.
func (as *accounts) held(scratch string) int64 {
	if as == nil {
		return 0
	}
	as.mu.Lock()
	a := as.byScratch[scratch]
	as.mu.Unlock()
	if a == nil {
		return 0
	}
	a.disk.mu.Lock()
	defer a.disk.mu.Unlock()
	return a.disk.held
}

func (a *account) leave(w *watch) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.watches = slices.DeleteFunc(a.watches, func(other *watch) bool { return other == w })
	a.lastUsed = time.Now()
}

func (a *account) expired() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.watches) == 0 && time.Since(a.lastUsed) > accountLife
}

// running lists the commands that have started and not been stopped, oldest first.
func (a *account) running() []*watch {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(a.watches), func(w *watch) bool { return w.root == 0 || w.cap != Cap{} })
}
