// Package residency keeps sessions in memory while they are used, and for a while
// after. It counts their users and evicts them, and knows nothing of what they do.
package residency

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"
)

var errIdle = errors.New("the session was idle")

// A Table holds at most one T for each id. It is safe for concurrent use.
type Table[T any] struct {
	ctx    context.Context
	idle   time.Duration
	unload func(T) error
	// unloads bounds those in progress: each takes a thread, and Go ends a program that has 10,000.
	unloads chan struct{}

	mu    sync.Mutex
	stays map[string]*Stay[T]
}

// NewTable returns an empty table, which takes nothing new once ctx has ended. It
// calls unload for a value that has no user, once that is retired or has been idle.
func NewTable[T any](ctx context.Context, idle time.Duration, unload func(T) error) *Table[T] {
	return &Table[T]{ctx: ctx, idle: idle, unload: unload, unloads: make(chan struct{}, 64), stays: map[string]*Stay[T]{}}
}

// A Stay is one value's time in memory.
type Stay[T any] struct {
	Value T

	table  *Table[T]
	id     string
	ctx    context.Context
	cancel context.CancelCauseFunc
	loaded chan struct{}
	gone   chan struct{}
	err    error // of unloading

	// Guarded by the table's mu.
	users     int
	timer     *time.Timer
	unloading bool
}

// Acquire returns the stay of id, which the caller must release. If there is none,
// load makes one, and sets its Value even if it fails. Fresh reports that it did.
func (t *Table[T]) Acquire(ctx context.Context, id string, load func(*Stay[T]) error) (s *Stay[T], fresh bool, err error) {
	for {
		var settled <-chan struct{}
		t.mu.Lock()
		switch s = t.stays[id]; {
		case t.ctx.Err() != nil:
			t.mu.Unlock()
			return nil, false, context.Cause(t.ctx)
		case s == nil:
			s = &Stay[T]{table: t, id: id, users: 1, loaded: make(chan struct{}), gone: make(chan struct{})}
			s.ctx, s.cancel = context.WithCancelCause(t.ctx)
			t.stays[id] = s
			t.mu.Unlock()
			return s, true, s.fill(load)
		case s.ctx.Err() != nil:
			settled = s.gone
		case !s.isLoaded():
			settled = s.loaded
		default:
			s.users++
			t.mu.Unlock()
			return s, false, nil
		}
		t.mu.Unlock()
		select {
		case <-settled:
		case <-ctx.Done():
			return nil, false, context.Cause(ctx)
		}
	}
}

// fill leaves nothing in the table if it fails.
func (s *Stay[T]) fill(load func(*Stay[T]) error) error {
	err := load(s)
	if err != nil {
		s.cancel(err)
	}
	if close(s.loaded); err != nil {
		s.Release()
		<-s.gone
	}
	return err
}

func (s *Stay[T]) isLoaded() bool {
	select {
	case <-s.loaded:
		return true
	default:
		return false
	}
}

// Peek returns the stay of id, or nil unless it is loaded. It adds no user.
func (t *Table[T]) Peek(id string) *Stay[T] {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s := t.stays[id]; s != nil && s.isLoaded() {
		return s
	}
	return nil
}

// Drain is for once the table's context has ended. It calls stop for each value, to
// make its users leave, and returns when all are unloaded.
func (t *Table[T]) Drain(stop func(T)) error {
	t.mu.Lock()
	stays := slices.Collect(maps.Values(t.stays))
	t.mu.Unlock()
	for _, s := range stays {
		<-s.loaded
		stop(s.Value)
		s.Retire(context.Cause(t.ctx))
	}
	var errs []error
	for _, s := range stays {
		errs = append(errs, s.Wait())
	}
	return errors.Join(errs...)
}

// Context ends when the stay is retired.
func (s *Stay[T]) Context() context.Context { return s.ctx }

// Gone is closed once the value is unloaded.
func (s *Stay[T]) Gone() <-chan struct{} { return s.gone }

// Wait waits for that, and returns the error of unloading.
func (s *Stay[T]) Wait() error {
	<-s.gone
	return s.err
}

// Retain adds a user to a stay that already has one.
func (s *Stay[T]) Retain() {
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	s.users++
}

// Release removes a user.
func (s *Stay[T]) Release() { s.ReleaseFor(s.table.idle) }

// ReleaseFor removes a user. If it was the last, the value stays for idle.
func (s *Stay[T]) ReleaseFor(idle time.Duration) {
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	if s.users--; s.users > 0 {
		return
	}
	if s.timer != nil {
		s.timer.Stop()
	}
	s.timer = time.AfterFunc(idle, func() {
		s.table.mu.Lock()
		defer s.table.mu.Unlock()
		if s.users == 0 {
			s.cancel(errIdle)
			s.unloadIfDone()
		}
	})
	s.unloadIfDone()
}

// Retire lets no new user in, and has the value unloaded when the last has left.
func (s *Stay[T]) Retire(cause error) {
	s.cancel(cause)
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	s.unloadIfDone()
}

// unloadIfDone needs the table's mu.
func (s *Stay[T]) unloadIfDone() {
	if s.users > 0 || s.ctx.Err() == nil || s.unloading {
		return
	}
	s.unloading = true
	s.timer.Stop()
	go func() {
		s.table.unloads <- struct{}{}
		s.err = s.table.unload(s.Value)
		<-s.table.unloads
		s.table.mu.Lock()
		delete(s.table.stays, s.id)
		s.table.mu.Unlock()
		close(s.gone)
	}()
}

// Alone reports whether the caller is the stay's only user.
func (s *Stay[T]) Alone() bool {
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	return s.users == 1
}

// RetireAlone retires the stay if the caller is its only user, and it was not retired.
func (s *Stay[T]) RetireAlone() bool {
	s.table.mu.Lock()
	defer s.table.mu.Unlock()
	alone := s.users == 1 && s.ctx.Err() == nil
	if alone {
		s.cancel(errIdle)
	}
	return alone
}
