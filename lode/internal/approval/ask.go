package approval

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/lode-agent/lode/lode/internal/state"
	"github.com/lode-agent/lode/lode/internal/wire"
)

const (
	maxQuestionBytes = 4096 // also bounds the answer
	maxOptionBytes   = 256
)

// AskArgs are those of the tool with which a model asks the user.
type AskArgs struct {
	Text     string   `json:"text" jsonschema_description:"The question, at most 4096 bytes."`
	Options  []string `json:"options,omitempty" validate:"max=8" jsonschema_description:"Answers to choose from, each at most 256 bytes."`
	FreeText *bool    `json:"freeText,omitempty" jsonschema_description:"Whether an answer other than the options is allowed. Default true."`
}

func (a AskArgs) freeText() bool { return a.FreeText == nil || *a.FreeText }

func blankOrOver(s string, limit int) bool { return strings.TrimSpace(s) == "" || len(s) > limit }

// Validate refuses a question that could not be shown or answered.
func (a AskArgs) Validate() error {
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

// Question returns what the model asks.
func (a AskArgs) Question() *state.Question {
	return &state.Question{ID: state.NewID(), Text: a.Text, Options: wire.OrEmpty(a.Options), FreeText: a.freeText()}
}

// CheckAnswer refuses one that is not for the pending question q, or does not fit it.
// An answer about a call or a host is read further by [Decide] or [DecideHost].
func CheckAnswer(q *state.Question, id, answer string) error {
	switch {
	case q == nil:
		return errors.New("no question is pending")
	case q.ID != id:
		return errors.New("the pending question has another id")
	case blankOrOver(answer, maxQuestionBytes) || !utf8.ValidString(answer):
		return fmt.Errorf("an answer is 1 to %d bytes of text", maxQuestionBytes)
	case q.Call == nil && q.Host == "" && !q.FreeText && !slices.Contains(q.Options, answer):
		return fmt.Errorf("the answer must be one of %q", q.Options)
	}
	return nil
}
