package git_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo/internal/git"
)

// hang is a git whose grandchild says that it has started, then holds standard output open.
func hang(timeout time.Duration) git.Command {
	return git.Command{Config: []string{"alias.hang=!(printf x; sleep 600) & wait"}, Args: []string{"hang"}, Env: git.Env(nil), Timeout: timeout}
}

// reader is a git that needs no supervisor. It answers each line of its input.
func reader(dir string, input *os.File) git.Command {
	return git.Command{Dir: dir, Args: []string{"cat-file", "--batch-check"}, Env: git.Env(nil), Stdin: input, Timeout: time.Hour, Private: true}
}

func TestMain(m *testing.M) {
	if os.Getenv("LODE_TEST_BE_HOST") != "" {
		_ = hang(time.Hour).Run(context.Background(), os.Stdout)
		return
	}
	if dir := os.Getenv("LODE_TEST_BE_READER"); dir != "" {
		_ = reader(dir, os.Stdin).Run(context.Background(), os.Stdout)
		return
	}
	m.Run()
}

// wantAllGone calls stop once a byte has come from the pipe that start was given,
// then waits for the end of it, which comes when no process holds it.
func wantAllGone(t *testing.T, start func(*os.File) (stop func())) {
	t.Helper()
	sandboxtest.Need(t, "git")
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	stop := start(w)
	if err := r.SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Error(err)
	}
	if _, err := r.Read(make([]byte, 1)); err != nil {
		t.Error(err)
	}
	stop()
	w.Close()
	if _, err := io.ReadAll(r); err != nil {
		t.Errorf("a process is left: %v", err)
	}
}

func TestGitAndItsChildrenDieOnCancel(t *testing.T) {
	wantAllGone(t, func(w *os.File) func() {
		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan error)
		go func() { done <- hang(time.Hour).Run(ctx, w) }()
		return func() {
			cancel()
			if err := <-done; !errors.Is(err, context.Canceled) {
				t.Errorf("got %v, want a cancellation", err)
			}
		}
	})
}

func TestGitAndItsChildrenDieWithTheHost(t *testing.T) {
	wantAllGone(t, func(w *os.File) func() {
		host := exec.Command(os.Args[0])
		host.Env, host.Stdout = append(os.Environ(), "LODE_TEST_BE_HOST=1"), w
		if err := host.Start(); err != nil {
			t.Fatal(err)
		}
		return func() {
			_ = host.Process.Kill()
			_ = host.Wait()
		}
	})
}

func TestAGitWithoutChildrenDiesOnCancelAndWithTheHost(t *testing.T) {
	sandboxtest.Need(t, "git")
	dir := t.TempDir()
	input, feed, err := os.Pipe()
	if err := errors.Join(err, git.Command{Dir: dir, Args: []string{"init", "--bare", "--template="}, Env: git.Env(nil), Timeout: time.Hour}.Run(t.Context(), nil)); err != nil {
		t.Fatal(err)
	}
	defer input.Close()
	defer feed.Close()
	wantAllGone(t, func(w *os.File) func() {
		fmt.Fprintln(feed, "HEAD")
		ctx, cancel := context.WithCancel(t.Context())
		done := make(chan error)
		go func() { done <- reader(dir, input).Run(ctx, w) }()
		return func() { cancel(); <-done }
	})
	wantAllGone(t, func(w *os.File) func() {
		fmt.Fprintln(feed, "HEAD")
		host := exec.Command(os.Args[0])
		host.Env, host.Stdin, host.Stdout = append(os.Environ(), "LODE_TEST_BE_READER="+dir), input, w
		if err := host.Start(); err != nil {
			t.Fatal(err)
		}
		return func() { _, _ = host.Process.Kill(), host.Wait() }
	})
}

func TestTimeout(t *testing.T) {
	sandboxtest.Need(t, "git")
	if err := hang(50*time.Millisecond).Run(t.Context(), nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want a timeout", err)
	}
}
