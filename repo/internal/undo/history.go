// Package undo records what each run changes in a directory, and puts it back.
//
// A [History] has an index of the directory, and a copy of each file's exact bytes.
// It compares the two whenever the author of changes alters, as when a call
// starts or ends, so it tells a run's changes from the user's. It runs no git in
// the directory, and knows nothing of its index, refs or filters.
package undo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/lode-agent/lode/repo/internal/checkpoint"
)

// The names in a history's directory.
const (
	objectsName = "objects"
	journalName = "journal"
	aliveName   = "alive"
)

// scanTimeout bounds a comparison that must be made even if its caller has given up.
const scanTimeout = 2 * time.Minute

// Config describes a [History].
type Config struct {
	Root string // the directory whose files change
	Dir  string // the history's own, whose parent exists
	// InPlace means that Root is the user's.
	InPlace bool
	// ReadOnly means that another process may be recording. Only [History.Trees] works.
	ReadOnly bool

	Survey func(context.Context) (*Survey, error)
	// IsSecret, unless nil, tells by a path whether a file must not be copied.
	IsSecret func(path string) bool
	// Fetch, unless nil, gives use the content of those blobs that it has.
	Fetch func(ctx context.Context, ids []checkpoint.ID, use func(content []byte) error) error
	// Merge applies the changes from base to theirs to ours, if none is near one of ours.
	Merge func(ctx context.Context, base, ours, theirs []byte) (merged []byte, clean bool, err error)
	// Budget returns how many bytes of the directory's files may be copied.
	Budget func() int64
	// CheckRoom fails if so many bytes must not be written.
	CheckRoom func(bytes int64) error
}

// A History is the record of one directory. It is safe for concurrent use.
type History struct {
	cfg     Config
	objects *checkpoint.Objects
	writes  writes

	mu      sync.Mutex
	loaded  bool
	journal journal
	state
	survey    *Survey // kept for the length of a run
	crowded   bool    // the directory has too many files to try again
	stopAlive func()  // nil unless the run is the author, and the user may be at work too

	running  bool
	attended bool        // the user may change files during the run
	touched  bool        // the run has made a call since it started or went on
	calls    int         // the run's, in progress
	callers  int         // other calls in progress
	asides   int         // changes in progress that are not the session's own
	jobs     map[int]int // how many are running, by the run that started them
}

// New returns a history. It does no I/O.
func New(cfg Config) *History {
	h := &History{cfg: cfg, jobs: map[int]int{}, attended: cfg.InPlace}
	h.objects = checkpoint.NewObjects(h.ObjectsDir())
	h.journal = journal{path: h.path(journalName), temp: h.ObjectsDir()}
	return h
}

func (h *History) path(name string) string { return filepath.Join(h.cfg.Dir, name) }

// ObjectsDir returns a directory that git can use as an alternate.
func (h *History) ObjectsDir() string { return h.path(objectsName) }

// StartRun notes that a run starts, or that the last one goes on after a question.
func (h *History) StartRun(ctx context.Context, continues, attended bool) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.load(ctx); err != nil {
		return err
	}
	h.running, h.attended, h.survey = true, attended || h.cfg.InPlace, nil
	if len(h.jobs) > 0 {
		h.cut(ctx, nil)
	}
	if !continues && (h.Scanned || !h.Current.isEmpty()) {
		h.record(step{NewRun: true, Author: h.Author})
		h.settle(ctx, nil)
	}
	return nil
}

// EndRun notes that the run has ended or waits, and returns the files that it has
// changed, and why there may be others.
func (h *History) EndRun(ctx context.Context) (paths []string, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.running {
		return nil, nil
	}
	h.running, h.touched = false, false
	h.settle(ctx, nil)
	h.survey = nil
	h.tidy()
	for _, path := range slices.Sorted(maps.Keys(h.Current.Changes)) {
		if c := h.Current.Changes[path][0]; c.isOfFile() {
			paths = append(paths, path)
		}
	}
	if h.Current.Failure != "" {
		err = errors.New(h.Current.Failure)
	}
	return paths, err
}

// isOfFile reports whether c is more than a directory's coming or going.
func (c change) isOfFile() bool {
	return c.Before.exists() && !c.Before.isDir() || c.After.exists() && !c.After.isDir()
}

// A Call describes something that may change files.
type Call struct {
	OfRun bool
	// ReportsWrites means that each change is told to [History.Wrote] or [History.Changing].
	ReportsWrites bool
}

// Call puts the changes until done down to c.
func (h *History) Call(ctx context.Context, c Call) (done func()) {
	if !c.OfRun && !h.cfg.InPlace {
		return func() {}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.load(ctx) != nil {
		return func() {}
	}
	count := &h.callers
	if c.OfRun {
		count, h.touched = &h.calls, true
	}
	alone := h.Author == byUser
	if *count++; h.Author != h.author() {
		h.cutUntil(ctx, nil)
	}
	written := h.writes.begin(c.ReportsWrites && alone)
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		*count--
		h.settle(ctx, written())
	}
}

// Job notes that a command runs in the background until done.
func (h *History) Job(ctx context.Context) (done func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.Scanned {
		return func() {}
	}
	number := h.Current.Number
	h.jobs[number]++
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.jobs[number]--; h.jobs[number] == 0 {
			delete(h.jobs, number)
		}
		h.settle(ctx, nil)
	}
}

