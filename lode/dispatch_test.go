package lode_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
)

type nextFunc = func(context.Context) lode.ToolResult

func TestModelAndCallerShareOneDoor(t *testing.T) {
	calls := []provider.Call{
		{Name: "a", Arguments: "{}"}, {Name: "a", Arguments: "{"}, {Name: "vetoed", Arguments: "{}"},
		{Name: "hidden", Arguments: "{}"}, {Name: "invented", Arguments: "{}"},
	}
	for name, makeCalls := range map[string]func(*testing.T, *lode.Session){
		"model": func(t *testing.T, s *lode.Session) { run(t, s, "go") },
		"caller": func(t *testing.T, s *lode.Session) {
			for _, call := range calls {
				ok(t, errOf(s.Call(t.Context(), call.Name, []byte(call.Arguments))))
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			var tr trace
			s := create(t, open(t, lode.Config{
				Model: plays(replies(provider.Reply{Calls: calls})),
				Tools: []lode.Tool{tr.tool("a"), tr.tool("vetoed"), tr.tool("hidden")},
				Hooks: lode.Hooks{Tool: func(ctx context.Context, call provider.Call, next nextFunc) (lode.ToolResult, error) {
					if tr.add("hook"); call.Name == "vetoed" {
						return lode.ToolResult{}, errors.New("not on Fridays")
					}
					defer next(ctx) // a second go must not run the tool again
					return next(ctx), nil
				}},
			}), lode.Spec{Allow: lode.Allow("a", "vetoed")})
			makeCalls(t, s)
			same(t, tr.take(), "hook a hook")
			eachHas(t, contents(t, s), "a ran", "invalid arguments", "denied: not on Fridays", "denied by the session tool policy", "not available")
		})
	}
}

func TestDirectCallsAreApartFromTheConversation(t *testing.T) {
	var tr trace
	model := plays()
	s := newSession(t, lode.Config{Model: model, Tools: []lode.Tool{tr.tool("a")}})
	tools, err := s.Tools(t.Context())
	ok(t, err)
	same(t, len(tools), 2) // a and todo
	result, err := s.Call(t.Context(), "ask_user", []byte(`{"text":"?"}`))
	ok(t, err)
	has(t, result.Content, "denied")
	run(t, s, "go")
	same(t, len(model.last().Messages), 1)
	same(t, offered(model.last()), []string{"a", "todo", "ask_user", "task"})
}

func TestAllowlistsIntersect(t *testing.T) {
	for name, tc := range map[string]struct {
		host, session, agent lode.Allowlist
		want                 []string
	}{
		"no lists":      {want: []string{"a", "b", "c", "todo", "ask_user", "task"}},
		"three lists":   {lode.Allow("a", "b", "todo"), lode.Allow("a", "b", "c"), lode.Allow("a", "c", "todo"), []string{"a"}},
		"empty host":    {host: lode.Allow()},
		"empty session": {session: lode.Allow()},
		"empty agent":   {agent: lode.Allow()},
	} {
		t.Run(name, func(t *testing.T) {
			var tr trace
			model := plays(uses("a", "b", "c"))
			cfg := lode.Config{
				Store: lode.NewMemoryStore(), Model: model, Tools: []lode.Tool{tr.tool("a"), tr.tool("b"), tr.tool("c")},
				Allow: tc.host, Agents: []lode.Agent{{Name: "only", Allow: tc.agent}},
			}
			e := open(t, cfg)
			s := create(t, e, lode.Spec{Allow: tc.session})
			ok(t, e.Close())
			run(t, resume(t, cfg, s), "go")
			same(t, offered(model.last()), tc.want)
			same(t, "["+tr.take()+"]", fmt.Sprint(tc.want[:min(3, len(tc.want))]))
		})
	}
}

func TestNarrowing(t *testing.T) {
	toSlow := lode.Change{Allow: lode.Allow("slow")}
	bubble(t, "during a batch", func(t *testing.T) {
		var tr trace
		g, model := newGate(), plays(uses("slow", "a"))
		s := newSession(t, lode.Config{Model: model, Tools: []lode.Tool{g.tool(), tr.tool("a")}})
		send(t, s, "go")
		<-g.reached
		ok(t, s.Update(t.Context(), toSlow))
		g.open()
		await(t, s, lode.EventFinished)
		same(t, tr.take(), "")
		eachHas(t, contents(t, s), "waited", "denied")
		same(t, offered(model.last()), []string{"slow"})
	})
	bubble(t, "during a hook", func(t *testing.T) {
		var tr trace
		g := newGate()
		s := newSession(t, lode.Config{Model: plays(uses("a")), Tools: []lode.Tool{g.tool(), tr.tool("a")}, Hooks: lode.Hooks{
			Tool: func(ctx context.Context, _ provider.Call, next nextFunc) (lode.ToolResult, error) {
				err := g.pass(ctx)
				return next(ctx), err
			},
		}})
		send(t, s, "go")
		<-g.reached
		ok(t, s.Update(t.Context(), toSlow))
		g.open()
		await(t, s, lode.EventFinished)
		same(t, tr.take(), "")
	})
	bubble(t, "across a crash", func(t *testing.T) {
		var tr trace
		store := newSpyStore()
		cfg := lode.Config{Store: store, Model: plays(uses("a")), Tools: []lode.Tool{newGate().tool(), tr.tool("a").ReadOnly()}}
		e := open(t, cfg)
		s := create(t, e, lode.Spec{})
		ok(t, s.Update(t.Context(), toSlow))
		store.crash(t, e)
		s = resume(t, cfg, s)
		ok(t, errOf(s.Call(t.Context(), "a", []byte("{}")))) // before anything new is stored
		run(t, s, "go")
		is(t, s.Update(t.Context(), lode.Change{Allow: lode.Allow("slow", "a")}), lode.ErrInvalid)
		same(t, tr.take(), "")
		same(t, status(t, s).Tools, []string{"slow"})
	})
	bubble(t, "with a known key", func(t *testing.T) {
		s := newSession(t, lode.Config{Model: plays()})
		for _, allow := range []lode.Allowlist{lode.Allow("todo"), lode.Allow(), lode.Allow("todo")} {
			ok(t, errOf(s.Send(t.Context(), lode.Message{Text: "go", Key: "k", Change: lode.Change{Allow: allow}})))
		}
		same(t, status(t, s).Tools, nil)
	})
	bubble(t, "in a refused request", func(t *testing.T) {
		s := newSession(t, lode.Config{Model: plays()})
		is(t, errOf(s.Send(t.Context(), lode.Message{Text: "go", Change: lode.Change{Allow: lode.Allow(), Agent: "nobody"}})), lode.ErrInvalid)
		is(t, s.Update(t.Context(), lode.Change{Allow: lode.Allow("invented")}), lode.ErrInvalid)
		same(t, status(t, s).Tools, []string{"todo", "ask_user", "task"})
		same(t, outline(t, s), "")
	})
}

func TestSwitchingAgents(t *testing.T) {
	var tr trace
	model := plays(uses("write"), says("a plan"), uses("write"))
	s := newSession(t, lode.Config{Model: model, Tools: []lode.Tool{tr.tool("write")}, Agents: []lode.Agent{
		{Name: "plan", Allow: lode.Allow("todo"), Instructions: "Only plan."}, {Name: "build"},
	}})
	run(t, s, "plan")
	has(t, model.last().System, "Only plan.")
	ok(t, s.Update(t.Context(), lode.Change{Agent: "build"}))
	run(t, s, "build")
	lacks(t, model.last().System, "Only plan.")
	eachHas(t, contents(t, s), "not available to the plan agent", "write ran")
}
