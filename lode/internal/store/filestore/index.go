package filestore

import (
	"github.com/lode-agent/lode/lode/internal/store"

	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/lode-agent/lode/lode/internal/journal"
)

// The index has a line for each change of a head, so read backwards it gives the
// sessions by recency. Its first line says how many lines it had when it was last
// compacted. Appending takes the lock shared, and replacing takes it exclusively.
const (
	indexWidth   = 64 // of every line; it divides a disk block, so no append is torn
	indexHeader  = "lode index 1 "
	indexLock    = "index.lock"
	indexBatch   = 128  // lines read at a time
	indexSlack   = 1024 // lines that may always be appended between compactions
	unknownOwner = "------------------------------"
)

var errIndex = errors.New("the index of sessions is missing or damaged")

type indexLine struct {
	id    string
	owner string // from ownerTag, or unknownOwner
}

func (l indexLine) append(buf []byte) []byte { return append(buf, l.id+" "+l.owner+"\n"...) }

func ownerTag(owner string) string {
	sum := sha256.Sum256([]byte(owner))
	return hex.EncodeToString(sum[:len(unknownOwner)/2])
}

// A indexFile is the open index.
type indexFile struct {
	*os.File
	lines     int64 // not counting the first
	compacted int64
}

func (s *Store) openIndex(flag int) (indexFile, error) {
	file, err := os.OpenFile(s.path(indexName), flag, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return indexFile{}, errIndex
	} else if err != nil {
		return indexFile{}, err
	}
	header := make([]byte, indexWidth)
	_, readErr := file.ReadAt(header, 0)
	size, seekErr := file.Seek(0, io.SeekEnd)
	compacted, parseErr := strconv.ParseInt(strings.TrimSpace(strings.TrimPrefix(string(header), indexHeader)), 10, 64)
	x := indexFile{file, size/indexWidth - 1, compacted}
	if errors.Join(readErr, seekErr, parseErr) != nil || size%indexWidth != 0 || x.lines < compacted {
		return indexFile{}, errors.Join(errIndex, file.Close())
	}
	return x, nil
}

func (x indexFile) overgrown() bool { return x.lines-x.compacted >= max(indexSlack, x.compacted/4) }

// walkIndex visits, latest first, each session that is not yet in seen, until visit returns false.
func (s *Store) walkIndex(seen map[string]bool, visit func(indexLine) bool) error {
	x, err := s.openIndex(os.O_RDONLY)
	if err != nil {
		return err
	}
	defer x.Close()
	buf := make([]byte, indexBatch*indexWidth)
	for left := x.lines; left > 0; {
		n := min(left, indexBatch)
		left -= n
		batch := buf[:n*indexWidth]
		if _, err := x.ReadAt(batch, (left+1)*indexWidth); err != nil {
			return err
		}
		for ; len(batch) > 0; batch = batch[:len(batch)-indexWidth] {
			text := batch[len(batch)-indexWidth:]
			if seen[string(text[:store.IDLength])] {
				continue
			}
			id, owner, _ := strings.Cut(string(text), " ")
			owner, ended := strings.CutSuffix(owner, "\n")
			if !ended || !store.ValidID(id) {
				return errIndex
			}
			seen[id] = true
			if !visit(indexLine{id, owner}) {
				return nil
			}
		}
	}
	return nil
}

// recent yields each indexed session once, latest first. Some may no longer exist.
func (s *Store) recent(ctx context.Context) iter.Seq2[indexLine, error] {
	return func(yield func(indexLine, error) bool) {
		seen := map[string]bool{}
		err := s.withIndex(ctx, func() error {
			return s.walkIndex(seen, func(l indexLine) bool { return yield(l, nil) })
		})
		if err != nil {
			yield(indexLine{}, err)
		}
	}
}

// withIndex calls use, and again after a repair if it finds the index wanting.
func (s *Store) withIndex(ctx context.Context, use func() error) error {
	if err := use(); !errors.Is(err, errIndex) {
		return err
	}
	if err := s.repairIndex(ctx); err != nil {
		return err
	}
	return use()
}

