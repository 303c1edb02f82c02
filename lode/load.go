package lode

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/lode/internal/store"
	"github.com/lode-agent/lode/provider"
)

// load takes the session's lease, reads its journal, and closes what the last
// holder left open. The caller holds r.mu.
func (r *loadedSession) load(ctx context.Context) error {
	lease, err := r.engine.store.Acquire(ctx, r.id)
	if err != nil {
		return err
	}
	r.hold(lease)
	head, err := r.engine.store.Head(ctx, r.id)
	if err != nil {
		return err
	}
	if r.meta, err = decodeMeta(head); err != nil {
		return err
	}
	r.live, r.form = r.engine.liveFor(&r.meta), r.engine.formFor(&r.meta)
	var left leftovers
	for record, err := range store.Selective(r.engine.store).ReadOutline(ctx, r.id, 0) {
		if err == nil {
			err = r.replay(record, &left)
		}
		if err != nil {
			return fmt.Errorf("read session %s: %w", r.id, err)
		}
	}
	if r.meta.Queued > len(r.queue) || r.meta.Entries != len(r.entries) {
		return fmt.Errorf("read session %s: its journal is shorter than its metadata says", r.id)
	}
	r.queue = slices.Clone(r.queue[len(r.queue)-r.meta.Queued:])
	if r.meta.legacy() {
		if err := r.upgrade(head, left.batch); err != nil {
			return err
		}
	}
	if q := r.meta.Question; q != nil && q.Call != nil {
		r.paused = left.pausedCalls
	}
	r.policy.Narrow(r.meta.Tools)
	return r.recover(left)
}

// leftovers are the calls that a journal starts and does not finish.
type leftovers struct {
	pausedCalls
	direct []provider.Call
}

func (r *loadedSession) replay(record Record, left *leftovers) error {
	if !record.Entry {
		var n note
		if err := json.Unmarshal(record.Data, &n); err != nil {
			return fmt.Errorf("the record after entry %d: %w", len(r.entries)-1, err)
		}
		r.remember(n)
		switch {
		case n.Queued != "":
			r.queue = append(r.queue, Entry{Type: EntryUser, Text: n.Queued, Images: n.Images})
		case n.Blob != nil:
			r.blobs = with(r.blobs, n.Blob.ID, len(r.entries), true)
		case n.Direct != nil:
			left.direct = append(left.direct, *n.Direct)
		case n.Task != nil:
			left.task = n.Task
		case left.batch != nil:
			for i, call := range left.batch.Calls {
				left.batch.Started[i] = left.batch.Started[i] || call.ID == n.Started
				if n.Done != nil && call.ID == n.Done.ID {
					left.batch.Results[i] = n.Done
				}
			}
		}
		return nil
	}

	e, err := decodeEntry(record, len(r.entries))
	if err != nil {
		return err
	}
	r.append(e)
	if e.Index >= r.meta.Entries {
		r.meta.count(&e)
	}
	if e.Kind == EventRunStarted { // any answer has been given
		left.task = nil
	}
	switch e.Type {
	case EntryAssistant:
		left.batch = loop.NewBatch(e.Calls)
	case EntryResults:
		left.batch = nil
	case EntryCall:
		left.direct = slices.DeleteFunc(left.direct, func(c provider.Call) bool {
			return slices.ContainsFunc(e.Calls, func(done provider.Call) bool { return done.ID == c.ID })
		})
	}
	return nil
}

func decodeEntry(record Record, index int) (Entry, error) {
	var e Entry
	if err := e.UnmarshalJSON(record.Data); err != nil {
		return e, fmt.Errorf("entry %d: %w", index, err)
	}
	e.Index = index
	return e, nil
}

// recover records the end of whatever a dead process was doing. Only a roaming
// session then carries on.
func (r *loadedSession) recover(left leftovers) error {
	if !r.meta.busy() && len(left.direct) == 0 {
		return nil
	}
	t, roaming := r.begin(), r.engine.cfg.Roaming
	for _, call := range left.direct {
		t.add(callEntry(call, loop.UnknownResult(call)))
	}
	if t.meta.Running {
		if t.meta.Question == nil { // its time counts up to its last sign of life
			t.meta.Since = cmp.Or(t.meta.Since, r.entries[t.meta.Ending.From].Time.UnixMilli())
			t.meta.Spent, t.meta.Since = t.meta.spent(r.entries[len(r.entries)-1].Time), 0
		}
		t.endRun(EventInterrupted, interruptedDetail, left.batch)
		if roaming {
			t.startRun("Carrying on after the interruption.")
			t.takesOver = true
		}
	}
	if t.meta.Checkout == CheckoutOpening && !roaming {
		t.failCheckout(errors.New("lode stopped before the checkout was ready"))
	}
	r.logger.Info("recovering an interrupted session")
	return r.commitAndStart(r.ctx, t)
}
