package lode_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/repo"
)

// prune returns each item as its kind, and why it was kept or what was lost.
func prune(t *testing.T, e *lode.Engine, opts lode.PruneOptions) (words []string, bytes int64) {
	t.Helper()
	items, err := e.Prune(t.Context(), opts)
	ok(t, err)
	for _, item := range items {
		words, bytes = append(words, strings.Join(strings.Fields(fmt.Sprint(item.Kind, " ", item.Kept, " ", item.Unpublished)), " ")), bytes+item.Bytes
	}
	slices.Sort(words)
	return words, bytes
}

func plant(t *testing.T, dir string, names ...string) {
	t.Helper()
	for _, name := range names {
		ok(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		ok(t, os.WriteFile(filepath.Join(dir, name), []byte("x"), 0o600))
	}
}

// found returns the paths below dir that match.
func found(t *testing.T, dir, pattern string) (names []string) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, pattern))
	ok(t, err)
	for _, path := range paths {
		names = append(names, strings.TrimPrefix(path, dir+"/"))
	}
	return names
}

func TestAPrunedSessionKeepsItsLogAndGoesOn(t *testing.T) {
	t.Parallel()
	origin := oneFile(t)
	cfg := shellConfig(t,
		uses(`bash {"command": "echo two >a.txt; head -c 1000000 /dev/urandom >~/cached"}`),
		uses(`bash {"command": "echo three >a.txt"}`), says("Edited."),
		uses(`publish {"message": "Three"}`), says("Published."),
		uses(`bash {"command": "cat a.txt b.txt; echo four >a.txt"}`), says("Again."))
	e := open(t, cfg)
	s := create(t, e, lode.Spec{Source: origin.Source()})
	run(t, s, "edit")
	same(t, status(t, s).Size/1e6, 1)
	words, _ := prune(t, e, lode.PruneOptions{})
	same(t, words, []string{"checkout it has unpublished work changes to a.txt"})

	run(t, s, "publish")
	words, _ = prune(t, e, lode.PruneOptions{OlderThan: time.Hour})
	same(t, words, nil)
	_, would := prune(t, e, lode.PruneOptions{DryRun: true})
	same(t, []any{would / 1e6, status(t, s).Pruned}, []any{int64(1), false})
	log := outline(t, s)
	words, freed := prune(t, e, lode.PruneOptions{})
	same(t, []any{words, freed / 1e6}, []any{[]string{"checkout"}, int64(1)})
	ok(t, s.Diff(t.Context(), nil))
	got := status(t, s)
	same(t, []any{got.Pruned, got.Size < 1e5, outline(t, s)}, []any{true, true, log})
	same(t, slices.Concat(found(t, cfg.Dir, "sessions/*/*/*"), found(t, cfg.Dir, "clones/*/*"), found(t, cfg.Dir, "trash/*")), nil)

	origin.Commit(t, "Theirs", map[string]string{"b.txt": "theirs\n"})
	run(t, s, "again")
	has(t, contents(t, s)[3], "three\ntheirs")
	has(t, fmt.Sprint(logOf(t, s)), "has been checked out again")
	same(t, status(t, s).Pruned, false)
	forked, err := s.Fork(t.Context(), got.Entries-1)
	ok(t, err)
	same(t, found(t, status(t, forked).Dir, "*.txt"), []string{"a.txt"})
	is(t, errOf(s.Fork(t.Context(), 3)), lode.ErrConflict)

	words, _ = prune(t, e, lode.PruneOptions{Sessions: []string{s.ID()}, DropUnpublished: true})
	same(t, []any{words, status(t, forked).Pruned}, []any{[]string{"checkout changes to a.txt"}, false})
}

// A renamingRemote has commit ids of its own, as the broker's has.
type renamingRemote struct{ repo.Remote }

func (r renamingRemote) Fetch(ctx context.Context, m *repo.Mirror, known repo.Head) (repo.Head, error) {
	head, err := r.Remote.Fetch(ctx, m, known)
	head.Commit = "remote-" + head.Commit
	return head, err
}

func TestCommitsThatNoFetchBringsBackOutlastPruning(t *testing.T) {
	t.Parallel()
	origin, cfg := oneFile(t), shellConfig(t)
	cfg.Toolkits[0].Remote = func(*lode.Env) (repo.Remote, error) { return renamingRemote{repo.Git(repo.GitOptions{})}, nil }
	e := open(t, cfg)
	s := create(t, e, lode.Spec{Source: origin.Source()})
	words, _ := prune(t, e, lode.PruneOptions{})
	same(t, words, []string{"checkout"})
	ok(t, os.RemoveAll(origin.Dir))
	result, err := s.Call(t.Context(), "read", []byte(`{"path": "a.txt"}`))
	ok(t, err)
	has(t, result.Content, "one")
}

func TestPruneKeepsSessionsThatAreNotDone(t *testing.T) {
	t.Parallel()
	g := newGate()
	cfg := shellConfig(t, uses("slow"), uses(`bash {"command": "true"}`))
	envs := make(chan *lode.Env, 1)
	cfg.Tools = []lode.Tool{g.tool()}
	cfg.Toolkits = append(cfg.Toolkits, lode.Toolkit{Name: "jobs", Open: func(_ context.Context, env *lode.Env) (*lode.Kit, error) {
		envs <- env
		return nil, nil
	}})
	e, other := open(t, cfg), open(t, cfg)
	s := create(t, e, lode.Spec{Source: oneFile(t).Source(), Message: "go", Approve: []string{"bash"}})
	kept := func(e *lode.Engine, why string) {
		t.Helper()
		words, _ := prune(t, e, lode.PruneOptions{DropUnpublished: true})
		same(t, words, []string{"checkout it " + why})
	}
	<-g.reached
	release := (<-envs).Hold()
	kept(e, "is in use")
	g.open()
	await(t, s, lode.EventQuestion)
	kept(e, "is in use")
	release()
	kept(other, "is in use")
	ok(t, e.Close())
	kept(other, "waits for an answer")
}

