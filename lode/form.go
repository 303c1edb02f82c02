package lode

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/lode-agent/lode/lode/internal/schema"
	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/tool"
)

const (
	submitName = "submit_answer"
	// maxReminders is how often a model that stops without a valid answer is sent back.
	maxReminders = 2
)

// A Form is the shape that the answer to a [Message] must have. The model gets it as
// the tool "submit_answer", and cannot finish without a valid answer. The form holds
// over questions, approvals and restarts. The zero Form asks for nothing.
type Form struct {
	schema json.RawMessage
	check  func(json.RawMessage) (json.RawMessage, error) // returns the answer to keep
	err    error
}

// FormOf returns the form of the struct type T, which is described and checked
// as the arguments of a tool are. After a restart only its schema is left to
// check the model by, though [AnswerOf] still checks all.
func FormOf[T any]() Form {
	t := tool.New(submitName, "", func(context.Context, T) (string, error) { return "", nil })
	return Form{schema: t.Schema(), err: t.Err(), check: func(answer json.RawMessage) (json.RawMessage, error) {
		_, err := AnswerOf[T](Result{Answer: answer})
		return answer, err
	}}
}

// FormFromSchema returns the form that a JSON Schema of an object describes.
func FormFromSchema(text json.RawMessage) Form {
	compiled, err := schema.Compile(text)
	if err != nil {
		return Form{err: err}
	}
	return Form{schema: text, check: compiled.Check}
}

// Schema returns the form's JSON Schema, which must not be changed. It is nil for the zero Form.
func (f Form) Schema() json.RawMessage { return f.schema }

// Equal reports whether f and other have the same schema.
func (f Form) Equal(other Form) bool { return bytes.Equal(f.schema, other.schema) }

// Err returns why the form cannot be used, or nil.
func (f Form) Err() error {
	if f.err != nil {
		return invalidf("the form of the answer: %w", f.err)
	}
	return nil
}

// AnswerOf decodes and checks [Result.Answer]. If the run ended with a question
// instead, the error wraps [ErrConflict].
func AnswerOf[T any](result Result) (answer T, err error) {
	if result.Answer == nil {
		return answer, conflictf("the run has no answer: it ended with %s", result.Reason)
	}
	set, err := tool.NewSet(tool.New(submitName, "", func(_ context.Context, v T) (string, error) {
		answer = v
		return "", nil
	}))
	if err != nil {
		return answer, err
	}
	call, err := set.Prepare(policy.New(), submitName, result.Answer)
	if err == nil {
		call.Run(context.Background())
	}
	return answer, err
}

// RunFor is [Session.Run] for an answer with the form of T. The session must be
// idle. If the run ends with a question, the error wraps [ErrConflict] and the
// Result has the question: answer it, [Session.Wait], and call [AnswerOf].
func RunFor[T any](ctx context.Context, s *Session, text string) (answer T, result Result, err error) {
	if result, err = s.run(ctx, Message{Text: text, Form: FormOf[T]()}); err == nil {
		answer, err = AnswerOf[T](result)
	}
	return answer, result, err
}

// currentForm returns the session's. It is made from the stored schema if this
// process did not take the message.
func (r *loadedSession) currentForm() Form {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Meta.Form == nil {
		return Form{}
	} else if r.form.check == nil {
		r.form = FormFromSchema(r.Meta.Form)
	}
	return r.form
}

func (r *loadedSession) submitTool(form Form) Tool {
	const description = "Give your final answer, which ends the task. The task is not done until you have."
	return tool.Raw(submitName, description, form.schema, func(_ context.Context, answer json.RawMessage) (ToolResult, error) {
		if err := r.takeAnswer(form, answer); err != nil {
			return ToolResult{}, err
		}
		return ToolResult{}, &outcomeError{outcome{result: ToolResult{Content: "The answer is valid."}, final: true}}
	})
}

func (r *loadedSession) takeAnswer(form Form, answer json.RawMessage) error {
	if len(answer) > MaxMessageBytes {
		return fmt.Errorf("the answer is over %d bytes", MaxMessageBytes)
	}
	answer, err := form.check(answer)
	if err != nil {
		return err
	}
	return r.setAnswer(answer)
}

func (r *loadedSession) setAnswer(answer json.RawMessage) error {
	return r.update(func(t *transaction) error {
		t.AppendOnly, t.Lazy = answer == nil && t.Meta.Answer == nil, true
		t.Meta.Answer = answer
		return nil
	})
}

// demandAnswer sends back a model that stops without one. A last reply that is
// itself a valid answer counts, as small models often give it so.
func (r *run) demandAnswer(_ context.Context, reply string) (feedback string, err error) {
	if r.expected.schema == nil || r.snapshot().Answer != nil {
		return "", nil
	}
	err = errors.New("none was accepted")
	if object := schema.ObjectIn(reply); object != nil {
		err = r.takeAnswer(r.expected, object)
	}
	if err == nil {
		return "", nil
	} else if r.reminders++; r.reminders > maxReminders {
		return "", fmt.Errorf("the model gave no valid answer in %d attempts: %w", r.reminders, err)
	}
	return fmt.Sprintf("The task needs a valid answer (%v). Call %s with it.", err, submitName), nil
}
