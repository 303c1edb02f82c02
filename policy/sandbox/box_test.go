package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

func TestNilRunnerRefusesCommands(t *testing.T) {
	var runner *sandbox.Runner
	box := runner.Hiding("/state").Box(sandbox.Mounts{Dir: t.TempDir()}).Reading("/usr")
	_, runErr := box.Run(t.Context(), sandbox.Command{Args: []string{"true"}})
	_, lookErr := box.LookPath("sh")
	_, newErr := sandbox.New(nil, sandbox.Options{})
	for _, err := range []error{runErr, lookErr, newErr, box.InstallToolchain(t.Context(), "v4.33.0")} {
		if !errors.Is(err, sandbox.ErrNoBackend) {
			t.Errorf("got %v, want ErrNoBackend", err)
		}
	}
}

func TestBadOptions(t *testing.T) {
	for want, opts := range map[string]sandbox.Options{
		"name alone":      {Pass: []string{"KEY=dummy"}},
		"no such file":    {Read: []string{filepath.Join(t.TempDir(), "missing")}},
		"show everything": {Read: []string{"/usr/.."}},
	} {
		_, err := sandbox.New(sandbox.None(), opts)
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "dummy") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBadCommands(t *testing.T) {
	box := unconfined(t, sandbox.Options{})
	ok := []string{"true"}
	for want, c := range map[string]sandbox.Command{
		"is empty":       {},
		"absolute":       {Args: ok, Dir: "sub"},
		"does not exist": {Args: ok, Dir: filepath.Join(t.TempDir(), "missing")},
		"NUL":            {Args: ok, Env: []string{"A=b\x00c"}},
		"NAME=value":     {Args: ok, Env: []string{"A"}},
	} {
		if _, err := box.Run(t.Context(), c); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for _, name := range []string{"no-such-program", "./missing", "/no/such/program", ""} {
		if _, err := box.Run(t.Context(), sandbox.Command{Args: []string{name}}); !errors.Is(err, exec.ErrNotFound) {
			t.Errorf("%q: got %v, want exec.ErrNotFound", name, err)
		}
	}
}

func TestAHiddenDirectoryCannotBeWorkedIn(t *testing.T) {
	state := t.TempDir()
	box := newBox(t, sandbox.None(), state, sandbox.Options{Hide: []string{state}})
	if _, err := box.Run(t.Context(), sandbox.Command{Args: []string{"true"}}); err == nil {
		t.Error("the command ran")
	}
}

func TestCopiesLeaveTheOriginalAlone(t *testing.T) {
	root := tree(t, map[string]string{"a/f": "", "state/cache/f": "", "state/f": ""})
	box := confined(t, t.TempDir(), sandbox.Options{Read: []string{root}, Hide: []string{root + "/state"}})
	equal(t, readable(t, box.Reading(root+"/state/cache", root+"/state", root+"/missing"), root), []string{"a/f", "state/cache/f"})
	equal(t, readable(t, box, root), []string{"a/f"})
}

func TestFurtherWritablePaths(t *testing.T) {
	sandboxtest.Need(t, "bwrap")
	root := tree(t, map[string]string{"pkg/f": "", "pkg/build/f": "", "pkg/link": "-> ../other", "other/f": "", "state/sub/f": ""})
	box := sandboxtest.Runner(t).Hiding(root + "/state").Box(sandbox.Mounts{
		Dir: t.TempDir(), Read: []string{root}, Write: []string{root + "/pkg/build", root + "/pkg/link", root + "/state/sub"},
	})
	const script = `cd "$1"; for d in pkg pkg/build other state/sub; do if touch $d/new; then echo $d; fi; done`
	equal(t, sh(t, box, script, root), "pkg/build")
}

func TestPathsThroughLinksAreTheSameInside(t *testing.T) {
	root := tree(t, map[string]string{"disk/state/f": "", "disk/state/my projé/f": "mine", "home": "-> disk"})
	dir := root + "/home/state/my projé"
	box := confined(t, dir, sandbox.Options{Read: []string{root + "/disk"}, Hide: []string{root + "/home/state"}})
	equal(t, sh(t, box, `cat "$1/f"; ls "$1/.."`, dir), "minemy projé")
}

func TestCanceledContextStartsNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var out strings.Builder
	exit, err := unconfined(t, sandbox.Options{}).Run(ctx, sandbox.Command{Args: []string{"echo", "ran"}, Stdout: &out})
	must(t, err)
	equal(t, exit, sandbox.Exit{Code: -1, Canceled: true})
	equal(t, out.String(), "")
}

func TestBlockedInputDoesNotDelayTheReturn(t *testing.T) {
	r, w := io.Pipe()
	defer w.Close()
	exit, err := unconfined(t, sandbox.Options{}).Run(t.Context(), sandbox.Command{Args: []string{"true"}, Stdin: r})
	must(t, err)
	equal(t, exit, sandbox.Exit{})
}

type slowWriter struct{ total int }

func (w *slowWriter) Write(p []byte) (int, error) {
	time.Sleep(20 * time.Millisecond)
	w.total += len(p)
	return len(p), nil
}

func TestSlowWriterLosesNothing(t *testing.T) {
	var out slowWriter
	_, err := unconfined(t, sandbox.Options{}).Run(t.Context(), sandbox.Command{Args: []string{"head", "-c", "200000", "/dev/zero"}, Stdout: &out})
	must(t, err)
	equal(t, out.total, 200000)
}

func TestConversationOverPipes(t *testing.T) {
	box := confined(t, t.TempDir(), sandbox.Options{})
	stdin, requests, err := os.Pipe()
	must(t, err)
	defer stdin.Close()
	replies, stdout := io.Pipe()
	go func() {
		_, err := box.Run(t.Context(), sandbox.Command{Args: []string{"cat"}, Stdin: stdin, Stdout: stdout})
		stdout.CloseWithError(err)
	}()
	for _, word := range []string{"one", "two"} {
		fmt.Fprintln(requests, word)
		var reply string
		_, err := fmt.Fscanln(replies, &reply)
		must(t, err)
		equal(t, reply, word)
	}
	requests.Close()
	_, err = io.ReadAll(replies)
	must(t, err)
}
