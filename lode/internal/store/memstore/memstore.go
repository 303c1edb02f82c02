// Package memstore keeps sessions in memory.
package memstore

import (
	"github.com/lode-agent/lode/lode/internal/store"

	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"slices"
	"sync"
)

// A Store is a [store.Store] whose sessions last as long as it does.
// It suits tests, and programs that never resume a session.
type Store struct {
	mu       sync.Mutex
	sessions map[string]*stored
	keys     map[ownerKey]string // to session ids
	grants   map[ownerKey]json.RawMessage
	feeds    []*feed
	clock    int64 // counts changes of heads
}

type ownerKey struct{ owner, key string }

type stored struct {
	head     store.Head
	records  []store.Record
	ends     []int // ends[n] is the number of records up to the nth entry
	headTime int64
	lease    *heldLease
	changed  chan struct{} // closed at the next commit or deletion
}

// New returns an empty store.
func New() *Store {
	return &Store{sessions: map[string]*stored{}, keys: map[ownerKey]string{}, grants: map[ownerKey]json.RawMessage{}}
}

// Create implements [store.Store].
func (s *Store) Create(ctx context.Context, id store.Identity, first store.Commit) (store.Lease, error) {
	if err := cmp.Or(ctx.Err(), store.CheckIdentity(id), store.CheckCommit(first)); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sessions[id.ID] != nil {
		return nil, store.IDTaken(id.ID)
	}
	if id.Key != "" {
		key := ownerKey{id.Owner, id.Key}
		if holder, taken := s.keys[key]; taken {
			return nil, &store.KeyTakenError{ID: holder}
		}
		s.keys[key] = id.ID
	}
	s.clock++
	m := &stored{head: store.Head{Identity: id}, ends: []int{0}, headTime: s.clock, changed: make(chan struct{})}
	m.lease = &heldLease{s, m}
	s.sessions[id.ID] = m
	s.apply(m, first)
	s.announce(id.ID)
	return m.lease, nil
}

func (s *Store) apply(m *stored, c store.Commit) {
	if len(c.Drop) > 0 { // into new slices, since readers have the old ones
		kept := slices.DeleteFunc(slices.Clone(m.records), func(r store.Record) bool { return slices.Contains(c.Drop, r.Blob()) })
		m.records, m.ends = nil, []int{0}
		m.add(kept)
	}
	m.add(c.Records)
	if c.Head != nil {
		s.clock++
		m.head.Data, m.headTime = c.Head, s.clock
		s.announce(m.head.ID)
	}
	m.head.Version++
	close(m.changed)
	m.changed = make(chan struct{})
}

func (m *stored) add(records []store.Record) {
	for _, r := range records {
		m.records = append(m.records, r)
		if r.Entry {
			m.ends = append(m.ends, len(m.records))
		}
	}
	m.head.Entries = len(m.ends) - 1
}

// Acquire implements [store.Store].
func (s *Store) Acquire(_ context.Context, id string) (store.Lease, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.sessions[id]
	switch {
	case m == nil:
		return nil, store.ErrNotFound
	case m.lease != nil:
		return nil, store.ErrBusy
	}
	m.lease = &heldLease{s, m}
	return m.lease, nil
}

// snapshot returns a copy of the session. Later commits only append to its slices.
func (s *Store) snapshot(id string) (stored, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if m := s.sessions[id]; m != nil {
		return *m, nil
	}
	return stored{}, store.ErrNotFound
}

// Head implements [store.Store].
func (s *Store) Head(_ context.Context, id string) (store.Head, error) {
	m, err := s.snapshot(id)
	m.head.Data = bytes.Clone(m.head.Data)
	return m.head, err
}

