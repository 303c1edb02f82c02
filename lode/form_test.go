package lode_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/lode-agent/lode/lode"
)

type rating struct {
	Stars int `json:"stars" validate:"min=1,max=5"`
}

func TestTypedAnswerIsValidOrAnError(t *testing.T) {
	model := plays(says("Five!"), says(`{"stars": 6}`), says("```json\n{\"stars\": 4}\n```"), says("{}"), says("{}"), says("{}"), says("plain"))
	s := newSession(t, lode.Config{Model: model})
	got, _, err := lode.RunFor[rating](t.Context(), s, "Rate it.")
	ok(t, err)
	same(t, got, rating{4})
	messages := model.last().Messages
	has(t, string(model.last().Tools[3].Schema), `"maximum":5`)
	has(t, messages[4].Text, "stars")

	got, result, err := lode.RunFor[rating](t.Context(), s, "Again.")
	if err == nil || result.Reason != lode.EventError || got != (rating{}) {
		t.Errorf("after three invalid answers: %v, %s, %v", got, result.Reason, err)
	}
	same(t, run(t, s, "Now in words.").Text, "plain")
	_, _, err = lode.RunFor[chan int](t.Context(), s, "Impossible.")
	is(t, err, lode.ErrInvalid)
}

func TestSilenceIsNoTypedAnswer(t *testing.T) {
	type findings struct {
		Bugs []string `json:"bugs,omitempty"`
	}
	s := newSession(t, lode.Config{Model: plays(says(" "), says("null"), says(`{"bugs": ["one"]}`))})
	got, _, err := lode.RunFor[findings](t.Context(), s, "Find the bugs.")
	ok(t, err)
	same(t, got, findings{[]string{"one"}})
}

func TestTypedAnswerSurvivesAQuestionAnApprovalAndARestart(t *testing.T) {
	var tr trace
	model := plays(uses(`ask_user {"text": "Which?"}`), uses("pay"), says("Four."), uses(`submit_answer {"stars": 9}`), uses(`submit_answer {"stars": 4}`))
	cfg := lode.Config{Dir: t.TempDir(), Model: model, Tools: []lode.Tool{tr.tool("pay")}}
	e := open(t, cfg)
	s := create(t, e, lode.Spec{Allow: lode.Allow("pay", "ask_user"), Approve: []string{"pay"}})
	_, result, err := lode.RunFor[rating](t.Context(), s, "Rate it.")
	is(t, err, lode.ErrConflict)
	q := answer(t, s, result.Question, "The first.").Question
	ok(t, e.Close())

	s = resume(t, cfg, s)
	got, err := lode.AnswerOf[rating](answer(t, s, q, "yes"))
	ok(t, err)
	same(t, got, rating{4})
	same(t, len(model.seen()), 5) // the valid answer ends the run
	has(t, contents(t, s)[2], "maximum")
	has(t, string(status(t, s).Answer), "4")

	same(t, run(t, s, "Thanks.").Answer, nil)
	same(t, offered(model.last()), []string{"pay", "ask_user"})
}

func TestAnAnswerDoesNotOutlastTheFeedbackOnIt(t *testing.T) {
	feedback := []string{"Look again.", ""}
	s := newSession(t, lode.Config{
		Model: plays(uses(`submit_answer {"stars": 1}`), says("It stands."), uses(`submit_answer {"stars": 2}`)),
		Hooks: lode.Hooks{Finish: func(context.Context) (next string, _ error) {
			next, feedback = feedback[0], feedback[1:]
			return next, nil
		}},
	})
	got, _, err := lode.RunFor[rating](t.Context(), s, "Rate it.")
	ok(t, err)
	same(t, got, rating{2})
}

func TestABadSchemaIsRefused(t *testing.T) {
	s := newSession(t, lode.Config{Model: plays()})
	for _, schema := range []string{``, `[]`, `{"type": "string"}`, `{"type": "object", "$ref": "https://schemas.test/a"}`, `{"type": "object", "properties": {"a": {"pattern": "("}}}`} {
		is(t, errOf(s.Send(t.Context(), lode.Message{Text: "go", Form: lode.FormFromSchema([]byte(schema))})), lode.ErrInvalid)
	}
}

func TestAnAnswerIsNotTakenBeforeTheModelHasReadItsResults(t *testing.T) {
	var tr trace
	model := plays(uses("missing", `submit_answer {"stars": 1}`), uses(`submit_answer {"stars": 2}`, "look"), uses("look", `submit_answer {"stars": 3}`))
	got, _, err := lode.RunFor[rating](t.Context(), newSession(t, lode.Config{Model: model, Tools: []lode.Tool{tr.tool("look")}}), "Rate it.")
	ok(t, err)
	same(t, got, rating{3})
}

type even struct{ N int }

func (e even) Validate() error {
	if e.N%2 != 0 {
		return errors.New("n must be even")
	}
	return nil
}

func TestAFormsOwnCheckOutlastsIdleness(t *testing.T) {
	bubble(t, "while a question waits", func(t *testing.T) {
		s := newSession(t, lode.Config{Model: plays(uses(`ask_user {"text": "?"}`), uses(`submit_answer {"N": 1}`), uses(`submit_answer {"N": 2}`))})
		_, result, _ := lode.RunFor[even](t.Context(), s, "Pick one.")
		time.Sleep(time.Hour)
		got, err := lode.AnswerOf[even](answer(t, s, result.Question, "Any."))
		ok(t, err)
		same(t, got, even{2})
	})
}
