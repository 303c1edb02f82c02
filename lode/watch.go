package lode

import (
	"context"
	"errors"
	"iter"
	"strings"

	"github.com/lode-agent/lode/provider"
)

// Follow yields the log from an index on, and then each new entry, across runs.
// It ends with an error when ctx does, the session is deleted or the engine
// closes. A slow reader misses nothing and slows nobody.
func (s *Session) Follow(ctx context.Context, from int) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for u, err := range s.Watch(ctx, from) {
			if err != nil {
				yield(Entry{}, err)
				return
			}
			if u.Entry != nil && !yield(*u.Entry, nil) {
				return
			}
		}
	}
}

// An Update is an entry, a piece of the reply that the model is writing, the
// progress of a call, or word that the session has come to rest.
type Update struct {
	Entry *Entry
	// Delta is text, reasoning, or a retry that voids the pieces before it.
	// Pieces are a preview: the next entry supersedes them, and a slow reader
	// of [Session.Watch] may get the entry alone.
	Delta    provider.Delta
	Progress *Progress
	// AtRest says that nothing more will happen until the user speaks, and that
	// every entry has been yielded.
	AtRest bool
	// Result comes with the last update of [Session.Stream].
	Result *Result
}

// Watch is [Session.Follow] with previews, which come only from runs of this
// engine. To start a run and watch it, use [Session.Stream].
func (s *Session) Watch(ctx context.Context, from int) iter.Seq2[Update, error] {
	return func(yield func(Update, error) bool) {
		defer s.engine.watch(s.id)()
		(&watcher{next: max(from, 0), progress: -1, restedAt: -1}).follow(ctx, s, yield)
	}
}

// Stream sends a message, and yields the run that takes it as it happens. The
// pieces of text add up to the replies, however slow the reader. The last update
// has the Result, along with the error that [Session.Run] would return. If ctx
// ends or the reader stops first, the run is aborted.
func (s *Session) Stream(ctx context.Context, msg Message) iter.Seq2[Update, error] {
	return func(yield func(Update, error) bool) {
		defer s.engine.watch(s.id)()
		w := watcher{progress: s.engine.progress.Load(), restedAt: -1}
		sent, err := s.start(ctx, msg)
		if err != nil {
			yield(Update{}, err)
			return
		}
		w.next = sent.from
		run := streamedRun{operation: sent.operation, yield: yield}
		ctx, leave := context.WithCancel(ctx)
		defer leave() // also if the reader panics
		keep := context.AfterFunc(ctx, func() { sent.operation.abort(context.Cause(ctx)) })
		w.follow(ctx, s, run.show)
		if run.left {
			leave()
		}
		result, err := s.conclude(ctx, sent.operation)
		keep() // a run that waits for an answer is not aborted
		if !run.left {
			yield(Update{AtRest: true, Result: &result}, err)
		}
	}
}

// A streamedRun passes on the updates of one run, and makes up for text that was missed.
type streamedRun struct {
	operation *operation
	yield     func(Update, error) bool
	shown     strings.Builder // of the reply being written
	left      bool            // the reader has stopped
}

func (r *streamedRun) show(u Update, err error) bool {
	e := u.Entry
	if err != nil || u.AtRest || e != nil && r.operation.endedBefore(e.Index) {
		return false
	}
	if e != nil && e.Type == EntryAssistant {
		if !strings.HasPrefix(e.Text, r.shown.String()) {
			r.pass(Update{Delta: provider.Delta{Retry: &provider.Retry{Attempt: 1, Cause: errReplaced}}})
		}
		if rest := e.Text[r.shown.Len():]; rest != "" {
			r.pass(Update{Delta: provider.Delta{Text: rest}})
		}
		r.shown.Reset()
	}
	return r.pass(u)
}

var errReplaced = errors.New("the reply was begun again")

func (r *streamedRun) pass(u Update) bool {
	if u.Delta.Retry != nil {
		r.shown.Reset()
	}
	r.shown.WriteString(u.Delta.Text)
	r.left = r.left || !r.yield(u, nil)
	return !r.left
}

// watch counts a watcher of a session, until the result is called.
func (e *Engine) watch(id string) (done func()) {
	count := func(more int) {
		e.mu.Lock()
		defer e.mu.Unlock()
		e.watchers[id] += more
		if e.watchers[id] == 0 {
			delete(e.watchers, id)
		}
	}
	count(1)
	return func() { count(-1) }
}

func (e *Engine) isWatched(id string) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.watchers[id] > 0
}

// A watcher remembers what it has yielded.
type watcher struct {
	next          int
	draft, pieces int
	progress      int64 // the number of the last, or -1 before the first view
	restedAt      int
}

func (w *watcher) follow(ctx context.Context, s *Session, yield func(Update, error) bool) {
	for {
		v, err := s.view(ctx, w.next, 0)
		if err == nil {
			if !w.show(v, yield) {
				return
			}
			err = v.wait(ctx)
		}
		if err != nil {
			yield(Update{}, err)
			return
		}
	}
}

func (w *watcher) show(v view, yield func(Update, error) bool) bool {
	if w.progress < 0 {
		w.progress = v.settled
	}
	entries := v.entries
	showEntries := func(upTo int) bool {
		for ; len(entries) > 0 && w.next < upTo; entries = entries[1:] {
			if w.next++; !yield(Update{Entry: new(entries[0])}, nil) {
				return false
			}
		}
		return true
	}
	for _, p := range v.progress {
		if p.number > w.progress {
			w.progress = p.number
			if !showEntries(p.entries) || !yield(Update{Progress: &p.Progress}, nil) {
				return false
			}
		}
	}
	if !showEntries(v.length) {
		return false
	}
	if v.drafts != w.draft || len(v.draft) < w.pieces {
		w.draft, w.pieces = v.drafts, 0
	}
	for _, piece := range v.draft[w.pieces:] {
		if w.pieces++; !yield(Update{Delta: piece}, nil) {
			return false
		}
	}
	if v.busy || w.restedAt == v.length {
		return true
	}
	w.restedAt = v.length
	return yield(Update{AtRest: true}, nil)
}
