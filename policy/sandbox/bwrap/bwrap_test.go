package bwrap_test

import (
	"context"
	"errors"
	"fmt"
	"go/build"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/bwrap"
	"github.com/lode-agent/lode/policy/sandbox/internal/rerun"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

func Example() {
	backend, err := bwrap.New(context.Background())
	if err != nil {
		log.Fatal(err) // says why, and what to do
	}
	runner, err := sandbox.New(backend, sandbox.Options{Environ: os.Environ()})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(runner.Info().Gaps)
}

func TestContract(t *testing.T) {
	sandboxtest.Need(t, "bwrap")
	backend, err := bwrap.New(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if !backend.Info().Proxy {
		t.Error(backend.(sandbox.Networker).NetworkGaps())
	}
	sandboxtest.Contract(t, backend)
}

func TestNetworkAsAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "bwrap")
	const nobody = 65534
	rerun.Unprivileged(t, nobody, "TestContract/(proxy|hosts|loopback)")
}

func TestWithoutNsenterThereIsNoNetwork(t *testing.T) {
	sandboxtest.Need(t, "bwrap")
	program, _ := exec.LookPath("bwrap")
	dir := t.TempDir()
	if err := os.Symlink(program, filepath.Join(dir, "bwrap")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	backend, err := bwrap.New(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	runner, err := sandbox.New(backend, sandbox.Options{Proxy: true})
	if info := runner.Info(); err != nil || info.Proxy || info.Network || !strings.Contains(fmt.Sprint(info.Gaps), "no network: nsenter is missing") {
		t.Errorf("got %+v, %v", info, err)
	}
}

// With any other import, an embedder's initializers could run outside the sandbox, in the helper.
func TestTheHelperImportsOnlySyscall(t *testing.T) {
	pkg, err := build.ImportDir("internal/netns", 0)
	if err != nil || slices.ContainsFunc(pkg.Imports, func(path string) bool { return path != "syscall" }) {
		t.Errorf("got %v, %v", pkg.Imports, err)
	}
}

func TestNewSaysWhyAndWhatToDo(t *testing.T) {
	sandboxtest.Need(t, "bwrap")
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	if _, err := bwrap.New(t.Context()); !errors.Is(err, exec.ErrNotFound) || !strings.Contains(err.Error(), "install") {
		t.Errorf("with no bwrap: %v", err)
	}

	double := "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1\n"
	if err := os.WriteFile(filepath.Join(dir, "bwrap"), []byte(double), 0o755); err != nil {
		t.Fatal(err)
	}
	_, err := bwrap.New(t.Context())
	if got := fmt.Sprint(err); !strings.Contains(got, "No permissions") || !strings.Contains(got, "allow unprivileged user namespaces") {
		t.Errorf("with a bwrap that is refused: %v", err)
	}
}

func box(t *testing.T) (*sandbox.Box, string) {
	sandboxtest.Need(t, "bwrap", "bash")
	dir := t.TempDir()
	return sandboxtest.Box(t, dir), dir
}

func TestFailureToBuildTheSandboxIsAnError(t *testing.T) {
	b, _ := box(t)
	unseen := t.TempDir()
	var stderr strings.Builder
	_, err := b.Run(t.Context(), sandbox.Command{Args: []string{"true"}, Dir: unseen, Stderr: &stderr})
	if err == nil || !strings.Contains(err.Error(), unseen) || stderr.Len() > 0 {
		t.Errorf("error %v, stderr %q; want only an error that names the directory", err, &stderr)
	}
}

func TestCommandsVariablesDoNotActOnBubblewrap(t *testing.T) {
	b, _ := box(t)
	outside := t.TempDir()
	// The dynamic loader of any program that gets these writes a log.
	env := []string{"LD_DEBUG=libs", "LD_DEBUG_OUTPUT=" + filepath.Join(outside, "log")}
	if _, err := b.Run(t.Context(), sandbox.Command{Args: []string{"true"}, Env: env}); err != nil {
		t.Fatal(err)
	}
	if logs, _ := os.ReadDir(outside); len(logs) > 0 {
		t.Errorf("written outside the sandbox: %v", logs)
	}
}

// onWrite calls itself for each write.
type onWrite func(p []byte)

func (f onWrite) Write(p []byte) (int, error) { f(p); return len(p), nil }

func TestTermReachesOtherSessions(t *testing.T) {
	b, dir := box(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	script := `setsid bash -c 'trap ": >cleaned; exit" TERM; echo up; while :; do sleep 0.05 & wait; done' & wait`
	_, err := b.Run(ctx, sandbox.Command{Args: []string{"bash", "-c", script}, Stdout: onWrite(func([]byte) { cancel() })})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(dir, "cleaned")); err != nil {
		t.Errorf("the trap did not run: %v", err)
	}
}

func TestStoppingWhileTheSandboxIsBuilt(t *testing.T) {
	b, dir := box(t)
	var wg sync.WaitGroup
	for i := range 40 {
		wg.Go(func() {
			c := sandbox.Command{Args: []string{"sh", "-c", "sleep 600", dir}, Timeout: time.Duration(1+i*i) * 100 * time.Microsecond}
			if exit, err := b.Run(t.Context(), c); err != nil || !exit.TimedOut {
				t.Errorf("after %v: %+v, %v", c.Timeout, exit, err)
			}
		})
	}
	wg.Wait()
	// Each process of those sandboxes has dir among its arguments.
	lines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, name := range lines {
		if line, _ := os.ReadFile(name); strings.Contains(string(line), dir) {
			t.Errorf("left behind: %s: %q", name, line)
		}
	}
}