// markRecent moves a session to the front. A session's first line must be
// durable, or it might never be listed; later ones affect only the order.
func (s *Store) markRecent(ctx context.Context, id store.Identity, durable bool) error {
	var overgrown bool
	err := s.withIndex(ctx, func() error {
		unlock, err := lockFile(ctx, s.path(indexLock), (*flock.Flock).TryRLockContext)
		if err != nil {
			return err
		}
		defer unlock()
		x, err := s.openIndex(os.O_RDWR | os.O_APPEND)
		if err != nil {
			return err
		}
		defer x.Close()
		overgrown = x.overgrown()
		_, err = x.Write(indexLine{id.ID, ownerTag(id.Owner)}.append(nil))
		if err == nil && durable {
			err = s.sync(x.File)
		}
		return err
	})
	if overgrown {
		// If the lock is busy or this fails, the next append tries again.
		lock := flock.New(s.path(indexLock))
		if locked, _ := lock.TryLock(); locked {
			_ = s.rewriteIndex(context.WithoutCancel(ctx))
			_ = lock.Close()
		}
	}
	return err
}

func (s *Store) repairIndex(ctx context.Context) error {
	unlock, err := lockFile(ctx, s.path(indexLock), (*flock.Flock).TryLockContext)
	if err != nil {
		return err
	}
	defer unlock()
	// Once begun it is finished: the next caller would have to start afresh.
	return s.rewriteIndex(context.WithoutCancel(ctx))
}

// rewriteIndex leaves one line for each session. The caller holds the lock exclusively.
func (s *Store) rewriteIndex(ctx context.Context) error {
	var lines []indexLine
	err := s.walkIndex(map[string]bool{}, func(l indexLine) bool {
		// A session that is being created has a directory, but no journal yet.
		if !absent(s.sessionPath(l.id, "")) {
			lines = append(lines, l)
		}
		return true
	})
	// Without the link, feeds start afresh.
	_ = os.Remove(s.path(formerIndexName))
	if errors.Is(err, errIndex) {
		lines, err = s.scanSessions(ctx)
	} else {
		_ = os.Link(s.path(indexName), s.path(formerIndexName))
	}
	if err != nil {
		return err
	}
	buf := fmt.Appendf(nil, "%-*s\n", indexWidth-1, indexHeader+strconv.Itoa(len(lines)))
	for _, l := range slices.Backward(lines) {
		buf = l.append(buf)
	}
	return s.writeDurably(s.path(indexName), buf)
}

// scanSessions finds every session, the last written first, and restores its key.
func (s *Store) scanSessions(ctx context.Context) ([]indexLine, error) {
	entries, err := os.ReadDir(s.path(sessionsDir))
	if err != nil {
		return nil, err
	}
	var lines []indexLine
	written := map[string]time.Time{}
	for _, e := range entries {
		line := indexLine{e.Name(), unknownOwner}
		if !store.ValidID(line.id) {
			continue
		}
		if id, err := s.identity(line.id); err == nil {
			line.owner = ownerTag(id.Owner)
			if err := s.restoreKey(ctx, id); err != nil {
				return nil, err
			}
		}
		for _, name := range []string{journalName, headName} {
			if info, err := os.Stat(s.sessionPath(line.id, name)); err == nil {
				written[line.id] = info.ModTime()
				break
			}
		}
		lines = append(lines, line)
	}
	slices.SortStableFunc(lines, func(a, b indexLine) int { return written[b.id].Compare(written[a.id]) })
	return lines, nil
}

// identity reads no more of a session than says whose it is.
func (s *Store) identity(id string) (store.Identity, error) {
	file, err := os.Open(s.sessionPath(id, journalName))
	if err != nil {
		identity, _, err := s.legacyHead(id)
		return identity, err
	}
	defer file.Close()
	h, err := journal.ReadHeader(file)
	if err != nil {
		return store.Identity{}, err
	}
	return store.Identity(h), checkID(file.Name(), h, id)
}