// Aside keeps the changes until done out of the run's, as when others' commits are merged.
func (h *History) Aside(ctx context.Context) (done func()) {
	count := func(delta int) {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.asides += delta; h.load(ctx) == nil {
			h.settle(ctx, nil)
		}
	}
	count(1)
	return func() { count(-1) }
}

// Published notes a commit, which no undo takes back.
func (h *History) Published(ctx context.Context, commit string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.load(ctx) == nil && h.Scanned {
		h.record(step{Published: commit, Author: h.Author})
	}
}

// author returns who is taken to be changing files now.
func (h *History) author() author {
	switch {
	case h.asides > 0:
		return byUser
	case h.calls > 0, h.running && h.jobs[h.Current.Number] > 0:
		return byRun
	case !h.attended && (h.touched || len(h.jobs) > 0): // nobody else is there, so a call needs no comparison of its own
		return byRun
	case h.callers > 0:
		return byCaller
	case len(h.jobs) > 0:
		return byEither
	}
	return byUser
}

// settle makes a cut if the author is no longer the same.
func (h *History) settle(ctx context.Context, only map[string]bool) {
	if h.Author != h.author() {
		h.cut(ctx, only)
	}
}

// cut is cutUntil for one that is made even if ctx has ended.
func (h *History) cut(ctx context.Context, only map[string]bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), scanTimeout)
	defer cancel()
	h.cutUntil(ctx, only)
}

// cutUntil puts what has changed since the last cut down to its author. If only is
// not nil, other paths are the user's. A failure is kept for the report of an undo.
func (h *History) cutUntil(ctx context.Context, only map[string]bool) {
	next := h.author()
	st, err := h.compare(ctx, func(c change, _ file) author {
		if only != nil && !only[c.Path] {
			return byUser
		}
		return h.Author
	})
	if h.Author == byRun {
		st.Changes = append(st.Changes, h.writtenOutOfSight(only)...)
	}
	if st.Author = next; err != nil {
		if st.Author = byEither; h.Author == byUser && ctx.Err() != nil { // the call will not start
			return
		} else if h.Author == byRun || next == byRun {
			st.Failure = err.Error()
		}
	}
	if st.Author == byRun && h.attended && h.stopAlive == nil {
		if h.stopAlive, err = markAlive(h.path(aliveName)); err != nil {
			_ = os.Remove(h.path(aliveName)) // it is out of date
		}
	}
	h.record(st)
	if st.Author != byRun && h.stopAlive != nil {
		h.stopAlive()
		h.stopAlive = nil
		_ = os.Remove(h.path(aliveName))
	}
}

// writtenOutOfSight returns a change for each directory that is not looked into, and that a call says it wrote to.
func (h *History) writtenOutOfSight(written map[string]bool) (changes []change) {
	for path := range written {
		if v := h.Index[path].Version; v.isClosed() {
			changes = append(changes, change{Path: path, Before: v, After: version{Mode: v.Mode}})
		}
	}
	return changes
}

// compare returns the step that brings the index up to date.
func (h *History) compare(ctx context.Context, by func(c change, now file) author) (st step, err error) {
	for _, dir := range []string{h.cfg.Dir, h.ObjectsDir()} { // not with its parents: the session may have been deleted
		if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return st, err
		}
	}
	s, err := h.scan(ctx)
	if err != nil {
		return st, fmt.Errorf("read the files: %w", err)
	}
	st = step{Scanned: true, Updates: s.updates, Added: s.added}
	for _, c := range s.changes {
		who := by(c, s.updates[c.Path])
		if who == byRun {
			st.Changes = append(st.Changes, c)
		} else if who == byEither && c.isOfFile() {
			st.Unsure = append(st.Unsure, c.Path)
		}
		if who != byUser && h.cfg.InPlace && c.isOfFile() {
			st.Own = append(st.Own, c)
		}
	}
	return st, nil
}

// record takes a step. If it cannot be stored, the next one stores all.
func (h *History) record(st step) {
	if h.apply(st); !h.cfg.ReadOnly {
		_ = h.journal.append(&h.state, st)
	}
}

// load reads the journal, once, and takes in what a crash has cut off.
func (h *History) load(ctx context.Context) (err error) {
	if h.loaded {
		return nil
	} else if h.state, err = h.journal.read(); err != nil {
		return err
	}
	if h.Author != byUser && !h.cfg.ReadOnly {
		if err := h.recover(ctx); ctx.Err() != nil {
			return context.Cause(ctx)
		} else if err != nil {
			h.record(step{Failure: err.Error(), Author: byEither})
		}
	}
	h.loaded = true
	return nil
}

// recover puts down to the last author what changed while the last process lived.
func (h *History) recover(ctx context.Context) error {
	alive, unknown := os.Stat(h.path(aliveName))
	var later []string
	st, err := h.compare(ctx, func(c change, now file) author {
		if unknown == nil && now.Status.Changed > alive.ModTime().UnixNano() {
			later = append(later, c.Path)
			return byUser
		}
		return h.Author
	})
	if err == nil {
		st.Unsure = append(st.Unsure, later...)
		h.record(st)
		_ = os.Remove(h.path(aliveName))
	}
	return err
}
