package filestore

import (
	"slices"
	"sync"

	"github.com/lode-agent/lode/lode/internal/journal"
)

// liveSessions is what a Store knows without asking the disk: the state of the
// sessions that it has leased, and who waits for them. Readers prefer that
// state, so they never see a commit that may yet fail.
type liveSessions struct {
	mu      sync.Mutex
	held    map[string]journal.State
	waiters map[string][]chan struct{}
}

func (l *liveSessions) state(id string) (state journal.State, held bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	state, held = l.held[id]
	return state, held
}

func (l *liveSessions) publish(state journal.State) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held == nil {
		l.held = map[string]journal.State{}
	}
	l.held[state.ID] = state
	l.wake(state.ID)
}

func (l *liveSessions) forget(id string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.held, id)
	l.wake(id)
}

func (l *liveSessions) wake(id string) {
	for _, waiter := range l.waiters[id] {
		select {
		case waiter <- struct{}{}:
		default:
		}
	}
}

// watch returns a channel that is ready whenever the session has changed.
func (l *liveSessions) watch(id string) (changed <-chan struct{}, stop func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.waiters == nil {
		l.waiters = map[string][]chan struct{}{}
	}
	waiter := make(chan struct{}, 1)
	l.waiters[id] = append(l.waiters[id], waiter)
	return waiter, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.waiters[id] = slices.DeleteFunc(l.waiters[id], func(c chan struct{}) bool { return c == waiter })
		if len(l.waiters[id]) == 0 {
			delete(l.waiters, id)
		}
	}
}
