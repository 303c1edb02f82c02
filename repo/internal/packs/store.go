package packs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// The files of a store, beside its packs.
const (
	indexName     = "index.json"
	lockName      = "lock"       // held to change the store
	firstLockName = "first.lock" // held by whoever fetches for an empty store
)

const (
	lockRetry = 10 * time.Millisecond
	// firstWait is short because the first fetch may hang, for a reason of its own.
	firstWait = 30 * time.Second
)

// A Store has the packs of one source. Any number of processes may use it.
type Store struct {
	dir string
	// Copies makes files come and go as copies, for a mirror whose readers could change their modes.
	Copies bool
}

// In returns the store of the source that key identifies, among those in dir.
func In(dir, key string) Store {
	sum := sha256.Sum256([]byte(key))
	return Store{dir: filepath.Join(dir, hex.EncodeToString(sum[:16]))}
}

// Index takes what it cannot read for empty.
func (s Store) Index() (x Index) {
	data, err := os.ReadFile(filepath.Join(s.dir, indexName))
	if err != nil || json.Unmarshal(data, &x) != nil {
		return nil
	}
	return x
}

func (s Store) write(x Index) error {
	data, err := json.Marshal(x)
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(s.dir, indexName), data, 0o600, renameio.WithTempDir(s.dir))
}

// Take puts the chain's packs in a mirror's pack directory. It stops at one that
// is missing or damaged, and returns those before.
func (s Store) Take(chain Chain, dir string) Chain {
	for i, p := range chain {
		if s.place(p, s.dir, dir, verify) != nil {
			return chain[:i:i]
		}
	}
	return chain
}

// AwaitFirst keeps clones that start together from all downloading the history:
// if the store is empty one goes ahead, and the others wait a while for its done.
func (s Store) AwaitFirst(ctx context.Context) (done func()) {
	if len(s.Index()) > 0 || os.MkdirAll(s.dir, 0o700) != nil {
		return func() {}
	}
	lock := flock.New(filepath.Join(s.dir, firstLockName))
	if first, err := lock.TryLock(); first || err != nil {
		return func() { _ = lock.Close() }
	}
	ctx, cancel := context.WithTimeout(ctx, firstWait)
	defer cancel()
	_, _ = lock.TryRLockContext(ctx, lockRetry)
	_ = lock.Close()
	return func() {}
}

// A Writer is the sole right to change a store.
type Writer struct {
	store Store
	lock  *flock.Flock // nil if it could not be had
}

// Lock waits so long for that right. Without it, the Writer adds nothing.
func (s Store) Lock(ctx context.Context, wait time.Duration) Writer {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	_ = os.MkdirAll(s.dir, 0o700) // or the lock fails
	lock := flock.New(filepath.Join(s.dir, lockName))
	if locked, _ := lock.TryLockContext(ctx, lockRetry); !locked {
		return Writer{}
	}
	return Writer{s, lock}
}

// Unlock gives the right up.
func (w Writer) Unlock() {
	if w.lock != nil {
		_ = w.lock.Close()
	}
}

// Add offers other mirrors a pack that git has just written in dir.
func (w Writer) Add(p Pack, dir string) error {
	if w.lock == nil {
		return errors.New("the store is not locked")
	}
	s := w.store
	if err := s.place(p, dir, s.dir, nil); err != nil {
		return err
	}
	// One with the same tip was damaged, or had lost its parent.
	others := slices.DeleteFunc(s.Index(), func(old Pack) bool { return old.Tip == p.Tip })
	return s.write(append(others, p))
}
