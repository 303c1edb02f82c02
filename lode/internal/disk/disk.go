// Package disk lays out a state directory, measures what is in it, and frees what
// is no longer needed: old sessions' files, unused caches, and what a crash left.
// It reads sessions from their store, and loads none itself. Several processes may share a directory.
package disk

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/lode-agent/lode/lode/internal/store"
	"github.com/lode-agent/lode/lode/internal/tree"
	"github.com/lode-agent/lode/repo"
)

// The names in a state directory.
const (
	sessionsName   = "sessions"
	clonesName     = "clones"
	cacheName      = "cache"
	claimsName     = "claims"
	trashName      = "trash"
	tidiedName     = "tidied"      // its time is that of the last whole pass
	otherStoreName = "other-store" // some sessions' records are not in their directories
)

// The names in a session's directory.
const (
	checkoutName = "checkout"
	mirrorName   = "mirror.git"
	scratchName  = "scratch"
	tempName     = "tmp"
	spoolName    = "conversation.spool"
	sizeName     = "size"
	prunedName   = "pruned"
	droppedName  = "dropped" // beside pruned, if unpublished work went too
)

// A Kind says where an engine's sessions are recorded.
type Kind int

// The kinds.
const (
	InPlace   Kind = iota // in their own directories
	Elsewhere             // in a store that has no more than their records
	Roaming               // in a store that has their files too, so that those here are copies
)

// A Dir is a state directory. It is safe for concurrent use.
type Dir struct {
	path        string
	kind        Kind
	store       store.Store
	closeUnused Closer

	background sync.WaitGroup
	measuring  context.Context // outlasts the engine's context by a moment
	stop       context.CancelFunc

	mu         sync.Mutex
	unmeasured []string // the first is being measured
	caches     map[string]*cacheUse
}

// Open returns the state directory at path, which the caller must close.
func Open(path string, kind Kind, sessions store.Store, closer Closer) (*Dir, error) {
	d := &Dir{path: path, kind: kind, store: sessions, closeUnused: closer, caches: map[string]*cacheUse{}}
	if mark := d.join(otherStoreName); kind != InPlace && !exists(mark) {
		if err := os.WriteFile(mark, nil, 0o600); err != nil {
			return nil, err
		}
	}
	d.measuring, d.stop = context.WithCancel(context.Background())
	return d, nil
}

func (d *Dir) join(names ...string) string { return filepath.Join(d.path, filepath.Join(names...)) }

// Session returns a session's directory.
func (d *Dir) Session(id string) string { return d.join(sessionsName, id) }

// Scratch returns the home of a session's commands.
func (d *Dir) Scratch(id string) string { return d.join(sessionsName, id, scratchName) }

// Temp returns the directory for what a session needs only while it is open.
func (d *Dir) Temp(id string) string { return d.join(sessionsName, id, tempName) }

// Spool returns the file that has a session's conversation while it is open.
func (d *Dir) Spool(id string) string { return d.join(sessionsName, id, spoolName) }

// Clones returns where an owner's sessions share their sources' history.
func (d *Dir) Clones(owner string) string { return d.join(clonesName, tag(owner)) }

// Cache returns where an owner's sessions share what they have built.
func (d *Dir) Cache(owner string) string { return d.join(cacheName, tag(owner)) }

func tag(owner string) string {
	sum := sha256.Sum256([]byte(owner))
	return hex.EncodeToString(sum[:16])
}

// Remove removes the files of a session that has been deleted or was never stored,
// and the history that only it had.
func (d *Dir) Remove(id, owner string) error {
	err := tree.Remove(d.Session(id))
	_, _ = repo.TrimShared(d.Clones(owner), false) // or the next pass does
	return err
}

// discard takes paths away at once, and returns what is then to be removed at leisure.
func (d *Dir) discard(paths []string) (trash []string, err error) {
	_ = os.Mkdir(d.join(trashName), 0o700) // it usually exists
	for _, path := range paths {
		to := d.join(trashName, rand.Text())
		if os.Rename(path, to) == nil {
			trash = append(trash, to)
		} else { // a full disk, or another one
			err = errors.Join(err, tree.Remove(path))
		}
	}
	return trash, err
}

func removeAll(paths []string) (err error) {
	for _, path := range paths {
		err = errors.Join(err, tree.Remove(path))
	}
	return err
}

// namesIn takes a directory that cannot be read for empty.
func namesIn(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func pathsIn(dir string) (paths []string) {
	for _, name := range namesIn(dir) {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
