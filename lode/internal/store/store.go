// Package store is the contract between the engine and whatever keeps its
// sessions. Package lode has these names as aliases.
package store

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
)

// A Store keeps sessions. To a store, a session is a journal of opaque
// records and a head, which is the session's latest metadata.
//
// Writing needs a [Lease], which one holder has at a time. Reading needs none,
// and sees whole commits only. For a session that does not exist, every method
// but Create and List fails with [ErrNotFound]. A Store is safe for concurrent
// use. Package lodetest checks an implementation against this contract.
type Store interface {
	// Create stores a new session with its first commit, durably and all or
	// nothing, and returns its lease. If the owner already has a session with
	// the same non-empty key, the error is a [*KeyTakenError].
	Create(ctx context.Context, id Identity, first Commit) (Lease, error)

	// Acquire returns the session's lease, or fails at once with [ErrBusy].
	// The lease of a process that has died is free.
	Acquire(ctx context.Context, id string) (Lease, error)

	// Head returns the session's head as of its latest commit.
	Head(ctx context.Context, id string) (Head, error)

	// Wait returns once the session's [Head.Version] is above version.
	Wait(ctx context.Context, id string, version int64) error

	// Read yields the journal in order, starting just after its first skip
	// entries: Read(ctx, id, 0) yields every record.
	Read(ctx context.Context, id string, skip int) iter.Seq2[Record, error]

	// List yields the heads of the owner's sessions, or of everyone's if owner
	// is nil, starting with the one whose head changed last. For a damaged
	// session it yields an error, with a Head that has its ID, and goes on.
	List(ctx context.Context, owner *string) iter.Seq2[Head, error]
}

// A Lease is the sole right to write to one session.
// Its holder makes one call at a time.
type Lease interface {
	// Commit applies all of c or, if it fails, none of it.
	Commit(ctx context.Context, c Commit) error

	// Lost is closed if the store takes the lease away, after which no commit
	// succeeds. It is nil for a store that never does.
	Lost() <-chan struct{}

	// Delete removes the session, frees its key and ends the lease.
	Delete(ctx context.Context) error

	// Close ends the lease, if it has not ended.
	Close() error
}

// An Identity is what never changes about a stored session.
type Identity struct {
	ID    string // 32 lowercase hex digits
	Owner string
	Key   string // the retry key of its creation, or empty
}

// A Head is a session's latest metadata, and where its journal ends.
type Head struct {
	Identity
	Data    json.RawMessage // from the latest commit that had a Head
	Entries int             // how many of the records are entries
	Version int64           // rises with every commit
}

// A Record is one item of a journal.
type Record struct {
	// Entry marks a record of the public log. The others are the engine's own.
	Entry bool
	// Data is one line of JSON.
	Data json.RawMessage
}

// A Commit is one atomic change to a session. A store may keep its slices.
type Commit struct {
	Records []Record
	// Drop lists the ids of earlier blobs that nothing needs any more: see
	// [Record.Blob]. A store may remove their records, or keep them.
	Drop []string
	// Head, a JSON object on one line, replaces the head's data unless it is nil.
	Head json.RawMessage
	// Lazy lets the store return before the commit would survive a power cut.
	// It must still survive the death of the process, and becomes durable
	// with the next commit that is not lazy.
	Lazy bool
	// AtRest says that no run is in progress after this commit, which makes it
	// the time to refresh whatever the store derives from the journal.
	AtRest bool
}

// A KeyTakenError is how [Store.Create] reports that a retry key is in use.
type KeyTakenError struct {
	ID string // the session that has the key
}

func (e *KeyTakenError) Error() string { return "the key belongs to session " + e.ID }

// A GrantStore is a [Store] that also keeps each owner's grants, as opaque JSON.
// With any other store, a grant lasts only as long as its session.
type GrantStore interface {
	// PutGrant stores a grant durably, in place of any with the same id, which is 32 hex digits.
	PutGrant(ctx context.Context, owner, id string, data json.RawMessage) error
	// Grants returns the owner's grants, in any order.
	Grants(ctx context.Context, owner string) ([]json.RawMessage, error)
	// DeleteGrant removes a grant durably, if there is one.
	DeleteGrant(ctx context.Context, owner, id string) error
}

// The errors that a store shares with the engine.
var (
	ErrInvalid  = errors.New("invalid request")
	ErrConflict = errors.New("conflict")
	ErrNotFound = errors.New("no such session")
	ErrBusy     = errors.New("the session is in use by another process")
	ErrDiskFull = errors.New("the state directory's disk is full; delete sessions, or make room")
)
