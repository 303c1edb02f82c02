package lode_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
)

func TestControlAnswersDuringWork(t *testing.T) {
	for _, work := range []string{"tool", "model", "toolkit"} {
		bubble(t, work, func(t *testing.T) {
			g, ctx := newGate(), t.Context()
			cfg := lode.Config{Model: plays(uses("slow")), Tools: []lode.Tool{g.tool()}}
			switch work {
			case "model":
				cfg.Model = plays(g.before(says("hi")))
			case "toolkit":
				cfg.Toolkits = []lode.Toolkit{{Name: "slow", Open: func(ctx context.Context, _ *lode.Env) (*lode.Kit, error) { return nil, g.pass(ctx) }}}
			}
			s := newSession(t, cfg)
			send(t, s, "go")
			<-g.reached // the gate never opens

			same(t, send(t, s, "steer"), true)
			ok(t, s.Refresh(ctx, fields("key", "fresh")))
			ok(t, s.Update(ctx, lode.Change{Allow: lode.Allow("slow")}))
			is(t, s.Update(ctx, lode.Change{Agent: "build"}), lode.ErrConflict)
			is(t, s.Delete(ctx), lode.ErrConflict)
			same(t, status(t, s).State, lode.StateRunning)
			same(t, status(t, s).Queued, 1)
			ok(t, s.Abort(ctx))
			await(t, s, lode.EventAborted)
			has(t, outline(t, s), "'steer' aborted")
			is(t, s.Abort(ctx), lode.ErrConflict)
		})
	}
}

func TestSteering(t *testing.T) {
	bubble(t, "during a batch", func(t *testing.T) {
		var tr trace
		g := newGate()
		s := newSession(t, lode.Config{Model: plays(uses("slow", "a")), Tools: []lode.Tool{g.tool(), tr.tool("a")}})
		same(t, send(t, s, "go"), false)
		<-g.reached
		send(t, s, "x")
		send(t, s, "y")
		g.open()
		await(t, s, lode.EventFinished)
		same(t, tr.take(), "a")
		same(t, outline(t, s), "run_started 'go' assistant tool_results 'x' 'y' assistant run_finished")
	})
	bubble(t, "during the final answer", func(t *testing.T) {
		g := newGate()
		s := newSession(t, lode.Config{Model: plays(g.before(says("bye")))})
		send(t, s, "go")
		<-g.reached
		send(t, s, "late")
		g.open()
		await(t, s, lode.EventFinished)
		same(t, outline(t, s), "run_started 'go' assistant 'late' assistant run_finished")
	})
}

func TestAbortDuringABatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tr trace
		g := newGate()
		s := newSession(t, lode.Config{Model: plays(uses("a", "slow", "a")), Tools: []lode.Tool{g.tool(), tr.tool("a")}})
		send(t, s, "go")
		<-g.reached
		ok(t, s.Abort(t.Context()))
		await(t, s, lode.EventAborted)
		run(t, s, "on")
		same(t, tr.take(), "a")
		eachHas(t, contents(t, s), "a ran", "aborted by the user", "(aborted by the user)")
	})
}

// In each case the abort comes when the run is about to end in another way.
func TestAbortIsNeverLostOrMislabelled(t *testing.T) {
	for name, last := range map[string]turn{
		"reply without calls": says("bye"),
		"last step":           uses("todo " + `{"todos":[]}`),
		"question":            uses(askColour),
		"failure":             fails(&provider.Error{Kind: provider.Unavailable}),
	} {
		bubble(t, name, func(t *testing.T) {
			var s *lode.Session
			abort := func(ctx context.Context) {
				if err := s.Abort(ctx); err != nil {
					t.Error(err)
				}
			}
			s = newSession(t, lode.Config{
				Limits: lode.Limits{Steps: 1},
				Model: plays(func(ctx context.Context, req *provider.Request, emit func(provider.Delta)) (*provider.Reply, error) {
					reply, err := last(ctx, req, emit)
					if err != nil || len(reply.Calls) == 0 {
						abort(ctx)
					}
					return reply, err
				}),
				Hooks: lode.Hooks{Tool: func(ctx context.Context, _ provider.Call, next func(context.Context) lode.ToolResult) (lode.ToolResult, error) {
					defer abort(ctx)
					return next(ctx), nil
				}},
			})
			result, err := s.Run(t.Context(), "go")
			is(t, err, lode.ErrAborted)
			same(t, result.Reason, lode.EventAborted)
			same(t, status(t, s).State, lode.StateIdle)
			same(t, status(t, s).Error, "")
		})
	}
}

func TestContextEndsRunButNotWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSession(t, lode.Config{Model: plays(newGate().before(says("hi")))})
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		ok(t, errOf(s.Send(ctx, lode.Message{Text: "go"})))
		is(t, errOf(s.Wait(ctx)), context.DeadlineExceeded)
		synctest.Wait()
		same(t, status(t, s).State, lode.StateRunning)

		ctx, cancel = context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		result, err := s.Run(ctx, "on")
		is(t, err, context.DeadlineExceeded)
		same(t, result.Reason, lode.EventAborted)
	})
}
