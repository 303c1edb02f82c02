package store

import (
	"bytes"
	"context"
	"iter"
)

// A SelectiveStore is a [Store] that can read a part of a journal without
// loading the rest. Each method is [Store.Read] with some data left out. With
// any other store, the engine reads every record and passes over what it does not need.
type SelectiveStore interface {
	// ReadEntries yields only the entries.
	ReadEntries(ctx context.Context, id string, skip int) iter.Seq2[Record, error]
	// ReadOutline yields every record, but for one of a blob only its [Record.Outline].
	ReadOutline(ctx context.Context, id string, skip int) iter.Seq2[Record, error]
	// ReadBlob yields only the records of one blob.
	ReadBlob(ctx context.Context, id string, skip int, blob string) iter.Seq2[Record, error]
}

// A blob's records say so in their first bytes, and not in a field of [Record],
// so that a store which knows nothing of blobs cannot lose the mark.
const (
	blobPrefix = `{"blob":{"id":"`
	// BlobIDLength is that of a blob's id, which has only letters and digits.
	BlobIDLength = 64
)

// Blob returns the id of the blob that r is a part of, or "". A blob is bulky
// data that few readers need, such as an image or a session's files. Its records
// are no entries, and start with {"blob":{"id":" and the 64 bytes of the id.
func (r Record) Blob() string {
	if rest, ok := bytes.CutPrefix(r.Data, []byte(blobPrefix)); ok && !r.Entry && len(rest) >= BlobIDLength {
		return string(rest[:BlobIDLength])
	}
	return ""
}

// Outline returns r, cut down to {"blob":{"id":"…"}} if it is a part of a blob.
func (r Record) Outline() Record {
	if id := r.Blob(); id != "" {
		r.Data = []byte(blobPrefix + id + `"}}`)
	}
	return r
}

// Selective returns s if it is a [SelectiveStore], and otherwise one that filters what s reads.
func Selective(s Store) SelectiveStore {
	if selective, ok := s.(SelectiveStore); ok {
		return selective
	}
	return Filter(s.Read)
}

// A Filter makes a [SelectiveStore] of a function like [Store.Read].
type Filter func(ctx context.Context, id string, skip int) iter.Seq2[Record, error]

// ReadEntries implements [SelectiveStore].
func (read Filter) ReadEntries(ctx context.Context, id string, skip int) iter.Seq2[Record, error] {
	return filter(read(ctx, id, skip), func(r Record) (Record, bool) { return r, r.Entry })
}

// ReadOutline implements [SelectiveStore].
func (read Filter) ReadOutline(ctx context.Context, id string, skip int) iter.Seq2[Record, error] {
	return filter(read(ctx, id, skip), func(r Record) (Record, bool) { return r.Outline(), true })
}

// ReadBlob implements [SelectiveStore].
func (read Filter) ReadBlob(ctx context.Context, id string, skip int, blob string) iter.Seq2[Record, error] {
	return filter(read(ctx, id, skip), func(r Record) (Record, bool) { return r, blob != "" && r.Blob() == blob })
}

func filter(records iter.Seq2[Record, error], pick func(Record) (Record, bool)) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		for r, err := range records {
			if r, wanted := pick(r); (wanted || err != nil) && !yield(r, err) {
				return
			}
		}
	}
}
