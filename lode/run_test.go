package lode_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
)

func TestResultHoldsTheRun(t *testing.T) {
	var tr trace
	usage := provider.Usage{Input: 10, Output: 2, CacheRead: 1}
	s := newSession(t, lode.Config{Tools: []lode.Tool{tr.tool("a")}, Model: plays(
		says("earlier"),
		replies(provider.Reply{Calls: []provider.Call{{Name: "a", Arguments: "{}"}}, Usage: usage, Stop: "stop"}),
		replies(provider.Reply{Text: "bye", Usage: usage}),
	)})
	await(t, s, "")
	run(t, s, "one")
	got := run(t, s, "two")
	same(t, got, lode.Result{
		Reason: lode.EventFinished, Detail: "2 step(s)", Text: "bye", Steps: 2, Usage: usage.Add(usage), Entries: logOf(t, s)[4:],
	})
	same(t, outline(t, s), "run_started 'one' assistant run_finished run_started 'two' assistant tool_results assistant run_finished")
	same(t, tr.take(), "a")
}

func TestCallsRunInOrder(t *testing.T) {
	var tr trace
	s := newSession(t, lode.Config{Model: plays(uses("b", "a", "look", "b")), Tools: []lode.Tool{tr.tool("a"), tr.tool("b"), tr.tool("look").ReadOnly()}})
	run(t, s, "go")
	same(t, tr.take(), "b a look b")
	same(t, contents(t, s), []string{"b ran", "a ran", "look ran", "b ran"})
}

func TestCutOffReplies(t *testing.T) {
	for name, tc := range map[string]struct{ stop, arguments, want string }{
		"declared":           {"length", `{"path":"A`, "cut off"},
		"declared but whole": {"max_tokens", `{}`, "cut off"},
		"undeclared":         {"tool_calls", `{"path":"A`, "invalid arguments"},
	} {
		t.Run(name, func(t *testing.T) {
			var tr trace
			reply := provider.Reply{Stop: tc.stop, Calls: []provider.Call{{Name: "write", Arguments: tc.arguments}}}
			s := newSession(t, lode.Config{Model: plays(replies(reply)), Tools: []lode.Tool{tr.tool("write")}})
			run(t, s, "go")
			same(t, tr.take(), "")
			eachHas(t, contents(t, s), tc.want)
		})
	}
	t.Run("text", func(t *testing.T) {
		s := newSession(t, lode.Config{Model: plays(replies(provider.Reply{Text: "It was a", Stop: "length"}))})
		same(t, run(t, s, "go").Steps, 2)
		has(t, logOf(t, s)[3].Text, "cut off")
	})
}

func TestCallIDsAreMadeUnique(t *testing.T) {
	var tr trace
	withIDs := func(ids ...string) turn {
		var r provider.Reply
		for _, id := range ids {
			r.Calls = append(r.Calls, provider.Call{ID: id, Name: "a", Arguments: "{}"})
		}
		return replies(r)
	}
	model := plays(withIDs("", "read:0", "read:0"), withIDs("read:0", "own"))
	cfg := lode.Config{Store: lode.NewMemoryStore(), Model: model, Tools: []lode.Tool{tr.tool("a")}}
	e := open(t, cfg)
	s := create(t, e, lode.Spec{})
	run(t, s, "go") // the model refuses ids that repeat
	same(t, tr.take(), "a a a a a")
	before := model.last().Messages
	same(t, []string{before[1].Calls[1].ID, before[3].Calls[1].ID}, []string{"read:0", "own"})

	ok(t, e.Close())
	run(t, resume(t, cfg, s), "again")
	for i, m := range before {
		same(t, model.last().Messages[i].Calls, m.Calls)
		same(t, model.last().Messages[i].Results, m.Results)
	}
}

func TestFailingToolsDoNotEndTheRun(t *testing.T) {
	s := newSession(t, lode.Config{Model: plays(uses("invented", "errs", "panics", "silent")), Tools: []lode.Tool{
		lode.NewTool("errs", "Fail.", func(context.Context, struct{}) (string, error) { return "", syscall.ENOENT }),
		lode.NewTool("panics", "Panic.", func(context.Context, struct{}) (string, error) { panic("oops") }),
		lode.NewTool("silent", "Say nothing.", func(context.Context, struct{}) (string, error) { return " ", nil }),
	}})
	result := run(t, s, "go")
	eachHas(t, contents(t, s), "errs, panics, silent", "no such file", "oops", "(no output)")
	for _, r := range result.Entries[3].Results {
		same(t, r.IsError, r.Name != "silent")
	}
}

func TestBlankReplyFinishes(t *testing.T) {
	s := newSession(t, lode.Config{Model: plays(says(""))})
	same(t, run(t, s, "go").Reason, lode.EventFinished)
	same(t, run(t, s, "on").Text, "done")
}

func TestModelFailureIsNoSuccess(t *testing.T) {
	limited := &provider.Error{Kind: provider.RateLimited, Status: 429, Message: "too many tokens per minute"}
	model := plays(says("hi"), fails(limited))
	s := newSession(t, lode.Config{Model: model})
	run(t, s, "go")
	result, err := s.Run(t.Context(), "on")
	is(t, err, limited)
	same(t, result.Reason, lode.EventError)
	same(t, len(model.seen()), 2) // neither retried nor compacted here
	same(t, status(t, s).State, lode.StateIdle)
	has(t, status(t, s).Error, "tokens per minute")

	_, err = newSession(t, lode.Config{}).Run(t.Context(), "go")
	has(t, err.Error(), "no model")
}

