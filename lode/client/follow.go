package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"time"

	"github.com/tmaxmax/go-sse"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/lode/internal/wire/fault"
	"github.com/lode-agent/lode/provider"
)

const (
	pollWait      = 30 * time.Second
	pollPause     = 100 * time.Millisecond
	maxEventBytes = 64 << 20

	// A stream that lasted this long was working, even if it had nothing to
	// say. Proxies cut streams by age, and one tool call can outlast many.
	steadyStream = 10 * time.Second
)

// Log returns entries of the session's log. The server waits a minute at most.
func (s *Session) Log(ctx context.Context, q lode.LogQuery) (lode.Page, error) {
	query := fmt.Sprintf("/messages?after=%d&limit=%d&wait=%.0f", q.From, q.Limit, math.Ceil(q.Wait.Seconds()))
	return call[lode.Page](ctx, s.c, get(s.path(query)))
}

// Poll yields the log from an index on, by long polling, and ends when the
// session is at rest. It suits a network that does not pass streams.
func (s *Session) Poll(ctx context.Context, from int) iter.Seq2[lode.Entry, error] {
	return func(yield func(lode.Entry, error) bool) {
		for next := from; ; {
			page, err := s.Log(ctx, lode.LogQuery{From: next, Wait: pollWait})
			if err == nil && page.Running && len(page.Entries) == 0 {
				err = sleep(ctx, pollPause) // a draining server answers at once
			}
			if err != nil {
				yield(lode.Entry{}, err)
				return
			}
			for _, entry := range page.Entries {
				if next = entry.Index + 1; !yield(entry, nil) {
					return
				}
			}
			if !page.Running {
				return
			}
		}
	}
}

// Follow yields the log from an index on, and then each new entry, across runs.
// It resumes a broken stream, and neither misses nor repeats an entry.
func (s *Session) Follow(ctx context.Context, from int) iter.Seq2[lode.Entry, error] {
	return func(yield func(lode.Entry, error) bool) {
		for u, err := range s.Watch(ctx, from) {
			if err != nil {
				yield(lode.Entry{}, err)
				return
			}
			if u.Entry != nil && !yield(*u.Entry, nil) {
				return
			}
		}
	}
}

// Watch is [Session.Follow] with the model's replies as they are written, and the progress of calls.
// A resumed stream starts its reply again, so a Retry voids the earlier pieces.
func (s *Session) Watch(ctx context.Context, from int) iter.Seq2[lode.Update, error] {
	return func(yield func(lode.Update, error) bool) {
		w := watcher{next: from, yield: yield}
		for {
			req := get(s.path(fmt.Sprintf("/events?after=%d", w.next)))
			resp, err := s.c.send(ctx, req)
			if err == nil {
				opened := time.Now()
				err = w.read(resp.Body)
				resp.Body.Close()
				if time.Since(opened) >= steadyStream {
					w.failed = 0
				}
			}
			if err == nil {
				return
			}
			w.failed++
			if err := s.c.pause(ctx, req, w.failed, err); err != nil {
				yield(lode.Update{}, err)
				return
			}
			void := lode.Update{Delta: provider.Delta{Retry: &provider.Retry{Attempt: w.failed, Cause: err}}}
			if w.drafting && !yield(void, nil) {
				return
			}
			w.drafting = false
		}
	}
}

// A watcher is what Watch keeps from one connection to the next.
type watcher struct {
	yield    func(lode.Update, error) bool
	next     int
	failed   int  // attempts since the stream last worked
	drafting bool // pieces have been yielded since the last entry
}

// read yields one connection's updates. It returns nil if the caller has had enough.
func (w *watcher) read(body io.Reader) error {
	for event, err := range sse.Read(body, &sse.ReadConfig{MaxEventSize: maxEventBytes}) {
		if err != nil {
			return fmt.Errorf("read the event stream: %w", err)
		}
		u, err := decodeEvent(event)
		if err != nil {
			return err
		} else if u == (lode.Update{}) {
			continue // from a later version of the server
		}
		if u.Progress == nil {
			w.drafting = u.Entry == nil && !u.AtRest
		}
		if w.failed = 0; u.Entry != nil {
			w.next = u.Entry.Index + 1
		}
		if !w.yield(u, nil) {
			return nil
		}
	}
	return fmt.Errorf("read the event stream: %w", io.ErrUnexpectedEOF)
}

func decodeEvent(event sse.Event) (u lode.Update, err error) {
	data := []byte(event.Data)
	switch event.Type {
	case wire.EventEntry:
		err = json.Unmarshal(data, &u.Entry)
	case wire.EventProgress:
		err = json.Unmarshal(data, &u.Progress)
	case wire.EventRest:
		u.AtRest = true
	case wire.EventDelta:
		var d wire.Delta
		err = json.Unmarshal(data, &d)
		u.Delta = provider.Delta{Text: d.Text, Reasoning: d.Reasoning}
		if r := d.Retry; r != nil {
			u.Delta.Retry = &provider.Retry{Attempt: r.Attempt, Wait: time.Duration(r.WaitMs) * time.Millisecond, Cause: errors.New(r.Cause)}
		}
	case wire.EventFailure:
		var e wire.Error
		if err = json.Unmarshal(data, &e); err == nil {
			err = &Error{Status: fault.ByCode(e.Code).Status, Code: e.Code, Message: e.Error}
		}
	}
	return u, err
}
