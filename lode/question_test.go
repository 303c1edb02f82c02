package lode_test

import (
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
)

const askColour = `ask_user {"text":"Colour?","options":["red","blue"],"freeText":false}`

func TestQuestionAndAnswer(t *testing.T) {
	var tr trace
	ctx := t.Context()
	s := newSession(t, lode.Config{Model: plays(uses(askColour, "a")), Tools: []lode.Tool{tr.tool("a")}})
	is(t, s.Answer(ctx, "none", "red"), lode.ErrConflict)
	q := run(t, s, "go").Question
	same(t, q, &lode.Question{ID: q.ID, Text: "Colour?", Options: []string{"red", "blue"}})
	same(t, status(t, s).State, lode.StateWaiting)
	eachHas(t, contents(t, s), "Question sent", "not run")

	is(t, errOf(s.Send(ctx, lode.Message{Text: "hello"})), lode.ErrConflict)
	is(t, s.Answer(ctx, "other", "red"), lode.ErrConflict)
	for _, answer := range []string{"", "green", strings.Repeat("x", 4097)} {
		is(t, s.Answer(ctx, q.ID, answer), lode.ErrConflict)
	}
	ok(t, s.Answer(ctx, q.ID, "red"))
	is(t, s.Answer(ctx, q.ID, "red"), lode.ErrConflict)
	same(t, await(t, s, lode.EventFinished).Entries[0].Detail, "User question answered.")
	same(t, tr.take(), "")
	same(t, outline(t, s), "run_started 'go' assistant user_question tool_results "+
		"run_started 'Answer to the user question 'Colour?': red' assistant run_finished")
}

func TestBadQuestionsDoNotPause(t *testing.T) {
	s := newSession(t, lode.Config{Model: plays(uses(`ask_user {"text":" "}`, `ask_user {"text":"?","freeText":false}`, `ask_user {"text":"?","extra":1}`))})
	same(t, run(t, s, "go").Reason, lode.EventFinished)
	eachHas(t, contents(t, s), "text must be", "options must not be empty", "extra")
}

func TestQuestionAndQueueSurviveARestart(t *testing.T) {
	waiting := func(t *testing.T) (*lode.Session, *lode.Question) {
		g := newGate()
		cfg := lode.Config{Dir: t.TempDir(), Model: plays(g.before(uses(askColour)))}
		e := open(t, cfg)
		s := create(t, e, lode.Spec{Message: "go"})
		<-g.reached
		send(t, s, "queued")
		g.open()
		q := await(t, s, lode.EventQuestion).Question
		ok(t, e.Close())
		s = resume(t, cfg, s)
		same(t, status(t, s).Question, q)
		same(t, status(t, s).Queued, 1)
		return s, q
	}
	t.Run("answered", func(t *testing.T) {
		s, q := waiting(t)
		ok(t, s.Answer(t.Context(), q.ID, "blue"))
		await(t, s, lode.EventFinished)
		has(t, outline(t, s), "tool_results run_started 'queued' 'Answer")
	})
	t.Run("withdrawn", func(t *testing.T) {
		s, q := waiting(t)
		ok(t, s.Abort(t.Context()))
		await(t, s, lode.EventAborted)
		has(t, outline(t, s), "tool_results 'queued' aborted")
		is(t, s.Answer(t.Context(), q.ID, "blue"), lode.ErrConflict)
		run(t, s, "on")
	})
}
