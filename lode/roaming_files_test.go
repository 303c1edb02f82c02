package lode_test

import (
	"bytes"
	"context"
	"fmt"
	"iter"
	"regexp"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo/repotest"
)

// A pieceStore is an embedder's store, with no optional method, whose test sees each
// commit first and can change what is read.
type pieceStore struct {
	lode.Store
	before func(lode.Commit) error
	alter  func(lode.Record) (_ lode.Record, kept bool)
}

type pieceLease struct {
	lode.Lease
	store *pieceStore
}

func (s *pieceStore) Create(ctx context.Context, id lode.Identity, first lode.Commit) (lode.Lease, error) {
	lease, err := s.Store.Create(ctx, id, first)
	return pieceLease{lease, s}, err
}

func (s *pieceStore) Acquire(ctx context.Context, id string) (lode.Lease, error) {
	lease, err := s.Store.Acquire(ctx, id)
	return pieceLease{lease, s}, err
}

func (l pieceLease) Commit(ctx context.Context, c lode.Commit) error {
	if l.store.before != nil {
		if err := l.store.before(c); err != nil {
			return err
		}
	}
	return l.Lease.Commit(ctx, c)
}

func (s *pieceStore) Read(ctx context.Context, id string, skip int) iter.Seq2[lode.Record, error] {
	return func(yield func(lode.Record, error) bool) {
		for r, err := range s.Store.Read(ctx, id, skip) {
			kept := true
			if s.alter != nil {
				r, kept = s.alter(r)
			}
			if kept && !yield(r, err) {
				return
			}
		}
	}
}

func isPiece(r lode.Record, part int) bool {
	return r.Blob() != "" && bytes.Contains(r.Data[:min(len(r.Data), 100)], fmt.Appendf(nil, `"part":%d,`, part))
}

// storedMiB rounds down what the store has of a session, without base64's third, and
// fails the test for a record that is much over 1 MiB.
func storedMiB(t *testing.T, store lode.Store, id string) int {
	t.Helper()
	size := 0
	for r, err := range store.Read(t.Context(), id, 0) {
		ok(t, err)
		if size += len(r.Data); len(r.Data) > 1<<20+1000 {
			t.Errorf("a record has %d bytes", len(r.Data))
		}
	}
	return size * 3 / 4 >> 20
}

// backUp returns another store with the session as it is now.
func backUp(t *testing.T, store lode.Store, id string) lode.Store {
	t.Helper()
	head, err := store.Head(t.Context(), id)
	ok(t, err)
	all := lode.Commit{Head: head.Data}
	for r, err := range store.Read(t.Context(), id, 0) {
		ok(t, err)
		all.Records = append(all.Records, r)
	}
	backup := lode.NewMemoryStore()
	lease, err := backup.Create(t.Context(), head.Identity, all)
	ok(t, err)
	ok(t, lease.Close())
	return backup
}

func countSessions[T any](all iter.Seq2[T, error]) (n int) {
	for range all {
		n++
	}
	return n
}

func shellIn(t *testing.T, s *lode.Session, command string) string {
	t.Helper()
	result, err := s.Call(t.Context(), "bash", fmt.Appendf(nil, `{"command": %q}`, command))
	ok(t, err)
	return result.Content
}

