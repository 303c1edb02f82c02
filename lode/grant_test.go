package lode_test

import (
	"context"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/tool"
)

type shellArgs struct{ Line string }

func (a shellArgs) CommandLine() string { return a.Line }

// commandsConfig has a tool "sh" that only traces its command, and a model that calls it with each line.
func commandsConfig(t *testing.T, tr *trace, lines ...string) lode.Config {
	t.Helper()
	sh := lode.NewTool("sh", "Run.", func(_ context.Context, a shellArgs) (string, error) {
		tr.add("[" + a.Line + "]")
		return "ran", nil
	})
	for i, line := range lines {
		lines[i] = `sh {"Line": "` + line + `"}`
	}
	return lode.Config{Dir: t.TempDir(), Tools: []lode.Tool{sh.With(tool.RunsCode)}, Model: plays(uses(lines...))}
}

func TestAlwaysIsStoredListedAndRevocable(t *testing.T) {
	var tr trace
	cfg, spec := commandsConfig(t, &tr, "git status -s", "git status", "git status; rm -rf ."), lode.Spec{Approve: []string{"sh"}, Owner: "ada", Dir: t.TempDir()}
	e := open(t, cfg)
	s := create(t, e, spec)
	q := run(t, s, "go").Question
	same(t, q.Always, []string{"git status"})
	has(t, answer(t, s, q, "always").Question.Text, "rm -rf")
	same(t, tr.take(), "[git status -s] [git status]")
	ok(t, e.Close())

	e = open(t, cfg)
	ran := func(spec lode.Spec) string {
		run(t, create(t, e, spec), "go")
		return tr.take()
	}
	same(t, ran(spec), "[git status -s] [git status]")
	same(t, ran(lode.Spec{Approve: spec.Approve, Owner: "bob", Dir: spec.Dir}), "")
	same(t, ran(lode.Spec{Approve: spec.Approve, Owner: "ada", Dir: t.TempDir()}), "")

	grants, err := e.Tenant("ada").Grants(t.Context())
	ok(t, err)
	same(t, []any{len(grants), grants[0].Tool, grants[0].Command}, []any{1, "sh", "git status"})
	is(t, e.Tenant("bob").Revoke(t.Context(), grants[0].ID), lode.ErrNoGrant)
	ok(t, e.Tenant("ada").Revoke(t.Context(), grants[0].ID))
	same(t, ran(spec), "")
}

func TestAlwaysStaysWithTheSessionIfTheStoreKeepsNoGrants(t *testing.T) {
	var tr trace
	cfg := commandsConfig(t, &tr, "git status", "git log")
	cfg.Store = newSpyStore()
	s := create(t, open(t, cfg), lode.Spec{Approve: []string{"sh"}})
	q := run(t, s, "go").Question
	is(t, s.Answer(t.Context(), q.ID, "always: rm"), lode.ErrConflict)
	same(t, answer(t, s, q, "always: git").Reason, lode.EventFinished)

	grants, err := s.Grants(t.Context())
	ok(t, err)
	same(t, []string{grants[0].Command, grants[0].Session}, []string{"git", s.ID()})
	ok(t, s.Revoke(t.Context(), grants[0].ID))
	is(t, s.Revoke(t.Context(), grants[0].ID), lode.ErrNoGrant)
}

func TestNoGrantLiftsTheEnginesOwnApprovals(t *testing.T) {
	var tr trace
	cfg := commandsConfig(t, &tr, "make")
	e := open(t, cfg)
	s := create(t, e, lode.Spec{Approve: []string{"sh"}})
	answer(t, s, run(t, s, "go").Question, "always")
	ok(t, e.Close())

	cfg.Approve = []string{lode.EffectCode}
	s = newSession(t, cfg)
	same(t, run(t, s, "go").Question.Always, nil)
	same(t, tr.take(), "[make]")
}
