package lode

import (
	"context"
	"errors"
	"strings"

	"github.com/lode-agent/lode/lode/internal/store"
	"github.com/lode-agent/lode/lode/internal/store/filestore"
	"github.com/lode-agent/lode/lode/internal/store/memstore"
)

// What it takes to keep sessions elsewhere. Each method and field is described in
// "go doc -all ./lode/internal/store", and package lodetest checks an implementation.
type (
	// A Store keeps sessions, each as a journal of opaque records and a head.
	Store = store.Store
	// A GrantStore is a Store that also keeps each owner's grants.
	GrantStore = store.GrantStore
	// A SelectiveStore is a Store that can read a part of a journal without loading the rest.
	SelectiveStore = store.SelectiveStore
	// A FeedStore is a Store that can tell which heads have changed, which keeps [Engine.Search] quick.
	FeedStore = store.FeedStore
	// A Feed tells of those changes.
	Feed = store.Feed
	// A Lease is the sole right to write to one session.
	Lease = store.Lease
	// An Identity is what never changes about a stored session.
	Identity = store.Identity
	// A Head is a session's latest metadata, and where its journal ends.
	Head = store.Head
	// A Record is one item of a journal.
	Record = store.Record
	// A Commit is one atomic change to a session.
	Commit = store.Commit
	// A KeyTakenError is how a Store reports that a retry key is in use.
	KeyTakenError = store.KeyTakenError

	// A FileStore is a [Store] in a directory, which several processes may share. It needs no closing.
	FileStore = filestore.Store
	// A MemoryStore is a [Store] whose sessions last as long as it does.
	MemoryStore = memstore.Store
)

// ErrFeedLost is how a [Feed] reports that it has missed changes.
var ErrFeedLost = store.ErrFeedLost

// NewFileStore opens the store in dir, which it creates if need be.
// The directory may be one that lode 0.5.0 wrote.
func NewFileStore(dir string) (*FileStore, error) { return filestore.New(dir) }

// NewMemoryStore returns an empty store, for tests and for programs that never resume a session.
func NewMemoryStore() *MemoryStore { return memstore.New() }

// Ready returns nil if the engine can take new work: it is open, its store
// answers, and a [FileStore]'s disk can be written to and is not full.
func (e *Engine) Ready(ctx context.Context) error {
	if err := context.Cause(e.ctx); err != nil {
		return err
	}
	if _, err := e.store.Head(ctx, strings.Repeat("0", store.IDLength)); err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	return e.checkRoom()
}

func (e *Engine) checkRoom() error {
	if files, ok := e.store.(*FileStore); ok {
		return files.CheckRoom()
	}
	return nil
}
