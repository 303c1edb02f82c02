package lode

import (
	"context"
	"time"

	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/lode/internal/watch"
)

// A LogQuery selects a part of the log. Its zero value selects all of it.
type LogQuery struct {
	From  int // the index of the first entry
	Limit int // at most so many entries, unless zero
	// Wait is how long to wait for an entry while the session is busy and has
	// none to return.
	Wait time.Duration
}

// A Page is a part of the log, with the session's state at the same moment.
type Page struct {
	Entries []Entry `json:"entries"`
	// Next is where the following page starts: the length of the log, unless
	// the limit cut this page short.
	Next int `json:"next"`
	// Running is false once the session is neither running nor opening and
	// this page reaches the end of the log.
	Running bool `json:"running"`
}

// Log returns entries of the session's log.
func (s *Session) Log(ctx context.Context, q LogQuery) (Page, error) {
	if q.From < 0 || q.Limit < 0 {
		return Page{}, invalidf("a log's start and limit cannot be negative")
	}
	waiting, cancel := context.WithTimeout(ctx, q.Wait)
	defer cancel()
	for {
		v, err := s.view(ctx, q.From, q.Limit)
		if err != nil {
			return Page{}, err
		}
		if len(v.Entries) > 0 || !v.Busy || waiting.Err() != nil {
			next := min(v.Length, q.From+len(v.Entries))
			return Page{publicEntries(v.Entries), next, v.Busy || next < v.Length}, nil
		}
		if err := v.Wait(waiting); err != nil && (waiting.Err() == nil || ctx.Err() != nil) {
			return Page{}, err
		}
	}
}

// view returns the log from an index on, and at most limit entries of it unless that is zero.
func (s *Session) view(ctx context.Context, from, limit int) (v watch.View, err error) {
	e, end := s.engine, func(length int) int {
		if limit > 0 && limit < length-from {
			return from + limit
		}
		return length
	}
	r := e.peek(s.id)
	if r == nil {
		if v, err = e.storedView(ctx, s.id); err != nil {
			return v, err
		}
		v.Entries, err = state.ReadEntries(ctx, e.store, s.id, from, end(v.Length))
		return v, err
	}
	changed := r.nextChange()
	v = watch.View{Length: r.Meta.Entries, Busy: !r.Meta.AtRest(), Previews: r.previews.Clone(), Wait: func(ctx context.Context) error {
		select {
		case <-changed:
		case <-r.stay.Gone():
		case <-ctx.Done():
		}
		return context.Cause(ctx)
	}}
	r.mu.Unlock()
	v.Entries, err = r.entries(ctx, from, end(v.Length))
	return v, err
}

// storedView returns a view, less its entries, of a session that is not in memory.
func (e *Engine) storedView(ctx context.Context, id string) (watch.View, error) {
	head, m, err := e.stored(ctx, id, nil)
	version, busy := head.Version, m.Busy()
	return watch.View{Length: head.Entries, Busy: !m.AtRest(), Wait: func(ctx context.Context) error {
		waiting, stop := until(ctx, e.ctx)
		defer stop()
		if busy { // if its process dies no commit says so: look again now and then
			var cancel func()
			waiting, cancel = context.WithTimeout(waiting, 2*time.Second)
			defer cancel()
		}
		err := e.store.Wait(waiting, id, version)
		if waiting.Err() != nil {
			return context.Cause(ctx)
		}
		return err
	}}, err
}

// entries returns those from start up to end. All but the latest come from the store.
func (r *loadedSession) entries(ctx context.Context, start, end int) ([]state.Entry, error) {
	r.mu.Lock()
	entries, ok := r.Recent(start, end)
	r.mu.Unlock()
	if ok {
		return entries, nil
	}
	return state.ReadEntries(ctx, r.engine.store, r.id, start, end)
}
