package undo

import (
	"cmp"
	"maps"
	"slices"
)

// An author is whom a change is put down to. The values are stored.
type author uint8

const (
	byUser   author = iota
	byRun           // and so it can be undone
	byCaller        // of a tool, outside any run
	byEither        // the user or a background job
)

const mostRuns = 100

// A run is what one run did.
type run struct {
	Number  int
	Changes chains
	Unsure  map[string]bool // paths that it or the user changed
	Failure string          // why its changes are not all known
	Guessed bool            // for a time, it was not known which files it wrote, so all changes counted as its own
	Undone  []change        // what its undo did
}

func (r *run) isEmpty() bool { return len(r.Changes)+len(r.Unsure) == 0 && r.Failure == "" }

// A publication is a commit that a run made.
type publication struct {
	Run    int
	Commit string
}

// state is all that a [History] stores, beside the content of files.
type state struct {
	Index   map[string]file
	Scanned bool
	Author  author // of what has changed since the index was brought up to date
	Added   int64  // bytes of objects since the last sweep
	// Touched has the paths that the session has set out to write since then. If Blind, there may be others.
	Touched map[string]touch
	Blind   bool

	Current      run
	Done, Undone []run // the next to be undone, or redone, comes last
	Quiet        int   // how many runs have started since the last of Done, or the last move
	Forgotten    bool  // older runs have been dropped
	Commits      []publication
	Moving       *move // an undo or redo that is not complete

	// Own is all that the session has changed, if [Config.InPlace].
	Own chains
}

// A step is an addition to the state.
type step struct {
	NewRun bool

	Scanned bool
	Updates map[string]file
	Added   int64
	Changes []change // by the run
	Own     []change
	Unsure  []string
	Guessed bool
	Failure string
	Author  author // of what comes next

	Touched map[string]touch
	Blind   bool

	Published string
}

func (s *state) apply(st step) {
	if st.NewRun {
		s.closeRun()
		s.Quiet++
	}
	if s.Index == nil {
		s.Index = make(map[string]file, len(st.Updates))
	}
	for path, f := range st.Updates {
		if s.Index[path] = f; !f.Version.exists() {
			delete(s.Index, path)
		}
	}
	s.Scanned, s.Author, s.Added = s.Scanned || st.Scanned, st.Author, s.Added+st.Added
	s.Own = s.Own.add(st.Own...)
	if st.Scanned || s.Touched == nil {
		s.Touched = map[string]touch{}
	}
	maps.Copy(s.Touched, st.Touched)
	s.Blind = st.Blind || s.Blind && !st.Scanned

	r := &s.Current
	r.Changes, r.Failure, r.Guessed = r.Changes.add(st.Changes...), cmp.Or(r.Failure, st.Failure), r.Guessed || st.Guessed
	if r.Unsure == nil {
		r.Unsure = map[string]bool{}
	}
	maps.Copy(r.Unsure, setOf(st.Unsure...))
	if st.Published != "" {
		s.Commits = append(s.Commits, publication{r.Number, st.Published})
	}
}

// closeRun makes the current run the next to be undone, if it did anything, and begins another.
func (s *state) closeRun() {
	if len(s.Current.Changes) > 0 {
		s.Undone = nil
	}
	if !s.Current.isEmpty() {
		s.Done, s.Quiet = append(s.Done, s.Current), 0
	}
	if len(s.Done) > mostRuns {
		s.forgetOldest()
	}
	s.Current = run{Number: s.Current.Number + 1}
}

func (s *state) forgetOldest() {
	oldest := s.Done[0].Number
	s.Done, s.Forgotten = slices.Delete(s.Done, 0, 1), true
	s.Commits = slices.DeleteFunc(s.Commits, func(p publication) bool { return p.Run <= oldest })
}
