package lode_test

import (
	"context"
	"encoding/json"
	"testing"
	"testing/synctest"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
)

func TestCompactAndClearEmptyTheContext(t *testing.T) {
	model := plays(replies(provider.Reply{Text: "first reply", Usage: provider.Usage{Input: 9000, Output: 1000}}), says("second reply"), says("third reply"))
	model.window = 100_000
	cfg := lode.Config{Dir: t.TempDir(), Model: model}
	e := open(t, cfg)
	s := create(t, e, lode.Spec{})
	is(t, s.Compact(t.Context()), lode.ErrConflict)
	same(t, status(t, s).Context, lode.Context{Window: 100_000})
	run(t, s, "first task")
	ok(t, e.Close())

	e = open(t, cfg)
	s, err := e.Session(t.Context(), s.ID())
	ok(t, err)
	data, err := json.Marshal(status(t, s))
	ok(t, err)
	has(t, string(data), `"context":{"tokens":10000,"window":100000}`)
	ok(t, s.Compact(t.Context()))
	ok(t, s.Compact(t.Context())) // which finds nothing new
	same(t, len(compactions(t, s)), 1)
	has(t, model.last().Messages[0].Text, "first task", "first reply")
	if n := status(t, s).Context.Tokens; n == 0 || n > 5000 {
		t.Errorf("%d tokens are left", n)
	}
	run(t, s, "second task")
	has(t, model.last().Messages[0].Text, "the gist")
	same(t, len(model.last().Messages), 2)

	ok(t, s.Clear(t.Context()))
	same(t, status(t, s).Context.Tokens, 0)
	ok(t, s.Compact(t.Context()))
	ok(t, e.Close())
	run(t, resume(t, cfg, s), "third task")
	same(t, len(model.last().Messages), 1)
	same(t, model.last().Messages[0].Text, "third task")
}

func TestAMessageSentDuringACompactionIsAnswered(t *testing.T) {
	bubble(t, "in the same run", func(t *testing.T) {
		g, model := newGate(), plays(says("first"), says("second"))
		inner := model.reply
		model.reply = func(ctx context.Context, req *provider.Request, emit func(provider.Delta)) (*provider.Reply, error) {
			if req.Summary {
				return g.before(says("the gist"))(ctx, req, emit)
			}
			return inner(ctx, req, emit)
		}
		s := newSession(t, lode.Config{Model: model})
		run(t, s, "go")
		compacted := make(chan error)
		go func() { compacted <- s.Compact(t.Context()) }()
		synctest.Wait()
		same(t, send(t, s, "more"), true)
		g.open()
		ok(t, <-compacted)
		same(t, await(t, s, lode.EventFinished).Text, "second")
		has(t, model.last().Messages[0].Text, "the gist")
	})
}

func TestCompactAndClearNeedAnIdleSession(t *testing.T) {
	var tr trace
	_, s, _ := paused(t, lode.Config{Tools: []lode.Tool{tr.tool("pay")}, Model: plays(uses("pay"))})
	is(t, s.Compact(t.Context()), lode.ErrConflict)
	is(t, s.Clear(t.Context()), lode.ErrConflict)
}

func TestAnApprovalShowsAnEditAndAlwaysAllowsOnlyEdits(t *testing.T) {
	var tr trace
	change := tool.FileChange{Path: "a", Old: "1\n", New: "2\n", Diff: "-1\n+2\n"}
	editor := func(name string) lode.Tool {
		edit := lode.NewTool(name, "Edit.", func(context.Context, struct{}) (string, error) { return "edited", nil }).With(tool.WritesFiles)
		return tool.WithPreview(edit, func(context.Context, struct{}) (tool.FileChange, error) { return change, nil })
	}
	cfg := lode.Config{
		Tools: []lode.Tool{editor("set"), editor("put"), tr.tool("run").With(tool.RunsCode)},
		Model: plays(uses("set", "put", "run", "put")),
	}
	s := create(t, open(t, cfg), lode.Spec{Approve: []string{lode.EffectWrite}})
	q := run(t, s, "go").Question
	data, err := json.Marshal(status(t, s))
	ok(t, err)
	var sent lode.Status
	ok(t, json.Unmarshal(data, &sent))
	same(t, sent.Question, q)
	same(t, q.Change, &change)
	is(t, s.Answer(t.Context(), q.ID, "always: set"), lode.ErrConflict)
	ok(t, s.Answer(t.Context(), q.ID, "always"))

	q = await(t, s, lode.EventQuestion).Question
	same(t, []any{q.Call.Name, q.AlwaysEdits}, []any{"run", false})
	grants, err := s.Grants(t.Context())
	ok(t, err)
	same(t, []any{len(grants), grants[0].Edits, grants[0].Session}, []any{1, true, s.ID()})
	ok(t, s.Revoke(t.Context(), grants[0].ID))
	ok(t, s.Answer(t.Context(), q.ID, "no"))
	same(t, await(t, s, lode.EventQuestion).Question.Call.Name, "put")

	cfg.Model, cfg.Approve = plays(uses("set")), []string{"set"}
	same(t, run(t, newSession(t, cfg), "go").Question.AlwaysEdits, false)
}