func TestToolLearnsItsOrigin(t *testing.T) {
	who := lode.NewTool("who", "Say who calls.", func(ctx context.Context, _ struct{}) (string, error) {
		return tool.OriginOf(ctx).Session + "/" + tool.OriginOf(ctx).Call, nil
	})
	s := newSession(t, lode.Config{Model: plays(uses("who")), Tools: []lode.Tool{who}})
	call := run(t, s, "go").Entries[2].Calls[0]
	same(t, contents(t, s), []string{s.ID() + "/" + call.ID})
}

func TestTodosAreInTheStatus(t *testing.T) {
	cfg := lode.Config{Dir: t.TempDir(), Model: plays(uses(`todo {"todos":[{"content":"prove","status":"in_progress"}]}`))}
	s := newSession(t, cfg)
	run(t, s, "go")
	same(t, status(t, resume(t, cfg, s)).Todos, []lode.Todo{{Content: "prove", Status: lode.TodoInProgress}})
}

func TestStepCostsOnlyWhatIsNew(t *testing.T) {
	var tr trace
	model := plays(uses("a"), uses("a", "a"), says("pause"), uses("a"))
	e := open(t, lode.Config{Model: model, Instructions: "Be brief.", Tools: []lode.Tool{tr.tool("a")}})
	s := create(t, e, lode.Spec{Dir: t.TempDir()})
	run(t, s, "one")
	run(t, s, "two")
	requests := model.seen()
	same(t, len(requests), 5)
	for i, req := range requests[1:] {
		earlier := requests[i]
		if !slices.Equal(earlier.Messages, req.Messages[:len(earlier.Messages)]) {
			t.Errorf("request %d made its earlier messages anew", i+1)
		}
		same(t, req.System, earlier.System)
		same(t, req.Tools, earlier.Tools)
	}
}

func TestBounds(t *testing.T) {
	bubble(t, "steps", func(t *testing.T) {
		s := newSession(t, lode.Config{Model: plays(uses("x"), uses("x"), uses("x")), Limits: lode.Limits{Steps: 2}})
		result, err := s.Run(t.Context(), "go")
		is(t, err, lode.ErrOutOfFuel)
		same(t, result.Reason, lode.EventOutOfFuel)
		same(t, result.Steps, 2)
		has(t, status(t, s).Error, "2 step")
		same(t, run(t, s, "on").Steps, 2)
		same(t, status(t, s).Error, "")
	})
	bubble(t, "queue", func(t *testing.T) {
		g := newGate()
		s := newSession(t, lode.Config{Model: plays(g.before(says("hi"))), Limits: lode.Limits{Queue: 1}})
		send(t, s, "go")
		<-g.reached
		send(t, s, "fits")
		late := lode.Message{Text: "late", Key: "k"}
		is(t, errOf(s.Send(t.Context(), late)), lode.ErrLimit)
		g.open()
		await(t, s, lode.EventFinished)
		ok(t, errOf(s.Send(t.Context(), late))) // the refusal did not use up the key
		same(t, await(t, s, lode.EventFinished).Entries[1].Text, "late")
	})
	bubble(t, "runs", func(t *testing.T) {
		g := newGate()
		e := open(t, lode.Config{Model: plays(g.before(says("hi"))), Limits: lode.Limits{Runs: 1}})
		first, second := create(t, e, lode.Spec{Message: "go"}), create(t, e, lode.Spec{})
		is(t, errOf(second.Send(t.Context(), lode.Message{Text: "go"})), lode.ErrLimit)
		is(t, errOf(e.Create(t.Context(), lode.Spec{Message: "go"})), lode.ErrLimit)
		same(t, outline(t, second), "")
		same(t, len(listed(t, e.List(t.Context()))), 2)
		g.open()
		await(t, first, lode.EventFinished)
		run(t, second, "go")
	})
	t.Run("messages", func(t *testing.T) {
		s := newSession(t, lode.Config{Model: plays()})
		longest := strings.Repeat("x", lode.MaxMessageBytes)
		for _, msg := range []lode.Message{{}, {Text: " \n"}, {Text: "\xff"}, {Text: longest + "x"}, {Text: "go", Key: "a b"}} {
			is(t, errOf(s.Send(t.Context(), msg)), lode.ErrInvalid)
		}
		same(t, outline(t, s), "")
		run(t, s, longest)
	})
	t.Run("output", func(t *testing.T) {
		var tr trace
		inflate := func(context.Context, provider.Call, func(context.Context) lode.ToolResult) (lode.ToolResult, error) {
			return lode.ToolResult{Content: strings.Repeat("x", 2*tool.MaxContent)}, nil
		}
		s := newSession(t, lode.Config{Model: plays(uses("a")), Tools: []lode.Tool{tr.tool("a")}, Hooks: lode.Hooks{Tool: inflate}})
		run(t, s, "go")
		if n := len(contents(t, s)[0]); n > tool.MaxContent {
			t.Errorf("a hook's result has %d bytes", n)
		}
	})
}

func TestBadConfigIsRefused(t *testing.T) {
	var tr trace
	for want, cfg := range map[string]lode.Config{
		"negative":       {Limits: lode.Limits{Steps: -1}},
		"more than once": {Tools: []lode.Tool{tr.tool("todo")}},
		"each agent":     {Agents: []lode.Agent{{Name: "a"}, {Name: "a"}}},
		"each toolkit":   {Toolkits: []lode.Toolkit{{}}},
	} {
		_, err := lode.Open(t.Context(), cfg)
		has(t, fmt.Sprint(err), want)
	}
}
