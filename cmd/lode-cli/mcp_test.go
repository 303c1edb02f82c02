package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lode-agent/lode/lode/mcpserver/leanhost"
	"github.com/lode-agent/lode/lode/mcpserver/mcptest"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/tool/lean/leantest"
	"github.com/lode-agent/lode/tool/lean/ops"
)

const unfinished = `import Near
import Linked
theorem both (a : Nat) : a = a ∧ near = linked := by
  sorry
example (n : Nat) : n + 0 = n := by simp?
#check Nat.add near linked
`

// stuck is a file whose checking makes the file "reached", and then never ends.
const stuck = `#eval show IO Unit from do
  IO.FS.writeFile "reached" ""
  repeat IO.sleep 20
`

// leanProject makes a project with a path dependency beside it, and a package
// that is a link to somewhere else. Its own path goes through a link too.
func (u *user) leanProject() string {
	sandboxtest.Need(u.T, "lake")
	lib := func(name string) string { return fmt.Sprintf("name = %[1]q\n[[lean_lib]]\nname = %[1]q\n", name) }
	u.lay(map[string]string{
		"work/my projé/lakefile.toml": lib("A") + "[[require]]\nname = \"Near\"\npath = \"../near\"\n" +
			"[[require]]\nname = \"Linked\"\npath = \".lake/packages/Linked\"\n",
		"work/my projé/A.lean": unfinished, "work/my projé/Stuck.lean": stuck, "work/my projé/.lake/packages/.keep": "",
		"work/my projé/A.v":       "Goal forall n : nat, n = n.\n",
		"work/near/lakefile.toml": lib("Near"), "work/near/Near.lean": "def near := 2\n",
		"store/lakefile.toml": lib("Linked"), "store/Linked.lean": "def linked := 2\n",
		"private/key": "hush",
	})
	u.must(os.Symlink(u.home+"/store", u.home+"/work/my projé/.lake/packages/Linked"))
	u.must(os.Symlink("work/my projé", u.home+"/project"))
	return u.home + "/project"
}

// useSmallToolchain spares a search the time of indexing all of Lean.
func (u *user) useSmallToolchain() {
	path, err := leantest.SmallToolchain(u.TempDir())
	u.must(err)
	u.setenv("PATH=" + path)
}

// withoutPlugin spares Lean the time of compiling the plugin, by putting a file where it would be kept.
func (u *user) withoutPlugin() { u.lay(map[string]string{".local/state/lode/lean/plugins": ""}) }

// lay writes files below the user's home.
func (u *user) lay(files map[string]string) {
	for name, content := range files {
		path := filepath.Join(u.home, name)
		u.must(os.MkdirAll(filepath.Dir(path), 0o700))
		u.must(os.WriteFile(path, []byte(content), 0o600))
	}
}

func (u *user) until(what string, condition func() bool) {
	u.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.Fatal("gave up waiting for " + what)
		}
	}
}

func (u *user) untilStuck(project string) {
	u.Helper()
	u.until("Lean to reach the endless command", func() bool { return os.Remove(project+"/reached") == nil })
}

// An agent calls lode-cli mcp through the official TypeScript client.
type agent struct {
	*user
	*mcptest.Client
	called map[string]bool
}

func (u *user) connect(protocol, dir string, flags ...string) agent {
	server := mcptest.Server{Command: append([]string{u.program, "mcp"}, flags...), Dir: dir, Env: u.env, Protocol: protocol}
	return agent{u, mcptest.Connect(u.T, server), map[string]bool{}}
}

// gets checks that a call gives a structured result with all these parts.
func (a agent) gets(name, arguments string, parts ...string) json.RawMessage {
	a.Helper()
	a.called[name] = true
	ctx, cancel := context.WithTimeout(a.Context(), 4*time.Minute) // less than the server gives Lean
	defer cancel()
	result, err := a.Call(ctx, name, "{"+arguments+"}")
	if err != nil || result.IsError || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(result.Text, part) }) || result.Structured == nil {
		a.Fatalf("%s {%s}: got %s, %v; want %q", name, arguments, result.Text, err, parts)
	}
	return result.Structured
}

func (a agent) isRefused(name, arguments, reason string) {
	a.Helper()
	a.called[name] = true
	if result, err := a.Call(a.Context(), name, "{"+arguments+"}"); err != nil || !result.IsError || !strings.Contains(result.Text, reason) {
		a.Errorf("%s {%s}: got %s, %v; want a refusal with %q", name, arguments, result.Text, err, reason)
	}
}