// Wait implements [store.Store].
func (s *Store) Wait(ctx context.Context, id string, version int64) error {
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

// Read implements [store.Store].
func (s *Store) Read(ctx context.Context, id string, skip int) iter.Seq2[store.Record, error] {
	return cloned(s.shared(ctx, id, skip))
}

// ReadEntries implements [store.SelectiveStore].
func (s *Store) ReadEntries(ctx context.Context, id string, skip int) iter.Seq2[store.Record, error] {
	return cloned(store.Filter(s.shared).ReadEntries(ctx, id, skip))
}

// ReadOutline implements [store.SelectiveStore].
func (s *Store) ReadOutline(ctx context.Context, id string, skip int) iter.Seq2[store.Record, error] {
	return cloned(store.Filter(s.shared).ReadOutline(ctx, id, skip))
}

// ReadBlob implements [store.SelectiveStore].
func (s *Store) ReadBlob(ctx context.Context, id string, skip int, blob string) iter.Seq2[store.Record, error] {
	return cloned(store.Filter(s.shared).ReadBlob(ctx, id, skip, blob))
}

func cloned(records iter.Seq2[store.Record, error]) iter.Seq2[store.Record, error] {
	return func(yield func(store.Record, error) bool) {
		for r, err := range records {
			if r.Data = bytes.Clone(r.Data); !yield(r, err) {
				return
			}
		}
	}
}

// shared is Read with the store's own data, which a caller must not get.
func (s *Store) shared(ctx context.Context, id string, skip int) iter.Seq2[store.Record, error] {
	return func(yield func(store.Record, error) bool) {
		m, err := s.snapshot(id)
		if err != nil {
			yield(store.Record{}, err)
			return
		}
		if skip > m.head.Entries {
			return
		}
		for _, r := range m.records[m.ends[max(skip, 0)]:] {
			if err := ctx.Err(); err != nil {
				yield(store.Record{}, err)
				return
			}
			if !yield(r, nil) {
				return
			}
		}
	}
}

// List implements [store.Store].
func (s *Store) List(ctx context.Context, owner *string) iter.Seq2[store.Head, error] {
	return func(yield func(store.Head, error) bool) {
		var found []stored
		s.mu.Lock()
		for _, m := range s.sessions {
			if owner == nil || *owner == m.head.Owner {
				found = append(found, *m)
			}
		}
		s.mu.Unlock()
		slices.SortFunc(found, func(a, b stored) int { return cmp.Compare(b.headTime, a.headTime) })
		for _, m := range found {
			if err := ctx.Err(); err != nil {
				yield(store.Head{}, err)
				return
			}
			m.head.Data = bytes.Clone(m.head.Data)
			if !yield(m.head, nil) {
				return
			}
		}
	}
}

type heldLease struct {
	store   *Store
	session *stored
}

// whileHeld calls change with the store locked, unless the lease has ended.
func (l *heldLease) whileHeld(change func(*stored)) error {
	l.store.mu.Lock()
	defer l.store.mu.Unlock()
	if l.session.lease != l {
		return store.ErrLeaseEnded
	}
	change(l.session)
	return nil
}

func (l *heldLease) Commit(_ context.Context, c store.Commit) error {
	if err := store.CheckCommit(c); err != nil {
		return err
	}
	return l.whileHeld(func(m *stored) { l.store.apply(m, c) })
}

func (l *heldLease) Lost() <-chan struct{} { return nil }

func (l *heldLease) Delete(context.Context) error {
	return l.whileHeld(func(m *stored) {
		delete(l.store.sessions, m.head.ID)
		delete(l.store.keys, ownerKey{m.head.Owner, m.head.Key})
		l.store.announce(m.head.ID)
		m.lease = nil
		close(m.changed)
	})
}

func (l *heldLease) Close() error {
	_ = l.whileHeld(func(m *stored) { m.lease = nil }) // closing twice is allowed
	return nil
}

// PutGrant implements [store.GrantStore].
func (s *Store) PutGrant(_ context.Context, owner, id string, data json.RawMessage) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.grants[ownerKey{owner, id}] = bytes.Clone(data)
	return nil
}

// Grants implements [store.GrantStore].
func (s *Store) Grants(_ context.Context, owner string) (grants []json.RawMessage, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, data := range s.grants {
		if key.owner == owner {
			grants = append(grants, bytes.Clone(data))
		}
	}
	return grants, nil
}

// DeleteGrant implements [store.GrantStore].
func (s *Store) DeleteGrant(_ context.Context, owner, id string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.grants, ownerKey{owner, id})
	return nil
}
