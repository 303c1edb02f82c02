package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/lode-agent/lode/lode/internal/bundles"
	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/lode/internal/store"
	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/provider"
)

// InterruptedDetail is that of a run which lode's own end cut off.
const InterruptedDetail = "lode stopped during this run. Send a message to go on."

// A Transaction gathers one atomic change to a [Session]. It works on copies, so
// that nothing has changed if it is dropped or cannot be stored.
type Transaction struct {
	Meta    Meta
	Live    map[string]any
	Queue   []Queued
	Blobs   map[string]int
	Entries []Entry // to add to the log

	AppendOnly bool // only entries and notes are added
	Lazy       bool // it need not survive a power cut yet

	notes []Note
	err   error // of a transition that could not be made
}

// Begin starts a transaction. Nothing else may change s until it is applied or dropped.
func (s *Session) Begin() Transaction {
	return Transaction{Meta: s.Meta, Live: s.Live, Blobs: s.Blobs, Queue: slices.Clip(s.Queue)}
}

// Add appends an entry to the log.
func (t *Transaction) Add(e Entry) {
	e.Index, e.Time = t.Meta.Entries, time.UnixMilli(time.Now().UnixMilli())
	t.Meta.Count(&e)
	t.Entries = append(t.Entries, e)
}

// AddEvent appends an event to the log.
func (t *Transaction) AddEvent(kind EventKind, detail string) { t.Add(Event(kind, detail)) }

// Note adds a record that is not for the log.
func (t *Transaction) Note(n Note) { t.notes = append(t.notes, n) }

// AddBundles stores the files of a session that roams.
func (t *Transaction) AddBundles(all ...*bundles.Bundle) {
	for _, b := range all {
		if b != nil {
			t.Note(Note{Work: b})
		}
	}
}

// Attach adds the files of those images that the session lacks, and returns the images without them.
func (t *Transaction) Attach(images []provider.Image) (refs []provider.Image) {
	for _, image := range images {
		if _, stored := t.Blobs[image.ID]; !stored {
			t.Blobs = With(t.Blobs, image.ID, t.Meta.Entries-len(t.Entries), true)
			t.Note(Note{Blob: &Blob{image.ID, image.Data}})
		}
		image.Data = nil
		refs = append(refs, image)
	}
	return refs
}

// Move changes the session's state, as of the end of the log.
func (t *Transaction) Move(to Transition) {
	to.time = time.Now()
	t.Meta.Updated = to.time.UnixMicro()
	t.err = cmp.Or(t.err, t.Meta.Enter(to))
}

// StartRun starts a run, and logs that.
func (t *Transaction) StartRun(detail string) {
	t.Resume()
	t.AddEvent(EventRunStarted, detail)
}

// Resume lets a run go on whose call has waited for an answer. The log gets no new start.
func (t *Transaction) Resume() { t.Move(Transition{Kind: EventRunStarted}) }

// EndRun closes the run, and first the batch of calls that it leaves open.
func (t *Transaction) EndRun(reason EventKind, detail string, open *loop.Batch) {
	if reason == EventAborted {
		t.closeBatch(open, "(aborted by the user)")
	} else {
		t.closeBatch(open, "(interrupted: the run ended first, and this call had no effect)")
	}
	t.end(reason, detail)
	if reason != EventFinished {
		t.Meta.Answer = nil
	}
	if reason != EventInterrupted {
		t.Meta.Form = nil
	}
}

// FailCheckout ends a checkout that did not succeed.
func (t *Transaction) FailCheckout(cause error) {
	t.end(EventCheckoutFailed, "Repository checkout failed: "+cause.Error())
}

func (t *Transaction) end(reason EventKind, detail string) {
	t.Deliver()
	t.AddEvent(reason, detail)
	t.Move(Transition{Kind: reason, Detail: detail})
}

// closeBatch logs the results of b, if there is one. A call that never started gets notRun.
func (t *Transaction) closeBatch(b *loop.Batch, notRun string) {
	if b != nil {
		t.Add(Entry{Type: EntryResults, Results: b.Close(notRun)})
	}
}

// IsEmpty reports whether there is nothing to store.
func (t *Transaction) IsEmpty() bool { return t.AppendOnly && len(t.Entries)+len(t.notes) == 0 }

// Encode returns what to store.
func (t *Transaction) Encode() (store.Commit, error) {
	t.Meta.Queued = len(t.Queue)
	t.Meta.Updated = cmp.Or(t.Meta.Updated, time.UnixMilli(t.Meta.Created).UnixMicro())
	c := store.Commit{Lazy: t.Lazy, AtRest: !t.AppendOnly && !t.Meta.Busy()}
	for _, n := range t.notes {
		data, err := wire.Compact(n)
		if err != nil {
			return c, err
		} else if n.Work != nil {
			n.Work.Complete(&c)
		}
		c.Records = append(c.Records, store.Record{Data: data})
	}
	for i := range t.Entries {
		data, err := t.Entries[i].encode(nil)
		if err != nil {
			return c, err
		}
		c.Records = append(c.Records, store.Record{Entry: true, Data: data})
	}
	var err error
	if !t.AppendOnly {
		c.Head, err = wire.Compact(&t.Meta)
	}
	return c, cmp.Or(t.err, err)
}
