// Package git runs the git program on the host.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
)

const (
	// maxStderr is how much of a command's complaints is kept.
	maxStderr = 4 << 10
	// grace is how long a stopped git has to remove its lock files.
	grace = 2 * time.Second
)

// supervisor runs its arguments, and stops their whole process group when
// descriptor 3 closes: on cancellation, or because the host died. A parent-death
// signal would miss git's children (ssh, remote helpers, hooks), and macOS has none.
const supervisor = `{ read -r _ <&3; kill 0; } >/dev/null 2>&1 &
watcher=$!
"$@" 3<&-
status=$?
{ kill -9 $watcher; wait $watcher; } 2>/dev/null
exit $status`

// A Command is one run of git.
type Command struct {
	Dir     string   // passed as -C
	Config  []string // key=value settings
	Args    []string // the subcommand and its arguments
	Env     []string // the whole environment
	Stdin   io.Reader
	Timeout time.Duration
	// Private says that the host wrote the repository's settings, which name no
	// program and no remote. Many subcommands then need no supervisor.
	Private bool
}

// An Error is a run of git that exited with a status other than zero.
type Error struct {
	Subcommand string
	Code       int
	Stderr     string
}

func (e *Error) Error() string {
	if text := OneLine(e.Stderr); text != "" {
		return fmt.Sprintf("git %s: %s", e.Subcommand, text)
	}
	return fmt.Sprintf("git %s: exit status %d", e.Subcommand, e.Code)
}

// SaidNo reports whether err is exit status 1, which many subcommands use as an answer.
func SaidNo(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Code == 1
}

// OneLine joins git's messages, without its hints.
func OneLine(stderr string) string {
	var lines []string
	for line := range strings.Lines(stderr) {
		line = strings.Join(strings.Fields(strings.TrimPrefix(line, "fatal: ")), " ")
		if line != "" && !strings.HasPrefix(line, "hint:") {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "; ")
}

// Output runs c and returns what it printed, without the final newline, even if it failed.
func (c Command) Output(ctx context.Context) (string, error) {
	var out bytes.Buffer
	err := c.Run(ctx, &out)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// Run runs c. A nil stdout discards its output.
func (c Command) Run(ctx context.Context, stdout io.Writer) error {
	argv, err := c.argv()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.Timeout, fmt.Errorf("no result after %v: %w", c.Timeout, context.DeadlineExceeded))
	defer cancel()

	stderr := sandbox.NewTail(maxStderr)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = "/", c.Env, grace
	cmd.Stdin, cmd.Stderr = c.Stdin, stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // no terminal, so nothing can prompt
	if c.diesWithHost(cmd.SysProcAttr) {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	} else {
		watched, lifeline, err := os.Pipe()
		if err != nil {
			return err
		}
		defer watched.Close()
		defer lifeline.Close()
		cmd.Path, cmd.Args = "/bin/sh", append([]string{"/bin/sh", "-c", supervisor, "sh"}, argv...)
		cmd.ExtraFiles, cmd.Cancel = []*os.File{watched}, lifeline.Close
	}

	if err = runInto(ctx, cmd, stdout); err == nil {
		return nil
	}
	if ctx.Err() != nil {
		if cmd.Process != nil {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // whatever ignored the polite signal
		}
		return fmt.Errorf("git %s: %w", c.Args[0], context.Cause(ctx))
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &Error{Subcommand: c.Args[0], Code: exit.ExitCode(), Stderr: stderr.String()}
	}
	return fmt.Errorf("git %s: %w", c.Args[0], err)
}

func (c Command) argv() ([]string, error) {
	if len(c.Args) == 0 {
		return nil, errors.New("git: no subcommand")
	}
	program, err := exec.LookPath("git")
	if err != nil {
		return nil, fmt.Errorf("git is not on PATH: install git %d.%d or later (%w)", minMajor, minMinor, exec.ErrNotFound)
	}
	argv := []string{program, "-C", c.Dir}
	for _, setting := range c.Config {
		argv = append(argv, "-c", setting)
	}
	return append(argv, c.Args...), nil
}

// The first git with merge-tree --write-tree.
const minMajor, minMinor = 2, 38

// CheckVersion fails if git is missing or too old.
func CheckVersion(ctx context.Context) error {
	out, err := Command{Args: []string{"version"}, Env: Env(nil), Timeout: time.Minute}.Output(ctx)
	if err != nil {
		return err
	}
	var major, minor int
	if _, err := fmt.Sscanf(out, "git version %d.%d", &major, &minor); err != nil || slices.Compare([]int{major, minor}, []int{minMajor, minMinor}) < 0 {
		return fmt.Errorf("%s is too old: install git %d.%d or later", OneLine(out), minMajor, minMinor)
	}
	return nil
}

// Env returns an environment for git. With a nil user it reads no settings but
// the repository's own. Otherwise it is the user's environment, less whatever
// would point git at another repository or make it trace credentials, and less
// lode's own keys, which a local hook could print for the model to read.
func Env(user []string) []string {
	env := []string{"PATH=" + os.Getenv("PATH")}
	if user == nil {
		env = append(env, "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1")
	}
	for _, variable := range user {
		name, _, _ := strings.Cut(variable, "=")
		if strings.HasPrefix(name, "LODE_") || strings.HasSuffix(name, "_API_KEY") {
			continue
		}
		if !strings.HasPrefix(name, "GIT_") || isUserSetting(variable) {
			env = append(env, variable)
		}
	}
	return append(env, "LC_ALL=C", "GIT_TERMINAL_PROMPT=0")
}

func isUserSetting(variable string) bool {
	prefixes := []string{"GIT_CONFIG_", "GIT_SSH", "GIT_SSL_", "GIT_ASKPASS=", "GIT_HTTP_", "GIT_PROXY_", "GIT_EXEC_PATH=", "GIT_ALLOW_PROTOCOL="}
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
}
