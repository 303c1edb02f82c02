package gvisor_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/gvisor"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

var open = sync.OnceValues(func() (sandbox.Backend, error) { return gvisor.New(context.Background()) })

func backend(t testing.TB) sandbox.Backend {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out gVisor")
	}
	b, err := open()
	if err != nil {
		sandboxtest.Need(t, "bwrap", "runsc")
		t.Fatal(err)
	}
	return b
}

func box(t testing.TB) *sandbox.Box {
	t.Helper()
	runner, err := sandbox.New(backend(t), sandbox.Options{Environ: os.Environ()})
	if err != nil {
		t.Fatal(err)
	}
	return runner.Box(sandbox.Mounts{Dir: t.TempDir(), Scratch: t.TempDir(), Alias: "/workspace"})
}

func TestContract(t *testing.T) {
	b := backend(t)
	if info := b.Info(); !info.Proxy || !info.Limits {
		t.Fatalf("%+v would leave out a part of the contract", info)
	}
	sandboxtest.Contract(t, b)
}

func TestACommandHasItsOwnKernelAndItsWordsAsTheyAre(t *testing.T) {
	word := strings.Repeat("it's \xff\n$a %s\\", 9000)
	var out strings.Builder
	exit, err := box(t).Run(t.Context(), sandbox.Command{
		Args: []string{"sh", "-c", `dmesg | grep -c 'Starting gVisor'; pwd; grep CapEff /proc/self/status; ls -A /dev/shm; printf %s "$1$ODD"`, "sh", word},
		Dir:  "/workspace", Env: []string{"ODD=" + word}, Stdout: &out, Stderr: &out,
	})
	if diff := cmp.Diff("1\n/workspace\nCapEff:\t0000000000000000\nSAME", strings.Replace(out.String(), word+word, "SAME", 1)); diff != "" || err != nil || exit.Code != 0 {
		t.Errorf("got %+v, %v, and (-want +got):\n%.1000s", exit, err, diff)
	}
}

// A write that does not wait would fail whenever the host reads more slowly than the command prints.
func TestWritesToAnOutputThatIsSharedWaitForRoom(t *testing.T) {
	const script = `for fd in 1 2; do flags=$(sed -n 's/^flags:\s*//p' /proc/$$/fdinfo/$fd); echo $((flags & %d)); done`
	var out strings.Builder
	_, err := box(t).Run(t.Context(), sandbox.Command{Args: []string{"sh", "-c", fmt.Sprintf(script, syscall.O_NONBLOCK)}, Stdout: &out, Stderr: &out})
	if out.String() != "0\n0\n" || err != nil {
		t.Errorf("O_NONBLOCK of the two outputs: %q, %v", out.String(), err)
	}
}

func TestProtectedPathsStayAsTheyAre(t *testing.T) {
	dir, files := t.TempDir(), fstest.MapFS{"a/kept": {Data: []byte("kept")}, "secret": {Data: []byte("secret")}, "hooks/x": {Data: []byte("x")}}
	runner, err := sandbox.New(backend(t), sandbox.Options{})
	if err := errors.Join(err, os.CopyFS(dir, files)); err != nil {
		t.Fatal(err)
	}
	runner = runner.Protecting(dir, func(context.Context) (sandbox.Protection, error) {
		return sandbox.Protection{ReadOnly: []string{dir + "/a/kept", dir + "/hooks"}, Hidden: []string{dir + "/secret"}}, nil
	})
	var out strings.Builder
	const script = `echo >a/kept; echo >hooks/x; echo new >new; mv new a/kept; rm -rf a secret hooks; for f in a secret hooks; do mv $f $f.old; done; cat secret* a/kept`
	_, err = runner.Box(sandbox.Mounts{Dir: dir}).Run(t.Context(), sandbox.Command{Args: []string{"sh", "-c", script}, Stdout: &out})
	if err != nil || out.String() != "kept" {
		t.Errorf("the command printed %q, with the error %v", out.String(), err)
	}
	for name, file := range files {
		if now, err := os.ReadFile(filepath.Join(dir, name)); err != nil || string(now) != string(file.Data) {
			t.Errorf("%s is now %q, %v", name, now, err)
		}
	}
}

func TestOnADoubleOfACgroupGVisorHasRoomAndEndsAsAWhole(t *testing.T) {
	double := t.TempDir()
	err := os.WriteFile(filepath.Join(double, "cgroup.subtree_control"), []byte("memory pids\n"), 0o600)
	runner, errNew := sandbox.New(backend(t), sandbox.Options{Limits: sandbox.Limits{MemoryBytes: 128 << 20, Processes: 10, Cgroup: double}})
	if err := errors.Join(err, errNew); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	_, err = runner.Box(sandbox.Mounts{Dir: double}).Run(t.Context(), sandbox.Command{
		Args: []string{"sh", "-c", "cd lode-* && grep . memory.max memory.oom.group pids.max"}, Stdout: &out, Stderr: &out,
	})
	if diff := cmp.Diff("memory.max:268435456\nmemory.oom.group:1\npids.max:1064\n", out.String()); diff != "" || err != nil {
		t.Errorf("got the error %v, and (-want +got):\n%s", err, diff)
	}
}

func BenchmarkStart(b *testing.B) {
	for name, box := range map[string]*sandbox.Box{"gvisor": box(b), "bwrap": sandboxtest.Box(b, b.TempDir())} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if exit, err := box.Run(b.Context(), sandbox.Command{Args: []string{"true"}}); err != nil || exit.Code != 0 {
					b.Fatal(exit, err)
				}
			}
		})
	}
}
