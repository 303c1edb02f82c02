package lean

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy/sandbox"
)

// parse feeds a log in pieces that split lines and characters.
func parse(exit sandbox.Exit, log string) *Report {
	p := newLogParser(nil)
	for log != "" {
		n := min(len(log), 7)
		_, _ = io.WriteString(p, log[:n])
		log = log[n:]
	}
	p.close()
	return newReport(exit, p)
}

func TestLogAsAModelReadsIt(t *testing.T) {
	tests := []struct {
		name      string
		exit      sandbox.Exit
		log, want string
	}{{
		name: "clean",
		log:  "ℹ [2/3] Replayed A\ninfo: A.lean:1:0: 2\nBuild completed successfully (3 jobs).\n",
		want: "Build succeeded, no warnings.",
	}, {
		name: "errors come first and keep their goals",
		exit: sandbox.Exit{Code: 1},
		log: "⚠ [4/7] Built W (2.7s)\nwarning: ././W.lean:1:8: declaration uses 'sorry'\n" +
			"✖ [5/7] Building A (12s)\ntrace: .> lean A.lean\n" +
			"error: my dir/A.lean:2:38: unsolved goals\na : Nat\n⊢ a = a\n\ncase right\n⊢ True  \n" +
			"error: Lean exited with code 1\nSome required targets logged failures:\n- A\nerror: build failed",
		want: "The build failed: 1 error(s), 1 warning(s).\n\n" +
			"my dir/A.lean:2:38: error: unsolved goals\na : Nat\n⊢ a = a\n\ncase right\n⊢ True\n\n" +
			"W.lean:1:8: warning: declaration uses 'sorry'",
	}, {
		name: "what the sandbox refused is kept",
		exit: sandbox.Exit{Code: 1},
		log:  "error: A.lean:1:0: no data\nerror: build failed\nlode: the sandbox refused a connection to a.test:443: no\n",
		want: "The build failed: 1 error(s), 0 warning(s).\n\nA.lean:1:0: error: no data\n\nNote: The sandbox refused a connection to a.test:443: no",
	}, {
		name: "a failure without diagnostics shows the log",
		exit: sandbox.Exit{Code: 134},
		log:  "✔ [1/2] Ran p:extraDep\nout of memory\n",
		want: "The build failed:\n\nout of memory",
	}, {
		name: "a failure without a position shows the log",
		exit: sandbox.Exit{Code: 1},
		log:  "info: stderr:\nfatal: no such repository\nerror: git exited with code 128\n",
		want: "The build failed: 1 error(s), 0 warning(s).\n\nerror: git exited with code 128\n\nThe end of the log:\n\n" +
			"info: stderr:\nfatal: no such repository\nerror: git exited with code 128",
	}, {
		name: "printed text does not fail a build",
		log:  "info: A.lean:1:0: hello\nerror: only printed\n",
		want: "Build succeeded, no warnings.",
	}, {
		name: "an optional job does not count",
		log:  "⚠ [1/2] (Optional) Fetched dep:optRelease\nwarning: no release\n",
		want: "Build succeeded, no warnings.",
	}, {
		name: "a stopped build is no success whatever it printed",
		exit: sandbox.Exit{Canceled: true},
		log:  "Build completed successfully (3 jobs).\n",
		want: "An abort stopped the build before it finished.\n\nBuild completed successfully (3 jobs).",
	}}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			if diff := cmp.Diff(tt.want, parse(tt.exit, tt.log).String()); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestAFloodOfWarningsHidesNoErrorOrSorry(t *testing.T) {
	log := strings.Repeat("warning: A.lean:1:0: unused variable\n", 500) +
		"warning: B.lean:1:0: declaration uses `sorry`\nerror: C.lean:1:0: no\n"
	got := parse(sandbox.Exit{Code: 1}, log).String()
	const start = "The build failed: 1 error(s), 501 warning(s).\n\nC.lean:1:0: error: no\n\nB.lean:1:0: warning: declaration uses `sorry`\n\n"
	if !strings.HasPrefix(got, start) || !strings.HasSuffix(got, "\n\n(442 more not shown)") {
		t.Errorf("got:\n%s", got)
	}
}

func TestAHugeLogIsCutWhileItIsRead(t *testing.T) {
	p := newLogParser(nil)
	long := strings.Repeat("é", maxLineBytes)
	for range 2 * maxDiagnostics {
		fmt.Fprintf(p, "error: A.lean:1:0: %s\n%s\n", long, long)
	}
	fmt.Fprint(p, long)
	if len(p.line) > maxLineBytes || len(p.errors.first) > maxDiagnostics {
		t.Errorf("holding a line of %d bytes and %d errors", len(p.line), len(p.errors.first))
	}
	p.close()
	got := newReport(sandbox.Exit{Code: 1}, p).String()
	if len(got) > maxListBytes+200 || !strings.Contains(got, "é […] é") || !strings.HasSuffix(got, "more not shown)") {
		t.Errorf("got %d bytes, ending %q", len(got), got[len(got)-50:])
	}
}

func TestCoverage(t *testing.T) {
	compile := func(dir, file string) string {
		return fmt.Sprintf("LEAN_PATH=%s/.lake/build /bin/lean %[1]s/%s -o %[1]s/.lake/build/X.olean --json", dir, file)
	}
	tests := []struct {
		name string
		job  job
		want []string
	}{
		{"by source file", job{"A", compile("/my work", "src/A.lean")}, []string{"A.lean", "B/c d.lean"}},
		{"after the checkout moved", job{"A", compile("/old", "./A.lean")}, []string{"B/c d.lean", "src/A.lean"}},
		{"not by a dependency's module", job{"A", compile("/my work/.lake/packages/d", "A.lean")}, []string{"A.lean", "B/c d.lean", "src/A.lean"}},
		{"by name when nothing ran", job{name: "B.«c d»"}, []string{"A.lean", "src/A.lean"}},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			c := coverage{dir: "/my work", root: "/my work", pending: map[string]bool{"A.lean": true, "src/A.lean": true, "B/c d.lean": true}}
			c.reach(tt.job)
			if diff := cmp.Diff(tt.want, c.unbuilt()); diff != "" {
				t.Errorf("unbuilt (-want +got):\n%s", diff)
			}
		})
	}
}
