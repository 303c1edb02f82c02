package state

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/lode-agent/lode/lode/internal/store"
)

// A Queued is a message that waits for the next step.
type Queued struct {
	ID string // its retry key, if it has one
	Entry
}

// Tell starts a run with a message, or queues it for the run or checkout in progress.
func (t *Transaction) Tell(e Entry) {
	e.Images = t.Attach(e.Images)
	t.Meta.Answer = nil
	if t.Meta.Title == "" {
		t.Meta.Title = TitleOf(e.Text)
	}
	if e.Key != "" {
		t.Note(Note{Key: e.Key})
	}
	if t.Meta.Busy() {
		t.enqueue(Queued{cmp.Or(e.Key, NewID()), e})
		return
	}
	t.Meta.Refused = false
	t.StartRun("")
	t.Deliver()
	t.Add(e)
}

func (t *Transaction) enqueue(q Queued) {
	t.Queue = append(t.Queue, q)
	t.Note(Note{Queued: q.Text, Images: q.Images, QueueID: q.ID, Keyed: q.Key != ""})
}

// Deliver moves the queued messages into the log.
func (t *Transaction) Deliver() {
	for _, q := range t.Queue {
		t.Add(q.Entry)
	}
	t.Queue = nil
}

// Why a message cannot be withdrawn.
var (
	ErrDelivered = errors.New("it is too late: the message has left the queue, and is in the log")
	ErrNoMessage = errors.New("no such queued message")
)

// Withdraw takes a message out of the queue of s, unless that has been done.
func (t *Transaction) Withdraw(s *Session, id string) error {
	i, mark := slices.IndexFunc(t.Queue, func(q Queued) bool { return q.ID == id }), "withdrawn:"+id
	switch {
	case s.Keys[mark]:
		t.AppendOnly = true
		return nil
	case i < 0 && s.Keys[id]:
		return ErrDelivered
	case i < 0:
		return ErrNoMessage
	}
	// The queue is the journal's last so many queued notes, so those that stay are noted again.
	rest := slices.Delete(slices.Clone(t.Queue), i, i+1)
	t.Queue = nil
	for _, q := range rest {
		t.enqueue(q)
	}
	t.Note(Note{Key: mark})
	if i == 0 && t.Meta.Checkout == CheckoutOpening {
		t.Meta.Form = nil // only this message can have brought it
	}
	if !s.Addressed {
		if t.Meta.Title = ""; len(rest) > 0 {
			t.Meta.Title = TitleOf(rest[0].Text)
		}
	}
	return nil
}

// queued returns the message of a note, which is the journal's nth of its kind.
func (n Note) queued(nth int) Queued {
	q := Queued{cmp.Or(n.QueueID, fmt.Sprint("queued-", nth)), Entry{Type: EntryUser, Text: n.Queued, Images: n.Images}}
	if n.Keyed {
		q.Key = n.QueueID
	}
	return q
}

// ReadQueue returns the queue of a session that is not in memory.
func ReadQueue(ctx context.Context, from store.Store, m *Meta) (queue []Queued, _ error) {
	if m.Queued == 0 {
		return nil, nil
	}
	for record, err := range store.Selective(from).ReadOutline(ctx, m.ID, 0) {
		var n Note
		if err == nil && !record.Entry {
			err = json.Unmarshal(record.Data, &n)
		}
		if err != nil {
			return nil, err
		} else if n.Queued != "" {
			queue = append(queue, n.queued(len(queue)))
		}
	}
	return queue[max(0, len(queue)-m.Queued):], nil
}
