package lode

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lode-agent/lode/lode/internal/loop"
)

// A transaction gathers one atomic change to a loaded session session. It works on
// copies, so that nothing has changed if it is dropped or its commit fails.
type transaction struct {
	meta    meta
	live    map[string]any
	queue   []Entry // the user's messages
	blobs   map[string]int
	entries []Entry
	notes   []note

	// For the run that the transaction starts.
	answered  *answered
	takesOver bool // the run that it starts carries on after another engine
	form      Form

	appendOnly bool // only entries and notes are added
	lazy       bool
	err        error // of a transition that could not be made
}

// begin starts a transaction. The caller holds r.mu until it is committed or dropped.
func (r *loadedSession) begin() *transaction {
	return &transaction{meta: r.meta, live: r.live, blobs: r.blobs, queue: slices.Clip(r.queue)}
}

func (t *transaction) add(e Entry) {
	e.Index, e.Time = t.meta.Entries, time.UnixMilli(time.Now().UnixMilli())
	t.meta.count(&e)
	t.entries = append(t.entries, e)
}

func (t *transaction) enqueue(msg Message) {
	e := Entry{Type: EntryUser, Text: msg.Text, Images: t.attach(msg.Images)}
	t.queue, t.notes = append(t.queue, e), append(t.notes, note{Queued: e.Text, Images: e.Images})
}

// deliver moves the queued messages into the log.
func (t *transaction) deliver() {
	for _, e := range t.queue {
		t.add(e)
	}
	t.queue = nil
}

// move changes the session's state, as of the end of the log.
func (t *transaction) move(to transition) {
	to.time = time.Now()
	t.err = cmp.Or(t.err, t.meta.enter(to))
}

func (t *transaction) startRun(detail string) {
	t.move(transition{kind: EventRunStarted})
	t.add(event(EventRunStarted, detail))
}

// endRun closes the run, and first the batch of calls that it leaves open.
func (t *transaction) endRun(reason EventKind, detail string, open *loop.Batch) {
	if reason == EventAborted {
		t.closeBatch(open, "(aborted by the user)")
	} else {
		t.closeBatch(open, "(interrupted: the run ended first, and this call had no effect)")
	}
	t.deliver()
	t.add(event(reason, detail))
	t.move(transition{kind: reason, detail: detail})
	if reason != EventFinished {
		t.meta.Answer = nil
	}
	if reason != EventInterrupted {
		t.meta.Form = nil
	}
}

// closeBatch logs the results of b, if there is one. A call that never started gets notRun.
func (t *transaction) closeBatch(b *loop.Batch, notRun string) {
	if b != nil {
		t.add(Entry{Type: EntryResults, Results: b.Close(notRun)})
	}
}

func (t *transaction) encode() (Commit, error) {
	c := Commit{Lazy: t.lazy, AtRest: !t.appendOnly && !t.meta.busy()}
	for _, n := range t.notes {
		data, err := marshal(n)
		if err != nil {
			return c, err
		}
		c.Records = append(c.Records, Record{Data: data})
	}
	for i := range t.entries {
		data, err := t.entries[i].encode(nil)
		if err != nil {
			return c, err
		}
		c.Records = append(c.Records, Record{Entry: true, Data: data})
	}
	var err error
	if !t.appendOnly {
		c.Head, err = marshal(&t.meta)
	}
	return c, err
}

// commit stores t and only then makes it visible. The caller holds r.mu.
func (r *loadedSession) commit(t *transaction) error {
	t.meta.Queued = len(t.queue)
	c, err := t.encode()
	if err = cmp.Or(t.err, err); err == nil {
		// A commit is brief, and one that a caller's deadline cut short would
		// have an unknown outcome.
		err = r.write(context.WithoutCancel(r.ctx), &t.meta, c)
	}
	if err != nil {
		return fmt.Errorf("store the session: %w", err)
	}

	r.policy.Narrow(t.meta.Tools)
	r.meta, r.live, r.queue, r.blobs = t.meta, t.live, t.queue, t.blobs
	if t.form.schema != nil || t.meta.Form == nil {
		r.form = t.form
	}
	r.engine.keepLive(r.id, memory{t.live, t.meta.Toolkits, r.form})
	r.append(t.entries...)
	for _, n := range t.notes {
		r.remember(n)
	}
	if !t.appendOnly {
		r.setDeadline()
	}
	r.notify()
	return nil
}

func (r *loadedSession) append(entries ...Entry) {
	r.entries = append(r.entries, entries...)
	for i := range entries {
		if entries[i].isStep() {
			r.turns++
		} else if entries[i].Type == EntryResults || entries[i].Type == EntryCall && !r.meta.Running {
			r.settleProgress()
		}
	}
}

// snapshot returns the metadata as it is now.
func (r *loadedSession) snapshot() meta {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.meta
}

// remember keeps what a stored note says for the rest of the session.
func (r *loadedSession) remember(n note) {
	if n.Key != "" {
		r.keys[n.Key] = true
	}
	if n.Files != nil {
		r.checkpoints = append(r.checkpoints, *n.Files)
	}
	if n.Briefing != nil {
		r.briefings = append(r.briefings, *n.Briefing)
	}
}

func (r *loadedSession) write(ctx context.Context, m *meta, c Commit) error {
	if r.lease != nil {
		return r.lease.Commit(ctx, c)
	}
	lease, err := r.engine.store.Create(ctx, m.identity(), c)
	if err == nil {
		r.hold(lease)
	}
	return err
}

// update commits what change does to a new transaction, unless it fails.
func (r *loadedSession) update(change func(*transaction) error) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := r.begin()
	if err := change(t); err != nil || t.appendOnly && len(t.entries)+len(t.notes) == 0 {
		return err
	}
	return r.commit(t)
}

// record appends an entry that changes nothing else.
func (r *loadedSession) record(e Entry, lazy bool) error {
	return r.update(func(t *transaction) error {
		t.appendOnly, t.lazy = true, lazy
		t.add(e)
		return nil
	})
}
