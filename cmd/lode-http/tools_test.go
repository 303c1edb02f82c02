package main_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lunclient/luntest"
	"github.com/lode-agent/lode/policy/liaison/liaisontest"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo/repotest"
)

// A step is a call, and what its result must say.
type step struct {
	call  object
	fails bool
	says  string
}

func works(call object, says string) step { return step{call, false, says} }
func fails(call object, says string) step { return step{call, true, says} }

// play makes the steps the calls of one reply, and checks their results.
func (s *server) play(request object, steps ...step) (session, []result) {
	s.t.Helper()
	var calls []object
	for _, step := range steps {
		calls = append(calls, step.call)
	}
	sess := s.create(with(request, object{"model": object{"api": "scripted", "script": []object{use(calls...), say("Done.")}}}))
	log := sess.run("Go.")
	got := results(log)
	if last(log).Kind != "run_finished" || len(got) != len(steps) {
		s.t.Fatalf("the log is %+v", log)
	}
	for i, step := range steps {
		if r := got[i]; r.ID != fmt.Sprint("call_0_", i) || r.IsError != step.fails || !strings.Contains(r.Content, step.says) {
			s.t.Errorf("%v gave %+v; want %q, and an error: %v", step.call, r, step.says, step.fails)
		}
	}
	return sess, got
}

func readFile(path string) object { return call("read", object{"path": path}) }

func edit(path, from, to string) object {
	return call("edit", object{"path": path, "old": from, "new": to})
}

func TestFileToolsAndCommands(t *testing.T) {
	t.Parallel()
	outside := filepath.Join(t.TempDir(), "outside")
	must(t, os.WriteFile(outside, []byte("untouched"), 0o600))
	s := start(t, "LODE_MODEL_API_KEY="+modelKey, "LODE_LUN_TOKEN=for-lun", "LODE_LIAISON_URL=http://liaison.invalid")
	sess, got := s.play(spec(shop(t)),
		works(bash("env"), "PATH="),
		works(bash("echo second >&2; echo first"), "exit code 0\nfirst\nsecond"),
		fails(bash("exit 3"), "exit code 3"),
		fails(call("teleport", nil), "not available"),
		fails(call("", nil), "not available"),
		fails(call("bash", "{broken"), "not valid JSON"),
		works(call("read", `{"path": "Shop.lean"}`), "1\tdef total := 0"),
		works(readFile("../README.md"), "The shop."),
		fails(readFile("../../session.json"), "leaves the workspace"),
		works(write("Shop/Tax.lean", "def tax := 20\n"), "to Shop/Tax.lean"),
		works(edit("Shop/Tax.lean", "20", "21"), "Replaced 1 occurrence in Shop/Tax.lean."),
		fails(edit("Shop/Tax.lean", "20", "22"), "not found"),
		works(call("ls", nil), "Shop/Tax.lean"),
		works(call("grep", object{"pattern": "t[a-z]x"}), "Shop/Tax.lean:1:def tax := 21"),
		fails(write("../.git/config", ""), "may not be written"),
		fails(write(".lake/file", ""), "may not be written"),
		works(bash(fmt.Sprintf("ln -s '%s' out && ln -s ../.git git", outside)), "exit code 0"),
		fails(readFile("out"), "outside the workspace"),
		fails(write("out", "changed"), "outside the workspace"),
		fails(write("git/config", ""), ".git or .lake"),
		works(call("todo", object{"todos": []object{{"content": "Tax", "status": "in_progress"}}}), "[~] Tax"),
	)
	lacks(t, got[0].Content, token, modelKey, "for-lun", "liaison.invalid")
	equal(t, "the file outside", read(t, outside), "untouched")
	equal(t, "todos", sess.status().Todos, []struct{ Content, Status string }{{"Tax", "in_progress"}})

	s.play(with(spec(shop(t)), object{"agent": "plan"}), fails(write("plan", ""), "not available"), works(readFile("Shop.lean"), "total"))
}

func TestDiffAndPublish(t *testing.T) {
	t.Parallel()
	s, origin := start(t), shop(t)
	publish := call("publish", object{"message": "Add the tax"})
	sess := s.create(spec(origin,
		use(publish, bash("rm Shop.lean; echo tax > run.sh; chmod +x run.sh; mkdir .lake; echo built > .lake/out")), say("Look."),
		use(publish), say("Published."),
		use(write("run.sh", "mine\n"), publish), say("Refused."),
	))
	contains(t, results(sess.run("Change it."))[0].Content, "nothing to publish")
	diff := s.do("GET", sess.path("/diff"), nil).want(200)
	equal(t, "Content-Type", diff.header.Get("Content-Type"), "text/plain; charset=utf-8")
	contains(t, diff.body, "+++ b/pricing/run.sh", "+tax", "-def total := 0")
	lacks(t, diff.body, ".lake")

	published := last(results(sess.run("Publish it.")))
	head := origin.Git(t, "rev-parse", "main")
	contains(t, published.Content, "Published "+head+" on main")
	equal(t, "subject", origin.Git(t, "log", "-1", "--format=%s", "main"), "Add the tax")
	equal(t, "tree", origin.Git(t, "ls-tree", "-r", "--format=%(objectmode) %(path)", "main"), "100644 README.md\n100755 pricing/run.sh")
	s.crash()
	s.launch()
	equal(t, "remoteHead", sess.status().Workspace.RemoteHead, head)
	equal(t, "diff", s.do("GET", sess.path("/diff"), nil).want(200).body, "")

	theirs := origin.Commit(t, "Theirs", map[string]string{"pricing/run.sh": "theirs\n"})
	contains(t, strings.Join(outline(sess.run("Again.")), " "), "user: Again. branch_moved")
	equal(t, "the commit before", origin.Git(t, "rev-parse", "main^"), theirs)
}

