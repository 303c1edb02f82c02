package lode_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/lode-agent/lode/lode"
)

func TestAcknowledgementsAreSynced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, asking, answering := newSpyStore(), newGate(), newGate()
		synced := func(what string) {
			t.Helper()
			if got := store.take(); got != "sync" {
				t.Errorf("%s was acknowledged after %q, want one sync", what, got)
			}
		}
		s := newSession(t, lode.Config{Store: store, Model: plays(asking.before(uses(askColour)), answering.before(says("bye")))})
		synced("a session")
		send(t, s, "go")
		synced("a message")
		<-asking.reached
		send(t, s, "steer")
		synced("a queued message")
		ok(t, s.Update(t.Context(), lode.Change{Allow: lode.Allow("ask_user")}))
		synced("a narrowing")
		asking.open()
		q := await(t, s, lode.EventQuestion).Question
		store.take()
		ok(t, s.Answer(t.Context(), q.ID, "red"))
		synced("an answer")
	})
}

func TestOnlyEffectsAreSynced(t *testing.T) {
	store := newSpyStore()
	s := newSession(t, lode.Config{
		Store: store, Tools: []lode.Tool{store.tool("write"), store.tool("read").ReadOnly()},
		Model: plays(uses("read", "read"), uses("read"), uses("write", "read"), uses("write"), uses("read")),
	})
	store.take()
	run(t, s, "go")
	same(t, store.take(), "sync read read read sync write sync read sync sync write sync read sync")

	ok(t, errOf(s.Call(t.Context(), "read", []byte("{}"))))
	ok(t, errOf(s.Call(t.Context(), "write", []byte("{}"))))
	same(t, store.take(), "read sync write sync")
}

func TestCallCutOffByACrashIsNotRunAgain(t *testing.T) {
	bubble(t, "the model's", func(t *testing.T) {
		var tr trace
		store, g := newSpyStore(), newGate()
		cfg := lode.Config{Store: store, Model: plays(uses("a", "slow", "a")), Tools: []lode.Tool{g.tool(), tr.tool("a")}}
		e := open(t, cfg)
		s := create(t, e, lode.Spec{Message: "go"})
		<-g.reached
		queued := lode.Message{Text: "queued", Key: "k"}
		ok(t, errOf(s.Send(t.Context(), queued)))
		store.crash(t, e)

		s = resume(t, cfg, s)
		same(t, status(t, s).State, lode.StateIdle)
		ok(t, errOf(s.Send(t.Context(), queued)))
		same(t, outline(t, s), "run_started 'go' assistant tool_results 'queued' interrupted")
		run(t, s, "on")
		eachHas(t, contents(t, s), "a ran", "outcome unknown", "had no effect")
		same(t, tr.take(), "a")
		same(t, len(g.reached), 0)
	})
	bubble(t, "a caller's", func(t *testing.T) {
		store, g := newSpyStore(), newGate()
		cfg := lode.Config{Store: store, Model: plays(), Tools: []lode.Tool{g.tool()}}
		e := open(t, cfg)
		s := create(t, e, lode.Spec{})
		failed := make(chan error)
		go func() { failed <- errOf(s.Call(t.Context(), "slow", []byte("{}"))) }()
		<-g.reached
		store.crash(t, e)
		is(t, <-failed, errDiskFull)

		s = resume(t, cfg, s)
		run(t, s, "on")
		eachHas(t, contents(t, s), "outcome unknown")
	})
}

func TestStoreThatFailsAndRecovers(t *testing.T) {
	bubble(t, "a request", func(t *testing.T) {
		store := newSpyStore()
		e := open(t, lode.Config{Store: store, Model: plays(), Limits: lode.Limits{Runs: 1}})
		s := create(t, e, lode.Spec{})
		store.full.Store(true)
		is(t, errOf(e.Create(t.Context(), lode.Spec{})), errDiskFull)
		is(t, errOf(s.Send(t.Context(), lode.Message{Text: "lost", Key: "k", Change: lode.Change{Allow: lode.Allow()}})), errDiskFull)
		store.full.Store(false)
		ok(t, errOf(s.Send(t.Context(), lode.Message{Text: "go", Key: "k"})))
		await(t, s, lode.EventFinished)
		same(t, outline(t, s), "run_started 'go' assistant run_finished")
		same(t, len(status(t, s).Tools), 3)
	})
	bubble(t, "a run", func(t *testing.T) {
		var tr trace
		store := newSpyStore()
		fill := lode.NewTool("fill", "Fill the disk.", func(context.Context, struct{}) (string, error) {
			store.full.Store(true)
			return "filled", nil
		})
		s := newSession(t, lode.Config{Store: store, Model: plays(uses("fill", "a")), Tools: []lode.Tool{fill.ReadOnly(), tr.tool("a")}})
		is(t, errOf(s.Run(t.Context(), "go")), errDiskFull)
		same(t, tr.take(), "") // its start could not be stored
		is(t, errOf(s.Run(t.Context(), "early")), errDiskFull)
		store.full.Store(false)
		run(t, s, "on")
		same(t, outline(t, s), "run_started 'go' assistant tool_results interrupted run_started 'on' assistant run_finished")
	})
}

func TestLostLeaseStopsTheRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, g := newSpyStore(), newGate()
		store.lost = make(chan struct{})
		s := newSession(t, lode.Config{Store: store, Model: plays(uses("slow")), Tools: []lode.Tool{g.tool()}})
		go func() { <-g.reached; close(store.lost) }()
		is(t, errOf(s.Run(t.Context(), "go")), lode.ErrBusy)
	})
}

func TestLaterFormatIsRefusedButCanBeDeleted(t *testing.T) {
	const id = "0123456789abcdef0123456789abcdef"
	store := lode.NewMemoryStore()
	lease, err := store.Create(t.Context(), lode.Identity{ID: id}, lode.Commit{Head: []byte(`{"format":99}`)})
	ok(t, err)
	ok(t, lease.Close())
	e := open(t, lode.Config{Store: store})
	s, err := e.Session(t.Context(), id)
	ok(t, err)
	has(t, errOf(s.Status(t.Context())).Error(), "format 99")
	ok(t, s.Delete(t.Context()))
	same(t, listed(t, e.List(t.Context())), nil)
}
