package lode_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo/repotest"
	"github.com/lode-agent/lode/tool/workspace"
)

const oldID = "5f0c9a1e7b3d4c2a8e6f1b0d9c7a3e54"

const oldLog = `{"type":"event","time":1,"kind":"run_started","detail":""}
{"type":"user","time":2,"text":"go"}
{"type":"assistant","time":3,"text":"","calls":[{"id":"c","name":"publish","arguments":"{}","signature":null,"nativeId":null}],"usage":{"input":1,"output":1,"cacheRead":0,"cacheWrite":0},"stop":"tool_use","model":"m","replay":null}
`

// oldState lays out a session as lode 0.5.0 documents it, with an unpublished file.
func oldState(t *testing.T, remote *repotest.Repo, question, log string) lode.Config {
	t.Helper()
	sandboxtest.Need(t, "git")
	dir := t.TempDir()
	session := filepath.Join(dir, "sessions", oldID)
	remote.Git(t, "clone", remote.Source().URL, filepath.Join(session, "checkout"))
	head := remote.Git(t, "rev-parse", "main")
	for name, text := range map[string]string{
		"checkout/New.lean": "def new := 1\n",
		"log.jsonl":         log,
		"session.json": fmt.Sprintf(`{"id": %q, "created": 1790000000000, "source": {"url": %q, "branch": "main", "path": ""},
			"agent": "build", "model": {"name": "m"}, "tools": ["publish", "lun_call", "ask_user"], "requestKey": "k", "messageKeys": ["seen"],
			"workspace": {"remoteHead": %q, "localBase": %[3]q}, "question": %s, "todos": [{"content": "x", "status": "pending"}],
			"usage": {"input": 7, "output": 1, "cacheRead": 0, "cacheWrite": 0}, "error": null}`, oldID, remote.Source().URL, head, question),
	} {
		ok(t, os.WriteFile(filepath.Join(session, name), []byte(text), 0o600))
	}
	return lode.Config{
		Dir: dir, Sandbox: sandboxtest.Runner(t), Model: plays(says("unused"), uses(`publish {"message": "Add New"}`)),
		Toolkits: []lode.Toolkit{{
			Name: "old", Tools: []string{"publish"},
			Apply: func(s lode.State, req lode.Request) (lode.State, error) {
				if req.Occasion == lode.OnImport {
					s.Saved = req.Fields["model"]
				}
				return s, nil
			},
			Status: func(s lode.State) lode.Fields { return lode.Fields{"model": s.Saved} },
			Open: func(_ context.Context, env *lode.Env) (*lode.Kit, error) {
				return &lode.Kit{Tools: []lode.Tool{workspace.Publish(env.Checkout)}}, nil
			},
		}},
	}
}

func TestOldSessionGoesOn(t *testing.T) {
	remote := repotest.Bare(t, map[string]string{"A.lean": "1\n"})
	remote.Commit(t, "Second", map[string]string{"A.lean": "2\n"})
	e := open(t, oldState(t, remote, "null", oldLog))
	same(t, listed(t, e.List(t.Context())), []string{oldID})
	s := create(t, e, lode.Spec{Source: remote.Source(), Key: "k"})
	same(t, s.ID(), oldID)

	got, err := s.Status(t.Context())
	ok(t, err)
	same(t, fmt.Sprint(got.State, got.Tools, got.Todos, got.Usage.Input, got.Created.UnixMilli(), string(got.Fields["model"])),
		fmt.Sprint(lode.StateIdle, []string{"publish", "ask_user"}, []lode.Todo{{Content: "x", Status: lode.TodoPending}}, 7, 1790000000000, `{"name":"m"}`))
	log := logOf(t, s)
	same(t, []string{log[1].Text, string(log[4].Kind)}, []string{"go", "interrupted"})
	has(t, log[3].Results[0].Content, "outcome unknown")

	_, err = s.Send(t.Context(), lode.Message{Text: "again", Key: "seen"})
	ok(t, err)
	same(t, len(logOf(t, s)), len(log))

	var diff strings.Builder
	ok(t, s.Diff(t.Context(), &diff))
	has(t, diff.String(), "+def new := 1")

	remote.Commit(t, "Theirs", map[string]string{"B.lean": "3\n"})
	published := run(t, s, "publish").Entries[4].Results[0].Content
	has(t, published, "Published")
	lacks(t, published, "rewritten")
	same(t, remote.Git(t, "log", "-3", "--format=%s", "main"), "Add New\nTheirs\nSecond")
}

func TestOldQuestionCanBeAnswered(t *testing.T) {
	remote := repotest.Bare(t, map[string]string{"A.lean": "1\n"})
	cfg := oldState(t, remote, `{"id": "q", "question": {"text": "Sure?", "options": ["yes"], "freeText": false}}`,
		oldLog+`{"type":"event","time":4,"kind":"user_question","detail":"Sure?"}`+"\n")
	s, err := open(t, cfg).Session(t.Context(), oldID)
	ok(t, err)
	is(t, s.Answer(t.Context(), "q", "no"), lode.ErrConflict)
	ok(t, s.Answer(t.Context(), "q", "yes"))
	await(t, s, lode.EventFinished)
}

func TestDamagedSessionCanBeDeleted(t *testing.T) {
	cfg := lode.Config{Dir: t.TempDir()}
	first := open(t, cfg)
	s := create(t, first, lode.Spec{Key: "k"})
	ok(t, first.Close())
	ok(t, os.WriteFile(filepath.Join(cfg.Dir, "sessions", s.ID(), "journal.jsonl"), []byte("rubbish\n"), 0o600))

	e := open(t, cfg)
	s, err := e.Session(t.Context(), s.ID())
	ok(t, err)
	if _, err := s.Status(t.Context()); err == nil {
		t.Error("a damaged session has a status")
	}
	ok(t, s.Delete(t.Context()))
	same(t, listed(t, e.List(t.Context())), nil)
	create(t, e, lode.Spec{Key: "k"})
}