func TestKillJustAfterAPushIsRecognised(t *testing.T) {
	t.Parallel()
	s, origin := start(t), shop(t)
	hooks := filepath.Join(origin.Dir, "hooks")
	must(t, os.MkdirAll(hooks, 0o700))
	hook := fmt.Sprintf("#!/bin/sh\nkill -9 %d\n", s.cmd.Process.Pid)
	must(t, os.WriteFile(filepath.Join(hooks, "post-receive"), []byte(hook), 0o700))
	sess := s.create(spec(origin, use(write("Tax.lean", "def tax := 20\n"), call("publish", object{"message": "Add the tax"})), say("Done.")))
	sess.post("/messages", object{"text": "Publish."})
	eventually(t, "the server dies", func() bool { return s.do("GET", "/_health", nil).code == 0 })
	s.crash()

	s.launch()
	equal(t, "the end", last(sess.run("Go on.")).Kind, "run_finished")
	equal(t, "remoteHead", sess.status().Workspace.RemoteHead, origin.Git(t, "rev-parse", "main"))
	equal(t, "commits", origin.Git(t, "log", "--format=%s", "main"), "Add the tax\nFirst commit")
}

func TestCheckAndLSP(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "lake")
	origin := repotest.Bare(t, map[string]string{
		"pricing/lakefile.toml":     "name = \"shop\"\ndefaultTargets = [\"Shop\"]\n[[lean_lib]]\nname = \"Shop\"\n",
		"pricing/Shop.lean":         "def total : Nat := \"none\"\ndef pair := (\"😀\", total)\n",
		"pricing/Café au lait.lean": "def cup := 1\n",
	})
	diagnostics := func(path string) object { return call("lsp", object{"operation": "diagnostics", "path": path}) }
	at := func(operation string, line, character int) object {
		return call("lsp", object{"operation": operation, "path": "Shop.lean", "line": line, "character": character})
	}
	start(t).play(spec(origin),
		fails(call("check", nil), "Shop.lean:1:19: error: "),
		works(diagnostics("Shop.lean"), `"severity":1`),
		works(edit("Shop.lean", `"none"`, "0"), "Replaced"),
		works(diagnostics("Shop.lean"), `"result":[]`),
		works(at("hover", 1, 19), `"start":{"line":1,"character":19}`), // the emoji counts twice
		fails(at("hover", 1, 15), "lsp:"),
		works(at("definition", 1, 19), `"path":"pricing/Shop.lean"`),
		works(at("definition", 0, 12), `{"locations":[],"omitted":1}`),
		works(diagnostics("Café au lait.lean"), `"result":[]`),
		fails(diagnostics("Absent.lean"), "lsp:"),
		works(call("check", nil), "Build succeeded"),
	)
}

func TestTheTermsForLunAndItsLastBuild(t *testing.T) {
	t.Parallel()
	lun := luntest.New(t, luntest.Options{WithoutLean: true})
	origin := repotest.Bare(t, map[string]string{
		"pricing/lun.json": `{"functions": [{"name": "total", "module": "Shop", "function": "Shop.total", "signature": "Nat"}]}`,
	})
	s := start(t, "LODE_LUN_URL="+lun.URL)
	request := with(spec(origin), terms)
	sess, got := s.play(request, works(call("lun_build", nil), ": ready"))
	id := sess.status().LastBuild
	equal(t, "the length of lastBuild", len(id), 64)
	contains(t, got[0].Content, "lun build "+id)
	s.documents("Create", with(request, object{"verify": object{"check": true}}))
	s.documents("Status", decode[object](s.do("GET", sess.path(""), nil)))
}

// terms are what a caller lends to a session's calls on lun, and demands of its builds.
var terms = object{
	"buildContracts": object{"outputs": object{"total": "Nat"}, "inputs": object{}, "dependencies": object{}, "graph": nil},
	"execution": object{
		"policy":    object{"effects": []any{"Trace"}, "domains": []any{}},
		"binding":   object{"org_id": liaisontest.DefaultOrg, "user_id": "user1", "graph_id": "graph1"},
		"functions": []any{"total"}, "graphs": []any{}, "connectors": object{},
	},
}
