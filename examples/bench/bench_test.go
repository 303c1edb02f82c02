//go:build linux

package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

// build returns a bench with every program but fantasy, and very little to do.
func build(t *testing.T) *bench {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out tests that build programs")
	}
	sandboxtest.Need(t, "git", "bwrap")
	b := &bench{
		scale: scale{rounds: 1, longSteps: 3, sessions: 2, stored: 3, files: 3, megabytes: 1},
		bin:   t.TempDir(), sandbox: "bwrap",
	}
	for dir, packages := range map[string]string{".": "./...", "../..": "./cmd/..."} {
		cmd := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", b.bin, packages)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "CGO_ENABLED=0")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	return b
}

func TestOnTheRealPrograms(t *testing.T) {
	b := build(t)

	t.Run("the rows do their work", func(t *testing.T) {
		chosen, err := choose([]string{"long", "sessions", "list", "checkout", "output"})
		if err != nil {
			t.Fatal(err)
		}
		var table strings.Builder
		if err := b.run(t.Context(), &table, chosen); err != nil {
			t.Fatal(err)
		}
		if got := strings.Count(table.String(), "| met |") + strings.Count(table.String(), "| **MISSED** |"); got != 7 {
			t.Errorf("%d verdicts, want 7:\n%s", got, &table)
		}
	})

	t.Run("an orphan is counted", func(t *testing.T) {
		b.dir = t.TempDir()
		// The orphan starts its work once its parent is gone, and holds a 30 MB buffer.
		script := `(while kill -0 $$; do sleep 0.01; done; dd if=/dev/zero of=/dev/null bs=30M count=1) &`
		spent, _, err := b.measure(t.Context(), command{args: []string{"sh", "-c", script}, env: b.environ()})
		if err != nil || spent.Peak < 30*mebibyte {
			t.Errorf("the peak is %v: %v", spent.Peak, err)
		}
	})
}

func TestTheModelRefusesWorkNotDone(t *testing.T) {
	exchange := func(n, result string) string {
		return `{"id":"call_step_` + n + `"},{"tool_call_id":"call_step_` + n + `","content":"` + result + `"},`
	}
	for name, c := range map[string]struct{ messages, want string }{
		"a failed read":  {exchange("0", "no such file"), "step 0 lacks"},
		"a lost result":  {exchange("0", "") + exchange("1", lastLine(1)), "lost the result of step 0"},
		"a skipped step": {exchange("0", lastLine(0)) + exchange("1", lastLine(1)), "1 of 2 results"},
	} {
		m := &model{steps: reads(2, 2, "path")}
		m.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", strings.NewReader(`{"tools":[],"messages":[`+c.messages)))
		if err := m.check(1); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestAMissIsPrintedAsOne(t *testing.T) {
	var got strings.Builder
	atMost(0.5, "CPU", 510*time.Millisecond, "peer", time.Second).print(&got)
	if want := "| CPU | 510 ms | peer: 1.00 s | 0.51× | at most 0.5× | **MISSED** |\n"; got.String() != want {
		t.Errorf("got %q, want %q", &got, want)
	}
}
