package state

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/lode/internal/wire"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
)

// A Question is what a session waits to hear from its user.
type Question struct {
	ID       string   `json:"id"`
	Text     string   `json:"text"`
	Options  []string `json:"options"`
	FreeText bool     `json:"freeText"`

	Call   *provider.Call `json:"call,omitzero"`
	Review string         `json:"review,omitzero"`
	Always []string       `json:"always,omitzero"`

	Change      *tool.FileChange `json:"change,omitzero"`
	AlwaysEdits bool             `json:"alwaysEdits,omitzero"`

	Host string `json:"host,omitzero"`

	Tree   string                     `json:"tree,omitzero"`
	Fields map[string]json.RawMessage `json:"fields,omitzero"`
}

// Answered returns the event of the user's answer about a call or a host.
func (q *Question) Answered(answer string) Entry { return q.event(EventApproval, answer) }

// Voided returns the event that ends a question about files that have since changed.
func (q *Question) Voided() Entry {
	return q.event(EventApprovalVoid, "The files have changed since the user was asked, so nothing was pushed.")
}

func (q *Question) event(kind EventKind, detail string) Entry {
	const maxArgumentBytes = 500
	e := Event(kind, detail)
	if e.About = (&wire.About{Question: q.ID, Host: q.Host, Tree: q.Tree}); q.Call != nil {
		e.About.Call, e.About.Tool, e.About.Arguments = q.Call.ID, q.Call.Name, Clip(q.Call.Arguments, maxArgumentBytes)
	}
	return e
}

// Clone returns a copy that shares nothing with q, which may be nil.
func (q *Question) Clone() *Question {
	if q == nil {
		return nil
	}
	c := *q
	c.Options, c.Always, c.Fields = slices.Clone(q.Options), slices.Clone(q.Always), maps.Clone(q.Fields)
	if q.Call != nil {
		c.Call = new(*q.Call)
	}
	if q.Change != nil {
		c.Change = new(*q.Change)
	}
	return &c
}

// A Pause is the error that stops the loop, so that the run can end with a question.
type Pause struct {
	Question *Question
	Task     *Subagent // if the question is about a sub-agent's call
}

func (*Pause) Error() string { return "the run waits for the user" }

// Paused is what a run that ended with an approval has left to do.
type Paused struct {
	Batch *loop.Batch // nil if a Finish hook asked
	Task  *Subagent
}

// Pause ends the run with a question. For an approval the batch stays open,
// with the results so far stored, and is returned. The event shows the
// results from that of the call since, which the last question was about.
func (t *Transaction) Pause(p *Pause, open *loop.Batch, since string) (left Paused) {
	asking := Event(EventQuestion, p.Question.Text)
	if p.Question.Call != nil && open != nil {
		from := slices.IndexFunc(open.Calls, func(c provider.Call) bool { return c.ID == since })
		for _, result := range open.Results[max(from, 0):] {
			if result != nil {
				asking.Ended = append(asking.Ended, *result)
			}
		}
	}
	t.Add(asking)
	if p.Question.Call == nil {
		t.closeBatch(open, "(not run: work is paused until the user answers your question)")
	} else if open != nil {
		left = Paused{open, p.Task}
		for i, result := range open.Results {
			if result != nil && !open.Started[i] {
				t.Note(Note{Done: result})
			}
		}
		if p.Task != nil {
			t.Note(Note{Task: p.Task})
		}
	}
	t.Move(Transition{Kind: EventQuestion, Detail: p.Question.Text, Question: p.Question})
	return left
}

// A Grant is leave that a user gave in an answer.
type Grant struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	Project string    `json:"project"`
	Session string    `json:"session,omitzero"`

	Tool    string `json:"tool,omitzero"`
	Command string `json:"command,omitzero"`
	Edits   bool   `json:"edits,omitzero"`
	Host    string `json:"host,omitzero"`
}

// Without returns a copy of grants that lacks the one with this id.
func Without(grants []Grant, id string) []Grant {
	return slices.DeleteFunc(slices.Clone(grants), func(g Grant) bool { return g.ID == id })
}