func TestWhatACrashLeftIsFreed(t *testing.T) {
	t.Parallel()
	cfg := shellConfig(t)
	cfg.ManualPrune = true
	e := open(t, cfg)
	s := create(t, e, lode.Spec{Source: oneFile(t).Source()})
	ok(t, e.Close())
	e = open(t, cfg)
	own, killedFork, unclaimed := "sessions/"+s.ID(), strings.Repeat("a", 32), strings.Repeat("b", 32)
	temporary := []string{own + "/conversation.spool", own + "/tmp/verify/a", own + "/mirror.git/scratch-1/a", own + "/mirror.git/objects/pack/tmp_pack_1"}
	plant(t, cfg.Dir, temporary...)
	plant(t, cfg.Dir, "claims/"+killedFork, "sessions/"+killedFork+"/checkout/a", "sessions/"+unclaimed+"/checkout/a")
	words, _ := prune(t, e, lode.PruneOptions{OlderThan: time.Hour, DryRun: true})
	same(t, words, []string{"leftover", "leftover", "leftover"})
	ok(t, e.Close())

	// Even the briefest process sees to what has a claim.
	cfg.ManualPrune = false
	ok(t, open(t, cfg).Close())
	same(t, slices.Concat(found(t, cfg.Dir, "claims/*"), found(t, cfg.Dir, "sessions/"+killedFork)), nil)

	words, _ = prune(t, open(t, cfg), lode.PruneOptions{OlderThan: time.Hour})
	same(t, words, []string{"leftover", "leftover"})
	same(t, found(t, cfg.Dir, "sessions/*/checkout"), []string{own + "/checkout"})
	for _, name := range temporary {
		same(t, found(t, cfg.Dir, name), nil)
	}
}

func TestAForkInProgressIsNoLeftover(t *testing.T) {
	t.Parallel()
	cfg := shellConfig(t, says("Done."))
	other := open(t, cfg)
	cfg.Toolkits = append(cfg.Toolkits, lode.Toolkit{Name: "spy", Apply: func(old lode.State, req lode.Request) (lode.State, error) {
		if req.Occasion == lode.OnFork { // it has files, and no record
			words, _ := prune(t, other, lode.PruneOptions{OlderThan: time.Hour})
			same(t, words, nil)
		}
		return old, nil
	}})
	s := create(t, open(t, cfg), lode.Spec{Source: oneFile(t).Source()})
	run(t, s, "go")
	_, err := s.Fork(t.Context(), 1)
	ok(t, err)
	same(t, len(found(t, cfg.Dir, "sessions/*/checkout/a.txt")), 2)
}

func TestOwnersShareNoHistoryAndTheLastSessionTakesIt(t *testing.T) {
	t.Parallel()
	cfg, source := lode.Config{Dir: t.TempDir()}, oneFile(t).Source()
	e := open(t, cfg)
	var sessions []*lode.Session
	for _, owner := range []string{"ann", "ann", "bob"} {
		sessions = append(sessions, create(t, e, lode.Spec{Source: source, Owner: owner}))
	}
	for i, want := range []int{2, 1, 0} {
		ok(t, sessions[i].Delete(t.Context()))
		same(t, len(found(t, cfg.Dir, "clones/*/*/*.pack")), want)
	}
}

func TestARoamingCheckoutIsOnlyACopy(t *testing.T) {
	t.Parallel()
	a, b, _ := machines(t, uses(`bash {"command": "echo two >a.txt"}`), says("Done."))
	first := open(t, a)
	s := create(t, first, lode.Spec{Source: oneFile(t).Source()})
	run(t, s, "go")

	// To an engine with another store, the directory is no leftover.
	words, _ := prune(t, open(t, lode.Config{Dir: a.Dir}), lode.PruneOptions{})
	same(t, words, nil)

	words, _ = prune(t, first, lode.PruneOptions{})
	same(t, words, []string{"checkout"})
	var diff strings.Builder
	ok(t, s.Diff(t.Context(), &diff))
	has(t, diff.String(), "+two")
	ok(t, first.Close())

	ok(t, resume(t, b, s).Delete(t.Context()))
	words, _ = prune(t, open(t, a), lode.PruneOptions{OlderThan: time.Hour})
	same(t, words, []string{"leftover"})
	noSessionsIn(t, a.Dir)
}

func TestRetention(t *testing.T) {
	bubble(t, "frees what has been unused for so long", func(t *testing.T) {
		const day = 24 * time.Hour
		cfg := lode.Config{Dir: t.TempDir(), Model: plays(says("Done.")), Retention: 4 * day}
		s := create(t, open(t, cfg), lode.Spec{Dir: t.TempDir()})
		run(t, s, "go")
		time.Sleep(3 * day)
		same(t, len(found(t, cfg.Dir, "sessions/*/scratch")), 1)
		time.Sleep(2 * day)
		same(t, found(t, cfg.Dir, "sessions/*/scratch"), nil)
	})
}
