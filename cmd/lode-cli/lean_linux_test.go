package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/lode-agent/lode/tool/lean/daemon"
)

// runningIn returns the command lines of the processes that work in dir.
func runningIn(dir string) (commands string) {
	dir, _ = filepath.EvalSymlinks(dir)
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		if cwd, _ := os.Readlink(link); cwd == dir {
			command, _ := os.ReadFile(filepath.Join(filepath.Dir(link), "cmdline"))
			commands += string(command) + "\n"
		}
	}
	return commands
}

func TestLeanDoesNotOutliveItsHost(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(u *user, project string) (end func() error){
		"mcp killed": func(u *user, project string) func() error {
			a := u.connect("2026-07-28", u.home, "--root", project)
			a.gets("lean_update", `"path":"Stuck.lean"`)
			return func() error { return syscall.Kill(a.PID, syscall.SIGKILL) }
		},
		"mcp hung up on during a call": func(u *user, project string) func() error {
			u.setenv("LODE_CHECK_TIMEOUT=3600")
			server := u.lode("mcp", "--root", project)
			stdin, err := server.StdinPipe()
			u.must(err)
			server.start()
			_, err = stdin.Write([]byte(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"a","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"lean_sync","arguments":{"path":"Stuck.lean"}}}
`))
			u.must(err)
			return func() error {
				defer server.exits(0)
				return stdin.Close()
			}
		},
		"daemon killed": func(u *user, project string) func() error {
			lean := u.inShell(u.home)
			lean("update", project+"/Stuck.lean").exits(0)
			var status struct{ Daemons []daemon.Status }
			u.must(json.Unmarshal(lean("status").exits(0).stdout.Bytes(), &status))
			return func() error { return syscall.Kill(status.Daemons[0].PID, syscall.SIGKILL) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			project := u.leanProject()
			u.withoutPlugin()
			end := start(u, project)
			u.untilStuck(project)
			if running := runningIn(project); !strings.Contains(running, "--worker") {
				t.Fatalf("no worker among %q", running)
			}
			u.must(end())
			u.until("Lean and Lake to end", func() bool { return runningIn(project) == "" })
			u.until("its leavings to be pruned", func() bool {
				u.lode("lean", "prune").exits(0)
				left, _ := filepath.Glob(u.state + "/lean/hosts/*")
				return left == nil
			})
		})
	}
}
