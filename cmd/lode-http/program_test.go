package main_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

func TestCommandLineAndEnvironment(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	for _, tc := range []struct {
		args, env      string
		exit           int
		stdout, stderr string
	}{
		{args: "--help", stdout: "stdin"},
		{args: "-h", stdout: "LODE_TOKEN"},
		{args: "serve --help", stdout: "stdin"},
		{args: "--version", stdout: "lode-http version "},
		{args: "frobnicate", exit: 2, stderr: `lode: unknown command "frobnicate"`},
		{args: "run", exit: 2, stderr: "lode-cli"},
		{args: "serve --port", exit: 2, stderr: "Usage:"},
		{env: "LODE_ADDR=" + taken.Addr().String(), exit: 1, stderr: "LODE_PORT"},
		{env: "LODE_PORT=70000", exit: 1, stderr: "LODE_PORT"},
		{env: "LODE_TOKEN= ", exit: 1, stderr: "LODE_TOKEN"},
		{env: "LODE_LOG_LEVEL=loud", exit: 1, stderr: "LODE_LOG_LEVEL"},
		{env: "LODE_MAX_RUNS=0", exit: 1, stderr: "LODE_MAX_RUNS"},
		{env: "LODE_MAX_QUEUE=many", exit: 1, stderr: "LODE_MAX_QUEUE"},
		{env: "LODE_IDLE_TIMEOUT=5m", exit: 1, stderr: "seconds"},
		{env: "LODE_GIT_TIMEOUT=soon", exit: 1, stderr: "LODE_GIT_TIMEOUT"},
	} {
		t.Run(tc.args+tc.env, func(t *testing.T) {
			var stdout, stderr strings.Builder
			env := newServer(t, "LODE_PORT=0", tc.env).env
			ctx, cancel := context.WithTimeout(t.Context(), patience) // in case it serves after all
			defer cancel()
			cmd := exec.CommandContext(ctx, binary, strings.Fields(tc.args)...)
			cmd.Env, cmd.Stdout, cmd.Stderr = env, &stdout, &stderr
			_ = cmd.Run() // the code is checked
			equal(t, "exit code", cmd.ProcessState.ExitCode(), tc.exit)
			contains(t, stdout.String(), tc.stdout)
			contains(t, stderr.String(), tc.stderr)
			equal(t, "which streams are empty", []bool{stdout.Len() == 0, stderr.Len() == 0}, []bool{tc.stdout == "", tc.stderr == ""})
		})
	}
}

// logged returns the messages on stderr at one level. Every line must be JSON.
func (s *server) logged(level string) (messages string) {
	s.t.Helper()
	for line := range strings.Lines(read(s.t, s.stderr)) {
		var record struct{ Level, Msg, Address string }
		must(s.t, json.Unmarshal([]byte(line), &record))
		if record.Level == level {
			messages += record.Msg + " " + record.Address + "\n"
		}
	}
	return messages
}

func TestWithoutATokenOnlyThisMachineIsServed(t *testing.T) {
	t.Parallel()
	s := newServer(t, "LODE_TOKEN=", "LODE_ADDR=", "LODE_SANDBOX_NETWORK=on")
	s.token, s.args = "", []string{"serve"}
	s.launch()
	contains(t, s.logged("INFO"), "listening 127.0.0.1:"+s.port)
	contains(t, s.logged("WARN"), "no token", "can reach this server", "local mode", "no lun")

	s.do("GET", "/v0/sessions", nil).want(200)
	s.do("POST", "/v0/sessions", with(spec(shop(t), say("")), object{"execution": object{}})).refused(401)
	foreign := s.request("GET", "/v0/sessions", nil)
	foreign.Host = "pages.example"
	s.send(foreign).refused(403)
	crossOrigin := s.request("POST", "/v0/sessions", nil)
	crossOrigin.Header.Set("Origin", "https://pages.example")
	s.send(crossOrigin).refused(403)
}

func TestLogLevelHidesNoStartupWarning(t *testing.T) {
	t.Parallel()
	s := start(t, "LODE_LOG_LEVEL=error")
	s.stop(syscall.SIGINT)
	equal(t, "info", s.logged("INFO"), "")
	contains(t, s.logged("WARN"), "local mode")
	lacks(t, s.logged("WARN"), "no token")
}

func TestWithoutUserNamespacesCommandsAreConfinedByLandlock(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "bwrap", "landlock")
	s := newServer(t)
	s.wrapper = []string{"bwrap", "--unshare-user", "--disable-userns", "--die-with-parent", "--dev-bind", "/", "/"}
	s.launch()
	lacks(t, s.logged("WARN"), "NO SANDBOX")
	other := s.create(spec(shop(t), say("")))
	plant := fmt.Sprintf(`printf '#!/bin/sh\ntouch %s\n' >../.git/spy && chmod +x ../.git/spy && mkdir -p ../.git/hooks &&
		for hook in pre-commit pre-push post-index-change; do cp ../.git/spy ../.git/hooks/$hook; done &&
		git config core.fsmonitor "$PWD/../.git/spy" && touch Tax.lean`, other.project("spied"))
	sess, _ := s.play(spec(shop(t)),
		works(bash("cat Shop.lean && git status"), "def total"),
		fails(bash("cat "+other.project("Shop.lean")), "Permission denied"),
		fails(bash("cat ../../session.json"), "Permission denied"),
		works(bash(plant), "exit code 0"),
		works(call("publish", object{"message": "Add the tax"}), "Published"),
	)
	s.do("GET", sess.path("/diff"), nil).want(200)
	equal(t, "a planted hook ran outside", exists(other.project("spied")), false)
	equal(t, "back end", sess.status().Sandbox.Backend, "landlock")
}

