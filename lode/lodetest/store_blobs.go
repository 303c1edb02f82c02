package lodetest

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode"
)

func blobID(n int) string { return fmt.Sprintf("%064x", n) }

func blobPart(n int, data string) lode.Record {
	return lode.Record{Data: fmt.Appendf(nil, `{"blob":{"id":%q,"data":%q}}`, blobID(n), data)}
}

func selectiveReadsLeaveOutTheRest(t storeTest) {
	store, ok := t.store.(lode.SelectiveStore)
	if !ok {
		t.Log("the store has no selective reads, which it need not")
		return
	}
	// Enough bytes, and enough records, for a store that reads in pages to need several.
	bulk := strings.Repeat("x", 600<<10)
	all := []lode.Record{
		blobPart(1, "a"+bulk), entry(0), blobPart(2, "b"), blobPart(1, "c"+bulk), private(0), blobPart(1, "d"+bulk), blobPart(1, "e"),
		{Entry: true, Data: blobPart(1, "an entry").Data}, {Data: []byte(`{"blob":{"id":"short"}}`)},
	}
	for n := range 400 {
		all = append(all, entry(n))
	}
	id := sessionID(1)
	t.create(lode.Identity{ID: id}, all...)
	t.create(lode.Identity{ID: sessionID(2)}, blobPart(1, "another session's"))
	t.equal("all records", t.read(id, 0), all)

	for _, skip := range []int{0, 1, 2, 402, 403} {
		entries, outline, blob := []lode.Record{}, []lode.Record{}, []lode.Record{}
		for _, r := range t.read(id, skip) {
			if outline = append(outline, r.Outline()); r.Entry {
				entries = append(entries, r)
			} else if r.Blob() == blobID(1) {
				blob = append(blob, r)
			}
		}
		t.equal(fmt.Sprint("entries after ", skip), t.collect(store.ReadEntries(t.ctx, id, skip)), entries)
		t.equal(fmt.Sprint("the outline after ", skip), t.collect(store.ReadOutline(t.ctx, id, skip)), outline)
		t.equal(fmt.Sprint("a blob after ", skip), t.collect(store.ReadBlob(t.ctx, id, skip, blobID(1))), blob)
	}
	t.equal("a blob's outline", string(t.collect(store.ReadOutline(t.ctx, id, 0))[0].Data), `{"blob":{"id":"`+blobID(1)+`"}}`)
	t.equal("records of an unknown blob", len(t.collect(store.ReadBlob(t.ctx, id, 0, blobID(3)))), 0)

	missing := sessionID(3)
	for name, records := range map[string]iter.Seq2[lode.Record, error]{
		"ReadEntries": store.ReadEntries(t.ctx, missing, 0),
		"ReadOutline": store.ReadOutline(t.ctx, missing, 0),
		"ReadBlob":    store.ReadBlob(t.ctx, missing, 0, blobID(1)),
	} {
		var last error
		for _, err := range records {
			last = err
		}
		t.wantError(name+" of a missing session", last, lode.ErrNotFound)
	}
}

func dropRemovesOnlyItsBlobs(t storeTest) {
	id, other := sessionID(1), sessionID(2)
	lease := t.create(lode.Identity{ID: id}, blobPart(1, "a"), entry(0), blobPart(2, "b"), blobPart(1, "c"), private(0), entry(1))
	t.create(lode.Identity{ID: other}, blobPart(1, "another session's"))
	t.must(lease.Commit(t.ctx, lode.Commit{Records: []lode.Record{entry(2)}, Drop: []string{blobID(1), blobID(3)}}))
	t.must(lease.Close())
	if lease.Commit(t.ctx, lode.Commit{Drop: []string{blobID(2)}}) == nil {
		t.Error("an ended lease could drop a blob")
	}

	needed := func(skip int) []lode.Record { // a store may keep the others
		return slices.DeleteFunc(t.read(id, skip), func(r lode.Record) bool { return r.Blob() == blobID(1) })
	}
	t.equal("records", needed(0), []lode.Record{entry(0), blobPart(2, "b"), private(0), entry(1), entry(2)})
	t.equal("records after two entries", needed(2), []lode.Record{entry(2)})
	t.equal("entries", t.head(id).Entries, 3)
	t.equal("another session's records", t.read(other, 0), []lode.Record{blobPart(1, "another session's")})
}
