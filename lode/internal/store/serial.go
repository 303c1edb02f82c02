package store

import (
	"context"
	"sync"
)

// Serial returns a lease that is safe for concurrent use: it passes on one call at a time.
func Serial(l Lease) Lease { return &serialLease{Lease: l} }

type serialLease struct {
	Lease
	mu sync.Mutex
}

func (l *serialLease) Commit(ctx context.Context, c Commit) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.Lease.Commit(ctx, c)
}

func (l *serialLease) Delete(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.Lease.Delete(ctx)
}

func (l *serialLease) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.Lease.Close()
}
