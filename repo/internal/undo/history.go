// Package undo records what each run changes in a directory, and puts it back.
//
// A [History] has an index of the directory, and a copy of each file's exact bytes.
// It compares the two whenever the author of changes alters, as when a call
// starts or ends, and is told which paths the session writes in between. So it tells
// a run's changes from the user's. It runs no git in the directory, and knows nothing
// of its index, refs or filters.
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
	objectsName  = "objects"
	journalName  = "journal"
	aliveName    = "alive"
	replacedName = "replaced"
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
	cfg        Config
	objects    *checkpoint.Objects
	unreported unreported

	mu      sync.Mutex
	loaded  bool
	journal journal
	state
	survey    *Survey        // kept for the length of a run
	crowded   bool           // the directory has too many files to try again
	stopAlive func()         // nil unless the run is the author, and the user may be at work too
	open      map[string]int // how many commands may be writing each path
	copied    int64          // bytes copied since the last cut, other than by a scan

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
	h := &History{cfg: cfg, jobs: map[int]int{}, open: map[string]int{}, attended: cfg.InPlace}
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
		h.cut(ctx)
	}
	if !continues && (h.Scanned || !h.Current.isEmpty()) {
		h.record(step{NewRun: true, Author: h.Author})
		h.settle(ctx)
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
	h.settle(ctx)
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
	// ReportsWrites means that each change is told to [History.Writing], [History.Wrote] or [History.Changing].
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
	if h.calls+h.callers+len(h.jobs) == 0 {
		h.unreported.forget() // what runs between calls is a language server, which writes no sources
	}
	count := &h.callers
	if c.OfRun {
		count, h.touched = &h.calls, true
	}
	if *count++; h.Author != h.author() {
		h.cutUntil(ctx)
	} else if h.cfg.InPlace { // a job is running, but each call still starts from the files as they are
		h.cut(ctx)
	}
	reported := func() {}
	if !c.ReportsWrites {
		reported = h.unreported.begin()
		if h.cfg.InPlace {
			h.goBlind()
		}
	}
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		reported()
		if *count--; h.Author != h.author() || h.cfg.InPlace {
			h.cut(ctx)
		}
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
		h.settle(ctx)
	}
}

// Aside keeps the changes until done out of the run's, as when others' commits are merged.
func (h *History) Aside(ctx context.Context) (done func()) {
	count := func(delta int) {
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.asides += delta; h.load(ctx) == nil {
			h.settle(ctx)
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
func (h *History) settle(ctx context.Context) {
	if h.Author != h.author() {
		h.cut(ctx)
	}
}

// cut is cutUntil for one that is made even if ctx has ended.
func (h *History) cut(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), scanTimeout)
	defer cancel()
	h.cutUntil(ctx)
}

// cutUntil puts what the session has changed since the last cut down to its author. A failure is kept for the report of an undo.
func (h *History) cutUntil(ctx context.Context) {
	next := h.author()
	st, err := h.compare(ctx, nil)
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

// compare returns the step that brings the index up to date. Late, unless nil, picks out files that may be the user's after all.
func (h *History) compare(ctx context.Context, late func(file) bool) (st step, err error) {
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
	blind, staysBlind := h.unreported.cut()
	blind = blind || h.Blind || !h.attended
	var changes []change
	if h.copied = 0; h.Author != byUser {
		changes = h.sessionsChanges(s, blind)
	}
	st.Touched, st.Blind, st.Guessed = h.stillOpen(s), staysBlind && h.cfg.InPlace, blind && h.Author == byRun
	h.copied = 0
	for _, c := range changes {
		switch {
		case late != nil && late(s.now(c.Path)):
			st.Unsure = append(st.Unsure, c.Path)
			continue
		case h.Author == byRun:
			st.Changes = append(st.Changes, c)
		case h.Author == byEither && c.isOfFile():
			st.Unsure = append(st.Unsure, c.Path)
		}
		if h.cfg.InPlace && c.isOfFile() && !h.Touched[c.Path].InLarge {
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
	st, err := h.compare(ctx, func(f file) bool { return unknown == nil && f.Status.Changed > alive.ModTime().UnixNano() })
	if err == nil {
		h.record(st)
		_ = os.Remove(h.path(aliveName))
	}
	return err
}
