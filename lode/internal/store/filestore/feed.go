package filestore

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/lode-agent/lode/lode/internal/store"
)

// A feed reads what is appended to the index. It keeps the file open, so that it can
// finish one that a compaction has replaced, and so that no later file is taken for it.
type feed struct {
	store *Store
	index indexFile // whose lines are those that have been read
}

// Feed implements [store.FeedStore].
func (s *Store) Feed(ctx context.Context) (store.Feed, error) {
	f := &feed{store: s}
	err := s.withIndex(ctx, func() (err error) {
		f.index, err = s.openIndex(os.O_RDONLY)
		return err
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (f *feed) Changed(context.Context) ([]string, error) {
	// This comes first: a file that has been replaced grows no more.
	current := f.isAt(indexName)
	ids, err := f.readOn()
	if err != nil || current {
		return ids, err
	}
	next, err := f.store.openIndex(os.O_RDONLY)
	if err != nil {
		return nil, errors.Join(store.ErrFeedLost, err)
	} else if !f.isAt(formerIndexName) { // so next is not the one that was made from it
		return nil, errors.Join(store.ErrFeedLost, next.Close())
	}
	_ = f.index.Close() // it was only read
	f.index = next
	f.index.lines = f.index.compacted
	more, err := f.readOn()
	return append(ids, more...), err
}

func (f *feed) isAt(name string) bool {
	held, errHeld := f.index.Stat()
	named, errNamed := os.Stat(f.store.path(name))
	return errHeld == nil && errNamed == nil && os.SameFile(held, named)
}

func (f *feed) readOn() (ids []string, err error) {
	if _, err := f.index.Seek((f.index.lines+1)*indexWidth, io.SeekStart); err != nil {
		return nil, err
	}
	added, err := io.ReadAll(f.index)
	for line := range slices.Chunk(added[:len(added)-len(added)%indexWidth], indexWidth) {
		ids = append(ids, string(line[:store.IDLength]))
		f.index.lines++
	}
	return ids, err
}

func (f *feed) Close() error { return f.index.Close() }
