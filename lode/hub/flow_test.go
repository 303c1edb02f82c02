package hub_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/hub"
	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/lode/mcpserver/mcptest"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/githost"
	"github.com/lode-agent/lode/repo/repotest"
)

func commit(file string) string {
	return fmt.Sprintf("echo %[1]s > %[1]s && git add -A && git commit -qm 'Add %[1]s'", file)
}

// Ada works over HTTP, and Bo through the official TypeScript MCP client.
func TestTwoUsersLandTheirWorkOnEachBackEnd(t *testing.T) {
	for i, backend := range []string{"bwrap", "landlock"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			s := open(t, withFileTools(t, hub.Options{Sandbox: runner(t, backend)}))
			ada, bo := s.user("ada").open(), s.user("bo@example.com")
			agent := mcptest.Connect(t, mcptest.Server{
				URL: s.url + "/mcp", Header: map[string]string{"Authorization": "Bearer " + bo.token}, Protocol: mcptest.Protocols()[i],
			})
			call := func(name, format string, args ...any) mcptest.Result {
				t.Helper()
				result, err := agent.Call(t.Context(), name, fmt.Sprintf(format, args...))
				must(t, err)
				return result
			}
			tools, err := agent.Tools(t.Context())
			must(t, err)
			var names []string
			for _, tool := range tools {
				names = append(names, tool.Name)
			}
			equal(t, "tools", strings.Join(names, " "), "lore_guide lore_session_close lore_session_create lore_session_list lore_shell lsp read write")
			contains(t, call("lore_guide", `{"topic": "okf"}`).Text, "front matter")

			id := parse[map[string]string](t, string(call("lore_session_create", `{"purpose": "notes"}`).Structured))["session_id"]
			sh := func(command string) mcptest.Result {
				t.Helper()
				return call("lore_shell", `{"session_id": %q, "command": %q}`, id, command)
			}
			contains(t, call("lore_session_list", `{}`).Text, id+` active bo@example.com "notes"`, ada.id)
			contains(t, call("read", `{"session_id": %q, "path": "AGENTS.md"}`, id).Text, "index.md")
			call("write", `{"session_id": %q, "path": "bo.md", "content": "from Bo"}`, id)

			contains(t, ada.run(`ls; cat "$LODE_GUIDES"/*.md`), "AGENTS.md\nindex.md", "# Working in this hub", "# The Open Knowledge Format")
			ada.run(commit("ada.md") + " && git push")
			stale := sh("git add -A && git commit -qm Notes && git push")
			contains(t, stale.Text, "[stderr]", "merge", "[exit code 1]")
			equal(t, "a failed command is an error", stale.IsError, false)
			contains(t, sh("git pull -q --no-rebase origin main && git push -q && git log --format='%an <%ae>'").Text,
				"bo@example.com (session "+id+") <bo@example.com>", "ada (session "+ada.id+") <ada@lode>")
			equal(t, "what Ada pulls", ada.run("git pull -q --no-rebase origin main && cat bo.md"), "from Bo")
			equal(t, "main, to browse", len(holding(t, filepath.Join(s.opts.Dir, "git", "main"), "from Bo")), 1)

			for _, secret := range []string{"hub.db", "git/knowledge.git/HEAD", "work/" + id + "/clone/bo.md"} {
				if r := ada.try(fmt.Sprintf("cat '%s/%s'", s.opts.Dir, secret)); r.ExitCode == 0 {
					t.Errorf("a command read %s", secret)
				}
			}
			for _, tool := range []string{"read", "lore_shell", "lore_session_close"} {
				more := map[string]string{"read": `, "path": "ada.md"`, "lore_shell": `, "command": "true"`}[tool]
				theft := call(tool, `{"session_id": %q%s}`, ada.id, more)
				equal(t, tool+" on another's session", fmt.Sprint(theft.IsError, " ", theft.Text), "true lode: the session is another user's (code 101)")
			}

			call("lore_session_close", `{"session_id": %q}`, id)
			contains(t, sh("true").Text, "code 102")
			var story []string
			for _, e := range (shell{bo, id}).log() {
				story = append(story, strings.TrimSpace(fmt.Sprint(e.Op, " ", e.Result)))
				if e.UserID == "" || e.TokenID == "" || e.IP != "127.0.0.1" {
					t.Errorf("the event has no actor: %+v", e)
				}
			}
			equal(t, "Bo's log", story, []string{"create", "call", "call", "exec", "push rejected", "exec", "push accepted", "close"})
		})
	}
}

