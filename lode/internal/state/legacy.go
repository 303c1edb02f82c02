package state

import (
	"cmp"

	"github.com/lode-agent/lode/lode/internal/request"
	"github.com/lode-agent/lode/lode/internal/store"
)

// Upgrade turns old, the metadata of a session of lode 0.5.0, into this format.
func (t *Transaction) Upgrade(id store.Identity, old request.Object, left Unfinished) error {
	m := &t.Meta
	var (
		keys     []string
		question *struct {
			ID       string
			Question Question
		}
	)
	if err := cmp.Or(
		old.Decode("created", &m.Created), old.Decode("source", &m.Source), old.Decode("agent", &m.Agent),
		old.Decode("tools", &m.Tools), old.Decode("workspace", &m.Workspace), old.Decode("checkout", &m.Checkout),
		old.Decode("todos", &m.Todos), old.Decode("usage", &m.Usage), old.Decode("error", &m.Error),
		old.Decode("messageKeys", &keys), old.Decode("question", &question)); err != nil {
		return err
	}

	m.Format, m.ID, m.RequestKey, m.Checkout = Format, id.ID, id.Key, cmp.Or(m.Checkout, CheckoutReady)
	for _, key := range keys {
		t.Note(Note{Key: key})
	}
	if question != nil {
		m.Question = &question.Question
		m.Question.ID = question.ID
	}
	if m.Ending = left.ending; m.Ending.Reason != "" {
		m.Ending.To = m.Entries
	}
	if m.Ending.Reason == EventRunStarted && m.Question == nil {
		if open := left.calls.Batch; open != nil { // 0.5.0 did not record which calls had started
			for i := range open.Started {
				open.Started[i] = true
			}
		}
		m.Running = true
		t.EndRun(EventInterrupted, InterruptedDetail, left.calls.Batch)
	}
	return nil
}
