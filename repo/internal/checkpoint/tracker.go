// Package checkpoint turns a working tree into git trees, at a cost that follows
// what changed, and keeps the latest of them within a budget.
//
// A [Tracker] remembers each file's status and hash where no command can write,
// and reads only the files whose status differs. It follows the rules of git
// add, but looks at nothing in the working tree's own repository.
//
// What the base commit lacks goes into an object directory that is not the
// mirror's. Neither a published commit nor the model's git can come to depend on
// it, so it needs no syncing, and any checkpoint but the latest can be dropped.
// Several processes may use one such directory at once.
package checkpoint

import (
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync"

	"github.com/lode-agent/lode/repo/gitignore"
)

// Why a checkpoint can fail.
var (
	ErrTooLarge = errors.New("the changes are too large")
	ErrUnstable = errors.New("a file changed while it was read")
)

// Git is what a [Tracker] asks of git, rarely.
type Git interface {
	// List returns the id of a commit's tree, and what git ls-tree -r -t -z prints for it.
	List(ctx context.Context, commit string) (tree, listing string, err error)
	// Has reports which of the objects the mirror has.
	Has(ctx context.Context, ids []string) ([]bool, error)
	// Convert gives use what git would store for each of these files of the working tree.
	Convert(ctx context.Context, base string, paths []string, use func(path string, size int64, content io.Reader) error) error
}

// Config describes a [Tracker].
type Config struct {
	Root    string // the working tree
	Project string // a directory in it that is never taken for a nested clone
	Dir     string // the tracker's own, on the same file system
	Git     Git
	// Budget returns how many bytes of disk the checkpoints may take.
	Budget func() int64
	// CheckRoom fails if so many bytes must not be written.
	CheckRoom func(bytes int64) error
}

// A Tracker takes the checkpoints of one working tree. It is safe for concurrent use.
type Tracker struct {
	Activity
	cfg Config

	mu      sync.Mutex // taken after the directory's lock
	store   store
	epoch   uint64 // of the ledger, when store was last known to be right
	base    string // the commit that root compares with
	root    entry
	current bool // root describes a checkpoint that is kept
	files   int  // in base
	unsaved int  // the work that a saved cache would spare, in files

	unreadable string // as of the last scan
}

// New returns a tracker. It does no I/O.
func New(cfg Config) *Tracker {
	return &Tracker{cfg: cfg, store: store{dir: filepath.Join(cfg.Dir, ObjectsName)}}
}

// A Request says how to take a checkpoint.
type Request struct {
	// Base is the commit whose files are the tracked ones.
	Base string
	// Excludes and Attributes are the user's own rules.
	Excludes, Attributes string
	// Limit bounds the compressed size of the changed files.
	Limit int64
	// Reported allows the tracker to look only where its [Activity] says that files were written.
	Reported bool
	// Readable means that git is to read the checkpoint. For any other, see [Tracker.Find].
	Readable bool
	// ListChanges asks for [Checkpoint.Changes].
	ListChanges bool
}

// A Checkpoint is the working tree at one moment.
type Checkpoint struct {
	Tree    string
	Changes []Change // from the base, by path
	// Unreadable names a directory whose files were taken for unchanged, if the tracker met one.
	Unreadable string
}

// Take stores the working tree, and drops the oldest checkpoints if that exceeds the budget.
func (t *Tracker) Take(ctx context.Context, req Request) (Checkpoint, error) {
	l, err := t.lock(ctx)
	if err != nil {
		return Checkpoint{}, err
	}
	defer l.unlock()
	if err := t.rebase(ctx, req.Base); err != nil {
		return Checkpoint{}, err
	}
	const attempts = 10
	if !req.Readable {
		t.store.batch.room = maxWaiting - l.last.Waiting
	}
	err = t.scan(ctx, req)
	for attempt := 1; attempt < attempts && errors.Is(err, ErrUnstable); attempt++ {
		err = t.scan(ctx, req)
	}
	latest := l.last.Tree // what a failure has stored counts too
	if err == nil {
		latest = t.root.now.id
	}
	if err := errors.Join(err, t.commit(l, latest), t.keepBudget(l)); err != nil {
		return Checkpoint{}, err
	}
	if req.Readable {
		if err := t.unpack(l); err != nil {
			return Checkpoint{}, err
		}
	}
	t.saveCache()
	taken := Checkpoint{Tree: latest.String(), Unreadable: t.unreadable}
	if req.ListChanges {
		taken.Changes = t.root.changes()
	}
	return taken, nil
}

// scan brings root up to date.
func (t *Tracker) scan(ctx context.Context, req Request) error {
	var only selection
	if req.Reported {
		if written, complete := t.takeWritten(); complete && t.current {
			only = selecting(written)
		}
	}
	t.current = false
	s, err := t.newScanner(req.Limit)
	if err != nil {
		return err
	}
	defer s.close()
	top := scope{ignore: (*gitignore.Rules)(nil).With("", req.Excludes)}.withAttributes(req.Attributes)
	if err := s.walk(ctx, &t.root, top, only); err != nil {
		return err
	}
	if asked := len(s.unconverted); asked > 0 {
		if err := s.convert(ctx, req.Base); err != nil {
			return err
		}
		if err := s.walk(ctx, &t.root, top, selecting(s.unconverted)); err != nil {
			return err
		} else if len(s.unconverted) > asked {
			return fmt.Errorf("%s: %w", s.unconverted[asked], ErrUnstable)
		}
	}
	t.current, t.unreadable = true, s.unreadable
	t.unsaved += int(s.work.Load())
	return nil
}

// A fingerprint stands for some text. Zero stands for none.
type fingerprint [8]byte

func (f fingerprint) with(text string) fingerprint {
	sum := sha1.Sum(append(f[:], text...))
	return fingerprint(sum[:])
}
