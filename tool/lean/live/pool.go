package live

import (
	"slices"
	"sync"
	"time"
)

// A Pool caps the servers that run at once, across workspaces. To make room it
// stops the one that has been idle longest; if all are busy, a start waits.
type Pool struct {
	limit int

	mu      sync.Mutex // never taken with a server's held
	running []*process
	changed signal
}

// NewPool returns a pool for maxServers servers, or for one if that is less.
func NewPool(maxServers int) *Pool { return &Pool{limit: max(maxServers, 1)} }

func (pool *Pool) admit(p *process) error {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	for pool.full(p.server) {
		pool.evict()
		if err := pool.changed.wait(p.ctx, &pool.mu); err != nil {
			return err
		}
	}
	pool.running = append(pool.running, p)
	return nil
}

// full reports whether s has to wait. A server counts once for all its
// packages, or a call that needs two of them could wait for itself.
func (pool *Pool) full(s *Server) bool {
	servers := map[*Server]bool{}
	for _, p := range pool.running {
		servers[p.server] = true
	}
	return !servers[s] && len(servers) >= pool.limit
}

// evict stops an idle server, unless a process is on its way out already.
func (pool *Pool) evict() {
	var oldest *Server
	var oldestUse time.Time
	for _, p := range pool.running {
		if !p.alive() {
			return
		}
		if used, idle := p.server.idleSince(); idle && (oldest == nil || used.Before(oldestUse)) {
			oldest, oldestUse = p.server, used
		}
	}
	if oldest != nil {
		oldest.stopIfIdle()
	}
}

func (pool *Pool) remove(p *process) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	pool.running = slices.DeleteFunc(pool.running, func(q *process) bool { return q == p })
	pool.changed.broadcast()
}

// wake has the waiting starts look again for an idle server.
func (pool *Pool) wake() {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	pool.changed.broadcast()
}
