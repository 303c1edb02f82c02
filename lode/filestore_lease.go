package lode

import (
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

// fileTidyWait bounds the wait for a lock, for work that may be left undone.
const fileTidyWait = time.Second

type fileLease struct {
	store   *FileStore
	id      Identity
	lock    *flock.Flock
	journal *journal.Writer // nil once the lease has ended
	derived fileDerived
}

// Create implements [Store]. The session's directory may exist already.
func (s *FileStore) Create(ctx context.Context, id Identity, first Commit) (Lease, error) {
	if err := cmp.Or(ctx.Err(), id.storable(), first.storable()); err != nil {
		return nil, err
	}
	if err := s.checkRoom(); err != nil {
		return nil, err
	}
	dir := s.sessionPath(id.ID, "")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fileFull(err)
	}
	lock, err := s.lockSession(id.ID)
	if errors.Is(err, ErrBusy) {
		return nil, storeIDTaken(id.ID)
	} else if err != nil {
		_ = os.Remove(dir) // if it is empty
		return nil, fileFull(err)
	}
	if s.exists(id.ID) {
		return nil, errors.Join(storeIDTaken(id.ID), lock.Close())
	}
	lease, err := s.create(ctx, id, first, lock)
	if err != nil {
		// Whatever else is in the directory is the caller's.
		for _, name := range []string{fileJournalName, fileLockName, ""} {
			_ = os.Remove(s.sessionPath(id.ID, name))
		}
		_ = lock.Close()
		return nil, fileFull(err)
	}
	return lease, nil
}

// create writes the journal last, since that is what makes the session exist.
// An index line or a key that names no session counts for nothing.
func (s *FileStore) create(ctx context.Context, id Identity, first Commit, lock *flock.Flock) (Lease, error) {
	if err := s.syncDir(s.path(fileSessionsDir)); err != nil {
		return nil, err
	}
	if err := s.markRecent(ctx, id, true); err != nil {
		return nil, err
	}
	unlockKey, err := s.claimKey(ctx, id)
	if err != nil {
		return nil, err
	}
	defer unlockKey()
	data := journal.Encode(journal.Header(id), fileCommit(first))
	if err := s.writeDurably(s.sessionPath(id.ID, fileJournalName), data); err != nil {
		return nil, err
	}
	return s.openLease(id.ID, lock)
}

// Acquire implements [Store]. It checks the whole journal, and repairs what a crash left.
func (s *FileStore) Acquire(ctx context.Context, id string) (lease Lease, err error) {
	err = s.reserve().Spend(func() (err error) {
		lease, err = s.acquire(ctx, id)
		return err
	})
	return lease, fileFull(err)
}

func (s *FileStore) acquire(ctx context.Context, id string) (Lease, error) {
	if !s.exists(id) {
		return nil, ErrNotFound
	}
	lock, err := s.lockSession(id)
	if err != nil {
		return nil, err
	}
	if fileAbsent(s.sessionPath(id, fileJournalName)) {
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
func (s *FileStore) lockSession(id string) (*flock.Flock, error) {
	lock := flock.New(s.sessionPath(id, fileLockName))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fileNotFound(err)
	}
	if !locked {
		return nil, ErrBusy
	}
	return lock, nil
}

func (s *FileStore) openLease(id string, lock *flock.Flock) (Lease, error) {
	path := s.sessionPath(id, fileJournalName)
	w, err := journal.Open(path, func(f *os.File) error { return s.sync(f) })
	if err != nil {
		return nil, fileNotFound(err)
	}
	if err := fileCheckID(path, w.State().Header, id); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	l := &fileLease{store: s, id: Identity(w.State().Header), lock: lock, journal: w}
	l.derived = fileOpenDerived(s.sessionPath(id, ""), w.State())
	_ = l.derived.refresh(w) // tried again when the session next comes to rest
	s.live.publish(w.State())
	return l, nil
}

func fileCommit(c Commit) journal.Commit {
	records := make([]journal.Record, len(c.Records))
	for i, r := range c.Records {
		records[i] = journal.Record(r)
	}
	return journal.Commit{Records: records, Head: c.Head}
}

func (l *fileLease) Commit(ctx context.Context, c Commit) error {
	if l.journal == nil {
		return errStoreLeaseEnded
	}
	if err := c.storable(); err != nil {
		return err
	}
	if err := l.append(c); err != nil {
		return fileFull(err)
	}
	// The commit has happened, and the failure of what is derived cannot undo it.
	// Readers hear of it last, so that they find the derived files up to date.
	if c.Head != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), fileTidyWait)
		defer cancel()
		_ = l.store.markRecent(ctx, l.id, false)
	}
	if c.AtRest {
		_ = l.derived.refresh(l.journal)
	}
	l.store.live.publish(l.journal.State())
	return nil
}

// append draws on the reserve only for a commit that leaves the session at rest,
// so that a run on a full disk cannot go on, but can end.
func (l *fileLease) append(c Commit) error {
	write := func() error { return l.journal.Append(fileCommit(c), !c.Lazy) }
	if c.AtRest {
		return l.store.reserve().Spend(write)
	}
	return write()
}

func (l *fileLease) Lost() <-chan struct{} { return nil }

// Delete moves the directory to the trash, so that the session goes all at once.
func (l *fileLease) Delete(ctx context.Context) error {
	if l.journal == nil {
		return errStoreLeaseEnded
	}
	s := l.store
	trash := filepath.Join(s.path(fileTrashDir), l.id.ID+"-"+rand.Text())
	err := s.reserve().Spend(func() error {
		if err := s.makeDir(filepath.Dir(trash)); err != nil {
			return err
		}
		return os.Rename(s.sessionPath(l.id.ID, ""), trash)
	})
	if err != nil {
		return fileFull(err)
	}
	if err := errors.Join(s.syncDir(s.path(fileSessionsDir)), l.Close()); err != nil {
		return err
	}
	s.dropKey(ctx, l.id)
	if err := tree.Remove(trash); err != nil {
		return fmt.Errorf("the session is deleted, but some of its files remain: %w", err)
	}
	return nil
}

// emptyTrash finishes deletions that were cut off. What resists is left for the next time.
func (s *FileStore) emptyTrash() {
	entries, _ := os.ReadDir(s.path(fileTrashDir))
	for _, e := range entries {
		_ = tree.Remove(filepath.Join(s.path(fileTrashDir), e.Name()))
	}
}

func (l *fileLease) Close() error {
	if l.journal == nil {
		return nil
	}
	w := l.journal
	l.journal = nil
	l.store.live.forget(l.id.ID)
	return errors.Join(w.Close(), l.lock.Close())
}
