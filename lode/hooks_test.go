package lode_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
)

func kitOf(name string, kit lode.Kit) lode.Toolkit {
	return lode.Toolkit{Name: name, Open: func(context.Context, *lode.Env) (*lode.Kit, error) { return &kit, nil }}
}

func TestHooksNest(t *testing.T) {
	var tr trace
	hooks := func(name string) lode.Hooks {
		return lode.Hooks{
			Model: func(m provider.Model) provider.Model { tr.add("model:" + name); return m },
			Tool: func(ctx context.Context, _ provider.Call, next nextFunc) (lode.ToolResult, error) {
				tr.add("(" + name)
				defer tr.add(name + ")")
				return next(ctx), nil
			},
		}
	}
	run(t, newSession(t, lode.Config{
		Model: plays(uses("a")), Tools: []lode.Tool{tr.tool("a")},
		Hooks: hooks("host"), Toolkits: []lode.Toolkit{kitOf("kit", lode.Kit{Hooks: hooks("kit")})},
	}), "go")
	same(t, tr.take(), "model:kit model:host (host (kit a kit) host) model:kit model:host")
}

func TestFinishHookSendsTheModelBack(t *testing.T) {
	feedback := []string{"tests fail", ""}
	s := newSession(t, lode.Config{Model: plays(), Hooks: lode.Hooks{Finish: func(context.Context) (next string, _ error) {
		next, feedback = feedback[0], feedback[1:]
		return next, nil
	}}})
	run(t, s, "go")
	same(t, outline(t, s), "run_started 'go' assistant 'tests fail' assistant run_finished")
}

func TestHalt(t *testing.T) {
	halt := &lode.Halt{Reason: "over_budget", Detail: "a dollar is spent"}
	for name, hooks := range map[string]lode.Hooks{
		"model": {Model: func(provider.Model) provider.Model { return plays(fails(halt)) }},
		"tool": {Tool: func(context.Context, provider.Call, nextFunc) (lode.ToolResult, error) {
			return lode.ToolResult{}, halt
		}},
		"finish": {Finish: func(context.Context) (string, error) { return "", fmt.Errorf("verify: %w", halt) }},
	} {
		t.Run(name, func(t *testing.T) {
			var tr trace
			cfg := lode.Config{Store: lode.NewMemoryStore(), Model: plays(uses("a", "a")), Tools: []lode.Tool{tr.tool("a")}, Hooks: hooks}
			e := open(t, cfg)
			s := create(t, e, lode.Spec{})
			is(t, errOf(s.Run(t.Context(), "go")), halt)
			ok(t, e.Close())

			cfg.Hooks = lode.Hooks{}
			s = resume(t, cfg, s)
			stored, _ := errors.AsType[*lode.Halt](errOf(s.Wait(t.Context())))
			same(t, stored, halt)
			run(t, s, "on")
		})
	}
}

func TestHaltCannotPassForTheEngine(t *testing.T) {
	for _, reason := range []lode.EventKind{"", lode.EventFinished, lode.EventQuestion} {
		s := newSession(t, lode.Config{Model: plays(), Hooks: lode.Hooks{
			Finish: func(context.Context) (string, error) { return "", &lode.Halt{Reason: reason} },
		}})
		send(t, s, "go")
		await(t, s, lode.EventError)
	}
}

func TestPanicsFailOnlyTheRun(t *testing.T) {
	for name, kit := range map[string]lode.Kit{
		"model hook":  {Hooks: lode.Hooks{Model: func(provider.Model) provider.Model { panic("oops") }}},
		"tool hook":   {Hooks: lode.Hooks{Tool: func(context.Context, provider.Call, nextFunc) (lode.ToolResult, error) { panic("oops") }}},
		"finish hook": {Hooks: lode.Hooks{Finish: func(context.Context) (string, error) { panic("oops") }}},
		"prompt":      {Prompt: func(context.Context) (string, error) { panic("oops") }},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSession(t, lode.Config{Model: plays(uses(`todo {"todos":[]}`)), Toolkits: []lode.Toolkit{kitOf("kit", kit)}})
			send(t, s, "go")
			has(t, await(t, s, lode.EventError).Detail, "oops")
			same(t, status(t, s).State, lode.StateIdle)
		})
	}
}

func TestPanicUnderADirectCall(t *testing.T) {
	t.Run("hook", func(t *testing.T) {
		var tr trace
		s := newSession(t, lode.Config{Tools: []lode.Tool{tr.tool("a")}, Hooks: lode.Hooks{
			Tool: func(ctx context.Context, _ provider.Call, next nextFunc) (lode.ToolResult, error) {
				next(ctx)
				panic("oops")
			},
		}})
		has(t, fmt.Sprint(errOf(s.Call(t.Context(), "a", []byte("{}")))), "oops")
		eachHas(t, contents(t, s), "the call ran")
	})
	t.Run("toolkit", func(t *testing.T) {
		var tr trace
		s := newSession(t, lode.Config{Toolkits: []lode.Toolkit{
			kitOf("first", lode.Kit{Close: func() error { tr.add("closed"); panic("again") }}),
			{Name: "second", Open: func(context.Context, *lode.Env) (*lode.Kit, error) { panic("oops") }},
		}})
		has(t, fmt.Sprint(errOf(s.Tools(t.Context()))), "oops", "again")
		same(t, tr.take(), "closed")
	})
}
