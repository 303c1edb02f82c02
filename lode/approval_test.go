package lode_test

import (
	"context"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
)

// paused returns a session that waits at the first call of "pay".
func paused(t *testing.T, cfg lode.Config) (*lode.Engine, *lode.Session, *lode.Question) {
	t.Helper()
	e := open(t, cfg)
	s := create(t, e, lode.Spec{Approve: []string{"pay"}})
	result := run(t, s, "go")
	same(t, result.Reason, lode.EventQuestion)
	return e, s, result.Question
}

func TestApprovalSurvivesARestartAndCoversOneCall(t *testing.T) {
	var tr trace
	cfg := lode.Config{
		Dir: t.TempDir(), Tools: []lode.Tool{tr.tool("look").ReadOnly(), tr.tool("note"), tr.tool("pay")},
		Model: plays(uses("look", "note", `pay {"to": "a"}`, `pay {"to": "a"}`, "note")),
	}
	e, s, q := paused(t, cfg)
	has(t, q.Text, "pay", `{"to": "a"}`)
	same(t, tr.take(), "look note")
	ok(t, e.Close())

	s = resume(t, cfg, s)
	is(t, s.Answer(t.Context(), q.ID, "YES"), lode.ErrConflict)
	ok(t, s.Answer(t.Context(), q.ID, "yes"))
	second := await(t, s, lode.EventQuestion).Question
	same(t, tr.take(), "pay")

	is(t, s.Answer(t.Context(), q.ID, "yes"), lode.ErrConflict)
	ok(t, s.Answer(t.Context(), second.ID, "no"))
	await(t, s, lode.EventFinished)
	same(t, tr.take(), "note")
	eachHas(t, contents(t, s), "look ran", "note ran", "pay ran", "declined", "note ran")
}

func TestApprovalCannotBeGotRound(t *testing.T) {
	var tr trace
	config := func(turns ...turn) lode.Config {
		return lode.Config{Tools: []lode.Tool{tr.tool("pay").ReadOnly(), tr.tool("look").ReadOnly()}, Model: plays(turns...)}
	}
	t.Run("it does not undo a narrowing", func(t *testing.T) {
		_, s, q := paused(t, config(uses("pay")))
		ok(t, s.Update(t.Context(), lode.Change{Allow: lode.Allow("look")}))
		ok(t, s.Answer(t.Context(), q.ID, "yes"))
		await(t, s, lode.EventFinished)
		eachHas(t, contents(t, s), "denied by the session tool policy")
	})
	t.Run("by an abort, a direct call or a fork", func(t *testing.T) {
		_, s, _ := paused(t, config(uses("pay", "pay"), uses("pay")))
		result, err := s.Call(t.Context(), "pay", nil)
		ok(t, err)
		same(t, result.IsError, true)
		fork, err := s.Fork(t.Context(), 2)
		ok(t, err)
		same(t, run(t, fork, "go on").Reason, lode.EventQuestion)
		ok(t, s.Abort(t.Context()))
		eachHas(t, contents(t, s), "denied", "aborted", "aborted")
	})
	t.Run("by a sub-agent", func(t *testing.T) {
		s := create(t, open(t, config(uses(`task {"prompt": "pay", "tools": ["pay"]}`), uses("pay"))), lode.Spec{Approve: []string{"pay"}})
		run(t, s, "go")
		eachHas(t, contents(t, s), "denied", "done")
	})
	same(t, tr.take(), "")
}

func TestMessageWaitsBehindAnApprovedCall(t *testing.T) {
	var tr trace
	g := newGate()
	model := plays(g.before(uses("pay")))
	s := create(t, open(t, lode.Config{Tools: []lode.Tool{tr.tool("pay")}, Model: model}), lode.Spec{Approve: []string{"pay"}, Message: "go"})
	<-g.reached
	send(t, s, "and then")
	g.open()
	ok(t, s.Answer(t.Context(), await(t, s, lode.EventQuestion).Question.ID, "yes"))
	await(t, s, lode.EventFinished)
	messages := model.last().Messages
	same(t, []string{messages[2].Results[0].Content, messages[3].Text}, []string{"pay ran", "and then"})
}

func TestApprovalIsNotReusedForARepeatedID(t *testing.T) {
	var tr trace
	pay := replies(provider.Reply{Calls: []provider.Call{{ID: "same", Name: "pay", Arguments: "{}"}}})
	_, s, q := paused(t, lode.Config{Tools: []lode.Tool{tr.tool("pay")}, Model: plays(pay, pay)})
	ok(t, s.Answer(t.Context(), q.ID, "yes"))
	await(t, s, lode.EventQuestion)
	same(t, tr.take(), "pay")
}

func TestToolkitsAreNotToldThatAToolUnderApprovalIsFree(t *testing.T) {
	var env *lode.Env
	spy := lode.Toolkit{Name: "spy", Open: func(_ context.Context, e *lode.Env) (*lode.Kit, error) {
		env = e
		return nil, nil
	}}
	s := create(t, open(t, lode.Config{Toolkits: []lode.Toolkit{spy}}), lode.Spec{Approve: []string{"task"}})
	ok(t, errOf(s.Tools(t.Context())))
	same(t, []bool{env.Allows("todo"), env.Allows("task")}, []bool{true, false})
}

func TestApprovalsAskedForTooLateAreRefused(t *testing.T) {
	e, change := open(t, lode.Config{}), lode.Change{Fields: lode.Fields{"approve": []byte(`["task"]`)}}
	ok(t, create(t, e, lode.Spec{Approve: []string{"task"}}).Update(t.Context(), change))
	is(t, create(t, e, lode.Spec{Approve: []string{"todo"}}).Update(t.Context(), change), lode.ErrInvalid)
	is(t, create(t, e, lode.Spec{}).Update(t.Context(), change), lode.ErrInvalid)
}
