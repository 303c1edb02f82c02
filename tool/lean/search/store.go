package search

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/lode-agent/lode/tool/lean/search/internal/segment"
)

const (
	segmentSuffix = ".segment"
	lockFile      = "lock"
	// countFile has the number of a toolchain's modules, once all are indexed.
	countFile = "modules"

	// Each edit adds a small segment. When there are too many, their modules are indexed again as one.
	smallSegment     = 64 // modules
	maxSmallSegments = 12

	keepUnused = 30 * 24 * time.Hour
)

// A store is the segments of one toolchain or project. Other processes may use
// its directory too: a file there is whole or absent, and never changes, and a
// mapped one outlasts its removal. The lock only saves them from repeating work.
type store struct {
	key string
	dir string // empty for none

	mu       sync.Mutex                  // for the workers of one sync
	segments map[string]*segment.Segment // by file name, whether or not it could be written
	whole    []shelf                     // the result of syncOnce
}

// A shelf is a segment, and which of its modules are still as they were read.
type shelf struct {
	*segment.Segment
	current []bool
}

func newStore(parent, key string) *store {
	s := &store{key: key, segments: map[string]*segment.Segment{}}
	if parent == "" {
		return s
	}
	s.dir = filepath.Join(parent, fmt.Sprintf("%x", stampOf([]byte(segment.Format+key))))
	if os.Chtimes(s.dir, time.Time{}, time.Now()) != nil {
		removeUnused(parent)
	}
	return s
}

func removeUnused(parent string) {
	entries, _ := os.ReadDir(parent) // there may be none yet
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && len(entry.Name()) == 2*len(segment.Stamp{}) && time.Since(info.ModTime()) > keepUnused {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name())) // the next new store tries again
		}
	}
}

func (s *store) close() {
	if s != nil {
		for _, seg := range s.segments {
			seg.Close()
		}
	}
}

// syncOnce is sync for modules that never change. It lists them only if it must.
func (s *store) syncOnce(ctx context.Context, d disk, list func() ([]unit, error)) ([]shelf, error) {
	if s.whole == nil && s.dir != "" {
		s.whole = s.openWhole()
	}
	if s.whole != nil {
		return s.whole, nil
	}
	units, err := list()
	if err == nil {
		s.whole, err = s.sync(ctx, d, units, nil)
	}
	if err == nil && s.dir != "" {
		s.write(countFile, []byte(strconv.Itoa(len(units))))
	}
	return s.whole, err
}

// openWhole returns the stored segments if they have every module once, or else nil.
func (s *store) openWhole() (shelves []shelf) {
	count, _ := os.ReadFile(filepath.Join(s.dir, countFile)) // there may be none
	s.openNew()
	seen, modules := map[segment.Stamp]bool{}, 0
	for _, name := range slices.Sorted(maps.Keys(s.segments)) {
		seg := s.segments[name]
		for i := range seg.Modules() {
			seen[seg.Stamp(i)], modules = true, modules+1
		}
		shelves = append(shelves, wholeShelf(seg))
	}
	if modules != len(seen) || strconv.Itoa(modules) != string(count) {
		return nil
	}
	return shelves
}

func wholeShelf(seg *segment.Segment) shelf {
	return shelf{seg, slices.Repeat([]bool{true}, seg.Modules())}
}

// openNew opens the files that are not open yet, and returns the names of those that are of no use.
func (s *store) openNew() (useless []string) {
	entries, _ := os.ReadDir(s.dir) // then all is indexed again
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == lockFile || name == countFile || s.segments[name] != nil:
		case !strings.HasSuffix(name, segmentSuffix): // a writer was killed
			useless = append(useless, name)
		default:
			if seg, err := segment.Open(filepath.Join(s.dir, name)); err == nil {
				s.segments[name] = seg
			} else if !passing(err) {
				useless = append(useless, name)
			}
		}
	}
	return useless
}

// sync indexes those of the units that no segment has, against the modules below.
func (s *store) sync(ctx context.Context, d disk, units []unit, below []shelf) ([]shelf, error) {
	if s.dir != "" && os.MkdirAll(s.dir, 0o700) == nil {
		lock := flock.New(filepath.Join(s.dir, lockFile))
		defer lock.Close()
		if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil && ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		for _, name := range s.openNew() {
			s.remove(name)
		}
	}
	shelves, missing := s.keep(units)
	b := build{disk: d, known: slices.Concat(below, shelves)}
	err := b.run(ctx, missing, func(data []byte) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		seg, err := s.add(data)
		if err == nil {
			shelves = append(shelves, wholeShelf(seg))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return shelves, nil
}

// keep removes the segments that are mostly outdated or too many. It returns the rest, and the units that they lack.
func (s *store) keep(units []unit) (shelves []shelf, missing []unit) {
	wanted := make(map[segment.Stamp]bool, len(units))
	for _, u := range units {
		wanted[u.stamp] = true
	}
	names, small := slices.Sorted(maps.Keys(s.segments)), 0
	slices.SortStableFunc(names, func(a, b string) int { return s.segments[b].Modules() - s.segments[a].Modules() })
	for _, seg := range s.segments {
		if seg.Modules() < smallSegment {
			small++
		}
	}
	for _, name := range names {
		seg, current := s.segments[name], 0
		sh := shelf{seg, make([]bool, seg.Modules())}
		for i := range sh.current {
			if sh.current[i] = wanted[seg.Stamp(i)]; sh.current[i] {
				current++
			}
		}
		if 2*current < seg.Modules() || seg.Modules() < smallSegment && small > maxSmallSegments {
			s.remove(name)
			continue
		}
		for i := range sh.current {
			delete(wanted, seg.Stamp(i))
		}
		shelves = append(shelves, sh)
	}
	return shelves, slices.DeleteFunc(slices.Clone(units), func(u unit) bool { return !wanted[u.stamp] })
}

func (s *store) add(data []byte) (seg *segment.Segment, err error) {
	name := rand.Text() + segmentSuffix
	if s.dir != "" && s.write(name, data) {
		seg, _ = segment.Open(filepath.Join(s.dir, name)) // if not, it stays in memory
	}
	if seg == nil {
		if seg, err = segment.Load(data); err != nil {
			return nil, err
		}
	}
	s.segments[name] = seg
	return seg, nil
}

// write reports whether it has stored a file. If not, the next process does the work again.
func (s *store) write(name string, data []byte) bool {
	return renameio.WriteFile(filepath.Join(s.dir, name), data, 0o600, renameio.WithTempDir(s.dir)) == nil
}

func (s *store) remove(name string) {
	if seg := s.segments[name]; seg != nil {
		seg.Close()
		delete(s.segments, name)
	}
	if s.dir != "" {
		_ = os.Remove(filepath.Join(s.dir, name)) // the next sync tries again
	}
}
