package lodetest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lode-agent/lode/lode"
)

func headFollowsCommits(t storeTest) {
	id := lode.Identity{ID: sessionID(1), Owner: "zoë \"z\"\n", Key: "../k"}
	lease := t.create(id, entry(1))
	last := t.head(id.ID)
	t.equal("first head", last, lode.Head{Identity: id, Data: numbered(0), Entries: 1, Version: last.Version})
	for _, step := range []struct {
		commit        lode.Commit
		head, entries int
	}{
		{lode.Commit{Records: []lode.Record{entry(2), private(3)}}, 0, 2},
		{lode.Commit{Head: numbered(1), AtRest: true}, 1, 2},
		{lode.Commit{Head: numbered(2), Records: []lode.Record{entry(4)}, Lazy: true}, 2, 3},
		{lode.Commit{}, 2, 3},
	} {
		t.must(lease.Commit(t.ctx, step.commit))
		got := t.head(id.ID)
		t.equal("head", got, lode.Head{Identity: id, Data: numbered(step.head), Entries: step.entries, Version: got.Version})
		if got.Version <= last.Version {
			t.Errorf("the version went from %d to %d", last.Version, got.Version)
		}
		last = got
	}
	t.must(lease.Close())
	t.equal("head with no lease", t.head(id.ID), last)
}

func dataIsKeptByteForByte(t storeTest) {
	head := []byte(`{"z": [1.50, "<é>"], "a":{}}`)
	want := []lode.Record{
		{Entry: true, Data: []byte(`{"b":1, "a":"\u0000\n]}"}`)},
		{Data: []byte(`12345678901234567890`)},
		{Entry: true, Data: fmt.Appendf(nil, "%q", strings.Repeat("long ", 1<<18))},
	}
	lease := t.create(lode.Identity{ID: sessionID(1)})
	t.must(lease.Commit(t.ctx, lode.Commit{Head: head, Records: want}))
	t.must(lease.Close())
	t.equal("records", t.read(sessionID(1), 0), want)
	t.equal("head", string(t.head(sessionID(1)).Data), string(head))
}

func readSkipsEntries(t storeTest) {
	id := sessionID(1)
	all := []lode.Record{private(0), entry(1), entry(2), private(3), private(4), entry(5), private(6)}
	lease := t.create(lode.Identity{ID: id}, all[:2]...)
	for records := range slices.Chunk(all[2:], 2) {
		t.must(lease.Commit(t.ctx, lode.Commit{Records: records}))
	}
	for skip, from := range []int{0, 2, 3, 6, 7, 7} {
		t.equal(fmt.Sprint("records after entry ", skip), t.read(id, skip), all[from:])
	}
	for r, err := range t.store.Read(t.ctx, id, 1) {
		t.must(err)
		t.equal("the one record taken", r, entry(2))
		break
	}
}

func readersSeeWholeCommits(t storeTest) {
	const commits = 50
	id := sessionID(1)
	lease := t.create(lode.Identity{ID: id})
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() {
		for n := 1; n <= commits; n++ {
			c := lode.Commit{Head: numbered(n), Records: []lode.Record{entry(n), private(n)}, Lazy: n%10 != 0}
			if err := lease.Commit(t.ctx, c); err != nil {
				t.Error(err)
			}
		}
	})
	for {
		head := t.head(id)
		t.equal("head", head.Data, numbered(head.Entries))
		if n := len(t.read(id, 0)); n%2 != 0 || n < 2*head.Entries {
			t.Fatalf("read %d records after a head that had %d pairs", n, head.Entries)
		}
		if head.Entries == commits {
			return
		}
		t.must(t.store.Wait(t.ctx, id, head.Version))
	}
}

func missingSessionIsNotFound(t storeTest) {
	t.create(lode.Identity{ID: sessionID(1)})
	for _, id := range []string{sessionID(2), "", "..", "./" + sessionID(1), sessionID(1) + "/"} {
		t.wantMissing(id)
	}
}

func (t storeTest) wantMissing(id string) {
	t.Helper()
	_, err := t.acquire(id)
	t.wantError("Acquire "+id, err, lode.ErrNotFound)
	_, err = t.store.Head(t.ctx, id)
	t.wantError("Head "+id, err, lode.ErrNotFound)
	t.wantError("Wait "+id, t.store.Wait(t.ctx, id, 0), lode.ErrNotFound)
	var last error
	for _, err := range t.store.Read(t.ctx, id, 0) {
		last = err
	}
	t.wantError("Read "+id, last, lode.ErrNotFound)
}

func createNeverOverwrites(t storeTest) {
	id := lode.Identity{ID: sessionID(1)}
	t.must(t.create(id, entry(1)).Close())
	if _, err := t.tryCreate(id, entry(2)); err == nil {
		t.Error("an id was used twice")
	}
	t.equal("records", t.read(id.ID, 0), []lode.Record{entry(1)})
}

func leaseHasOneHolder(t storeTest) {
	id := sessionID(1)
	lease := t.create(lode.Identity{ID: id})
	t.create(lode.Identity{ID: sessionID(2)})
	for n := range 2 {
		_, err := t.acquire(id)
		t.wantError("Acquire while held", err, lode.ErrBusy)
		t.must(lease.Commit(t.ctx, lode.Commit{Records: []lode.Record{entry(n)}}))
		select {
		case <-lease.Lost():
			t.Error("the lease was lost")
		default:
		}
		t.must(lease.Close())
		lease, err = t.acquire(id)
		t.must(err)
	}
	t.equal("records", t.read(id, 0), []lode.Record{entry(0), entry(1)})
}