func TestSessionsThatPushAtOnceEachPushOnce(t *testing.T) {
	t.Parallel()
	s := open(t, hub.Options{})
	ada := s.user("ada")
	shells := []shell{ada.open(), ada.open(), ada.open(), ada.open()}
	var pushers sync.WaitGroup
	for _, sh := range shells {
		pushers.Go(func() {
			command := commit(sh.id) + " && touch ready-to-push && until test -e go; do sleep 0.05; done && git push -q"
			if result, err := sh.Exec(t.Context(), sh.id, api.Exec{Command: command, TimeoutMS: 600_000}); err != nil || result.ExitCode != 0 {
				t.Errorf("%+v, %v", result, err)
			}
		})
	}
	var clones []string
	eventually(t, "all have committed", func() bool {
		clones = nil
		_ = filepath.WalkDir(s.opts.Dir, func(path string, _ os.DirEntry, _ error) error {
			if dir, name := filepath.Split(path); name == "ready-to-push" {
				clones = append(clones, dir)
			}
			return nil
		})
		return len(clones) == len(shells)
	})
	for _, dir := range clones {
		must(t, os.WriteFile(filepath.Join(dir, "go"), nil, 0o644))
	}
	pushers.Wait()
	subjects := shells[0].run("git pull -q --no-rebase origin main && git log --format=%s")
	for _, sh := range shells {
		equal(t, "commits of "+sh.id, strings.Count(subjects, "Add "+sh.id), 1)
	}
}

func TestGitOverHTTPFetchesForAnyUserAndPushesForTheOwner(t *testing.T) {
	t.Parallel()
	s := open(t, hub.Options{})
	ada, bo, dir := s.user("ada").open(), s.user("bo"), t.TempDir()
	git := func(script string) (string, bool) {
		cmd := exec.Command("sh", "-c", script)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_TERMINAL_PROMPT=0", "EMAIL=a@example.com", "GIT_AUTHOR_NAME=A", "GIT_COMMITTER_NAME=A"}
		out, err := cmd.CombinedOutput()
		return string(out), err == nil
	}
	url := func(u *user, path string) string {
		return strings.Replace(s.url, "://", "://x:"+u.token+"@", 1) + "/git" + path + "/knowledge.git"
	}
	push := func(u *user, path string) string {
		return "git push " + url(u, path) + " HEAD:refs/heads/session/" + ada.id
	}

	for _, step := range []struct {
		script, says string
		works        bool
	}{
		{"git clone " + url(s.login("wrong"), "") + " .", "the token is wrong", false},
		{"git clone " + url(bo, "") + " . && " + commit("outside.md"), "", true},
		{push(ada.user, ""), "lode:", false},
		{push(bo, "/session/"+ada.id), "another user's", false},
		{push(ada.user, "/session/"+ada.id), "lode:", true},
	} {
		out, worked := git(step.script)
		equal(t, step.script+"\n"+out, worked, step.works)
		contains(t, out, step.says)
	}
	equal(t, "the push's record", ada.last().Result, "accepted")
	contains(t, bo.open().run("ls"), "outside.md")
}

func TestAnAgentSessionPublishesThroughTheHubToItsUpstream(t *testing.T) {
	t.Parallel()
	upstream := repotest.Bare(t, map[string]string{"README.md": "upstream\n"})
	s := open(t, hub.Options{Git: githost.Options{Upstream: githost.Upstream{URL: upstream.Source().URL}}})
	cfg, err := writer.Config(writer.Settings{Dir: t.TempDir(), Sandbox: s.opts.Sandbox, CheckCommand: "! grep -s draft agent.md", Model: scripted.New(
		scripted.Use("write", `{"path": "agent.md", "content": "a draft"}`), scripted.Use("publish", `{"message": "Refused"}`),
		scripted.Use("write", `{"path": "agent.md", "content": "from the agent"}`), scripted.Use("publish", `{"message": "Add a note"}`), scripted.Say("Done."),
	)})
	must(t, err)
	cfg.Toolkits = append(cfg.Toolkits, s.hub.Toolkit())
	engine, err := lode.Open(t.Context(), cfg)
	must(t, err)
	defer engine.Close()

	contains(t, errOf(engine.Create(t.Context(), lode.Spec{Source: repo.Source{URL: repo.Hosted, Branch: "other"}})).Error(), "must be main")
	agent, err := engine.Create(t.Context(), lode.Spec{Owner: "ada", Source: repo.Source{URL: repo.Hosted}})
	must(t, err)
	upstream.Commit(t, "Move on", map[string]string{"later.md": "later\n"})
	status, err := s.operator.SyncRemote(t.Context())
	must(t, err)
	equal(t, "upstream configured, failing", []bool{status.Configured, status.LastError != nil}, []bool{true, false})
	attempts, err := s.operator.RemoteLog(t.Context())
	must(t, err)
	equal(t, "the last attempt", attempts[0].Reason+" "+attempts[0].Outcome, "manual fast-forwarded")

	must(t, errOf(agent.Run(t.Context(), "Write a note.")))
	equal(t, "the upstream's files", strings.Fields(upstream.Git(t, "ls-tree", "--name-only", "main")), []string{"README.md", "agent.md", "later.md"})
	equal(t, "the upstream's last commits", upstream.Git(t, "log", "-2", "--format=%s", "main"), "Add a note\nMove on")
	var last api.Event
	for last, err = range s.operator.Audit(t.Context(), 0) {
		must(t, err)
	}
	equal(t, "the audit", []string{string(last.Op), last.Session, last.UserID, last.Result}, []string{"push", agent.ID(), "ada", "accepted"})
}