// A leanAnswer has the members of results that later calls need.
type leanAnswer struct {
	Version int
	Handle  string
	Actions []json.RawMessage
}

func (u *user) decodeAnswer(result []byte) (answer leanAnswer) {
	u.must(json.Unmarshal(result, &answer))
	return answer
}

func TestMCPServesEveryOperation(t *testing.T) {
	u := newUser(t)
	sandboxtest.Need(t, "coqtop")
	project := u.leanProject()
	u.useSmallToolchain()
	a := u.connect("2026-07-28", project+"/.lake/packages")
	const file, sorry = `"path":"A.lean"`, `"path":"A.lean","line":3,"character":2`

	version := u.decodeAnswer(a.gets("lean_sync", file, `"ready":true`, `"sorries":1`)).Version
	if len(a.Progress()) == 0 || !slices.ContainsFunc(a.Logs(), func(l mcptest.Log) bool { return strings.Contains(string(l.Data), "sorry") }) {
		t.Errorf("the client heard of progress %q, and of diagnostics %s", a.Progress(), a.Logs())
	}
	a.gets("lean_update", `"path":"`+project+`/A.lean"`, `"changed":false`)
	a.gets("lean_todo", file+`,"kinds":["sorry"],"suggest":true`, `"probeAt":{"line":3,"character":2}`, "suggestion")
	a.gets("lean_goals", sorry+`,"mode":"before"`, `"target":"a = a ∧ near = linked"`)
	a.gets("lean_goals", sorry+`,"mode":"after"`, `"goals":[]`)
	a.isRefused("lean_goals", sorry+`,"version":99`, fmt.Sprint("is at version ", version))
	a.gets("lean_hover", file+`,"line":5,"character":16`, "near : Nat")
	a.gets("lean_signature_help", file+`,"line":5,"character":15`, "Nat → Nat")
	a.gets("lean_completion", file+`,"line":5,"character":18,"limit":1`, `"label":"near"`)
	a.gets("lean_document_symbols", file, `"name":"both"`)
	actions := u.decodeAnswer(a.gets("lean_code_actions", file+`,"range":{"start":{"line":4,"character":36},"end":{"line":4,"character":41}}`, "Try this")).Actions
	a.gets("lean_code_action_resolve", fmt.Sprintf(`%s,"version":%d,"action":%s`, file, version, actions[0]), `"newText":"simp only`)

	handle := file + `,"handle":"` + u.decodeAnswer(a.gets("lean_run_at", sorry+`,"text":"constructor","keep":true`, `"case":"right"`)).Handle + `"`
	a.gets("lean_run_with", handle+`,"text":"exact nope"`, `"success":false`)
	a.gets("lean_run_with", handle+`,"text":"all_goals rfl","verify":true`, `"verified":true`)
	a.gets("lean_release", handle, `"released":true`)
	a.isRefused("lean_run_with", handle+`,"text":"rfl"`, "handle has ended")
	a.gets("lean_probe", `"path":"`+project+`/A.lean","line":3,"character":2,"candidates":["omega","simp [near, linked]"]`, `"success":false`, `"success":true`)
	a.isRefused("lean_auto", file+`,"declaration":"nope"`, "no declaration") // a search would have to be compiled first
	a.gets("lean_search", `"query":"linked = _","limit":1`, `"results":[]`)
	a.gets("lean_search", `"query":"linked","source":true`, `"signature":"linked : Nat"`, `"import":"import Linked"`, `"source":"def linked := 2"`)
	a.gets("lean_search", `"declaration":"both"`, `"tactic":"apply And.intro","leaves":["a = a","near = linked"]`)
	a.isRefused("lean_search", file+`,"line":0,"character":0`, "no goal")
	a.gets("rocq_goals", `"path":"A.v","line":1,"character":0,"text":"intros m."`, "m = m")

	if sandboxtest.Runner(t).Info().Backend != "none" {
		const command = file + `,"line":5,"character":0,"text":"#eval IO.FS.%s"`
		a.gets("lean_run_at", fmt.Sprintf(command, `readFile \"../../private/key\"`), `"success":false`, "private/key")
		a.gets("lean_run_at", fmt.Sprintf(command, `writeFile \"../near/Near.lean\" \"\"`), `"success":false`, "read-only")
	}

	a.gets("lean_open_files", "", `"current":true`)
	a.gets("lean_references", file+`,"line":2,"character":9,"include_declaration":true`, `"path":"A.lean"`)
	a.gets("lean_definition", file+`,"line":5,"character":16`, "near/Near.lean")
	a.gets("lean_workspace_symbols", `"query":"both"`, `"name":"both"`, "not built")
	a.gets("lean_refresh", file+`,"severities":["error"]`, `"diagnostics":[]`, `"warnings":1`)
	a.gets("lean_save", file+`,"close":true`, `"saved":true`, `"closed":true`)
	a.gets("lean_close", file, `"closed":false`)
	a.gets("lean_stats", "", `"running":true`, `"crashes":0`)
	a.gets("lean_axioms", `"declaration":"both"`, `"axioms":["sorryAx"]`)
	a.isRefused("lean_profile", `"declaration":"nope"`, "no declaration")
	a.gets("lean_build", `"targets":["A"]`, `"ok":true`, `"sorries":1`)
	u.lay(map[string]string{"project/lean-toolchain": "\ufeffleanprover/lean4:v4.0.0\r\n"})
	a.gets("lean_doctor", "", `"ok":false`, "v4.0.0", "my projé")
	a.called["lean_verify"] = true // by TestVerifyJudgesAnyonesWork
	a.gets("lean_version", "", `"go":"go1.`)
	a.gets("lean_drop_workspace", "", `"dropped":true`)

	tools, err := a.Tools(t.Context())
	u.must(err)
	listed, advertised := []string{}, []string{"report"}
	for _, tool := range tools {
		listed = append(listed, tool.Name)
	}
	for _, tool := range leanhost.Catalog() {
		harmless := slices.Contains([]string{"lean_open_files", "lean_stats", "lean_version"}, tool.Name())
		if !a.called[tool.Name()] || tool.IsReadOnly() != harmless {
			t.Errorf("%s: called %v, read-only %v", tool.Name(), a.called[tool.Name()], tool.IsReadOnly())
		}
		if ops.Advertised(tool.Name()) {
			advertised = append(advertised, tool.Name())
		}
	}
	if slices.Sort(advertised); !slices.Equal(listed, advertised) || slices.Contains(listed, "lean_run_at") {
		t.Errorf("these tools are listed: %q", listed)
	}
	a.Close()
	if left, _ := filepath.Glob(u.state + "/lean/hosts/*"); len(left) > 0 {
		t.Errorf("the server left %q", left)
	}
}

