package lode

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
)

// A Question is what the model asked with the ask_user tool, or a call that
// awaits approval. Its run is over, and [Session.Answer] starts the next.
type Question struct {
	ID      string   `json:"id"`
	Text    string   `json:"text"`
	Options []string `json:"options"`
	// FreeText says whether the answer may be other than one of Options.
	FreeText bool `json:"freeText"`
	// Call is the call to approve, if that is the question. The answer "yes"
	// runs it once, and "no" gives the model a denial.
	Call *provider.Call `json:"call,omitzero"`
	// Review is what [Hooks.Review] said of Call. Text ends with it.
	Review string `json:"review,omitzero"`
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
	if c.Options = slices.Clone(q.Options); q.Call != nil {
		c.Call = new(*q.Call)
	}
	return &c
}

// Answer answers the pending question with this id, and starts a run.
// An answer that the question does not admit is an [ErrConflict].
func (s *Session) Answer(ctx context.Context, id, answer string) error {
	return s.control(ctx, func(r *resident, t *transaction) error {
		q := t.meta.Question
		switch {
		case q == nil:
			return conflictf("no question is pending")
		case q.ID != id:
			return conflictf("the pending question has another id")
		case strings.TrimSpace(answer) == "" || len(answer) > maxQuestionBytes || !utf8.ValidString(answer):
			return conflictf("an answer is 1 to %d bytes of text", maxQuestionBytes)
		case !q.FreeText && !slices.Contains(q.Options, answer):
			return conflictf("the answer must be one of %q", q.Options)
		}
		t.meta.Question = nil
		said := userEntry(fmt.Sprintf("Answer to the user question '%s': %s", q.Text, answer))
		if q.Call != nil {
			t.verdict, said = &verdict{q.Call.ID, answer == approved}, event(EventApproval, answer)
		}
		t.startRun("User question answered.")
		t.add(said)
		return r.commitAndWork(ctx, t)
	})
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

// runKey finds the run in the context of a tool that its model called.
type runKey struct{}

func askUserTool() Tool {
	const description = "Ask the user one question and pause until they answer. Use it only for a decision " +
		"that is theirs to make. Later calls in the same reply do not run."
	return tool.New(askUserName, description, func(ctx context.Context, a askArgs) (string, error) {
		ctx.Value(runKey{}).(*run).asked = &Question{ID: newID(), Text: a.Text, Options: orEmpty(a.Options), FreeText: a.freeText()}
		return "Question sent. Work is paused, and the answer will come as the user's next message.", nil
	}).Strict()
}