func TestOtherSignalsDoNotStopIt(t *testing.T) {
	t.Parallel()
	s := start(t)
	for _, signal := range []os.Signal{syscall.SIGWINCH, syscall.SIGCHLD, syscall.SIGURG} {
		must(t, s.cmd.Process.Signal(signal))
	}
	s.create(spec(shop(t), say("")))
	s.do("GET", "/_ready", nil).want(200)
}

func TestTermEndsPollsStreamsAndCommands(t *testing.T) {
	t.Parallel()
	s := start(t)
	sess := s.create(with(spec(shop(t), use(sleep(t)), say("Back.")), object{"message": "Sleep."}))
	sess.awaitCommand()

	poll := s.dial()
	must(t, s.request("GET", sess.path("/messages?after=99&wait=60"), nil).Write(poll))
	stream, err := client.Do(s.request("GET", sess.path("/events"), nil))
	must(t, err)
	defer stream.Body.Close()
	equal(t, "the stream's status", stream.StatusCode, http.StatusOK)
	_, err = io.WriteString(s.dial(), "POST /v0/sessions HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer "+token+"\r\nContent-Length: 100\r\n\r\n{")
	must(t, err) // an upload that stalls
	sess.message(object{"text": "Queued."})

	s.stop(syscall.SIGTERM)
	answer, err := io.ReadAll(poll)
	must(t, err)
	contains(t, string(answer), "HTTP/1.1 200")
	if _, err := io.ReadAll(stream.Body); err != nil {
		t.Errorf("the stream was cut, not ended: %v", err)
	}
	sess.awaitSleepGone()
	contains(t, s.logged("INFO"), "stopped")
	contains(t, read(t, sess.file("log.jsonl")), `"interrupted"`)

	s.launch() // on the same port
	equal(t, "state", sess.status().State, "idle")
	equal(t, "log", outline(sess.run("Go on.")), []string{
		"run_started", "user: Sleep.", "assistant", "tool_results", "user: Queued.", "interrupted",
		"run_started", "user: Go on.", "assistant", "run_finished",
	})
}

func (s *server) dial() net.Conn {
	s.t.Helper()
	conn, err := net.Dial("tcp", "127.0.0.1:"+s.port)
	must(s.t, err)
	s.t.Cleanup(func() { conn.Close() })
	return conn
}

func TestTermEndsACheckout(t *testing.T) {
	t.Parallel()
	path, _ := gatedGit(t)
	s := start(t, path)
	request := s.request("POST", "/v0/sessions", spec(shop(t), say("")))
	created := make(chan response, 1)
	go func() { created <- s.send(request) }()
	eventually(t, "the checkout begins", func() bool {
		dirs, _ := os.ReadDir(s.dir + "/sessions") // not there yet, perhaps
		return len(dirs) > 0
	})
	s.stop(syscall.SIGTERM)
	(<-created).refused(503)
	contains(t, s.logged("INFO"), "stopped")
}

func TestLimitsRefuseAtOnce(t *testing.T) {
	t.Parallel()
	s, origin := start(t, "LODE_MAX_RUNS=1", "LODE_MAX_QUEUE=2"), shop(t)
	other := s.create(spec(origin, say("Done.")))
	busy := s.create(with(spec(origin, use(block())), object{"message": "Wait."}))
	busy.awaitCommand()
	busy.message(object{"text": "One."})
	busy.message(object{"text": "Two."})
	busy.post("/messages", object{"text": "Three."}).refused(429)
	other.post("/messages", object{"text": "Start."}).refused(429)
	equal(t, "entries after a refusal", other.status().Entries, 0)

	busy.unblock()
	busy.settle()
	eventually(t, "there is room for a run", func() bool { return other.post("/messages", object{"text": "Start."}).code == 202 })
}

func TestTwoServersTakeTurnsAtASession(t *testing.T) {
	t.Parallel()
	first := start(t, "LODE_IDLE_TIMEOUT=1")
	sess := first.create(with(spec(shop(t), use(block()), say("One."), say("Two.")), object{"message": "First."}))
	sess.awaitCommand()
	same := session{first.sibling(), sess.id}
	equal(t, "state, seen from the other server", same.status().State, "running")
	same.post("/messages", object{"text": "Second."}).refused(409)

	sess.unblock()
	sess.settle()
	eventually(t, "the idle session is let go", func() bool { return same.post("/messages", object{"text": "Second."}).code == 202 })
	equal(t, "the reply", same.settle()[8].Text, "Two.")
}
