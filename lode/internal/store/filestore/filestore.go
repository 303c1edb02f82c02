// Package filestore keeps sessions in a directory, which several processes may share.
package filestore

import (
	"github.com/lode-agent/lode/lode/internal/store"

	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"time"

	"github.com/lode-agent/lode/lode/internal/journal"
)

// The names in a store's directory, and in a session's.
const (
	sessionsDir = "sessions"
	keysDir     = "keys"
	trashDir    = "trash"
	indexName   = "index"
	// formerIndexName is the index that the latest compaction replaced, for feeds to know it by.
	formerIndexName = "index.old"
	reserveName     = "reserve"

	journalName = "journal.jsonl"
	headName    = "session.json"
	logName     = "log.jsonl"
	lockName    = "lock"
)

// pollInterval is how often Wait looks for the commits of other processes.
const pollInterval = 100 * time.Millisecond

// A Store is a [store.Store] in a directory of a local file system, which several
// processes may share. Each session has the directory sessions/{id}. Only its
// leases and feeds hold files open, so a Store needs no closing.
type Store struct {
	dir  string
	sync func(*os.File) error // tests watch it, and make it fail
	live liveSessions
	// committing bounds the commits in progress, each of which takes a thread and a file.
	committing chan struct{}
}

// New opens the store in dir, which it creates if need be.
// The directory may be one that lode 0.5.0 wrote.
func New(dir string) (*Store, error) {
	if dir == "" {
		return nil, fmt.Errorf("%w: the file store needs a directory", store.ErrInvalid)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{dir: dir, sync: (*os.File).Sync, committing: make(chan struct{}, 64)}
	if err := s.reserve().Spend(s.prepare); err != nil {
		return nil, fmt.Errorf("open the state directory: %w", err)
	}
	_ = s.CheckRoom() // a store on a full disk can still be read
	return s, nil
}

func (s *Store) prepare() error {
	if absent(s.path(keysDir)) {
		// The keys are rebuilt with the index.
		if err := os.RemoveAll(s.path(indexName)); err != nil {
			return err
		}
	}
	for _, name := range []string{sessionsDir, keysDir, trashDir} {
		if err := s.makeDir(s.path(name)); err != nil {
			return err
		}
	}
	s.emptyTrash()
	if absent(s.path(indexName)) {
		return s.repairIndex(context.Background())
	}
	return nil
}

func (s *Store) path(name string) string { return filepath.Join(s.dir, name) }

// sessionPath returns the path of a session's file, or of its directory if name is empty.
func (s *Store) sessionPath(id, name string) string {
	return filepath.Join(s.dir, sessionsDir, id, name)
}

// exists reports whether there is such a session, be it damaged.
func (s *Store) exists(id string) bool {
	return store.ValidID(id) &&
		(!absent(s.sessionPath(id, journalName)) || !absent(s.sessionPath(id, headName)))
}

// A sessionView is a session's journal, open for reading, as of one commit.
type sessionView struct {
	source journal.Source
	state  journal.State
	close  func()
}

func (s *Store) view(id string) (sessionView, error) {
	if !store.ValidID(id) {
		return sessionView{}, store.ErrNotFound
	}
	path := s.sessionPath(id, journalName)
	file, err := os.Open(path)
	if isMissing(err) {
		// If a journal has appeared meanwhile, the old files may have been replaced.
		if v, err := s.legacyView(id); absent(path) {
			return v, err
		}
		file, err = os.Open(path)
	}
	if err != nil {
		return sessionView{}, asNotFound(err)
	}
	state, err := s.latest(id, file)
	if err != nil {
		return sessionView{}, errors.Join(err, file.Close())
	}
	return sessionView{file, state, func() { _ = file.Close() }}, nil
}

func (s *Store) latest(id string, file *os.File) (journal.State, error) {
	// The size comes first: a lease that is taken after the check may write past it.
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return journal.State{}, err
	}
	if state, held := s.live.state(id); held {
		return state, nil
	}
	state, err := journal.Latest(file, size)
	if err != nil {
		return state, err
	}
	return state, checkID(file.Name(), state.Header, id)
}

// checkID catches a session directory that was copied or renamed by hand.
func checkID(path string, h journal.Header, id string) error {
	if h.ID != id {
		return fmt.Errorf("%s belongs to session %s: give its directory that name", path, h.ID)
	}
	return nil
}

// Head implements [store.Store]. Its cost does not grow with the journal.
func (s *Store) Head(_ context.Context, id string) (store.Head, error) {
	state, held := s.live.state(id)
	if !held {
		v, err := s.view(id)
		if err != nil {
			return store.Head{}, err
		}
		defer v.close()
		state = v.state
	}
	return store.Head{
		Identity: store.Identity(state.Header),
		Data:     bytes.Clone(state.Head),
		Entries:  state.Entries,
		Version:  state.Version,
	}, nil
}

// Read implements [store.Store].
func (s *Store) Read(ctx context.Context, id string, skip int) iter.Seq2[store.Record, error] {
	return func(yield func(store.Record, error) bool) {
		v, err := s.view(id)
		if err != nil {
			yield(store.Record{}, err)
			return
		}
		defer v.close()
		for r, err := range journal.Records(v.source, v.state, skip) {
			if ctx.Err() != nil {
				yield(store.Record{}, ctx.Err())
				return
			}
			if !yield(store.Record(r), err) {
				return
			}
		}
	}
}

// Wait implements [store.Store]. It sees a commit made through s at once, and polls for others.
func (s *Store) Wait(ctx context.Context, id string, version int64) error {
	changed, stop := s.live.watch(id)
	defer stop()
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	for {
		if head, err := s.Head(ctx, id); err != nil || head.Version > version {
			return err
		}
		select {
		case <-changed:
		case <-poll.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// List implements [store.Store]. It reads a session's head only when that is asked for.
func (s *Store) List(ctx context.Context, owner *string) iter.Seq2[store.Head, error] {
	return func(yield func(store.Head, error) bool) {
		var tag string
		if owner != nil {
			tag = ownerTag(*owner)
		}
		for line, err := range s.recent(ctx) {
			if err == nil {
				err = ctx.Err()
			}
			if err != nil {
				yield(store.Head{}, err)
				return
			}
			if owner != nil && line.owner != tag && line.owner != unknownOwner {
				continue
			}
			head, err := s.Head(ctx, line.id)
			if err != nil {
				head.ID = line.id
				if owner != nil && line.owner == tag {
					head.Owner = *owner
				} else if owner != nil {
					continue // damaged, and perhaps somebody else's
				}
			}
			if errors.Is(err, store.ErrNotFound) || owner != nil && head.Owner != *owner {
				continue
			}
			if !yield(head, err) {
				return
			}
		}
	}
}
