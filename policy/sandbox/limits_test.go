package sandbox_test

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/bwrap"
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

func TestWhatCostsNoMemoryIsNotCounted(t *testing.T) {
	sandboxtest.Need(t, "perl")
	t.Setenv("TMPDIR", "/var/tmp") // a file on a tmpfs does cost memory
	const pause = `select undef, undef, undef, 0.15`
	onEachBackEnd(t, func(t *testing.T, b sandbox.Backend) {
		box, _ := limited(t, b, sandbox.Limits{MemoryBytes: 32 << 20})
		// Pages that children share with their parent, and a mapped file that is larger than the cap.
		sh(t, box, `perl -e '$_ = "x"; $_ x= 16 << 20; fork; fork; `+pause+`; 1 until wait < 0'`)
		sh(t, box, `truncate -s 64M big; perl -e 'open F, "big"; syscall($ARGV[0], 0, 64 << 20, 1, 0x8001, fileno F, 0) > 0 or die; `+pause+`' "$1"`, strconv.Itoa(syscall.SYS_MMAP))
	})
}

func TestBubblewrapsTmpCountsAsMemory(t *testing.T) {
	sandboxtest.Need(t, "bwrap")
	b, err := bwrap.New(t.Context())
	must(t, err)
	box, _ := limited(t, b, sandbox.Limits{MemoryBytes: 16 << 20})
	exit, err := box.Run(t.Context(), sandbox.Command{Args: []string{"sh", "-c", "head -c 10M /dev/zero | tee /tmp/a >/dev/shm/b; sleep 30"}})
	must(t, err)
	equal(t, exit.Cap.Resource, sandbox.Memory)
}

// The test runs again on a file system of 20 MiB, whose floor is 2.
func TestCommandsLeaveTheFloor(t *testing.T) {
	const variable = "SANDBOX_TEST_SMALL_DISK"
	disk := os.Getenv(variable)
	if disk == "" {
		sandboxtest.Need(t, "bwrap", "landlock")
		disk = t.TempDir()
		cmd := exec.CommandContext(t.Context(), "bwrap", "--dev-bind", "/", "/", "--size", strconv.Itoa(20<<20), "--tmpfs", disk, os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), variable+"="+disk)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	floor := sandbox.Cap{Resource: sandbox.FreeSpace, Limit: 2 << 20}
	onEachBackEnd(t, func(t *testing.T, b sandbox.Backend) {
		runner, err := sandbox.New(b, sandbox.Options{})
		must(t, err)
		box := runner.Box(sandbox.Mounts{Dir: disk, Scratch: disk + "/home"})
		other := runner.Box(sandbox.Mounts{Dir: t.TempDir(), Scratch: t.TempDir()})
		run := func(script string) sandbox.Cap {
			exit, err := box.Run(t.Context(), sandbox.Command{Args: []string{"bash", "-c", script}})
			must(t, err)
			return exit.Cap
		}
		equal(t, run(`head -c 15M /dev/zero >a`), sandbox.Cap{})
		equal(t, run(`head -c 15M /dev/zero >b`), floor)
		var left syscall.Statfs_t
		must(t, syscall.Statfs(disk, &left))
		equal(t, left.Bavail*uint64(left.Bsize) > 1<<20, true)

		equal(t, errors.Is(box.CheckRoom(1), sandbox.ErrCapped), true)
		must(t, other.CheckRoom(1))
		equal(t, run(`for i in {1..99}; do head -c 50K /dev/zero >c$i; done; sleep 30`), floor)
		equal(t, run(`wc -c a b; sleep 0.05`), sandbox.Cap{})
		equal(t, run(`rm a b c*`), sandbox.Cap{})
		must(t, box.CheckRoom(1<<20))
	})
}

func TestWhatIsNotCappedIsAdmitted(t *testing.T) {
	asked := sandbox.Limits{Processes: 500, FileBytes: 1, MemoryBytes: 1 << 30, CPUs: 1}
	_, gaps := limited(t, sandbox.None(), asked)
	equal(t, strings.Contains(gaps, "not capped: memory, CPU time, processes, file size, total disk space."), true)
	lifted := sandbox.Limits{MemoryBytes: sandbox.NoLimit, Processes: sandbox.NoLimit, DiskBytes: sandbox.NoLimit}
	onEachBackEnd(t, func(t *testing.T, b sandbox.Backend) {
		_, gaps := limited(t, b, asked)
		equal(t, strings.Contains(gaps, "not capped: CPU time."), true)
		_, gaps = limited(t, b, sandbox.Limits{})
		equal(t, strings.Contains(gaps, "not capped: CPU time."), true)
		box, gaps := limited(t, b, lifted)
		equal(t, strings.Contains(gaps, "not capped: memory, CPU time, processes, file size, total disk space."), true)
		equal(t, sh(t, box, "sleep 0.03; echo -n ran"), "ran")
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
		equal(t, strings.Contains(gaps, "not capped"), false)

		// The command plays the kernel, which notes that it killed for want of memory.
		runner, err := sandbox.New(b, sandbox.Options{Limits: sandbox.Limits{MemoryBytes: 1 << 30, Cgroup: double}})
		must(t, err)
		exit, err := runner.Box(sandbox.Mounts{Dir: double}).Run(t.Context(), sandbox.Command{
			Args: []string{"sh", "-c", `for group in lode-*; do printf 'max 9\noom 1\n' >$group/memory.events; done; exit 137`},
		})
		must(t, err)
		equal(t, exit.Cap, sandbox.Cap{Resource: sandbox.Memory, Limit: 1 << 30})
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