func TestMCPOutsideAProjectWithCallsSideBySide(t *testing.T) {
	u := newUser(t)
	project := u.leanProject()
	u.withoutPlugin()
	a := u.connect("2025-11-25", u.home, "--tools", "lean_sync,lean_drop_workspace,lean_open_files")
	if tools, err := a.Tools(t.Context()); err != nil || len(tools) != 3 {
		t.Errorf("listed %d tools, %v", len(tools), err)
	}
	a.isRefused("lean_open_files", "", "the argument workspace")
	a.isRefused("lean_open_files", `"workspace":"`+u.home+`/private"`, "no lakefile")

	workspace := `"workspace":"` + project + `"`
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error, 1)
	go func() {
		_, err := a.Call(ctx, "lean_sync", `{"path":"Stuck.lean",`+workspace+"}")
		ended <- err
	}()
	u.untilStuck(project)
	a.gets("lean_open_files", workspace, `"path":"Stuck.lean"`, `"checked":false`)
	u.until("progress", func() bool { return len(a.Progress()) > 0 })
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	a.gets("lean_drop_workspace", workspace, `"dropped":true`) // it waits for calls, so the server has ended the canceled one
}

func TestMCPSelfCheckAndBadCommandLines(t *testing.T) {
	u := newUser(t)
	sandboxtest.Need(t, "lake")
	u.lay(map[string]string{"p/lakefile.toml": `name = "p"`, "p/A.lean": "#check nope\n", "p/A.txt": ""})
	u.withoutPlugin()
	u.setenv("LODE_MODEL_NAME=m", "LODE_MODEL_API=nonsense")
	u.lode("mcp", "--self-check", "p/A.lean").exits(0).prints("ok: protocol 2026-07-28", "Unknown identifier `nope`")
	u.lode("mcp", "--self-check", "p/A.txt").exits(1).says("not a .lean file")
	u.lode("mcp", "--self-check", "p/B.lean").exits(1).says("B.lean", "does not exist")
	u.lode("mcp", "--root", "p/A.lean").exits(1).says("not a directory")
	u.lode("mcp", "--tools", "bash").exits(1).says(`no tool "bash"`)
	u.lode("mcp", "--tools=").exits(2).says("at least one")
	u.lode("mcp", "--root", "p").exits(0)
}
