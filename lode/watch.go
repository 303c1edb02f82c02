package lode

import (
	"context"
	"iter"

	"github.com/lode-agent/lode/lode/internal/watch"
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
		defer s.engine.watchers.Add(s.id)()
		for u, err := range watch.From(from).Follow(ctx, s.view) {
			if !yield(publicUpdate(u), err) {
				return
			}
		}
	}
}

func publicUpdate(u watch.Update) Update {
	return Update{Entry: (*Entry)(u.Entry), Delta: u.Delta, Progress: (*Progress)(u.Progress), AtRest: u.AtRest}
}

// Stream sends a message, and yields the run that takes it as it happens. The
// pieces of text add up to the replies, however slow the reader. The last update
// has the Result, along with the error that [Session.Run] would return. If ctx
// ends or the reader stops first, the run is aborted.
func (s *Session) Stream(ctx context.Context, msg Message) iter.Seq2[Update, error] {
	return func(yield func(Update, error) bool) {
		defer s.engine.watchers.Add(s.id)()
		cursor := s.engine.watchers.FromNow()
		sent, err := s.start(ctx, msg)
		if err != nil {
			yield(Update{}, err)
			return
		}
		cursor.Next = sent.from
		ctx, leave := context.WithCancel(ctx)
		defer leave() // also if the reader panics
		keep := context.AfterFunc(ctx, func() { sent.operation.abort(context.Cause(ctx)) })
		left := false
		for u, err := range watch.WholeText(sent.operation.own(cursor.Follow(ctx, s.view))) {
			if left = !yield(publicUpdate(u), err); left {
				leave()
				break
			}
		}
		result, err := s.conclude(ctx, sent.operation)
		keep() // a run that waits for an answer is not aborted
		if !left {
			yield(Update{AtRest: true, Result: &result}, err)
		}
	}
}

// own cuts updates off where those of op end. A nil operation has none.
func (op *operation) own(updates iter.Seq2[watch.Update, error]) iter.Seq2[watch.Update, error] {
	return func(yield func(watch.Update, error) bool) {
		for u, err := range updates {
			later := op == nil || u.Entry != nil && isClosed(op.done) && u.Entry.Index >= op.entries
			if err != nil || u.AtRest || later || !yield(u, nil) {
				return
			}
		}
	}
}
