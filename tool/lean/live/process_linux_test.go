package live

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

func runnerNamed(t *testing.T, name string) *sandbox.Runner {
	sandboxtest.Need(t, "lake")
	if name == "none" {
		return get(sandbox.New(sandbox.None(), sandbox.Options{Environ: os.Environ()}))(t)
	}
	sandboxtest.Need(t, name)
	return sandboxtest.Runner(t)
}

func TestNoProcessOutlivesTheServerOrItsHost(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"bwrap", "none"} {
		t.Run(backend, func(t *testing.T) {
			runner := runnerNamed(t, backend)
			// Both the file's worker and its shadow get stuck.
			stick := func(p project) error {
				_, err := p.RunAt(t.Context(), spot(p.write("Stuck.lean", "def a := 1\n"+gated("never")), 0, 0), Probe{Text: gated("shadow")})
				return err
			}
			if dir := os.Getenv("LIVE_TEST_HOST"); dir != "" { // this is the host that gets killed
				t.Fatal(stick(projectIn(t, dir, runner, Options{})))
			}
			t.Parallel()
			dir := get(filepath.EvalSymlinks(t.TempDir()))(t)
			p := projectIn(t, dir, runner, Options{})
			defer p.Close()
			failed := make(chan error, 1)
			go func() { failed <- stick(p) }()
			p.reaches("never")
			p.reaches("shadow")
			mentions(t, processesIn(dir), "--server", "--worker")
			succeed(t, p.Close())
			if backend == "none" { // nothing can wait for a worker that has left its group, and ends with its input
				eventually(t, "the workers are gone", func() bool { return processesIn(dir) == nil })
			}
			same(t, processesIn(dir), nil)
			mentions(t, <-failed, ErrClosed.Error())

			host := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
			host.Env = append(os.Environ(), "LIVE_TEST_HOST="+dir)
			succeed(t, host.Start())
			p.reaches("never")
			p.reaches("shadow")
			succeed(t, host.Process.Kill())
			_ = host.Wait()
			eventually(t, "the processes are gone", func() bool { return processesIn(dir) == nil })
		})
	}
}

func TestAServerThatACapStopsSaysWhich(t *testing.T) {
	t.Parallel()
	runner, err := runnerNamed(t, "bwrap").Limited(sandbox.Limits{MemoryBytes: 24 << 20})
	if err != nil {
		t.Fatal(err)
	}
	p := newProject(t, runner, Options{})
	_, err = p.Sync(t.Context(), p.write("A.lean", "def a := 1\n"))
	mentions(t, err, "24 MiB of memory")
}

func TestConfigurationAndMemoryLimit(t *testing.T) {
	t.Parallel()
	p := newProject(t, runnerNamed(t, "bwrap"), Options{MemoryMiB: 800})
	p.write("lakefile.toml", "name = ")
	_, err := p.Sync(t.Context(), p.write("src/Demo/A.lean", "import Dep\ndef f (x : α) := (x, dep)\n"))
	mentions(t, err, "lake cannot load the project", "lakefile.toml")

	const lakefile = "name = \"demo\"\nsrcDir = \"src\"\n[[require]]\nname = \"dep\"\npath = \"../dep\"\n[[lean_lib]]\nname = \"Demo\"\n"
	p.write("lakefile.toml", lakefile)
	p.write("../dep/lakefile.toml", "name = \"dep\"\n[[lean_lib]]\nname = \"Dep\"\n")
	p.write("../dep/Dep.lean", "def dep := 1\n")
	same(t, p.verdict("src/Demo/A.lean"), "")
	p.write("../dep/Dep.lean", "")
	mentions(t, p.verdict("src/Demo/A.lean"), "Unknown identifier `dep`")
	p.write("lakefile.toml", lakefile+"leanOptions = { autoImplicit = false }\n")
	mentions(t, p.verdict("src/Demo/A.lean"), "Unknown identifier `α`")

	const greedy = "#eval show IO Unit from do\n  let big := Array.replicate (100000000 + (← IO.rand 0 1)) 0\n" +
		"  for i in [0:100000] do discard (IO.rand 0 i)\n  IO.println big.size\n"
	if result, err := p.Sync(t.Context(), p.write("Greedy.lean", greedy)); err == nil {
		mentions(t, result, "Ready:false", "memory")
	} else {
		mentions(t, err, ErrCrashed.Error())
	}
	same(t, p.verdict(p.write("Greedy.lean", "def modest := 1\n")), "")
}
