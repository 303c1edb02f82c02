package sandbox_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/internal/rerun"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

func limited(t *testing.T, b sandbox.Backend, limits sandbox.Limits) (box *sandbox.Box, gaps string) {
	t.Helper()
	runner, err := sandbox.New(b, sandbox.Options{Limits: limits})
	must(t, err)
	return runner.Box(sandbox.Mounts{Dir: t.TempDir()}), strings.Join(runner.Info().Gaps, " ")
}

func TestFileLimit(t *testing.T) {
	onEachBackEnd(t, func(t *testing.T, b sandbox.Backend) {
		box, _ := limited(t, b, sandbox.Limits{FileBytes: 5000})
		equal(t, sh(t, box, `ulimit -f unlimited || :; head -c 9000 /dev/zero >big || wc -c <big`), "5000")
	})
}

func TestProcessLimitHoldsOrIsAdmitted(t *testing.T) {
	sandboxtest.Need(t, "perl")
	onEachBackEnd(t, func(t *testing.T, b sandbox.Backend) {
		box, gaps := limited(t, b, sandbox.Limits{Processes: 50})
		const most = 200
		script := `perl -e 'while ($n < $ARGV[0] && defined($pid = fork)) { $pid or sleep 600, exit; $n++ } print $n+0' "$1"`
		started, err := strconv.Atoi(sh(t, box, script, strconv.Itoa(most)))
		must(t, err)
		t.Logf("%d children", started)
		equal(t, started == most, os.Getuid() == 0)
		equal(t, started == most, strings.Contains(gaps, "processes is not enforced"))
	})
}

func TestProcessLimitAsAnOrdinaryUser(t *testing.T) {
	sandboxtest.Need(t, "bwrap", "landlock", "perl")
	const uid = 65001 // no other test's: under Landlock a user's processes share the limit
	rerun.Unprivileged(t, uid, "TestProcessLimitHoldsOrIsAdmitted")
}

func TestWhatIsNotCappedIsAdmitted(t *testing.T) {
	asked := sandbox.Limits{Processes: 500, FileBytes: 1, MemoryBytes: 1 << 30, CPUs: 1}
	_, gaps := limited(t, sandbox.None(), asked)
	equal(t, strings.Contains(gaps, "not capped: memory, CPU time, processes, file size, total disk space."), true)
	onEachBackEnd(t, func(t *testing.T, b sandbox.Backend) {
		_, gaps := limited(t, b, asked)
		equal(t, strings.Contains(gaps, "not capped: memory, CPU time, total disk space."), true)
	})
}

// A plain directory is the double for a cgroup: it keeps what is written to it.
func TestEachCommandsCgroupIsSetUp(t *testing.T) {
	onEachBackEnd(t, func(t *testing.T, b sandbox.Backend) {
		double := tree(t, map[string]string{"cgroup.subtree_control": "cpu memory pids\n"})
		box, gaps := limited(t, b, sandbox.Limits{Processes: 500, MemoryBytes: 1 << 30, CPUs: 1.5, Cgroup: double})
		sh(t, box, ":")
		got := map[string]string{}
		files, err := filepath.Glob(double + "/lode-*/*")
		must(t, err)
		for _, name := range files {
			content, err := os.ReadFile(name)
			must(t, err)
			got[filepath.Base(name)] = string(content)
		}
		_, err = strconv.Atoi(got["cgroup.procs"])
		must(t, err)
		delete(got, "cgroup.procs")
		equal(t, got, map[string]string{"memory.max": "1073741824", "memory.swap.max": "0", "cpu.max": "150000 100000", "pids.max": "500", "cgroup.kill": "1"})
		equal(t, strings.Contains(gaps, "not capped: file size, total disk space.") && !strings.Contains(gaps, "not enforced"), true)
	})
}

func TestBadLimitsAreRefused(t *testing.T) {
	bare := tree(t, map[string]string{"cgroup.subtree_control": "cpuset\n"})
	onEachBackEnd(t, func(t *testing.T, b sandbox.Backend) {
		for want, limits := range map[string]sandbox.Limits{
			"negative":         {FileBytes: -1},
			"NaN is not":       {CPUs: math.NaN()},
			"0.001 is not":     {CPUs: 0.001},
			"not a cgroup v2":  {Cgroup: t.TempDir()},
			"write +memory to": {MemoryBytes: 1, Cgroup: bare},
			"write +cpu to":    {CPUs: 1, Cgroup: bare},
		} {
			if _, err := sandbox.New(b, sandbox.Options{Limits: limits}); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	})
}
