package state

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/lode-agent/lode/lode/internal/bundles"
	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/lode/internal/store"
	"github.com/lode-agent/lode/provider"
)

var errShort = errors.New("its journal is shorter than its metadata says")

// Unfinished is what a journal starts and does not finish.
type Unfinished struct {
	calls  Paused          // the model's
	direct []provider.Call // any others

	ending         Ending    // as the log has it
	started, ended time.Time // of the latest run's first entry, and of the last of all
}

// Restore reads the journal of a session whose head has m. Another process may be
// adding to it: what comes after the head counts as a step does.
func Restore(m Meta, journal iter.Seq2[store.Record, error]) (s Session, left Unfinished, err error) {
	s.Meta = m
	length := 0
	for record, err := range journal {
		if err != nil {
			return s, left, err
		} else if !record.Entry {
			var n Note
			if err := json.Unmarshal(record.Data, &n); err != nil {
				return s, left, fmt.Errorf("the record after entry %d: %w", length-1, err)
			}
			s.restoreNote(n, length)
			left.takeNote(n)
			continue
		}
		e, err := decodeEntry(record.Data, length)
		if err != nil {
			return s, left, err
		}
		if length++; length > s.Meta.Entries {
			s.Meta.Count(&e)
		}
		if e.Index == m.Ending.From {
			left.started = e.Time
		}
		if e.Type == EntryUser && !s.Addressed {
			s.Meta.Title = TitleOf(e.Text)
		}
		s.takeEntry(e)
		left.takeEntry(e)
	}
	if m.Queued > len(s.Queue) || s.Meta.Entries != length {
		return s, left, errShort
	}
	s.Queue = slices.Clone(s.Queue[len(s.Queue)-m.Queued:])
	if !s.Addressed && len(s.Queue) > 0 {
		s.Meta.Title = TitleOf(s.Queue[0].Text)
	}
	if m.Updated == 0 { // as [Meta.Backfill] has it
		s.Meta.Updated = max(time.UnixMilli(m.Created).UnixMicro(), left.ended.UnixMicro())
	}
	if m.Question != nil && m.Question.Call != nil {
		s.Paused = left.calls
	}
	return s, left, nil
}

func (s *Session) restoreNote(n Note, entries int) {
	s.takeNote(n)
	if n.Queued != "" {
		s.Queue = append(s.Queue, n.queued(len(s.Queue)))
	} else if n.Blob != nil && !bundles.IsPack(n.Blob.ID) {
		s.Blobs = With(s.Blobs, n.Blob.ID, entries, true)
	}
}

func (u *Unfinished) takeNote(n Note) {
	switch b := u.calls.Batch; {
	case n.Direct != nil:
		u.direct = append(u.direct, *n.Direct)
	case n.Task != nil:
		u.calls.Task = n.Task
	case b != nil && (n.Started != "" || n.Done != nil):
		for i, call := range b.Calls {
			b.Started[i] = b.Started[i] || call.ID == n.Started
			if n.Done != nil && call.ID == n.Done.ID {
				b.Results[i] = n.Done
			}
		}
	}
}

func (u *Unfinished) takeEntry(e Entry) {
	u.ended = e.Time
	switch {
	case e.Type == EntryAssistant:
		u.calls.Batch = loop.NewBatch(e.Calls)
	case e.Type == EntryResults:
		u.calls.Batch = nil
	case e.Type == EntryCall:
		u.direct = slices.DeleteFunc(u.direct, func(c provider.Call) bool {
			return slices.ContainsFunc(e.Calls, func(done provider.Call) bool { return done.ID == c.ID })
		})
	case e.Kind == EventRunStarted:
		u.calls.Task = nil // any answer has been given
		u.ending = Ending{From: e.Index, Reason: e.Kind, Detail: e.Detail}
	case e.Type == EntryEvent && u.ending.Reason != "":
		u.ending.Reason, u.ending.Detail = e.Kind, e.Detail
	}
}

// Recover records the end of whatever a dead process was doing, and reports whether
// there was anything. With carryOn, its run starts again and its checkout stays due.
func (t *Transaction) Recover(left Unfinished, carryOn bool) bool {
	m := &t.Meta
	if !m.Busy() && len(left.direct) == 0 {
		return false
	}
	for _, call := range left.direct {
		t.Add(CallEntry(call, loop.UnknownResult(call)))
	}
	if m.Running {
		if m.Question == nil { // its time counts up to its last sign of life
			m.Since = cmp.Or(m.Since, left.started.UnixMilli())
			m.Spent, m.Since = m.SpentBy(left.ended), 0
		}
		t.EndRun(EventInterrupted, InterruptedDetail, left.calls.Batch)
		if carryOn {
			t.StartRun("Carrying on after the interruption.")
		}
	}
	if m.Checkout == CheckoutOpening && !carryOn {
		t.FailCheckout(errors.New("lode stopped before the checkout was ready"))
	}
	return true
}
