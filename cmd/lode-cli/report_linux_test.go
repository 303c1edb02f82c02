package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/tool/lean/daemon"
)

func (p *process) lacks(parts ...string) *process {
	p.u.Helper()
	for _, part := range parts {
		if strings.Contains(p.stdout.String(), part) {
			p.u.Errorf("%q wrote %q in:\n%s", p.Args[1:], part, &p.stdout)
		}
	}
	return p
}

func TestAReportNeedsNothingToWork(t *testing.T) {
	u := newUser(t)
	u.env = []string{"PATH=/nowhere", "LODE_SANDBOX=broken", "LODE_WORKDIR=" + u.write("a file") + "/state", "HTTPS_PROXY=me:hush-hush@proxy.test"}
	u.lode("report").exits(0).prints("missing  git", "missing  settings", "HTTPS_PROXY is set", "## Incidents").lacks("hush")
	u.lode("report", "--confidential").exits(0).prints("missing  settings").lacks("hush", "broken", "config.json")
}

// killIn kills the Lean process whose arguments have flag, among those that work in the test's own dir.
func (u *user) killIn(dir, flag string) {
	dir, _ = filepath.EvalSymlinks(dir)
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		process := filepath.Dir(link)
		cwd, _ := os.Readlink(link)
		command, _ := os.ReadFile(process + "/cmdline")
		if args := strings.Split(string(command), "\x00"); cwd == dir && filepath.Base(args[0]) == "lean" && slices.Contains(args, flag) {
			pid, _ := strconv.Atoi(filepath.Base(process))
			u.must(syscall.Kill(pid, syscall.SIGKILL))
			return
		}
	}
	u.Fatalf("no lean %s in %s", flag, dir)
}

func TestDeathsLeaveIncidents(t *testing.T) {
	u := newUser(t)
	sandboxtest.Need(t, "lake")
	u.lay(map[string]string{"merger/lakefile.toml": "name = \"A\"\n", "merger/Secret.lean": "prelude\n"})
	u.withoutPlugin()
	project := u.home + "/merger"
	lean := u.inShell(project)
	recorded := func(n int) func() bool {
		return func() bool {
			records, _ := filepath.Glob(u.state + "/lean/incidents/*.incident")
			return len(records) == n
		}
	}
	lean("sync", "Secret.lean").exits(0)
	u.lode("report").exits(0).prints(`project "~/merger"`, "running true, open files 1, calls 1, starts 1", `file "Secret.lean"`).lacks("died")

	u.killIn(project, "--worker")
	u.until("the worker's record", recorded(1))
	u.killIn(project, "--server")
	u.until("the server's record", recorded(2))
	var status struct{ Daemons []daemon.Status }
	u.must(json.Unmarshal(lean("status").exits(0).stdout.Bytes(), &status))
	u.must(syscall.Kill(status.Daemons[0].PID, syscall.SIGKILL))
	u.until("the daemon to end", func() bool { return !strings.Contains(lean("status").exits(0).stdout.String(), "pid") })
	lean("stats").exits(0)
	lean("stop").exits(0) // which is no incident

	u.lode("doctor").exits(1).prints(`the Lean worker died in "`+project+`/Secret.lean"`, "the Lean server died", "the Lean daemon died")
	if !recorded(3)() {
		t.Error("there are not three records")
	}
	u.lode("report", "--confidential").exits(0).prints("the Lean daemon died", "ok       lake      ").lacks("merger", "Secret", "~", u.home)

	a := u.connect("2026-07-28", project)
	a.gets("lean_stats", "")
	result, err := a.Call(t.Context(), "report", "{}")
	if err != nil || !strings.Contains(result.Text, `project "~/merger"`) || !strings.Contains(result.Text, "daemon died") {
		t.Errorf("got %v and:\n%s", err, result.Text)
	}
}
