package writer_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/tool/lean/leantest"
)

var benchProject = flag.String("project", "", "a project of leantest.LongProject's shape, to use in place of a new one")

// BenchmarkEditToDiagnostics changes the last proof of a long file with the edit
// tool, then has lake build check the same text, and compares the medians.
func BenchmarkEditToDiagnostics(b *testing.B) {
	sandboxtest.Need(b, "lake")
	check := func(err error) {
		b.Helper()
		if err != nil {
			b.Fatal(err)
		}
	}
	dir, err := filepath.Abs(cmp.Or(*benchProject, b.TempDir()))
	check(err)
	if *benchProject == "" {
		check(leantest.LongProject(dir))
	}
	const path = "Bench/Long.lean"
	original, err := os.ReadFile(filepath.Join(dir, path))
	check(err)
	defer func() { check(os.WriteFile(filepath.Join(dir, path), original, 0o600)) }()
	_, last, _ := strings.Cut(string(original), "theorem edit_end")
	statement, _, found := strings.Cut(last, "0 = 0")
	if !found {
		b.Fatalf("%s has no theorem edit_end with the mark 0 = 0", path)
	}

	cfg, err := writer.Config(writer.Settings{Dir: b.TempDir(), Sandbox: sandboxtest.Runner(b), Model: scripted.New(), Local: true})
	check(err)
	engine, err := lode.Open(b.Context(), cfg)
	check(err)
	defer engine.Close()
	session, err := engine.Create(b.Context(), lode.Spec{Dir: dir})
	check(err)
	call := func(name string, arguments map[string]string, want string) time.Duration {
		encoded, err := json.Marshal(arguments)
		check(err)
		start := time.Now()
		result, err := session.Call(b.Context(), name, encoded)
		if err != nil || result.IsError || !strings.Contains(result.Content, want) {
			b.Fatalf("%s: got %q, %v", name, result.Content, err)
		}
		return time.Since(start)
	}
	mark := "0 = 0"
	edit := func(to, want string) time.Duration {
		lead, from := "theorem edit_end"+statement, mark
		mark = to
		return call("edit", map[string]string{"path": path, "old": lead + from, "new": lead + to}, want)
	}
	box := sandboxtest.Box(b, dir)
	build := func() time.Duration {
		log, start := sandbox.NewTail(4<<10), time.Now()
		exit, err := box.Run(b.Context(), sandbox.Command{Args: []string{"lake", "build", "Bench.Long"}, Stdout: log, Stderr: log})
		if err != nil || exit.Code != 0 || !strings.Contains(log.String(), "Built Bench.Long") {
			b.Fatalf("lake build: %v\n%s", err, log)
		}
		return time.Since(start)
	}

	// Lean loads its index in the background, which would slow both sides.
	call("lsp", map[string]string{"operation": "diagnostics", "path": path}, `"result":[]`)
	call("lsp", map[string]string{"operation": "workspace_symbols", "query": "edit_end"}, "edit_end")
	edit("0 = 1", "Lean: 1 error")

	var edits, builds []time.Duration
	for n := time.Now().UnixMilli(); b.Loop(); n++ { // numbers that an earlier run has not built
		edits = append(edits, edit(fmt.Sprintf("%d = %[1]d", n), "Lean: no errors"))
		builds = append(builds, build())
	}
	median := func(times []time.Duration) float64 {
		slices.Sort(times)
		return times[len(times)/2].Seconds()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(1000*median(edits), "edit-ms")
	b.ReportMetric(1000*median(builds), "build-ms")
	b.ReportMetric(median(builds)/median(edits), "build/edit")
}
