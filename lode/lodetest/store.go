package lodetest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
)

// TestStore checks that a store keeps the contract of [lode.Store] and
// [lode.Lease], and of [lode.GrantStore], [lode.FeedStore] and [lode.SelectiveStore] if it is one.
// It calls open once for each subtest, for a new, empty store.
// What happens in a crash is beyond it: an implementation tests that itself.
func TestStore(t *testing.T, open func(*testing.T) lode.Store) {
	for _, test := range []struct {
		name string
		run  func(storeTest)
	}{
		{"HeadFollowsCommits", headFollowsCommits},
		{"DataIsKeptByteForByte", dataIsKeptByteForByte},
		{"ReadSkipsEntries", readSkipsEntries},
		{"ReadersSeeWholeCommits", readersSeeWholeCommits},
		{"SelectiveReadsLeaveOutTheRest", selectiveReadsLeaveOutTheRest},
		{"DropRemovesOnlyItsBlobs", dropRemovesOnlyItsBlobs},
		{"MissingSessionIsNotFound", missingSessionIsNotFound},
		{"CreateNeverOverwrites", createNeverOverwrites},
		{"LeaseHasOneHolder", leaseHasOneHolder},
		{"EndedLeaseChangesNothing", endedLeaseChangesNothing},
		{"KeysArePerOwner", keysArePerOwner},
		{"RacingKeysMakeOneSession", racingKeysMakeOneSession},
		{"DeleteFreesTheKey", deleteFreesTheKey},
		{"WaitEndsWithACommit", waitEndsWithACommit},
		{"WaitEndsWithDeletion", waitEndsWithDeletion},
		{"ListStartsWithTheLatestHead", listStartsWithTheLatestHead},
		{"FeedTellsOfEachChangeOfAHead", feedTellsOfEachChangeOfAHead},
		{"SearchSeesWhatOtherEnginesDo", searchSeesWhatOtherEnginesDo},
		{"GrantsArePerOwner", grantsArePerOwner},
	} {
		t.Run(test.name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			test.run(storeTest{t, ctx, open(t)})
		})
	}
}

// A storeTest calls a store, and fails the test at an error that is not expected.
type storeTest struct {
	*testing.T
	ctx   context.Context
	store lode.Store
}

func sessionID(n int) string { return fmt.Sprintf("%032x", n) }

func numbered(n int) json.RawMessage { return fmt.Appendf(nil, `{"n":%d}`, n) }

func entry(n int) lode.Record { return lode.Record{Entry: true, Data: numbered(n)} }

func private(n int) lode.Record { return lode.Record{Data: numbered(n)} }

func (t storeTest) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t storeTest) wantError(what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s: got error %v, want %v", what, got, want)
	}
}

func (t storeTest) equal(what string, got, want any) {
	t.Helper()
	asText := cmp.Transformer("text", func(data json.RawMessage) string { return string(data) })
	if diff := cmp.Diff(want, got, asText); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// closeLater passes on the results of Create or Acquire.
func (t storeTest) closeLater(lease lode.Lease, err error) (lode.Lease, error) {
	if err == nil {
		t.Cleanup(func() { _ = lease.Close() })
	}
	return lease, err
}

func (t storeTest) tryCreate(id lode.Identity, records ...lode.Record) (lode.Lease, error) {
	return t.closeLater(t.store.Create(t.ctx, id, lode.Commit{Head: numbered(0), Records: records}))
}

func (t storeTest) create(id lode.Identity, records ...lode.Record) lode.Lease {
	t.Helper()
	lease, err := t.tryCreate(id, records...)
	t.must(err)
	return lease
}

func (t storeTest) acquire(id string) (lode.Lease, error) {
	return t.closeLater(t.store.Acquire(t.ctx, id))
}

func (t storeTest) head(id string) lode.Head {
	t.Helper()
	head, err := t.store.Head(t.ctx, id)
	t.must(err)
	return head
}

func (t storeTest) read(id string, skip int) []lode.Record {
	t.Helper()
	return t.collect(t.store.Read(t.ctx, id, skip))
}

func (t storeTest) collect(read iter.Seq2[lode.Record, error]) []lode.Record {
	t.Helper()
	records := []lode.Record{}
	for r, err := range read {
		t.must(err)
		records = append(records, r)
	}
	return records
}

func (t storeTest) list(owner *string) (ids []string) {
	t.Helper()
	for head, err := range t.store.List(t.ctx, owner) {
		t.must(err)
		t.equal("listed head", head, t.head(head.ID))
		ids = append(ids, head.ID)
	}
	return ids
}
