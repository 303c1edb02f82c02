package main_test

// These tests run the built program, on real git and the real sandbox, and see
// only what a client or an operator can. They share no type with the server.

import (
	"bufio"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

const (
	token = "the-servers-token"
	// patience is well short of the minute that a blocked command or poll lasts.
	patience = 40 * time.Second
)

var binary string

// servedRequest matches the lines of a server's log that would bury a failed test's own message.
var servedRequest = regexp.MustCompile(`(?m)^.*"msg":"request".*"status":2\d\d.*\n`)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "lode-http")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "lode-http")
	m.Run()
}

var build = sync.OnceValue(func() error {
	if out, err := exec.Command("go", "build", "-buildvcs=false", "-o", binary, ".").CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, out)
	}
	// go test caches a pass until a directory that the test itself has read changes.
	return filepath.WalkDir("../..", func(_ string, d fs.DirEntry, _ error) error {
		if d != nil && d.Name() == ".git" && d.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
})

// A server is a running lode-http.
type server struct {
	t       testing.TB
	dir     string
	env     []string
	args    []string
	wrapper []string // a command that runs the program
	token   string
	port    string
	cmd     *exec.Cmd
	stderr  string // a file
	wait    func() error
}

// start runs a server in local mode with a token, unless env says otherwise.
func start(t testing.TB, env ...string) *server {
	t.Helper()
	s := newServer(t, env...)
	s.launch()
	return s
}

func newServer(t testing.TB, env ...string) *server {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out tests that build and start the program")
	}
	sandboxtest.Need(t, "git")
	must(t, build())
	s := &server{t: t, dir: filepath.Join(t.TempDir(), "new", "state"), port: "0", token: token}
	for _, pair := range os.Environ() {
		if !strings.HasPrefix(pair, "LODE_") {
			s.env = append(s.env, pair)
		}
	}
	s.env = append(s.env, "LODE_WORKDIR="+s.dir, "LODE_ADDR=127.0.0.1", "LODE_TOKEN="+token,
		"LODE_ALLOW_LOCAL=1", "LODE_SANDBOX_NETWORK=off")
	s.env = append(s.env, env...)
	return s
}

// launch starts the program, on the port it had before if it has had one.
func (s *server) launch() {
	s.t.Helper()
	stderr, err := os.Create(filepath.Join(s.t.TempDir(), "stderr"))
	must(s.t, err)
	defer stderr.Close()
	args := slices.Concat(s.wrapper, []string{binary}, s.args)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Env, cmd.Stderr = slices.Concat(s.env, []string{"LODE_PORT=" + s.port}), stderr
	stdout, err := cmd.StdoutPipe()
	must(s.t, err)
	must(s.t, cmd.Start())
	wait := sync.OnceValue(cmd.Wait)
	s.cmd, s.stderr, s.wait = cmd, stderr.Name(), wait
	s.t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM) // it may have gone
		_ = wait()
		if s.t.Failed() {
			s.t.Logf("the server's stderr:\n%s", servedRequest.ReplaceAllString(read(s.t, stderr.Name()), ""))
		}
	})

	line, _ := bufio.NewReader(stdout).ReadString('\n')
	port, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "lode listening on :")
	if !ok {
		s.t.Fatalf("the first line on stdout is %q", line)
	}
	s.port = port
}

// stop sends a signal, which must end the server in good order.
func (s *server) stop(signal os.Signal) {
	s.t.Helper()
	must(s.t, s.cmd.Process.Signal(signal))
	overdue := time.AfterFunc(10*time.Second, func() { _ = s.cmd.Process.Kill() })
	defer overdue.Stop()
	if err := s.wait(); err != nil {
		s.t.Fatalf("after %v the server must exit with 0 within ten seconds: %v", signal, err)
	}
}

func (s *server) crash() {
	s.t.Helper()
	must(s.t, s.cmd.Process.Kill())
	_ = s.wait() // reports the kill
}

// sibling starts another server on the same state directory.
func (s *server) sibling() *server {
	other := &server{t: s.t, dir: s.dir, env: s.env, port: "0", token: s.token}
	other.launch()
	return other
}

// gatedGit puts first on PATH a git that waits to fetch until open is called.
func gatedGit(t testing.TB) (env string, open func()) {
	t.Helper()
	sandboxtest.Need(t, "git")
	git, err := exec.LookPath("git")
	must(t, err)
	dir := t.TempDir()
	gate := filepath.Join(dir, "closed")
	script := fmt.Sprintf(`#!/bin/sh
case "$*" in *fetch*) while [ -e '%s' ]; do sleep 0.05; done ;; esac
exec '%s' "$@"
`, gate, git)
	must(t, os.WriteFile(gate, nil, 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "git"), []byte(script), 0o700))
	return "PATH=" + dir + ":" + os.Getenv("PATH"), func() { must(t, os.Remove(gate)) }
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	must(t, err)
	return string(data)
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t testing.TB, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}

func lacks(t testing.TB, got string, unwanted ...string) {
	t.Helper()
	for _, text := range unwanted {
		if strings.Contains(got, text) {
			t.Errorf("%q must not be in:\n%s", text, got)
		}
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
