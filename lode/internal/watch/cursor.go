package watch

import (
	"context"
	"errors"
	"iter"
	"strings"

	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/provider"
)

// A View is the end of a session's log at one moment.
type View struct {
	Entries []state.Entry
	Length  int
	Busy    bool
	Previews
	// Wait returns once another view may differ.
	Wait func(context.Context) error
}

// An Update is one thing to show. One field is set.
type Update struct {
	Entry    *state.Entry
	Delta    provider.Delta
	Progress *Progress
	AtRest   bool
}

// A Cursor remembers what a watcher has been shown.
type Cursor struct {
	// Next is the index of the first entry that it has not.
	Next int

	draft, pieces int
	progress      int64 // the number of the last, or -1 before the first view
	restedAt      int
}

// From returns a cursor at an entry, for which the calls now under way are news too.
func From(entry int) *Cursor { return &Cursor{Next: max(entry, 0), progress: -1, restedAt: -1} }

// FromNow returns a cursor for which all later progress is news, however late it first looks.
func (w *Watchers) FromNow() *Cursor { return &Cursor{progress: w.progress.Load(), restedAt: -1} }

// Follow yields what is new in view after view, until there is an error.
func (c *Cursor) Follow(ctx context.Context, view func(ctx context.Context, from, limit int) (View, error)) iter.Seq2[Update, error] {
	return func(yield func(Update, error) bool) {
		for {
			v, err := view(ctx, c.Next, 0)
			if wait := v.Wait; err == nil {
				if !c.show(v, func(u Update) bool { return yield(u, nil) }) {
					return
				}
				err = wait(ctx)
			}
			if err != nil {
				yield(Update{}, err)
				return
			}
		}
	}
}

func (c *Cursor) show(v View, yield func(Update) bool) bool {
	if c.progress < 0 {
		c.progress = v.settled
	}
	entries := v.Entries
	showEntries := func(upTo int) bool {
		for ; len(entries) > 0 && c.Next < upTo; entries = entries[1:] {
			if c.Next++; !yield(Update{Entry: &entries[0]}) {
				return false
			}
		}
		return true
	}
	for _, p := range v.progress {
		if p.number > c.progress {
			c.progress = p.number
			if !showEntries(p.entries) || !yield(Update{Progress: &p.Progress}) {
				return false
			}
		}
	}
	if !showEntries(v.Length) {
		return false
	}
	if v.drafts != c.draft || len(v.draft) < c.pieces {
		c.draft, c.pieces = v.drafts, 0
	}
	for _, piece := range v.draft[c.pieces:] {
		if c.pieces++; !yield(Update{Delta: piece}) {
			return false
		}
	}
	if v.Busy || c.restedAt == v.Length {
		return true
	}
	c.restedAt = v.Length
	return yield(Update{AtRest: true})
}

var errReplaced = errors.New("the reply was begun again")

// WholeText adds to updates whatever text a slow reader has missed, so that the pieces add up to the replies.
func WholeText(updates iter.Seq2[Update, error]) iter.Seq2[Update, error] {
	return func(yield func(Update, error) bool) {
		var shown strings.Builder // of the reply being written
		pass := func(u Update, err error) bool {
			if u.Delta.Retry != nil {
				shown.Reset()
			}
			shown.WriteString(u.Delta.Text)
			return yield(u, err)
		}
		for u, err := range updates {
			if e := u.Entry; e != nil && e.Type == state.EntryAssistant {
				if !strings.HasPrefix(e.Text, shown.String()) && !pass(Update{Delta: provider.Delta{Retry: &provider.Retry{Attempt: 1, Cause: errReplaced}}}, nil) {
					return
				}
				if rest := e.Text[shown.Len():]; rest != "" && !pass(Update{Delta: provider.Delta{Text: rest}}, nil) {
					return
				}
				shown.Reset()
			}
			if !pass(u, err) {
				return
			}
		}
	}
}
