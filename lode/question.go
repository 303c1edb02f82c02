package lode

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode-agent/lode/lode/internal/loop"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
)

// A Question is what the model asked with the ask_user tool, a call that awaits
// approval, or a host that a command wants to reach. Nothing more happens until
// [Session.Answer] or [Session.Abort].
type Question struct {
	ID      string   `json:"id"`
	Text    string   `json:"text"`
	Options []string `json:"options"`
	// FreeText says whether the answer may be other than one of Options.
	FreeText bool `json:"freeText"`

	// Call is the call to approve, if that is the question. The answer "yes" runs
	// it once. "no" gives the model a denial, and "no: REASON" the reason too.
	Call *provider.Call `json:"call,omitzero"`
	// Review is what [Hooks.Review] said of Call. Text ends with it.
	Review string `json:"review,omitzero"`
	// Always, unless empty, holds command prefixes. The answer "always" is then a
	// yes that makes a [Grant] of each, and "always: PREFIX" one of your own.
	Always []string `json:"always,omitzero"`

	// Host is the host to allow, if that is the question. A command waits for the
	// answer, so the question does not outlast the engine.
	Host string `json:"host,omitzero"`
}

const (
	askUserName      = "ask_user"
	maxQuestionBytes = 4096 // also bounds the answer
	maxOptionBytes   = 256
)

func (q *Question) clone() *Question {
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

// A pause stops the loop, so that the run can end with a question.
type pause struct {
	question *Question
	task     *subagentState // if the question is about a sub-agent's call
}

func (*pause) Error() string { return "the run waits for the user" }

// pausedCalls are what a run that ended with an approval has left to do.
type pausedCalls struct {
	batch *loop.Batch // nil if a Finish hook asked
	task  *subagentState
}

// pause ends the run with a question. For an approval the batch stays open,
// with the results so far stored, and is returned.
func (t *transaction) pause(p *pause, open *loop.Batch) (left pausedCalls) {
	t.add(event(EventQuestion, p.question.Text))
	if p.question.Call == nil {
		t.closeBatch(open, "(not run: work is paused until the user answers your question)")
	} else if open != nil {
		left = pausedCalls{open, p.task}
		for i, result := range open.Results {
			if result != nil && !open.Started[i] {
				t.notes = append(t.notes, note{Done: result})
			}
		}
		if p.task != nil {
			t.notes = append(t.notes, note{Task: p.task})
		}
	}
	t.move(transition{kind: EventQuestion, detail: p.question.Text, question: p.question})
	return left
}

type askArgs struct {
	Text     string   `json:"text" jsonschema_description:"The question, at most 4096 bytes."`
	Options  []string `json:"options,omitempty" validate:"max=8" jsonschema_description:"Answers to choose from, each at most 256 bytes."`
	FreeText *bool    `json:"freeText,omitempty" jsonschema_description:"Whether an answer other than the options is allowed. Default true."`
}

func (a askArgs) freeText() bool { return a.FreeText == nil || *a.FreeText }

func (a askArgs) Validate() error {
	blankOrOver := func(s string, limit int) bool { return strings.TrimSpace(s) == "" || len(s) > limit }
	switch {
	case blankOrOver(a.Text, maxQuestionBytes):
		return fmt.Errorf("text must be 1 to %d bytes", maxQuestionBytes)
	case slices.ContainsFunc(a.Options, func(o string) bool { return blankOrOver(o, maxOptionBytes) }):
		return fmt.Errorf("each of options must be 1 to %d bytes", maxOptionBytes)
	case !a.freeText() && len(a.Options) == 0:
		return errors.New("options must not be empty when freeText is false")
	}
	return nil
}

func askUserTool() Tool {
	const description = "Ask the user one question and pause until they answer. Use it only for a decision " +
		"that is theirs to make. Later calls in the same reply do not run."
	return tool.New(askUserName, description, func(_ context.Context, a askArgs) (string, error) {
		return "", &outcomeError{outcome{
			result: ToolResult{Content: "Question sent. Work is paused, and the answer will come as the user's next message."},
			ask:    &pause{question: &Question{ID: newID(), Text: a.Text, Options: orEmpty(a.Options), FreeText: a.freeText()}},
		}}
	}).Strict()
}
