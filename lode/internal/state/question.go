package state

import (
	"slices"
	"time"

	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/provider"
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

	Host string `json:"host,omitzero"`
}

// Clone returns a copy that shares nothing with q, which may be nil.
func (q *Question) Clone() *Question {
	if q == nil {
		return nil
	}
	c := *q
	c.Options, c.Always = slices.Clone(q.Options), slices.Clone(q.Always)
	if q.Call != nil {
		c.Call = new(*q.Call)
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
// with the results so far stored, and is returned.
func (t *Transaction) Pause(p *Pause, open *loop.Batch) (left Paused) {
	t.Add(Event(EventQuestion, p.Question.Text))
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
	Host    string `json:"host,omitzero"`
}

// Without returns a copy of grants that lacks the one with this id.
func Without(grants []Grant, id string) []Grant {
	return slices.DeleteFunc(slices.Clone(grants), func(g Grant) bool { return g.ID == id })
}
