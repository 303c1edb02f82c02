package filestore

import (
	"github.com/lode-agent/lode/lode/internal/store"

	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/lode-agent/lode/lode/internal/journal"
	"github.com/lode-agent/lode/lode/internal/tree"
)

// tidyWait bounds the wait for a lock, for work that may be left undone.
const tidyWait = time.Second

type sessionLease struct {
	store   *Store
	id      store.Identity
	lock    *flock.Flock
	journal *journal.Writer // nil once the lease has ended
	derived derived
}

// Create implements [store.Store]. The session's directory may exist already.
func (s *Store) Create(ctx context.Context, id store.Identity, first store.Commit) (store.Lease, error) {
	if err := cmp.Or(ctx.Err(), store.CheckIdentity(id), store.CheckCommit(first)); err != nil {
		return nil, err
	}
	if err := s.CheckRoom(); err != nil {
		return nil, err
	}
	dir := s.sessionPath(id.ID, "")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, asDiskFull(err)
	}
	lock, err := s.lockSession(id.ID)
	if errors.Is(err, store.ErrBusy) {
		return nil, store.IDTaken(id.ID)
	} else if err != nil {
		_ = os.Remove(dir) // if it is empty
		return nil, asDiskFull(err)
	}
	if s.exists(id.ID) {
		return nil, errors.Join(store.IDTaken(id.ID), lock.Close())
	}
	lease, err := s.create(ctx, id, first, lock)
	if err != nil {
		// Whatever else is in the directory is the caller's.
		for _, name := range []string{journalName, lockName, ""} {
			_ = os.Remove(s.sessionPath(id.ID, name))
		}
		_ = lock.Close()
		return nil, asDiskFull(err)
	}
	return lease, nil
}

// create writes the journal last, since that is what makes the session exist.
// An index line or a key that names no session counts for nothing.
func (s *Store) create(ctx context.Context, id store.Identity, first store.Commit, lock *flock.Flock) (store.Lease, error) {
	if err := s.syncDir(s.path(sessionsDir)); err != nil {
		return nil, err
	}
	if err := s.markRecent(ctx, id, true); err != nil {
		return nil, err
	}
	unlockKey, err := s.claimKey(ctx, id)
	if err != nil {
		return nil, err
	}
	err = s.writeDurably(s.sessionPath(id.ID, journalName), journal.Encode(journal.Header(id), journalCommit(first)))
	unlockKey()
	if err != nil {
		return nil, err
	}
	s.announce(ctx, id) // a feed may have read the first line too early
	return s.openLease(id.ID, lock)
}

// announce adds a line to the index for what has happened, and so cannot be undone if that fails.
func (s *Store) announce(ctx context.Context, id store.Identity) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyWait)
	defer cancel()
	_ = s.markRecent(ctx, id, false)
}

// Acquire implements [store.Store]. It checks the whole journal, and repairs what a crash left.
func (s *Store) Acquire(ctx context.Context, id string) (lease store.Lease, err error) {
	err = s.reserve().Spend(func() (err error) {
		lease, err = s.acquire(ctx, id)
		return err
	})
	return lease, asDiskFull(err)
}

func (s *Store) acquire(ctx context.Context, id string) (store.Lease, error) {
	if !s.exists(id) {
		return nil, store.ErrNotFound
	}
	lock, err := s.lockSession(id)
	if err != nil {
		return nil, err
	}
	if absent(s.sessionPath(id, journalName)) {
		if err := s.migrate(ctx, id); err != nil {
			return nil, errors.Join(err, lock.Close())
		}
	}
	lease, err := s.openLease(id, lock)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lease, nil
}

// lockSession takes a lock that belongs to one open file, so it also excludes
// this process's other leases. Go closes that file in the programs it starts.
func (s *Store) lockSession(id string) (*flock.Flock, error) {
	lock := flock.New(s.sessionPath(id, lockName))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, asNotFound(err)
	}
	if !locked {
		return nil, store.ErrBusy
	}
	return lock, nil
}

func (s *Store) openLease(id string, lock *flock.Flock) (store.Lease, error) {
	path := s.sessionPath(id, journalName)
	w, err := journal.Open(path, func(f *os.File) error { return s.sync(f) })
	if err != nil {
		return nil, asNotFound(err)
	}
	if err := checkID(path, w.State().Header, id); err != nil {
		return nil, err
	}
	l := &sessionLease{store: s, id: store.Identity(w.State().Header), lock: lock, journal: w}
	l.derived = openDerived(s.sessionPath(id, ""), w.State())
	_ = l.derived.refresh(w) // tried again when the session next comes to rest
	s.live.publish(w.State())
	return l, nil
}

func journalCommit(c store.Commit) journal.Commit {
	records := make([]journal.Record, len(c.Records))
	for i, r := range c.Records {
		records[i] = journal.Record(r)
	}
	return journal.Commit{Records: records, Head: c.Head}
}

func (l *sessionLease) Commit(ctx context.Context, c store.Commit) error {
	if l.journal == nil {
		return store.ErrLeaseEnded
	}
	if err := store.CheckCommit(c); err != nil {
		return err
	}
	l.store.committing <- struct{}{}
	defer func() { <-l.store.committing }()
	if err := l.append(c); err != nil {
		return asDiskFull(err)
	}
	// The commit has happened, and the failure of what is derived cannot undo it.
	// Readers hear of it last, so that they find the derived files up to date.
	if c.Head != nil {
		l.store.announce(ctx, l.id)
	}
	if c.AtRest {
		_ = l.derived.refresh(l.journal)
	}
	l.store.live.publish(l.journal.State())
	return nil
}

// append draws on the reserve only for a commit that leaves the session at rest,
// so that a run on a full disk cannot go on, but can end.
func (l *sessionLease) append(c store.Commit) error {
	write := func() error { return l.journal.Append(journalCommit(c), !c.Lazy) }
	if c.AtRest {
		return l.store.reserve().Spend(write)
	}
	return write()
}

func (l *sessionLease) Lost() <-chan struct{} { return nil }

// Delete moves the directory to the trash, so that the session goes all at once.
func (l *sessionLease) Delete(ctx context.Context) error {
	if l.journal == nil {
		return store.ErrLeaseEnded
	}
	s := l.store
	trash := filepath.Join(s.path(trashDir), l.id.ID+"-"+rand.Text())
	err := s.reserve().Spend(func() error {
		if err := s.makeDir(filepath.Dir(trash)); err != nil {
			return err
		}
		return os.Rename(s.sessionPath(l.id.ID, ""), trash)
	})
	if err != nil {
		return asDiskFull(err)
	}
	if err := errors.Join(s.syncDir(s.path(sessionsDir)), l.Close()); err != nil {
		return err
	}
	s.announce(ctx, l.id)
	s.dropKey(ctx, l.id)
	if err := tree.Remove(trash); err != nil {
		return fmt.Errorf("the session is deleted, but some of its files remain: %w", err)
	}
	return nil
}

// emptyTrash finishes deletions that were cut off. What resists is left for the next time.
func (s *Store) emptyTrash() {
	entries, _ := os.ReadDir(s.path(trashDir))
	for _, e := range entries {
		_ = tree.Remove(filepath.Join(s.path(trashDir), e.Name()))
	}
}

func (l *sessionLease) Close() error {
	if l.journal == nil {
		return nil
	}
	l.journal = nil
	l.store.live.forget(l.id.ID)
	return l.lock.Close()
}
