package lode

import (
	"cmp"
	"fmt"

	"github.com/lode-agent/lode/lode/internal/loop"
)

// upgrade turns the metadata of a session of lode 0.5.0, whose log is already
// in memory, into this format. The caller holds r.mu.
func (r *loadedSession) upgrade(head Head, open *loop.Batch) error {
	old, err := ParseFields(head.Data)
	if err != nil {
		return err
	}
	t := r.begin()
	m := &t.meta
	var (
		keys     []string
		question *struct {
			ID       string
			Question Question
		}
	)
	err = cmp.Or(
		old.Decode("created", &m.Created), old.Decode("source", &m.Source), old.Decode("agent", &m.Agent),
		old.Decode("tools", &m.Tools), old.Decode("workspace", &m.Workspace), old.Decode("checkout", &m.Checkout),
		old.Decode("todos", &m.Todos), old.Decode("usage", &m.Usage), old.Decode("error", &m.Error),
		old.Decode("messageKeys", &keys), old.Decode("question", &question))
	if err == nil {
		err = t.apply(r.engine.cfg.Toolkits, OnImport, old)
	}
	if err != nil { // not wrapped: it is no fault of the caller's request
		return fmt.Errorf("session %s of lode 0.5.0 cannot be read: %s", r.id, err.Error())
	}

	m.Format, m.ID, m.RequestKey, m.Checkout = formatVersion, head.ID, head.Key, cmp.Or(m.Checkout, CheckoutReady)
	for _, key := range keys {
		t.notes = append(t.notes, note{Key: key})
	}
	if question != nil {
		m.Question = &question.Question
		m.Question.ID = question.ID
	}
	m.Ending = lastEnding(r.entries)
	if m.Ending.Reason == EventRunStarted && m.Question == nil {
		if open != nil { // 0.5.0 did not record which calls had started
			for i := range open.Started {
				open.Started[i] = true
			}
		}
		m.Running = true
		t.endRun(EventInterrupted, interruptedDetail, open)
	}
	return r.commit(t)
}

// lastEnding finds the latest run in a log, and its last event.
func lastEnding(log []Entry) (end ending) {
	for _, e := range log {
		if e.Kind == EventRunStarted {
			end.From = e.Index
		}
		if e.Type == EntryEvent && (e.Kind == EventRunStarted || end.Reason != "") {
			end.To, end.Reason, end.Detail = len(log), e.Kind, e.Detail
		}
	}
	return end
}
