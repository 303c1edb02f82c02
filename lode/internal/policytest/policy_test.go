package policytest

import (
	"flag"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/bwrap"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

const eventsPerScenario = 40

func TestMain(m *testing.M) {
	// Defaults, which the command line can still override.
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "30")
	os.Exit(m.Run())
}

func TestTheEngineDoesWhatTheModelDoes(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out Lean")
	}
	sandboxtest.Need(t, "lake", "bwrap")
	backend, err := bwrap.New(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	model := startModel(t)
	t.Run("for each pair of scopes", func(t *testing.T) { comparePairs(t, model, eachScope(), scopeWithin) })
	t.Run("for each pair of hosts", func(t *testing.T) { comparePairs(t, model, eachHost(), hostsWithin) })
	t.Run("for random events", func(t *testing.T) { compareEvents(t, model, backend) })
}

func compareEvents(t *testing.T, model *model, backend sandbox.Backend) {
	dir := t.TempDir()
	// A list of hosts is a set, and the engine drops its repeats.
	sameHosts := cmp.Transformer("hosts", func(patterns []target) []string { return hostsOf(patterns).Strings() })
	seen := map[string]int{}

	rapid.Check(t, func(t *rapid.T) {
		scenario := drawScenario(t)
		want, err := model.play(scenario)
		if err != nil {
			t.Fatal(err)
		}
		s := startSubject(t, backend, dir, scenario)
		defer s.close()
		for i, event := range scenario.Events {
			for kind, args := range event {
				got := s.view(s.play(kind, args))
				if diff := cmp.Diff(want[i], got, sameHosts); diff != "" {
					t.Fatalf("after event %d, %s %+v (-model +engine):\n%s", i, kind, args, diff)
				}
				seen[kind+" "+string(got.Outcome)]++
			}
		}
	})

	t.Log(seen)
	for _, kind := range []string{"change", "retry", "permit", "spend", "connect"} {
		if !t.Failed() && min(seen[kind+" accepted"], seen[kind+" refused"], seen["connect asked"]) == 0 {
			t.Errorf("the scenarios never show each outcome of %s", kind)
		}
	}
}
