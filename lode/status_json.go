package lode

import (
	"time"

	"github.com/lode-agent/lode/lode/internal/wire"
)

// MarshalJSON encodes the status as one object, with the toolkits' fields
// beside the engine's. Dir is left out: it is a path of the host's.
func (s Status) MarshalJSON() ([]byte, error) {
	j := wire.Status{
		ID: s.ID, Created: s.Created.UnixMilli(), Owner: wire.OrNull(s.Owner), Labels: s.Labels, RequestKey: wire.OrNull(s.Key),
		Title: s.Title, Updated: s.Updated.UnixMilli(), Needs: wire.OrNull(string(s.Needs)), Queue: []wire.Queued{},
		State: string(s.State), Queued: s.Queued, Entries: s.Entries, Error: wire.OrNull(s.Error), Todos: []wire.Todo{}, Usage: s.Usage,
		Source: s.Source, Checkout: string(s.Checkout), BackgroundCheckout: true,
		Unpublished: s.Unpublished, Changed: s.Changed, Size: s.Size, Pruned: s.Pruned, Agent: s.Agent, Tools: wire.OrEmpty(s.Tools), Sandbox: s.Sandbox,
		Approve: wire.OrEmpty(s.Approve), Hosts: s.Hosts, Answer: s.Answer, Attended: s.Attended, Budget: wire.Budget(s.Budget), Spent: wire.Budget(s.Spent),
	}
	j.Workspace.RemoteHead, j.Context = s.RemoteHead, wire.Context(s.Context)
	if s.State == StateRunning {
		j.Steps = &s.Steps
	}
	if q := s.Question; q != nil {
		j.Question = &wire.Pending{ID: q.ID, Question: wire.Question{
			Text: q.Text, Options: wire.OrEmpty(q.Options), FreeText: q.FreeText, Host: q.Host, Tree: q.Tree,
			Call: q.Call, Review: q.Review, Always: q.Always, Change: q.Change, AlwaysEdits: q.AlwaysEdits,
		}}
	}
	for _, q := range s.Queue {
		j.Queue = append(j.Queue, wire.Queued(q))
	}
	for _, todo := range s.Todos {
		j.Todos = append(j.Todos, wire.Todo{Content: todo.Content, Status: string(todo.Status)})
	}
	return wire.EncodeBeside(j, s.Fields)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Status) UnmarshalJSON(data []byte) error {
	j, fields, err := wire.DecodeBeside[wire.Status](data)
	if err != nil {
		return err
	}
	*s = Status{
		ID: j.ID, Created: time.UnixMilli(j.Created), Owner: wire.OrZero(j.Owner), Labels: j.Labels, Key: wire.OrZero(j.RequestKey),
		Title: j.Title, Updated: time.UnixMilli(j.Updated), Needs: Need(wire.OrZero(j.Needs)),
		State: SessionState(j.State), Steps: wire.OrZero(j.Steps), Queued: j.Queued, Entries: j.Entries, Error: wire.OrZero(j.Error), Todos: []Todo{}, Usage: j.Usage,
		Source: j.Source, Checkout: CheckoutState(j.Checkout), RemoteHead: j.Workspace.RemoteHead,
		Unpublished: j.Unpublished, Changed: j.Changed, Size: j.Size, Pruned: j.Pruned, Agent: j.Agent, Tools: j.Tools, Sandbox: j.Sandbox,
		Approve: j.Approve, Hosts: j.Hosts, Answer: j.Answer, Attended: j.Attended, Budget: Budget(j.Budget), Spent: Budget(j.Spent), Fields: fields,
	}
	s.Context = Context(j.Context)
	if j.Question != nil {
		q := j.Question.Question
		s.Question = &Question{
			ID: j.Question.ID, Text: q.Text, Options: q.Options, FreeText: q.FreeText, Host: q.Host, Tree: q.Tree,
			Call: q.Call, Review: q.Review, Always: q.Always, Change: q.Change, AlwaysEdits: q.AlwaysEdits,
		}
	}
	for _, q := range j.Queue {
		s.Queue = append(s.Queue, QueuedMessage(q))
	}
	for _, todo := range j.Todos {
		s.Todos = append(s.Todos, Todo{todo.Content, TodoStatus(todo.Status)})
	}
	return nil
}
