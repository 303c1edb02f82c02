package workspace_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/internal/tooltest"
	"github.com/lode-agent/lode/tool/workspace"
)

func TestBash(t *testing.T) {
	ws := boxed(t, files{"p/f": ""})
	ws.Project = "p"
	for command, want := range map[string]tool.Result{
		"ls":                       {Content: "exit code 0\nf"},
		"true":                     {Content: "exit code 0\n(no output)"},
		"echo err >&2; printf out": {Content: "exit code 0\nout\nerr"},
		"echo ' a '; echo; exit 3": {Content: "exit code 3\n a", IsError: true},
		`printf 'a\377b'`:          {Content: "exit code 0\na\uFFFDb"},
	} {
		if diff := cmp.Diff(want, call(t, workspace.Bash(ws), args{"command": command})); diff != "" {
			t.Errorf("%s (-want +got):\n%s", command, diff)
		}
	}
}

func TestBashRefuses(t *testing.T) {
	bash := workspace.Bash(boxed(t, nil))
	wantError(t, call(t, bash, args{"command": "true", "timeout": 0}), "invalid arguments", "timeout")
	wantError(t, call(t, bash, args{"command": "true", "timeout": 1801}), "invalid arguments", "timeout")
	wantError(t, call(t, bash, args{"command": "a\x00"}), "invalid arguments", "NUL")
	wantError(t, call(t, bash, args{"command": strings.Repeat("a", 128_001)}), "invalid arguments", "128000 bytes")
}

func TestBashNeverWaitsForAPerson(t *testing.T) {
	for _, name := range []string{"EDITOR", "VISUAL", "GIT_EDITOR", "PAGER", "GIT_PAGER", "GIT_ASKPASS"} {
		t.Setenv(name, "sleep 600;")
	}
	for command, want := range map[string]string{
		"cat":                         "exit code 0\n(no output)",
		": </dev/tty":                 "exit code 1\n",
		"git commit":                  "exit code 1\n",
		"git commit -qm m && git log": "exit code 0\ncommit ",
		`printf 'protocol=https\nhost=example.invalid\n' | git credential fill`: "exit code ",
	} {
		bash := workspace.Bash(tracked(t, files{"f": ""}))
		if got := call(t, bash, args{"command": command, "timeout": 60}).Content; !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %q, want it to start with %q", command, got, want)
		}
	}
}

func TestBashKeepsTheEndOfLongOutput(t *testing.T) {
	bash := workspace.Bash(boxed(t, nil))
	want := func(kept string, dropped int) string {
		return fmt.Sprintf("exit code 0\n%s\n\n(earlier output truncated) %d bytes were dropped.", kept, dropped)
	}
	wantText(t, call(t, bash, args{"command": "yes | head -n 2001"}), want(strings.Repeat("y\n", 1999)+"y", 2))
	wantText(t, call(t, bash, args{"command": `yes → | head -n 20000 | tr -d '\n'`}), want(strings.Repeat("→", 16_666), 10_002))
	used := allocated(func() {
		wantText(t, call(t, bash, args{"command": `head -c 100000000 /dev/zero | tr '\0' x`}), want(strings.Repeat("x", 50_000), 99_950_000))
	})
	if used > 20<<20 {
		t.Errorf("allocated %d bytes, as if the output were held whole", used)
	}
}

// lifeline makes a FIFO for a command to open as descriptor 3. The function
// that it returns fails if any process still has it open.
func lifeline(t *testing.T, ws *repo.Workspace) (wantAllGone func()) {
	path := filepath.Join(ws.Root, "lifeline")
	must(t, syscall.Mkfifo(path, 0o600))
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	must(t, err)
	f := os.NewFile(uintptr(fd), path)
	t.Cleanup(func() { f.Close() })
	return func() {
		t.Helper()
		must(t, f.SetReadDeadline(time.Now().Add(30*time.Second)))
		if _, err := io.ReadAll(f); err != nil {
			t.Errorf("a process outlived the call: %v", err)
		}
	}
}

func TestBashEndsBackgroundProcesses(t *testing.T) {
	sandboxtest.Need(t, "bwrap", "setsid")
	for _, background := range []string{"sleep 600", "setsid sleep 600", "while echo >&2; do sleep 0.01; done"} {
		ws := boxed(t, nil)
		wantAllGone := lifeline(t, ws)
		wantText(t, call(t, workspace.Bash(ws), args{"command": "exec 3>lifeline; " + background + " & echo ok"}), "exit code 0\nok")
		wantAllGone()
	}
}

const stubborn = `exec 3>lifeline; echo start; trap '' TERM; sleep 600 & touch started; wait`

func TestBashTimeout(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "bwrap")
	ws := boxed(t, nil)
	wantAllGone := lifeline(t, ws)
	wantError(t, call(t, workspace.Bash(ws), args{"command": stubborn, "timeout": 3}), "timed out after 3 s\nstart")
	wantAllGone()
}

func TestBashAbort(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "bwrap")
	ws := boxed(t, nil)
	wantAllGone := lifeline(t, ws)
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		defer cancel()
		for ctx.Err() == nil {
			if _, err := os.Stat(filepath.Join(ws.Root, "started")); err == nil {
				return
			}
			time.Sleep(5 * time.Millisecond)
		}
	}()
	wantError(t, tooltest.CallContext(ctx, t, workspace.Bash(ws), fmt.Sprintf(`{"command":%q}`, stubborn)), "aborted\nstart")
	wantAllGone()
}
