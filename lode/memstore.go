package lode

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"slices"
	"sync"
)

// A MemoryStore is a [Store] whose sessions last as long as it does.
// It suits tests, and programs that never resume a session.
type MemoryStore struct {
	mu       sync.Mutex
	sessions map[string]*memSession
	keys     map[memKey]string // to session ids
	grants   map[memKey]json.RawMessage
	clock    int64 // counts changes of heads
}

type memKey struct{ owner, key string }

type memSession struct {
	head     Head
	records  []Record
	ends     []int // ends[n] is the number of records up to the nth entry
	headTime int64
	lease    *memLease
	changed  chan struct{} // closed at the next commit or deletion
}

// NewMemoryStore returns an empty store.
func NewMemoryStore() *MemoryStore {
	return &MemoryStore{sessions: map[string]*memSession{}, keys: map[memKey]string{}, grants: map[memKey]json.RawMessage{}}
}

// Create implements [Store].
func (s *MemoryStore) Create(ctx context.Context, id Identity, first Commit) (Lease, error) {
	if err := cmp.Or(ctx.Err(), id.storable(), first.storable()); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sessions[id.ID] != nil {
		return nil, storeIDTaken(id.ID)
	}
	if id.Key != "" {
		key := memKey{id.Owner, id.Key}
		if holder, taken := s.keys[key]; taken {
			return nil, &KeyTakenError{ID: holder}
		}
		s.keys[key] = id.ID
	}
	s.clock++
	m := &memSession{head: Head{Identity: id}, ends: []int{0}, headTime: s.clock, changed: make(chan struct{})}
	m.lease = &memLease{s, m}
	s.sessions[id.ID] = m
	s.apply(m, first)
	return m.lease, nil
}

func (s *MemoryStore) apply(m *memSession, c Commit) {
	for _, r := range c.Records {
		m.records = append(m.records, r)
		if r.Entry {
			m.ends = append(m.ends, len(m.records))
			m.head.Entries++
		}
	}
	if c.Head != nil {
		s.clock++
		m.head.Data, m.headTime = c.Head, s.clock
	}
	m.head.Version++
	close(m.changed)
	m.changed = make(chan struct{})
}

// Acquire implements [Store].
func (s *MemoryStore) Acquire(_ context.Context, id string) (Lease, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.sessions[id]
	switch {
	case m == nil:
		return nil, ErrNotFound
	case m.lease != nil:
		return nil, ErrBusy
	}
	m.lease = &memLease{s, m}
	return m.lease, nil
}

// snapshot returns a copy of the session. Later commits only append to its slices.
func (s *MemoryStore) snapshot(id string) (memSession, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if m := s.sessions[id]; m != nil {
		return *m, nil
	}
	return memSession{}, ErrNotFound
}

// Head implements [Store].
func (s *MemoryStore) Head(_ context.Context, id string) (Head, error) {
	m, err := s.snapshot(id)
	m.head.Data = bytes.Clone(m.head.Data)
	return m.head, err
}

// Wait implements [Store].
func (s *MemoryStore) Wait(ctx context.Context, id string, version int64) error {
	for {
		m, err := s.snapshot(id)
		if err != nil || m.head.Version > version {
			return err
		}
		select {
		case <-m.changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Read implements [Store].
func (s *MemoryStore) Read(ctx context.Context, id string, skip int) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		m, err := s.snapshot(id)
		if err != nil {
			yield(Record{}, err)
			return
		}
		if skip > m.head.Entries {
			return
		}
		for _, r := range m.records[m.ends[max(skip, 0)]:] {
			if err := ctx.Err(); err != nil {
				yield(Record{}, err)
				return
			}
			if !yield(Record{Entry: r.Entry, Data: bytes.Clone(r.Data)}, nil) {
				return
			}
		}
	}
}

// List implements [Store].
func (s *MemoryStore) List(ctx context.Context, owner *string) iter.Seq2[Head, error] {
	return func(yield func(Head, error) bool) {
		var found []memSession
		s.mu.Lock()
		for _, m := range s.sessions {
			if owner == nil || *owner == m.head.Owner {
				found = append(found, *m)
			}
		}
		s.mu.Unlock()
		slices.SortFunc(found, func(a, b memSession) int { return cmp.Compare(b.headTime, a.headTime) })
		for _, m := range found {
			if err := ctx.Err(); err != nil {
				yield(Head{}, err)
				return
			}
			m.head.Data = bytes.Clone(m.head.Data)
			if !yield(m.head, nil) {
				return
			}
		}
	}
}

type memLease struct {
	store   *MemoryStore
	session *memSession
}

// whileHeld calls change with the store locked, unless the lease has ended.
func (l *memLease) whileHeld(change func(*memSession)) error {
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	if l.session.lease != l {
		return errStoreLeaseEnded
	}
	change(l.session)
	return nil
}

func (l *memLease) Commit(_ context.Context, c Commit) error {
	if err := c.storable(); err != nil {
		return err
	}
	return l.whileHeld(func(m *memSession) { l.store.apply(m, c) })
}

func (l *memLease) Lost() <-chan struct{} { return nil }

func (l *memLease) Delete(context.Context) error {
	return l.whileHeld(func(m *memSession) {
		delete(l.store.sessions, m.head.ID)
		delete(l.store.keys, memKey{m.head.Owner, m.head.Key})
		m.lease = nil
		close(m.changed)
	})
}

func (l *memLease) Close() error {
	_ = l.whileHeld(func(m *memSession) { m.lease = nil }) // closing twice is allowed
	return nil
}

// PutGrant implements [GrantStore].
func (s *MemoryStore) PutGrant(_ context.Context, owner, id string, data json.RawMessage) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.grants[memKey{owner, id}] = bytes.Clone(data)
	return nil
}

// Grants implements [GrantStore].
func (s *MemoryStore) Grants(_ context.Context, owner string) (grants []json.RawMessage, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, data := range s.grants {
		if key.owner == owner {
			grants = append(grants, bytes.Clone(data))
		}
	}
	return grants, nil
}

// DeleteGrant implements [GrantStore].
func (s *MemoryStore) DeleteGrant(_ context.Context, owner, id string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.grants, memKey{owner, id})
	return nil
}
