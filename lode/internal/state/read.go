package state

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/lode-agent/lode/lode/internal/bundles"
	"github.com/lode-agent/lode/lode/internal/store"
)

// ReadEntries reads a session's entries from start up to end.
func ReadEntries(ctx context.Context, from store.Store, id string, start, end int) ([]Entry, error) {
	if start >= end {
		return nil, nil
	}
	entries := make([]Entry, 0, end-start)
	for record, err := range store.Selective(from).ReadEntries(ctx, id, start) {
		if err == nil {
			var entry Entry
			entry, err = decodeEntry(record.Data, start+len(entries))
			entries = append(entries, entry)
		}
		if err != nil {
			return nil, fmt.Errorf("read session %s: %w", id, err)
		} else if len(entries) == end-start {
			return entries, nil
		}
	}
	return nil, fmt.Errorf("read session %s: %w", id, errShort)
}

// ReadBlob returns the data of an image that a session stored after so many entries, or nil.
func ReadBlob(ctx context.Context, from store.Store, session string, skip int, id string) ([]byte, error) {
	if bundles.IsPack(id) {
		return nil, nil
	}
	for record, err := range store.Selective(from).ReadBlob(ctx, session, skip, id) {
		var n Note
		if err == nil {
			err = json.Unmarshal(record.Data, &n)
		}
		if err != nil {
			return nil, err
		} else if n.Blob != nil && n.Blob.ID == id {
			return n.Blob.Data, nil
		}
	}
	return nil, nil
}
