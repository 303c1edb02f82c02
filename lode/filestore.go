package lode

import (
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
	fileSessionsDir = "sessions"
	fileKeysDir     = "keys"
	fileTrashDir    = "trash"
	fileIndexName   = "index"
	fileReserveName = "reserve"

	fileJournalName = "journal.jsonl"
	fileHeadName    = "session.json"
	fileLogName     = "log.jsonl"
	fileLockName    = "lock"
)

// filePollInterval is how often Wait looks for the commits of other processes.
const filePollInterval = 100 * time.Millisecond

// A FileStore is a [Store] in a directory of a local file system, which several
// processes may share. Each session has the directory sessions/{id}. Only its
// leases hold files open, so a FileStore needs no closing.
type FileStore struct {
	dir  string
	sync func(*os.File) error // tests watch it, and make it fail
	live fileLive
}

// NewFileStore opens the store in dir, which it creates if need be.
// The directory may be one that lode 0.5.0 wrote.
func NewFileStore(dir string) (*FileStore, error) {
	if dir == "" {
		return nil, fmt.Errorf("%w: the file store needs a directory", ErrInvalid)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &FileStore{dir: dir, sync: (*os.File).Sync}
	if err := s.reserve().Spend(s.prepare); err != nil {
		return nil, fmt.Errorf("open the state directory: %w", err)
	}
	_ = s.checkRoom() // a store on a full disk can still be read
	return s, nil
}

func (s *FileStore) prepare() error {
	if fileAbsent(s.path(fileKeysDir)) {
		// The keys are rebuilt with the index.
		if err := os.RemoveAll(s.path(fileIndexName)); err != nil {
			return err
		}
	}
	for _, name := range []string{fileSessionsDir, fileKeysDir, fileTrashDir} {
		if err := s.makeDir(s.path(name)); err != nil {
			return err
		}
	}
	s.emptyTrash()
	if fileAbsent(s.path(fileIndexName)) {
		return s.repairIndex(context.Background())
	}
	return nil
}

func (s *FileStore) path(name string) string { return filepath.Join(s.dir, name) }

// sessionPath returns the path of a session's file, or of its directory if name is empty.
func (s *FileStore) sessionPath(id, name string) string {
	return filepath.Join(s.dir, fileSessionsDir, id, name)
}

// exists reports whether there is such a session, be it damaged.
func (s *FileStore) exists(id string) bool {
	return storeValidID(id) &&
		(!fileAbsent(s.sessionPath(id, fileJournalName)) || !fileAbsent(s.sessionPath(id, fileHeadName)))
}

// A fileView is a session's journal, open for reading, as of one commit.
type fileView struct {
	source journal.Source
	state  journal.State
	close  func()
}

func (s *FileStore) view(id string) (fileView, error) {
	if !storeValidID(id) {
		return fileView{}, ErrNotFound
	}
	path := s.sessionPath(id, fileJournalName)
	file, err := os.Open(path)
	if fileMissing(err) {
		// If a journal has appeared meanwhile, the old files may have been replaced.
		if v, err := s.legacyView(id); fileAbsent(path) {
			return v, err
		}
		file, err = os.Open(path)
	}
	if err != nil {
		return fileView{}, fileNotFound(err)
	}
	state, err := s.latest(id, file)
	if err != nil {
		return fileView{}, errors.Join(err, file.Close())
	}
	return fileView{file, state, func() { _ = file.Close() }}, nil
}

func (s *FileStore) latest(id string, file *os.File) (journal.State, error) {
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
	return state, fileCheckID(file.Name(), state.Header, id)
}

// fileCheckID catches a session directory that was copied or renamed by hand.
func fileCheckID(path string, h journal.Header, id string) error {
	if h.ID != id {
		return fmt.Errorf("%s belongs to session %s: give its directory that name", path, h.ID)
	}
	return nil
}

// Head implements [Store]. Its cost does not grow with the journal.
func (s *FileStore) Head(_ context.Context, id string) (Head, error) {
	state, held := s.live.state(id)
	if !held {
		v, err := s.view(id)
		if err != nil {
			return Head{}, err
		}
		defer v.close()
		state = v.state
	}
	return Head{
		Identity: Identity(state.Header),
		Data:     bytes.Clone(state.Head),
		Entries:  state.Entries,
		Version:  state.Version,
	}, nil
}

// Read implements [Store].
func (s *FileStore) Read(ctx context.Context, id string, skip int) iter.Seq2[Record, error] {
	return func(yield func(Record, error) bool) {
		v, err := s.view(id)
		if err != nil {
			yield(Record{}, err)
			return
		}
		defer v.close()
		for r, err := range journal.Records(v.source, v.state, skip) {
			if ctx.Err() != nil {
				yield(Record{}, ctx.Err())
				return
			}
			if !yield(Record(r), err) {
				return
			}
		}
	}
}

// Wait implements [Store]. It sees a commit made through s at once, and polls for others.
func (s *FileStore) Wait(ctx context.Context, id string, version int64) error {
	changed, stop := s.live.watch(id)
	defer stop()
	poll := time.NewTicker(filePollInterval)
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

// List implements [Store]. It reads a session's head only when that is asked for.
func (s *FileStore) List(ctx context.Context, owner *string) iter.Seq2[Head, error] {
	return func(yield func(Head, error) bool) {
		var tag string
		if owner != nil {
			tag = fileOwnerTag(*owner)
		}
		for line, err := range s.recent(ctx) {
			if err == nil {
				err = ctx.Err()
			}
			if err != nil {
				yield(Head{}, err)
				return
			}
			if owner != nil && line.owner != tag && line.owner != fileUnknownOwner {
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
			if errors.Is(err, ErrNotFound) || owner != nil && head.Owner != *owner {
				continue
			}
			if !yield(head, err) {
				return
			}
		}
	}
}
