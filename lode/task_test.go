package lode_test

import (
	"context"
	"sync"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
)

func TestSubagentHasAFreshContextAndNoMoreAuthority(t *testing.T) {
	var tr trace
	model := plays(
		uses(`task {"prompt": "look around", "tools": ["look", "pay", "task", "ask_user"]}`),
		uses("look", "pay", "note", `task {"prompt": "deeper"}`, `ask_user {"text": "?"}`),
		says("my report"))
	e := open(t, lode.Config{Model: model, Tools: []lode.Tool{tr.tool("look"), tr.tool("pay"), tr.tool("note")}})
	s := create(t, e, lode.Spec{Allow: lode.Allow("task", "look", "note", "ask_user")})
	same(t, run(t, s, "a secret plan").Steps, 4)

	same(t, tr.take(), "look")
	eachHas(t, contents(t, s), "look ran", "denied", "denied", "denied", "denied", "my report")
	sub := model.seen()[1]
	same(t, offered(sub), []string{"look"})
	same(t, []any{len(sub.Messages), sub.Messages[0].Text}, []any{1, "look around"})
	same(t, len(model.last().Messages), 3)
}

func TestSubagentRunsOnItsParentsFuel(t *testing.T) {
	var tr trace
	model := plays(uses(`task {"prompt": "loop"}`), uses("look"), uses("look"), uses("look"))
	s := newSession(t, lode.Config{Model: model, Tools: []lode.Tool{tr.tool("look")}, Limits: lode.Limits{Steps: 3}})
	is(t, errOf(s.Run(t.Context(), "go")), lode.ErrOutOfFuel)
	same(t, len(model.seen()), 3)
}

func TestReadsRunTogetherButNeverBesideAWrite(t *testing.T) {
	bubble(t, "two reads, a write, two reads", func(t *testing.T) {
		var (
			tr   trace
			pair sync.WaitGroup
		)
		pair.Add(2)
		meet := lode.NewTool("meet", "Wait for another call.", func(_ context.Context, in struct{ Name string }) (string, error) {
			pair.Done()
			pair.Wait()
			tr.add("read")
			return in.Name, nil
		})
		write := lode.NewTool("write", "Write.", func(context.Context, struct{}) (string, error) {
			pair.Add(2)
			tr.add("write")
			return "written", nil
		})
		s := newSession(t, lode.Config{
			Tools: []lode.Tool{meet.ReadOnly(), write},
			Model: plays(uses(`meet {"Name": "a"}`, `meet {"Name": "b"}`, "write", `meet {"Name": "c"}`, `meet {"Name": "d"}`)),
		})
		run(t, s, "go")
		same(t, tr.take(), "read read write read read")
		same(t, contents(t, s), []string{"a", "b", "written", "c", "d"})
	})
}

func TestHookThatPanicsInASubagentFailsTheRun(t *testing.T) {
	var tr trace
	guard := func(ctx context.Context, call provider.Call, next nextFunc) (lode.ToolResult, error) {
		if call.Name == "look" {
			panic("oops")
		}
		return next(ctx), nil
	}
	model := plays(uses(`task {"prompt": "look"}`), uses("look"))
	s := newSession(t, lode.Config{Model: model, Tools: []lode.Tool{tr.tool("look")}, Hooks: lode.Hooks{Tool: guard}})
	send(t, s, "go")
	has(t, await(t, s, lode.EventError).Detail, "oops")
}
