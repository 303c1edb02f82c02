package sandboxtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
)

// patience bounds every wait. No check depends on how fast the machine is.
const patience = time.Minute

// Contract checks, in subtests, that b runs and stops commands properly and
// that it confines them. It uses only files, processes and listeners of its own.
//
// A back end that cannot hide a path below a writable directory passes if it
// refuses such a command with [sandbox.ErrCannotHide].
//
// One subtest runs the test binary again, to have a host that it can kill.
func Contract(t *testing.T, b sandbox.Backend) {
	checks := append(behaviour(), confinement()...)
	if b.Info().Proxy {
		checks = append(checks, networking()...)
	}
	if b.Info().Limits {
		checks = append(checks, caps()...)
	}
	for _, c := range checks {
		t.Run(c.name, func(t *testing.T) {
			if err := c.run(newFixture(t, b)); err != nil {
				t.Error(err)
			}
		})
	}
}

// A check returns its verdict, so that a test can expect it to fail. Trouble
// with the check itself ends the test instead.
type check struct {
	name string
	run  func(*fixture) error
}

const secret = "dummy-secret"

// A fixture is a session, laid out in a state directory as the engine does it.
// Each directory holds a file named "file" that contains the secret.
type fixture struct {
	t       *testing.T
	backend sandbox.Backend
	root    string
	opts    sandbox.Options
	mounts  sandbox.Mounts
	offline bool
	// afterKill is how long commands that should be killed may take to go.
	afterKill time.Duration
}

func newFixture(t *testing.T, b sandbox.Backend) *fixture {
	t.Helper()
	Need(t, "bash", "setsid")
	f := &fixture{t: t, backend: b, root: t.TempDir(), afterKill: patience}
	f.opts = sandbox.Options{Hide: []string{f.dir("state")}}
	f.mounts = sandbox.Mounts{Dir: f.dir("state/mine/checkout"), Scratch: f.dir("state/mine/scratch")}
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) dir(name string) string {
	dir := filepath.Join(f.root, name)
	f.must(os.MkdirAll(dir, 0o700))
	f.must(os.WriteFile(filepath.Join(dir, "file"), []byte(secret), 0o600))
	return dir
}

func (f *fixture) box() *sandbox.Box {
	runner, err := sandbox.New(f.backend, f.opts)
	f.must(err)
	if f.offline {
		runner = runner.Offline()
	}
	return runner.Box(f.mounts)
}

func bash(script string, args ...string) sandbox.Command {
	return sandbox.Command{Args: append([]string{"bash", "-c", script, "bash"}, args...), Timeout: patience}
}

// run returns the command's stdout and stderr together.
func (f *fixture) run(ctx context.Context, c sandbox.Command) (string, sandbox.Exit) {
	f.t.Helper()
	out := sandbox.NewTail(1 << 20)
	c.Stdout, c.Stderr = out, out
	exit, err := f.box().Run(ctx, c)
	f.must(err)
	return out.String(), exit
}

func (f *fixture) sh(script string, args ...string) string {
	f.t.Helper()
	out, exit := f.run(f.t.Context(), bash(script, args...))
	if exit.TimedOut {
		f.t.Fatalf("%s did not finish; it printed %q", script, out)
	}
	return out
}

// interrupt runs script, and cancels it once it has made the file "up".
func (f *fixture) interrupt(script string) (string, sandbox.Exit) {
	ctx, cancel := context.WithCancel(f.t.Context())
	go func() {
		defer cancel()
		eventually(f.isUp)
	}()
	return f.run(ctx, bash(script))
}

func (f *fixture) isUp() bool {
	_, err := os.Stat(filepath.Join(f.mounts.Dir, "up"))
	return err == nil
}

const (
	// linger is a process that holds the pipe "alive" open until the test's files are removed.
	linger  = `bash -c 'trap "" TERM; exec 9>alive; : >up; while [ -e alive ]; do sleep 0.05; done'`
	awaitUp = `until [ -e up ]; do sleep 0.01; done`
)

// watch makes linger's pipe, and returns a test of whether linger has gone.
// Process numbers would not do: a sandbox has its own.
func (f *fixture) watch() (gone func() bool) {
	path := filepath.Join(f.mounts.Dir, "alive")
	f.must(syscall.Mkfifo(path, 0o600))
	fd, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	f.must(err)
	f.t.Cleanup(func() { syscall.Close(fd) })
	return func() bool {
		if !f.isUp() {
			f.t.Fatal("the process to watch never started")
		}
		_, err := syscall.Read(fd, make([]byte, 1))
		return !errors.Is(err, syscall.EAGAIN)
	}
}

func eventually(done func() bool) bool { return within(patience, done) }

func within(limit time.Duration, done func() bool) bool {
	for deadline := time.Now().Add(limit); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func expect[T comparable](what string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s: got %#v, want %#v", what, got, want)
	}
	return nil
}
