package checkpoint

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// The files in a tracker's directory, beside its objects.
const (
	lockName    = "lock"    // held by whoever adds or removes anything
	readersName = "readers" // shared by those who need objects to stay
	ledgerName  = "ledger"
	waitingName = "waiting"
	cacheName   = "cache"
	seedName    = "seed"
)

const lockPoll = 5 * time.Millisecond

func (t *Tracker) path(name string) string { return filepath.Join(t.cfg.Dir, name) }

// A ledger lists the checkpoints that are kept, oldest first. A tree is added
// after its objects, and taken off before them.
type ledger struct {
	file    *os.File
	records int64
	last    record
	unlock  func()
}

// A record is one checkpoint, and the state of the store after it.
type record struct {
	Tree    objectID // zero for none
	Bytes   int64    // of disk
	Waiting int64    // how much of the file of waiting objects is whole
	Swept   int64    // what Bytes was after objects were last removed
	Epoch   uint64   // changes whenever objects are removed
	// Boot tells whether the machine has restarted since, which may have lost any write.
	Boot fingerprint
}

const recordSize = 60

// lock gives the caller the tracker and its directory, until it unlocks the ledger.
func (t *Tracker) lock(ctx context.Context) (*ledger, error) {
	lock, err := t.acquire(ctx, lockName, (*flock.Flock).TryLockContext)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	l := &ledger{}
	l.unlock = func() {
		l.file.Close()
		t.mu.Unlock()
		_ = lock.Unlock()
	}
	err = l.open(t.path(ledgerName))
	if l.last.Epoch != t.epoch || l.last.Boot != thisBoot() {
		t.forget()
		t.epoch = l.last.Epoch
	}
	if err == nil && l.last.Boot != thisBoot() {
		err = t.repair(ctx, l)
	}
	if err != nil {
		l.unlock()
		return nil, err
	}
	return l, nil
}

// forget is for when objects may have been removed or lost.
func (t *Tracker) forget() { t.store.sizes, t.current = map[objectID]int64{}, false }

func (t *Tracker) acquire(ctx context.Context, name string, how func(*flock.Flock, context.Context, time.Duration) (bool, error)) (*flock.Flock, error) {
	lock := flock.New(t.path(name))
	_, err := how(lock, ctx, lockPoll)
	if errors.Is(err, fs.ErrNotExist) {
		// Not with its parents: the session may have been deleted.
		if err = os.Mkdir(t.cfg.Dir, 0o700); err == nil || errors.Is(err, fs.ErrExist) {
			_, err = how(lock, ctx, lockPoll)
		}
	}
	return lock, err
}

// Hold keeps every process from dropping checkpoints, until release is called.
func (t *Tracker) Hold(ctx context.Context) (release func(), err error) {
	lock, err := t.acquire(ctx, readersName, (*flock.Flock).TryRLockContext)
	return func() { _ = lock.Unlock() }, err
}

func (l *ledger) open(name string) (err error) {
	if l.file, err = os.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return err
	}
	size, err := l.file.Seek(0, io.SeekEnd)
	if l.records = size / recordSize; err != nil || l.records == 0 {
		return err
	}
	return binary.Read(io.NewSectionReader(l.file, (l.records-1)*recordSize, recordSize), binary.LittleEndian, &l.last)
}

// add appends next, unless it says nothing new.
func (l *ledger) add(next record) error {
	if next == l.last {
		return nil
	}
	next.Bytes += recordSize
	if err := binary.Write(io.NewOffsetWriter(l.file, l.records*recordSize), binary.LittleEndian, next); err != nil {
		return err
	}
	l.last = next
	l.records++
	return nil
}

// trees returns each checkpoint once, the latest first.
func (l *ledger) trees() ([]objectID, error) {
	records := make([]record, l.records)
	if err := binary.Read(io.NewSectionReader(l.file, 0, l.records*recordSize), binary.LittleEndian, records); err != nil {
		return nil, err
	}
	var trees []objectID
	seen := map[objectID]bool{{}: true}
	for _, r := range slices.Backward(records) {
		if !seen[r.Tree] {
			trees, seen[r.Tree] = append(trees, r.Tree), true
		}
	}
	return trees, nil
}

// rewrite starts a new epoch with these trees, the latest first, which take so many bytes.
func (t *Tracker) rewrite(l *ledger, trees []objectID, bytes int64) error {
	state := record{Bytes: bytes, Swept: bytes, Epoch: rand.Uint64(), Boot: thisBoot()}
	records := []record{state}
	for _, tree := range slices.Backward(trees) {
		state.Tree = tree
		records = append(records, state)
	}
	data, err := binary.Append(nil, binary.LittleEndian, records)
	if err != nil {
		return err
	}
	if err := t.replace(ledgerName, data); err != nil {
		return err
	}
	t.forget()
	t.epoch = state.Epoch
	l.file.Close()
	return l.open(t.path(ledgerName))
}

// replace writes one of the tracker's files wholly or not at all. The caller holds the lock.
func (t *Tracker) replace(name string, data []byte) error {
	temporary := t.path(name + ".new")
	if err := os.WriteFile(temporary, data, 0o600); err != nil {
		os.Remove(temporary)
		return err
	}
	return os.Rename(temporary, t.path(name))
}

// Find returns those of ids that are checkpoints which the tracker has whole, and
// those of the rest that the mirror has: each once, and in their order. Git can read them all.
func (t *Tracker) Find(ctx context.Context, ids []string) (kept, mirrored []string, err error) {
	l, err := t.lock(ctx)
	if err != nil {
		return nil, nil, err
	}
	trees, err := l.trees()
	err = errors.Join(err, t.unpack(l))
	l.unlock()
	listed, seen := map[string]bool{}, map[string]bool{}
	for _, tree := range trees {
		listed[tree.String()] = true
	}
	var rest []string
	for _, id := range ids {
		switch {
		case seen[id]:
		case listed[id]:
			kept = append(kept, id)
		default:
			rest = append(rest, id)
		}
		seen[id] = true
	}
	if err != nil || len(rest) == 0 {
		return kept, nil, err
	}
	has, err := t.cfg.Git.Has(ctx, rest)
	for i, ok := range has {
		if ok {
			mirrored = append(mirrored, rest[i])
		}
	}
	return kept, mirrored, err
}

// Import starts a new tracker off with another's checkpoints, the latest first.
// Fill must put what the mirror lacks of them in the tracker's object directory.
func (t *Tracker) Import(ctx context.Context, trees []string, fill func() error) error {
	l, err := t.lock(ctx)
	if err != nil {
		return err
	}
	defer l.unlock()
	if err := fill(); err != nil {
		return err
	}
	objects, err := t.list(l)
	if err != nil {
		return err
	}
	var bytes int64
	for _, size := range objects {
		bytes += size
	}
	ids := make([]objectID, len(trees))
	for i, tree := range trees {
		ids[i], _ = parseID(tree) // zero stands for none
	}
	return t.rewrite(l, ids, bytes)
}
