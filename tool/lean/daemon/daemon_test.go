package daemon_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/lean/daemon"
)

// TestMain makes the test binary a daemon of a stand-in service, if it is called by that name.
func TestMain(m *testing.M) {
	if os.Args[0] != "daemon" {
		m.Run()
		return
	}
	listener, err := daemon.Listener()
	if err != nil {
		log.Fatal(err)
	}
	opts := daemon.Options{Dir: os.Args[1], Build: os.Args[2], Root: os.Args[3]}
	opts.Idle, _ = time.ParseDuration(opts.Build)
	opts.Open = func(context.Context) (*daemon.Service, error) {
		switch opts.Build {
		case "failing":
			return nil, errors.New("bad settings")
		case "crashing":
			os.Exit(2)
		}
		return &daemon.Service{Close: func() error { return nil }, Handler: func(ctx context.Context, name string, _ []byte) (tool.Result, error) {
			if name == "hold" {
				hold(ctx, opts.Root)
			}
			return tool.Result{Content: strconv.Itoa(os.Getpid())}, ctx.Err()
		}}, nil
	}
	if err := daemon.Serve(context.Background(), listener, opts); err != nil {
		log.Fatal(err)
	}
}

// hold keeps a file "held" until the call ends or someone removes it.
func hold(ctx context.Context, root string) {
	held := filepath.Join(root, "held")
	_ = os.WriteFile(held, nil, 0o600)
	defer os.Remove(held)
	for ctx.Err() == nil && exists(held) {
		time.Sleep(5 * time.Millisecond)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

type fixture struct {
	*testing.T
	dir, root, held string
}

func newFixture(t *testing.T) fixture {
	t.Parallel()
	root := t.TempDir()
	f := fixture{T: t, dir: filepath.Join(t.TempDir(), strings.Repeat("deep", 30)), root: root, held: filepath.Join(root, "held")}
	t.Cleanup(func() { _, _ = f.client("").Stop(context.Background(), "") })
	return f
}

func (f fixture) client(build string) *daemon.Client {
	self, err := os.Executable()
	f.ok(err)
	return &daemon.Client{Dir: f.dir, Build: build, Command: func(root string) *exec.Cmd {
		return &exec.Cmd{Path: self, Args: []string{"daemon", f.dir, build, root}, Env: append(os.Environ(), "GORACE=atexit_sleep_ms=0")}
	}}
}

func (f fixture) ok(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// call returns the id of the process that answered.
func (f fixture) call(build, name string) int {
	result, err := f.client(build).Call(f.Context(), f.root, name, nil)
	pid, _ := strconv.Atoi(result.Content)
	if pid == 0 {
		f.Errorf("got %+v, %v", result, err)
	}
	return pid
}

func (f fixture) await(what string, condition func() bool) {
	f.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatal("gave up waiting for " + what)
		}
	}
}

func (f fixture) awaitEnd(pid int) {
	f.Helper()
	f.await("the daemon to end", func() bool { return syscall.Kill(pid, 0) != nil })
}

func TestRacingClientsShareOneDaemon(t *testing.T) {
	f := newFixture(t)
	pids := make([]int, 16)
	var clients sync.WaitGroup
	for i := range pids {
		clients.Go(func() { pids[i] = f.call("a", "pid") })
	}
	clients.Wait()
	if stopped, err := f.client("b").Stop(t.Context(), t.TempDir()); err != nil || len(stopped) != 0 {
		t.Errorf("stopping another project stopped %+v, %v", stopped, err)
	}
	stopped, err := f.client("b").Stop(t.Context(), f.root)
	if err != nil || len(stopped) != 1 || stopped[0].Calls != len(pids) {
		t.Fatalf("%v answered, and stopping gave %+v, %v", pids, stopped, err)
	}
	f.awaitEnd(pids[0])
}

func TestAnotherBuildTakesOverAndTheOldOneFinishesItsCall(t *testing.T) {
	f := newFixture(t)
	old := make(chan int)
	go func() { old <- f.call("a", "hold") }()
	f.await("the call", func() bool { return exists(f.held) })
	successor := f.call("b", "pid")
	f.ok(os.Remove(f.held))
	pid := <-old
	f.awaitEnd(pid)
	if again := f.call("b", "pid"); successor == pid || again != successor {
		t.Errorf("%d, %d and %d answered", pid, successor, again)
	}
}

func TestAClientThatLeavesCancelsItsCall(t *testing.T) {
	f := newFixture(t)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := f.client("a").Call(ctx, f.root, "hold", nil)
		ended <- err
	}()
	f.await("the call", func() bool { return exists(f.held) })
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	f.await("the cancellation", func() bool { return !exists(f.held) })
}

func TestADaemonEndsByItself(t *testing.T) {
	for name, c := range map[string]struct {
		build string
		event func(fixture) error
	}{
		"idle":         {"50ms", func(fixture) error { return nil }},
		"project gone": {"a", func(f fixture) error { return os.Remove(f.root) }},
		"project new":  {"a", func(f fixture) error { return errors.Join(os.Remove(f.root), os.Mkdir(f.root, 0o700)) }},
		"socket gone":  {"a", func(f fixture) error { return os.RemoveAll(f.dir) }},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			pid := f.call(c.build, "pid")
			f.ok(c.event(f))
			f.awaitEnd(pid)
			if left, err := f.client("").Prune(t.Context()); left != 0 || err != nil {
				t.Errorf("it left %d sockets, %v", left, err)
			}
		})
	}
}

func TestAKilledDaemonIsReplacedOrPruned(t *testing.T) {
	f := newFixture(t)
	for range 2 {
		pid := f.call("a", "pid")
		if pid == 0 {
			return
		}
		f.ok(syscall.Kill(pid, syscall.SIGKILL))
		f.awaitEnd(pid)
	}
	list, listErr := f.client("a").List(t.Context())
	removed, pruneErr := f.client("a").Prune(t.Context())
	if err := errors.Join(listErr, pruneErr); err != nil || len(list) != 0 || removed != 1 {
		t.Errorf("listed %+v and pruned %d: %v", list, removed, err)
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	f := newFixture(t)
	refused := func(build, want string) {
		t.Helper()
		if _, err := f.client(build).Call(t.Context(), f.root, "pid", nil); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	refused("failing", "bad settings")
	refused("crashing", "crash.log")
	f.ok(os.Chmod(f.dir, 0o750))
	refused("a", "mode 0700")
}

func TestBuildFollowsTheFileAndTheSettings(t *testing.T) {
	program, seen := filepath.Join(t.TempDir(), "program"), map[string]bool{}
	for _, content := range []string{"old", "newer"} {
		if err := os.WriteFile(program, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, setting := range []string{"a", "a", "b"} {
			build, _ := daemon.Build(program, setting)
			seen[build] = true
		}
	}
	if len(seen) != 4 {
		t.Errorf("got %v, want 4 builds", seen)
	}
}
