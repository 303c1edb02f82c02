package lode_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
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
		same(t, run(t, s, "go").Question.Call.Name, "pay")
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

func TestApprovalsFollowEffects(t *testing.T) {
	var tr trace
	tools := []lode.Tool{
		tr.tool("shell").With(tool.RunsCode), tr.tool("build").With(tool.RunsCode), tr.tool("put").With(tool.WritesFiles),
		tr.tool("patch").With(tool.WritesFiles), tr.tool("fetch").With(tool.UsesNetwork), tr.tool("mail").With(tool.UsesNetwork),
		tr.tool("ship").With(tool.Publishes),
	}
	for listed, free := range map[string]string{
		"shell":            "put patch fetch mail ship",
		lode.EffectCode:    "put patch fetch mail ship",
		"put":              "fetch mail ship",
		"fetch":            "shell build put patch mail ship",
		lode.EffectNetwork: "put patch ship",
		lode.EffectPublish: "shell build put patch fetch mail",
	} {
		model := plays(uses("shell", "build", "put", "patch", "fetch", "mail", "ship"))
		s := create(t, open(t, lode.Config{Tools: tools, Model: model}), lode.Spec{Approve: []string{listed}})
		for q := run(t, s, "go").Question; q != nil; {
			q = answer(t, s, q, "no").Question
		}
		same(t, tr.take(), free)
		for _, direct := range tools {
			ok(t, errOf(s.Call(t.Context(), direct.Name(), nil)))
		}
		same(t, tr.take(), free)
	}
}

// answer answers a question, and waits for what follows.
func answer(t *testing.T, s *lode.Session, q *lode.Question, text string) lode.Result {
	t.Helper()
	ok(t, s.Answer(t.Context(), q.ID, text))
	result, err := s.Wait(t.Context())
	ok(t, err)
	return result
}

func TestTheModelReadsWhyACallWasDeclined(t *testing.T) {
	var tr trace
	_, s, q := paused(t, lode.Config{Tools: []lode.Tool{tr.tool("pay")}, Model: plays(uses("pay"))})
	for _, wrong := range []string{"always", "yes: but less", "nope", "always: pay"} {
		is(t, s.Answer(t.Context(), q.ID, wrong), lode.ErrConflict)
	}
	answer(t, s, q, "no: pay Ada first")
	same(t, contents(t, s), []string{"denied: the user declined this call: pay Ada first"})
}

func TestSubagentAsksAndGoesOnAfterARestart(t *testing.T) {
	var tr trace
	cfg := lode.Config{
		Dir: t.TempDir(), Tools: []lode.Tool{tr.tool("note"), tr.tool("pay")},
		Model: plays(uses("note", `task {"prompt": "settle up"}`, "note"), uses("note", "pay", "pay"), says("settled")),
	}
	e := open(t, cfg)
	s := create(t, e, lode.Spec{Approve: []string{"pay", "task"}})
	q := answer(t, s, run(t, s, "go").Question, "yes").Question
	same(t, []string{q.Call.Name, tr.take()}, []string{"pay", "note note"})
	ok(t, e.Close())

	s = resume(t, cfg, s)
	q = answer(t, s, q, "yes").Question
	same(t, []string{q.Call.Name, tr.take()}, []string{"pay", "pay"})
	same(t, answer(t, s, q, "no").Reason, lode.EventFinished)
	same(t, tr.take(), "note")
	eachHas(t, contents(t, s), "note ran", "pay ran", "declined", "note ran", "settled", "note ran")
}

func TestALongListOfApprovalsIsRefused(t *testing.T) {
	e, names := open(t, lode.Config{}), make([]string, 100_000)
	for i := range names {
		names[i] = fmt.Sprint("tool", i)
	}
	is(t, errOf(e.Create(t.Context(), lode.Spec{Approve: names})), lode.ErrInvalid)
	is(t, errOf(e.Create(t.Context(), lode.Spec{Allow: lode.Allow(names...)})), lode.ErrInvalid)
	is(t, errOf(e.Create(t.Context(), lode.Spec{Approve: slices.Repeat([]string{"todo"}, len(names))})), lode.ErrInvalid)
}

func TestAFinishHookCanAsk(t *testing.T) {
	var tr trace
	cfg := lode.Config{Dir: t.TempDir(), Model: plays(says("first"), says("second")), Hooks: lode.Hooks{Finish: func(ctx context.Context) (string, error) {
		if !lode.Approved(ctx) {
			return "", lode.AskApproval("audit", "It is slow.")
		}
		tr.add("audit")
		return "", nil
	}}}
	e := open(t, cfg)
	s := create(t, e, lode.Spec{})
	q := run(t, s, "go").Question
	has(t, q.Text, "audit", "It is slow.")
	ok(t, e.Close())

	s = resume(t, cfg, s)
	result := answer(t, s, q, "yes")
	same(t, []any{result.Reason, result.Text, result.Steps}, []any{lode.EventFinished, "first", 0})
	ok(t, s.Answer(t.Context(), run(t, s, "again").Question.ID, "no: not now"))
	has(t, await(t, s, lode.EventError).Detail, "declined", "not now")
	same(t, tr.take(), "audit")
}

func TestAHookDecidesApprovalsInLine(t *testing.T) {
	var tr trace
	answers := []string{"yes", "no: too dear", "", "maybe"}
	decide := func(context.Context, lode.Question) (next string, _ error) {
		next, answers = answers[0], answers[1:]
		return next, nil
	}
	_, s, q := paused(t, lode.Config{Tools: []lode.Tool{tr.tool("pay")}, Hooks: lode.Hooks{Approve: decide}, Model: plays(uses("pay", "pay", "pay", "pay"))})
	same(t, tr.take(), "pay")
	ok(t, s.Answer(t.Context(), q.ID, "yes"))
	has(t, await(t, s, lode.EventError).Detail, "Approve hook")
	eachHas(t, contents(t, s), "pay ran", "too dear", "pay ran", "must be")
}