func endedLeaseChangesNothing(t storeTest) {
	id := sessionID(1)
	old := t.create(lode.Identity{ID: id})
	t.must(old.Close())
	_, err := t.acquire(id)
	t.must(err)
	before := t.head(id)
	if old.Commit(t.ctx, lode.Commit{Head: numbered(1)}) == nil || old.Delete(t.ctx) == nil {
		t.Error("an ended lease still works")
	}
	t.must(old.Close())
	_, err = t.acquire(id)
	t.wantError("Acquire after the old lease was closed again", err, lode.ErrBusy)
	t.equal("head", t.head(id), before)
}

func keysArePerOwner(t storeTest) {
	for n, id := range []lode.Identity{{Owner: "a", Key: "bc"}, {Owner: "ab", Key: "c"}, {Key: "bc"}, {Owner: "a"}, {Owner: "a"}} {
		id.ID = sessionID(n)
		t.must(t.create(id).Close())
	}
	_, err := t.tryCreate(lode.Identity{ID: sessionID(9), Owner: "a", Key: "bc"})
	taken, _ := errors.AsType[*lode.KeyTakenError](err)
	t.equal("error", taken, &lode.KeyTakenError{ID: sessionID(0)})
	t.wantMissing(sessionID(9))
}

func racingKeysMakeOneSession(t storeTest) {
	winners := make([]string, 8)
	var racers sync.WaitGroup
	for n := range winners {
		racers.Go(func() {
			winners[n] = sessionID(n)
			_, err := t.tryCreate(lode.Identity{ID: sessionID(n), Key: "k"})
			if taken, ok := errors.AsType[*lode.KeyTakenError](err); ok {
				winners[n] = taken.ID
				_, err = t.store.Head(t.ctx, taken.ID)
			}
			t.wantError("Create, or Head of the winner", err, nil)
		})
	}
	racers.Wait()
	t.equal("winners", winners, slices.Repeat(winners[:1], len(winners)))
	t.equal("sessions", t.list(nil), winners[:1])
}

func deleteFreesTheKey(t storeTest) {
	lease := t.create(lode.Identity{ID: sessionID(1), Key: "k"}, entry(1))
	t.must(lease.Delete(t.ctx))
	if lease.Commit(t.ctx, lode.Commit{Head: numbered(1)}) == nil {
		t.Error("a deleted session took a commit")
	}
	t.must(lease.Close())
	t.wantMissing(sessionID(1))
	t.create(lode.Identity{ID: sessionID(2), Key: "k"})
	t.equal("sessions", t.list(nil), []string{sessionID(2)})
}

// startWaiting starts a Wait for the next commit, and checks that it does wait.
func (t storeTest) startWaiting(id string) <-chan error {
	version := t.head(id).Version
	done := make(chan error, 1)
	go func() { done <- t.store.Wait(t.ctx, id, version) }()
	brief, cancel := context.WithTimeout(t.ctx, 20*time.Millisecond)
	defer cancel()
	t.wantError("Wait with no commit", t.store.Wait(brief, id, version), context.DeadlineExceeded)
	return done
}

func waitEndsWithACommit(t storeTest) {
	id := sessionID(1)
	lease := t.create(lode.Identity{ID: id})
	t.must(t.store.Wait(t.ctx, id, t.head(id).Version-1))
	first, second := t.startWaiting(id), t.startWaiting(id)
	t.must(lease.Commit(t.ctx, lode.Commit{Records: []lode.Record{private(1)}, Lazy: true}))
	t.must(errors.Join(<-first, <-second))
}

func waitEndsWithDeletion(t storeTest) {
	lease := t.create(lode.Identity{ID: sessionID(1)})
	done := t.startWaiting(sessionID(1))
	t.must(lease.Delete(t.ctx))
	t.wantError("Wait", <-done, lode.ErrNotFound)
}

func listStartsWithTheLatestHead(t storeTest) {
	t.equal("sessions of an empty store", t.list(nil), []string(nil))
	var leases []lode.Lease
	for n, owner := range []string{"a", "", "a", "b"} {
		leases = append(leases, t.create(lode.Identity{ID: sessionID(n), Owner: owner}))
	}
	t.must(leases[0].Commit(t.ctx, lode.Commit{Head: numbered(1)}))
	t.must(leases[1].Commit(t.ctx, lode.Commit{Records: []lode.Record{entry(1)}}))
	t.equal("all sessions", t.list(nil), []string{sessionID(0), sessionID(3), sessionID(2), sessionID(1)})
	t.equal("a's sessions", t.list(new("a")), []string{sessionID(0), sessionID(2)})
	t.equal("the empty owner's sessions", t.list(new("")), []string{sessionID(1)})
	t.equal("a stranger's sessions", t.list(new("c")), []string(nil))
	for head, err := range t.store.List(t.ctx, nil) {
		t.must(err)
		t.equal("the one session taken", head.ID, sessionID(0))
		break
	}
}