func TestLargeFilesRoamInPieces(t *testing.T) {
	store := &pieceStore{Store: lode.NewMemoryStore()}
	cfg := shellConfig(t)
	cfg.Store, cfg.Roaming = store, true
	engine := open(t, cfg)
	s := create(t, engine, lode.Spec{Source: repotest.Bare(t, map[string]string{"a": "0\n"}).Source()})
	move := func(t *testing.T) {
		ok(t, engine.Close())
		cfg.Dir, store.before = t.TempDir(), nil
		engine = open(t, cfg)
		var err error
		s, err = engine.Session(t.Context(), s.ID())
		ok(t, err)
	}
	// atPiece has the store call f once, ahead of the second piece of a pack.
	atPiece := func(f func() error) {
		store.before = func(c lode.Commit) error {
			if len(c.Records) == 0 || !isPiece(c.Records[0], 1) {
				return nil
			}
			store.before = nil
			return f()
		}
	}
	const look = "ls; cksum big"

	// The session's lock is free meanwhile, and the call's result does not show yet.
	entries := -1
	atPiece(func() error { entries = status(t, s).Entries; return nil })
	want := shellIn(t, s, "head -c 2200000 /dev/urandom >big; "+look)
	same(t, entries, status(t, s).Entries-1)
	head, err := store.Head(t.Context(), s.ID())
	ok(t, err)
	has(t, string(head.Data), `{"format":2,`) // which a lode that would miss the pieces refuses

	// A machine dies amid the pieces of a call. They have no effect, and are dropped.
	atPiece(func() error {
		store.before = func(lode.Commit) error { return errDiskFull }
		return nil
	})
	_, err = s.Call(t.Context(), "bash", []byte(`{"command": "head -c 3000000 /dev/urandom >lost"}`))
	is(t, err, errDiskFull)
	same(t, storedMiB(t, store, s.ID()), 3)
	move(t)
	same(t, shellIn(t, s, look), want)
	same(t, storedMiB(t, store, s.ID()), 2)

	// A fork does not exist until it is whole, and one that fails leaves nothing.
	atPiece(func() error {
		same(t, []int{countSessions(store.List(t.Context(), nil)), countSessions(engine.List(t.Context()))}, []int{2, 1})
		return errDiskFull
	})
	_, err = s.Fork(t.Context(), status(t, s).Entries-1)
	is(t, err, errDiskFull)
	same(t, countSessions(store.List(t.Context(), nil)), 1)
	s, err = s.Fork(t.Context(), status(t, s).Entries-1)
	ok(t, err)

	// So with a copy, which takes the place of what a killed one has left.
	other := lode.NewMemoryStore()
	leaveDraft := func(id string) {
		lease, err := other.Create(t.Context(), lode.Identity{ID: id}, lode.Commit{Head: []byte(`{"format":2,"draft":true}`)})
		ok(t, err)
		ok(t, lease.Close())
	}
	leaveDraft(s.ID())
	ok(t, s.CopyTo(t.Context(), other))
	is(t, s.CopyTo(t.Context(), other), lode.ErrConflict)
	same(t, storedMiB(t, other, s.ID()), 2)
	ok(t, engine.Close())
	store.Store = other
	move(t)
	same(t, shellIn(t, s, look), want)
	leaveDraft(fmt.Sprintf("%032x", 1))
	leaveDraft(fmt.Sprintf("%032x", 2))
	_, err = engine.Session(t.Context(), fmt.Sprintf("%032x", 1))
	is(t, err, lode.ErrNotFound)
	same(t, []int{countSessions(engine.List(t.Context())), countSessions(other.List(t.Context(), nil))}, []int{1, 1})

	for want, alter := range map[string]func(lode.Record) (lode.Record, bool){
		"piece 1 .* is missing": func(r lode.Record) (lode.Record, bool) { return r, !isPiece(r, 1) },
		"piece 2 .* is missing": func(r lode.Record) (lode.Record, bool) { return r, !isPiece(r, 2) },
		"piece 1 .* does not match its checksum": func(r lode.Record) (lode.Record, bool) {
			if isPiece(r, 1) {
				copy(r.Data[1000:], "damage")
			}
			return r, true
		},
	} {
		move(t)
		store.alter = alter
		_, err := s.Call(t.Context(), "bash", []byte(`{"command": "true"}`))
		if !regexp.MustCompile("stored files are damaged: " + want).MatchString(fmt.Sprint(err)) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOldVersionsLeaveTheStore(t *testing.T) {
	rebuild := func(n int) turn {
		return uses(fmt.Sprintf(`bash {"command": "head -c 600000 /dev/urandom >big; echo %d >a"}`, n))
	}
	a, b, store := machines(t, rebuild(1), rebuild(2), rebuild(3), rebuild(4), uses(`bash {"command": "rm big; echo 5 >a"}`))
	var err error
	a.Sandbox, err = a.Sandbox.Limited(sandbox.Limits{DiskBytes: 16 << 20}) // so 1 MiB for earlier versions
	ok(t, err)
	if !a.Sandbox.Info().Limits {
		t.Skip("there is no sandbox, and so no disk cap")
	}
	first := open(t, a)
	s := create(t, first, lode.Spec{Source: repotest.Bare(t, map[string]string{"a": "0\n"}).Source(), Message: "go"})
	await(t, s, lode.EventFinished)
	same(t, storedMiB(t, store, s.ID()), 1)
	b.Store = backUp(t, store, s.ID())
	_, err = s.Call(t.Context(), "publish", []byte(`{"message": "Done"}`))
	ok(t, err)
	same(t, storedMiB(t, store, s.ID()), 0)

	s = resume(t, b, s)
	same(t, shellIn(t, s, "ls; cat a"), "exit code 0\na\n5")
	page, err := s.Log(t.Context(), lode.LogQuery{})
	ok(t, err)
	var results []int
	for _, e := range page.Entries {
		if e.Type == lode.EntryResults {
			results = append(results, e.Index)
		}
	}
	_, err = s.Fork(t.Context(), results[1])
	is(t, err, lode.ErrConflict)
	has(t, fmt.Sprint(err), "no longer kept")
	_, _, text := fork(t, s, results[2])
	same(t, text, "3\n")
}
