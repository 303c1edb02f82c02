//go:build linux && (amd64 || arm64)

package landlock

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/internal/rerun"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

func TestMain(m *testing.M) {
	Init()
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newest(t *testing.T) backend {
	sandboxtest.Need(t, "landlock")
	b, err := New(t.Context())
	must(t, err)
	must(t, b.(backend).noNetwork)
	return b.(backend)
}

func box(t *testing.T, b sandbox.Backend, dir string, opts sandbox.Options) *sandbox.Box {
	runner, err := sandbox.New(b, opts)
	must(t, err)
	return runner.Box(sandbox.Mounts{Dir: dir})
}

func succeeds(t *testing.T, box *sandbox.Box, args ...string) bool {
	exit, err := box.Run(t.Context(), sandbox.Command{Args: args})
	must(t, err)
	return exit.Code == 0
}

func TestContract(t *testing.T) {
	t.Parallel()
	sandboxtest.Contract(t, newest(t))
}

func TestContractWithTheOldestRights(t *testing.T) {
	if testing.Short() {
		t.Skip("-short leaves out a second run of the contract")
	}
	t.Parallel()
	sandboxtest.Need(t, "landlock")
	sandboxtest.Contract(t, backend{abi: abiTruncate})
}

func TestContractAsAnOrdinaryUserWithoutNamespaces(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "landlock", "bwrap")
	// The wrapper first makes sure that namespaces are denied: bubblewrap must fail.
	const nobody = 65534
	rerun.Unprivileged(t, nobody, "TestContract", "bwrap", "--unshare-user", "--disable-userns", "--dev-bind", "/", "/",
		"sh", "-c", `! bwrap --unshare-user --dev-bind / / true && exec "$@"`, "sh")
}

func TestNewNeedsInit(t *testing.T) {
	initialized.Store(false)
	defer initialized.Store(true)
	if _, err := New(t.Context()); !strings.Contains(fmt.Sprint(err), "call landlock.Init") {
		t.Errorf("got %v", err)
	}
}

func TestWhatIsClosed(t *testing.T) {
	b := newest(t)
	sandboxtest.Need(t, "perl")
	abstract, err := net.Listen("unix", "@lode-test-"+strconv.Itoa(os.Getpid()))
	must(t, err)
	defer abstract.Close()
	bystander := exec.Command("sleep", "600")
	must(t, bystander.Start())
	defer func() { _ = bystander.Process.Kill(); _ = bystander.Wait() }()

	type attempt struct {
		perl string
		abi  int // from which it is refused
	}
	for name, a := range map[string]attempt{
		"UDP":                      {perl: `socket S, AF_INET, SOCK_DGRAM, 0`},
		"netlink":                  {perl: `socket S, 16, SOCK_RAW, 0`},
		"abstract socket":          {perl: fmt.Sprintf(`IO::Socket::UNIX->new("\0%s")`, abstract.Addr().String()[1:])},
		"another process's limits": {perl: fmt.Sprintf(`syscall(%d, %d, 0, 0, 0) == 0`, unix.SYS_PRLIMIT64, bystander.Process.Pid)},
		"signal":                   {perl: fmt.Sprintf(`kill 0, %d`, bystander.Process.Pid), abi: abiScopes},
	} {
		for _, b := range []backend{b, {abi: abiTruncate}} {
			args := []string{"perl", "-MSocket", "-MIO::Socket::UNIX", "-e", "exit !(" + a.perl + ")"}
			control := succeeds(t, box(t, sandbox.None(), t.TempDir(), sandbox.Options{}), args...)
			got := succeeds(t, box(t, b, t.TempDir(), sandbox.Options{}), args...)
			if want := b.abi < a.abi; !control || got != want {
				t.Errorf("%s, version %d: succeeded %v, want %v; unconfined %v", name, b.abi, got, want, control)
			}
		}
	}
}

func TestCommandsHaveNoCapabilitiesAndCannotGainAny(t *testing.T) {
	sandboxtest.Need(t, "unshare")
	script := `grep -q 'CapPrm:.0*$' /proc/self/status && ! unshare --user true`
	if !succeeds(t, box(t, newest(t), t.TempDir(), sandbox.Options{}), "sh", "-c", script) {
		t.Errorf("%s failed", script)
	}
}

func TestAHiddenPathInTheCommandsDirectoryIsRefused(t *testing.T) {
	dir := t.TempDir()
	state := filepath.Join(dir, "state")
	must(t, os.Mkdir(state, 0o700))
	_, err := box(t, newest(t), dir, sandbox.Options{Hide: []string{state}}).Run(t.Context(), sandbox.Command{Args: []string{"true"}})
	if !errors.Is(err, sandbox.ErrCannotHide) || !strings.Contains(err.Error(), "move "+state) {
		t.Errorf("got %v", err)
	}
}

func TestALinkBesideAHiddenPathGrantsNothing(t *testing.T) {
	shown := t.TempDir()
	key := filepath.Join(shown, "key")
	must(t, os.WriteFile(key, nil, 0o600))
	must(t, os.Symlink("key", filepath.Join(shown, "link")))
	if succeeds(t, box(t, newest(t), t.TempDir(), sandbox.Options{Read: []string{shown}, Hide: []string{key}}), "cat", key) {
		t.Error("the hidden file was read")
	}
}

func TestFailureToStartIsAnError(t *testing.T) {
	unseen := filepath.Join(t.TempDir(), "program")
	must(t, os.WriteFile(unseen, []byte("#!/bin/sh\n"), 0o700))
	_, err := box(t, newest(t), t.TempDir(), sandbox.Options{}).Run(t.Context(), sandbox.Command{Args: []string{unseen}})
	if !strings.Contains(fmt.Sprint(err), unseen+": permission denied") {
		t.Errorf("got %v", err)
	}
}

func TestStoppingWhileTheCommandStarts(t *testing.T) {
	dir := t.TempDir()
	b := box(t, newest(t), dir, sandbox.Options{})
	var wg sync.WaitGroup
	for i := range 20 {
		wg.Go(func() {
			c := sandbox.Command{Args: []string{"sh", "-c", "sleep 600; :", dir}, Timeout: time.Duration(1+i*i) * 500 * time.Microsecond}
			if exit, err := b.Run(t.Context(), c); err != nil || !exit.TimedOut {
				t.Errorf("after %v: %+v, %v", c.Timeout, exit, err)
			}
		})
	}
	wg.Wait()
	lines, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, name := range lines {
		if line, _ := os.ReadFile(name); strings.Contains(string(line), dir) {
			t.Errorf("left behind: %s: %q", name, line)
		}
	}
}
