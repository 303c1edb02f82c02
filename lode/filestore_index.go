package lode

import (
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
	fileIndexWidth   = 64 // of every line; it divides a disk block, so no append is torn
	fileIndexHeader  = "lode index 1 "
	fileIndexLock    = "index.lock"
	fileIndexBatch   = 128  // lines read at a time
	fileIndexSlack   = 1024 // lines that may always be appended between compactions
	fileUnknownOwner = "------------------------------"
)

var errFileIndex = errors.New("the index of sessions is missing or damaged")

type fileIndexLine struct {
	id    string
	owner string // from fileOwnerTag, or fileUnknownOwner
}

func (l fileIndexLine) append(buf []byte) []byte { return append(buf, l.id+" "+l.owner+"\n"...) }

func fileOwnerTag(owner string) string {
	sum := sha256.Sum256([]byte(owner))
	return hex.EncodeToString(sum[:len(fileUnknownOwner)/2])
}

// A fileIndex is the open index.
type fileIndex struct {
	*os.File
	lines     int64 // not counting the first
	compacted int64
}

func (s *FileStore) openIndex(flag int) (fileIndex, error) {
	file, err := os.OpenFile(s.path(fileIndexName), flag, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return fileIndex{}, errFileIndex
	} else if err != nil {
		return fileIndex{}, err
	}
	header := make([]byte, fileIndexWidth)
	_, readErr := file.ReadAt(header, 0)
	size, seekErr := file.Seek(0, io.SeekEnd)
	compacted, parseErr := strconv.ParseInt(strings.TrimSpace(strings.TrimPrefix(string(header), fileIndexHeader)), 10, 64)
	x := fileIndex{file, size/fileIndexWidth - 1, compacted}
	if errors.Join(readErr, seekErr, parseErr) != nil || size%fileIndexWidth != 0 || x.lines < compacted {
		return fileIndex{}, errors.Join(errFileIndex, file.Close())
	}
	return x, nil
}

func (x fileIndex) overgrown() bool { return x.lines-x.compacted >= max(fileIndexSlack, x.compacted/4) }

// walkIndex visits, latest first, each session that is not yet in seen, until visit returns false.
func (s *FileStore) walkIndex(seen map[string]bool, visit func(fileIndexLine) bool) error {
	x, err := s.openIndex(os.O_RDONLY)
	if err != nil {
		return err
	}
	defer x.Close()
	buf := make([]byte, fileIndexBatch*fileIndexWidth)
	for left := x.lines; left > 0; {
		n := min(left, fileIndexBatch)
		left -= n
		batch := buf[:n*fileIndexWidth]
		if _, err := x.ReadAt(batch, (left+1)*fileIndexWidth); err != nil {
			return err
		}
		for ; len(batch) > 0; batch = batch[:len(batch)-fileIndexWidth] {
			text := batch[len(batch)-fileIndexWidth:]
			if seen[string(text[:storeIDLength])] {
				continue
			}
			id, owner, _ := strings.Cut(string(text), " ")
			owner, ended := strings.CutSuffix(owner, "\n")
			if !ended || !storeValidID(id) {
				return errFileIndex
			}
			seen[id] = true
			if !visit(fileIndexLine{id, owner}) {
				return nil
			}
		}
	}
	return nil
}

// recent yields each indexed session once, latest first. Some may no longer exist.
func (s *FileStore) recent(ctx context.Context) iter.Seq2[fileIndexLine, error] {
	return func(yield func(fileIndexLine, error) bool) {
		seen := map[string]bool{}
		err := s.withIndex(ctx, func() error {
			return s.walkIndex(seen, func(l fileIndexLine) bool { return yield(l, nil) })
		})
		if err != nil {
			yield(fileIndexLine{}, err)
		}
	}
}

