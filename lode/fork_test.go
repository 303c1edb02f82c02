package lode_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo/repotest"
	"github.com/lode-agent/lode/tool/workspace"
)

func shellConfig(t *testing.T, turns ...turn) lode.Config {
	t.Helper()
	sandboxtest.Need(t, "git", "bash")
	return lode.Config{Dir: t.TempDir(), Sandbox: sandboxtest.Runner(t), Model: plays(turns...), Toolkits: []lode.Toolkit{{
		Name: "shell", Tools: []string{"read", "bash", "publish"},
		Open: func(_ context.Context, env *lode.Env) (*lode.Kit, error) {
			return &lode.Kit{Tools: []lode.Tool{workspace.Read(env.Workspace), workspace.Bash(env.Workspace), workspace.Publish(env.Checkout)}}, nil
		},
	}}}
}

func fork(t *testing.T, s *lode.Session, at int) (*lode.Session, lode.Status, string) {
	t.Helper()
	f, err := s.Fork(t.Context(), at)
	ok(t, err)
	status, err := f.Status(t.Context())
	ok(t, err)
	text, err := os.ReadFile(filepath.Join(status.Dir, "a"))
	ok(t, err)
	return f, status, string(text)
}

func TestForkHasTheFilesOfItsEntry(t *testing.T) {
	remote := repotest.Bare(t, map[string]string{"a": "0\n"})
	base := remote.Git(t, "rev-parse", "main")
	cfg := shellConfig(t,
		uses(`bash {"command": "echo 1 >a"}`, `todo {"todos": [{"content": "x", "status": "pending"}]}`), // entries 2 and 3
		uses(`publish {"message": "One"}`),    // 4 and 5
		uses(`bash {"command": "echo 2 >a"}`)) // 6 and 7
	e := open(t, cfg)
	s := create(t, e, lode.Spec{Source: remote.Source(), Owner: "me"})
	run(t, s, "go")
	ok(t, s.Update(t.Context(), lode.Change{Allow: lode.Allow("bash")}))
	ok(t, e.Close())
	s = resume(t, cfg, s)

	_, early, text := fork(t, s, 2)
	same(t, []any{text, early.RemoteHead, len(early.Todos), early.Entries}, []any{"0\n", base, 0, 5})
	_, middle, text := fork(t, s, 3)
	same(t, []any{text, middle.RemoteHead, len(middle.Todos)}, []any{"1\n", base, 1})
	late, status, text := fork(t, s, 7)
	same(t, []any{text, status.RemoteHead, status.Tools, status.Owner}, []any{"2\n", remote.Git(t, "rev-parse", "main"), []string{"bash"}, "me"})
	is(t, late.Update(t.Context(), lode.Change{Allow: lode.Allow("bash", "publish")}), lode.ErrInvalid)
	is(t, errOf(s.Fork(t.Context(), 99)), lode.ErrInvalid)

	ok(t, s.Delete(t.Context()))
	var diff strings.Builder
	ok(t, late.Diff(t.Context(), &diff))
	has(t, diff.String(), "-1\n+2\n")
	_, _, text = fork(t, late, 3)
	same(t, text, "1\n")
}

func TestReadingKeepsNoFiles(t *testing.T) {
	cfg := shellConfig(t, uses(`read {"path": "a"}`), uses(`bash {"command": "true"}`))
	s := create(t, open(t, cfg), lode.Spec{Source: repotest.Bare(t, map[string]string{"a": "0\n"}).Source()})
	run(t, s, "go")
	journal, err := os.ReadFile(filepath.Join(cfg.Dir, "sessions", s.ID(), "journal.jsonl"))
	ok(t, err)
	same(t, strings.Count(string(journal), `"tree":`), 1)
}

func TestCheckpointsCannotTakeTheDisk(t *testing.T) {
	const diskCap, rewrites = 4 << 20, 6
	cfg := shellConfig(t, slices.Repeat([]turn{uses(`bash {"command": "head -c 900K /dev/urandom >a"}`)}, rewrites)...)
	var err error
	cfg.Sandbox, err = cfg.Sandbox.Limited(sandbox.Limits{DiskBytes: diskCap})
	ok(t, err)
	s := create(t, open(t, cfg), lode.Spec{Source: repotest.Bare(t, map[string]string{"a": "0\n"}).Source()})
	same(t, run(t, s, "go").Unpublished, []string{"a"})
	err = errOf(s.Fork(t.Context(), 3))
	is(t, err, lode.ErrConflict)
	has(t, err.Error(), "entry 3", "no longer kept")
	fork(t, s, 2*rewrites+1) // the files as they are now
}

func TestDiffAndForkWhileAnotherEngineRuns(t *testing.T) {
	cfg := shellConfig(t, uses(`bash {"command": "echo 1 >a"}`), uses(`bash {"command": "echo 2 >a"}`), uses(`wait {}`))
	g := newGate()
	reached := make(chan struct{})
	cfg.Tools = []lode.Tool{lode.NewTool("wait", "Wait.", func(ctx context.Context, _ struct{}) (string, error) {
		close(reached)
		return "", g.pass(ctx)
	}).ReadOnly()}
	running := create(t, open(t, cfg), lode.Spec{Source: repotest.Bare(t, map[string]string{"a": "0\n"}).Source(), Message: "go"})
	<-reached

	s := resume(t, cfg, running)
	is(t, s.Abort(t.Context()), lode.ErrBusy)
	var diff strings.Builder
	ok(t, s.Diff(t.Context(), &diff))
	has(t, diff.String(), "-0\n+2\n")
	_, _, early := fork(t, s, 3)
	_, status, late := fork(t, s, 6)
	same(t, []any{early, late, status.State}, []any{"1\n", "2\n", lode.StateIdle})

	g.open()
	same(t, await(t, running, lode.EventFinished).Unpublished, []string{"a"})
}
