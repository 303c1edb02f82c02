package state

import (
	"cmp"
	"fmt"
	"time"

	"github.com/lode-agent/lode/lode/internal/loop"
)

// Fork makes t, which so far has only files and images, the start of the session
// id: one with the settings of parent, and with entries, the start of its log.
func (t *Transaction) Fork(id string, parent *Session, entries []Entry) {
	p, at := &parent.Meta, len(entries)-1
	t.Live, t.Meta = parent.Live, Meta{
		Format: Format, ID: id, Created: time.Now().UnixMilli(), Owner: p.Owner, Labels: p.Labels,
		Source: p.Source, Checkout: CheckoutReady, Workspace: t.Meta.Workspace, Agent: p.Agent, Tools: p.Tools, Approve: p.Approve,
		Model: p.Model, Budget: p.Budget, Toolkits: p.Toolkits, Hosts: p.Hosts, ProjectHosts: p.ProjectHosts, Attended: p.Attended, AskFirst: p.AskFirst,
	}
	for _, b := range parent.Briefings {
		if b.Entries <= at {
			t.Note(Note{Briefing: &b})
		}
	}
	var open *loop.Batch
	for _, e := range entries {
		t.Meta.Count(&e)
		t.Entries = append(t.Entries, e)
		switch e.Type {
		case EntryUser:
			t.Meta.Title = cmp.Or(t.Meta.Title, TitleOf(e.Text))
		case EntryAssistant:
			open = loop.NewBatch(e.Calls)
		case EntryResults:
			t.Meta.Todos, open = todosAfter(t.Meta.Todos, open, e), nil
		}
		if e.Kind == EventCleared {
			t.Meta.Todos = nil
		}
	}
	t.closeBatch(open, "(not run: the session was forked before this call)")
	t.AddEvent(EventForked, fmt.Sprintf("Forked from session %s at entry %d.", p.ID, at))
	t.Meta.Spent = p.SpentBy(time.Now())
}
