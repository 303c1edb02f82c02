package lode

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lode-agent/lode/lode/internal/store"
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
		if len(v.entries) > 0 || !v.busy || waiting.Err() != nil {
			next := min(v.length, q.From+len(v.entries))
			return Page{orEmpty(slices.Clone(v.entries)), next, v.busy || next < v.length}, nil
		}
		if err := v.wait(waiting); err != nil && (waiting.Err() == nil || ctx.Err() != nil) {
			return Page{}, err
		}
	}
}

// A view is the end of a session's log at one moment.
type view struct {
	entries []Entry
	length  int
	busy    bool
	previews
	// wait returns once another view may differ.
	wait func(context.Context) error
}

func (s *Session) view(ctx context.Context, from, limit int) (view, error) {
	span := func(length int) (int, int) {
		if from >= length {
			return length, length
		} else if limit > 0 && limit < length-from {
			return from, from + limit
		}
		return from, length
	}
	r := s.engine.peek(s.id)
	if r == nil {
		return s.storedView(ctx, span)
	}
	defer r.mu.Unlock()
	start, end := span(len(r.entries))
	changed, previews := r.nextChange(), r.previews
	previews.progress = slices.Clone(previews.progress)
	return view{r.entries[start:end], len(r.entries), !r.meta.atRest(), previews, func(ctx context.Context) error {
		select {
		case <-changed:
		case <-r.stay.Gone():
		case <-ctx.Done():
		}
		return context.Cause(ctx)
	}}, nil
}

func (s *Session) storedView(ctx context.Context, span func(int) (int, int)) (view, error) {
	e := s.engine
	head, m, err := e.stored(ctx, s.id, nil)
	if err != nil {
		return view{}, err
	}
	start, end := span(head.Entries)
	entries, err := e.readEntries(ctx, s.id, start, end)
	return view{entries: entries, length: head.Entries, busy: !m.atRest(), wait: func(ctx context.Context) error {
		waiting, stop := until(ctx, e.ctx)
		defer stop()
		if m.busy() { // if its process dies no commit says so: look again now and then
			var cancel func()
			waiting, cancel = context.WithTimeout(waiting, 2*time.Second)
			defer cancel()
		}
		err := e.store.Wait(waiting, s.id, head.Version)
		if waiting.Err() != nil {
			return context.Cause(ctx)
		}
		return err
	}}, err
}

// readEntries reads the entries from start up to end from the store.
func (e *Engine) readEntries(ctx context.Context, id string, start, end int) ([]Entry, error) {
	if start >= end {
		return nil, nil
	}
	entries := make([]Entry, 0, end-start)
	for record, err := range store.Selective(e.store).ReadEntries(ctx, id, start) {
		if err == nil {
			var entry Entry
			entry, err = decodeEntry(record, start+len(entries))
			entries = append(entries, entry)
		}
		if err != nil {
			return nil, fmt.Errorf("read session %s: %w", id, err)
		} else if len(entries) == end-start {
			return entries, nil
		}
	}
	return nil, errors.New("read session " + id + ": its journal is shorter than its metadata says")
}

// log returns the entries so far. They are never changed, only added to.
func (r *loadedSession) log() []Entry {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.entries
}
