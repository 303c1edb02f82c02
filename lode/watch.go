package lode

import (
	"context"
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
		sent, err := s.send(ctx, msg)
		if err != nil {
			yield(Update{}, err)
			return
		}
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		reading, shown := true, strings.Builder{}
		w.next = sent.from
		w.follow(ctx, s, func(u Update, err error) bool {
			switch e := u.Entry; {
			case err != nil || u.AtRest || e != nil && sent.job.endedBefore(e.Index):
				return false
			case e != nil && e.Type == EntryAssistant:
				if rest, ok := strings.CutPrefix(e.Text, shown.String()); ok && rest != "" {
					reading = yield(Update{Delta: provider.Delta{Text: rest}}, nil)
				}
				shown.Reset()
			case u.Delta.Retry != nil:
				shown.Reset()
			}
			shown.WriteString(u.Delta.Text)
			reading = reading && yield(u, nil)
			return reading
		})
		if !reading {
			stop()
		}
		if result, err := s.conclude(ctx, sent.job); reading {
			yield(Update{AtRest: true, Result: &result}, err)
		}
	}
}

// watch counts a watcher of a session, until the result is called.
func (e *Engine) watch(id string) (done func()) {
	count := func(more int) {
		e.mu.Lock()
		defer e.mu.Unlock()
		if e.watchers[id] += more; e.watchers[id] == 0 {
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
			if w.progress = p.number; !showEntries(p.entries) || !yield(Update{Progress: &p.Progress}, nil) {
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
