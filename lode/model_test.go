package lode_test

import (
	"fmt"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
)

func TestTheModelIsSwitchedBetweenRuns(t *testing.T) {
	g := newGate()
	other := priced{plays(nil, says("from the other"), says("still the other"))}
	cfg := lode.Config{Store: lode.NewMemoryStore(), Model: plays(g.before(says("from the first"))), Models: map[string]provider.Model{"other": other}}
	e := open(t, cfg)
	s := create(t, e, lode.Spec{})
	send(t, s, "one")
	<-g.reached
	is(t, s.Update(t.Context(), lode.Change{Model: "other"}), lode.ErrConflict)
	g.open()
	await(t, s, lode.EventFinished)

	err := s.Update(t.Context(), lode.Change{Model: "missing"})
	is(t, err, lode.ErrInvalid)
	has(t, fmt.Sprint(err), "the models are: other")
	is(t, s.Update(t.Context(), lode.Change{Fields: fields("model", "missing")}), lode.ErrInvalid)

	ok(t, s.Update(t.Context(), lode.Change{Model: "other"}))
	same(t, run(t, s, "two").Text, "from the other")
	has(t, outline(t, s), "run_finished model_changed run_started")
	same(t, string(status(t, s).Fields["model"]), `{"name":"other"}`)

	ok(t, e.Close())
	same(t, run(t, resume(t, cfg, s), "three").Text, "still the other")
}