// withIndex calls use, and again after a repair if it finds the index wanting.
func (s *FileStore) withIndex(ctx context.Context, use func() error) error {
	if err := use(); !errors.Is(err, errFileIndex) {
		return err
	}
	if err := s.repairIndex(ctx); err != nil {
		return err
	}
	return use()
}

// markRecent moves a session to the front. A session's first line must be
// durable, or it might never be listed; later ones affect only the order.
func (s *FileStore) markRecent(ctx context.Context, id Identity, durable bool) error {
	var overgrown bool
	err := s.withIndex(ctx, func() error {
		unlock, err := fileLock(ctx, s.path(fileIndexLock), (*flock.Flock).TryRLockContext)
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
		_, err = x.Write(fileIndexLine{id.ID, fileOwnerTag(id.Owner)}.append(nil))
		if err == nil && durable {
			err = s.sync(x.File)
		}
		return err
	})
	if overgrown {
		// If the lock is busy or this fails, the next append tries again.
		lock := flock.New(s.path(fileIndexLock))
		if locked, _ := lock.TryLock(); locked {
			_ = s.rewriteIndex(context.WithoutCancel(ctx))
			_ = lock.Close()
		}
	}
	return err
}

func (s *FileStore) repairIndex(ctx context.Context) error {
	unlock, err := fileLock(ctx, s.path(fileIndexLock), (*flock.Flock).TryLockContext)
	if err != nil {
		return err
	}
	defer unlock()
	// Once begun it is finished: the next caller would have to start afresh.
	return s.rewriteIndex(context.WithoutCancel(ctx))
}

// rewriteIndex leaves one line for each session. The caller holds the lock exclusively.
func (s *FileStore) rewriteIndex(ctx context.Context) error {
	var lines []fileIndexLine
	err := s.walkIndex(map[string]bool{}, func(l fileIndexLine) bool {
		// A session that is being created has a directory, but no journal yet.
		if !fileAbsent(s.sessionPath(l.id, "")) {
			lines = append(lines, l)
		}
		return true
	})
	if errors.Is(err, errFileIndex) {
		lines, err = s.scanSessions(ctx)
	}
	if err != nil {
		return err
	}
	buf := fmt.Appendf(nil, "%-*s\n", fileIndexWidth-1, fileIndexHeader+strconv.Itoa(len(lines)))
	for _, l := range slices.Backward(lines) {
		buf = l.append(buf)
	}
	return s.writeDurably(s.path(fileIndexName), buf)
}

// scanSessions finds every session, the last written first, and restores its key.
func (s *FileStore) scanSessions(ctx context.Context) ([]fileIndexLine, error) {
	entries, err := os.ReadDir(s.path(fileSessionsDir))
	if err != nil {
		return nil, err
	}
	var lines []fileIndexLine
	written := map[string]time.Time{}
	for _, e := range entries {
		line := fileIndexLine{e.Name(), fileUnknownOwner}
		if !storeValidID(line.id) {
			continue
		}
		if id, err := s.identity(line.id); err == nil {
			line.owner = fileOwnerTag(id.Owner)
			if err := s.restoreKey(ctx, id); err != nil {
				return nil, err
			}
		}
		for _, name := range []string{fileJournalName, fileHeadName} {
			if info, err := os.Stat(s.sessionPath(line.id, name)); err == nil {
				written[line.id] = info.ModTime()
				break
			}
		}
		lines = append(lines, line)
	}
	slices.SortStableFunc(lines, func(a, b fileIndexLine) int { return written[b.id].Compare(written[a.id]) })
	return lines, nil
}

// identity reads no more of a session than says whose it is.
func (s *FileStore) identity(id string) (Identity, error) {
	file, err := os.Open(s.sessionPath(id, fileJournalName))
	if err != nil {
		identity, _, err := s.legacyHead(id)
		return identity, err
	}
	defer file.Close()
	h, err := journal.ReadHeader(file)
	if err != nil {
		return Identity{}, err
	}
	return Identity(h), fileCheckID(file.Name(), h, id)
}
