package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/tool/lean/leantest"
)

const longFile = "Bench/Long.lean"

// A longProject has its imports built, and a freshly built lode-cli.
type longProject struct {
	*testing.B
	dir, program, state string
	source              string
	line                int // of the last theorem's last tactic
}

func newLongProject(b *testing.B) *longProject {
	b.Helper()
	sandboxtest.Need(b, "lake")
	p := &longProject{B: b, dir: b.TempDir(), program: binary, state: b.TempDir()}
	p.must(build())
	p.must(leantest.LongProject(p.dir))
	p.run(p.command("lake", "build", "Bench.Chain10"))
	source, err := os.ReadFile(filepath.Join(p.dir, longFile))
	p.must(err)
	p.source, p.line = string(source), bytes.Count(source, []byte("\n"))-1
	return p
}

func (p *longProject) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *longProject) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), "LODE_WORKDIR="+p.state)
	return cmd
}

func (p *longProject) run(cmd *exec.Cmd) string {
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.Fatalf("%q: %v\n%s", cmd.Args, err, out)
	}
	return string(out)
}

// wantPlugin checks the answer of the first probe, which has the plugin compiled.
func (p *longProject) wantPlugin(answer string) {
	if !strings.Contains(answer, `"engine":"plugin"`) {
		p.Fatalf("the plugin did not answer: %s", answer)
	}
}

// tactic alternates between two that close the last theorem.
func tactic(n int) string { return []string{"omega", "exact Nat.lt_succ_of_le h"}[n%2] }

type timings []time.Duration

func (t *timings) add(work func()) {
	start := time.Now()
	work()
	*t = append(*t, time.Since(start))
}

func (t timings) medianMs() float64 {
	slices.Sort(t)
	return t[len(t)/2].Seconds() * 1000
}

// BenchmarkMCPProbe has probes and goals requests take turns, at the end of the long file.
func BenchmarkMCPProbe(b *testing.B) {
	p := newLongProject(b)
	client, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(b.Context(), &mcp.CommandTransport{Command: p.command(p.program, "mcp")}, nil)
	p.must(err)
	defer client.Close()
	call := func(name, arguments, want string) string {
		result, err := client.CallTool(b.Context(), &mcp.CallToolParams{Name: name, Arguments: json.RawMessage(`{"path":"` + longFile + `"` + arguments + "}")})
		p.must(err)
		text := result.Content[0].(*mcp.TextContent).Text
		if !strings.Contains(text, want) {
			b.Fatalf("%s: %s", name, text)
		}
		return text
	}
	at := fmt.Sprintf(`,"line":%d,"character":2`, p.line)
	probe := func(n int) string {
		return call("lean_probe", fmt.Sprintf(`%s,"text":%q`, at, tactic(n)), `"success":true`)
	}
	p.wantPlugin(probe(0))
	call("lean_sync", "", `"ready":true`)
	call("lean_references", at, "locations") // it waits for Lean's index, whose loading would slow both sides

	var goals, probes timings
	for b.Loop() {
		goals.add(func() { call("lean_goals", at, "a < b + 1") })
		probes.add(func() { probe(len(probes)) })
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(goals.medianMs(), "goals-ms")
	b.ReportMetric(probes.medianMs(), "probe-ms")
	b.ReportMetric(probes.medianMs()/goals.medianMs(), "probe/goals")
}

// BenchmarkShellProbe sets the whole life of a command against Lake's build after an edit of the last theorem.
func BenchmarkShellProbe(b *testing.B) {
	p := newLongProject(b)
	var builds, probes timings
	const mark = "mark : 0 = 0"
	i := strings.LastIndex(p.source, mark)
	for n := 1; n <= 3; n++ {
		edited := fmt.Sprintf("%smark : %d = %d%s", p.source[:i], n, n, p.source[i+len(mark):])
		p.must(os.WriteFile(filepath.Join(p.dir, longFile), []byte(edited), 0o600))
		builds.add(func() { p.run(p.command("lake", "build", "Bench.Long")) })
	}

	defer p.run(p.command(p.program, "lean", "stop"))
	probe := func(n int) string {
		return p.run(p.command(p.program, "lean", "probe", longFile, strconv.Itoa(p.line), "2", tactic(n)))
	}
	p.wantPlugin(probe(0))
	p.run(p.command(p.program, "lean", "sync", longFile))
	for b.Loop() {
		probes.add(func() { probe(len(probes)) })
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(builds.medianMs(), "build-ms")
	b.ReportMetric(probes.medianMs(), "probe-ms")
	b.ReportMetric(builds.medianMs()/probes.medianMs(), "build/probe")
}
