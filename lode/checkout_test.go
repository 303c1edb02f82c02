package lode_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
)

// A gatedRemote is plain git that fetches only once its gate opens.
type gatedRemote struct {
	repo.Remote
	gate gate
}

func (r gatedRemote) Fetch(ctx context.Context, m *repo.Mirror, known repo.Head) (repo.Head, error) {
	if err := r.gate.pass(ctx); err != nil {
		return repo.Head{}, err
	}
	return r.Remote.Fetch(ctx, m, known)
}

func gatedConfig(t *testing.T, g gate) lode.Config {
	return lode.Config{Dir: t.TempDir(), Model: plays(), Toolkits: []lode.Toolkit{{Name: "git", Remote: func(*lode.Env) (repo.Remote, error) {
		return gatedRemote{repo.Git(repo.GitOptions{}), g}, nil
	}}}}
}

func oneFile(t *testing.T) *repotest.Repo {
	return repotest.Bare(t, map[string]string{"a.txt": "one\n"})
}

func TestCheckoutAndDiff(t *testing.T) {
	origin := oneFile(t)
	cfg := lode.Config{Dir: t.TempDir(), Model: plays(), Sandbox: sandboxtest.Runner(t)}
	e := open(t, cfg)
	s := create(t, e, lode.Spec{Source: lode.Source{URL: origin.Dir}, Message: "go"})
	await(t, s, lode.EventFinished)
	same(t, outline(t, s), "run_started 'go' assistant run_finished")
	got := status(t, s)
	same(t, got.Source.Branch, "main")
	same(t, got.RemoteHead, origin.Git(t, "rev-parse", "main"))
	ok(t, os.WriteFile(filepath.Join(got.Dir, "a.txt"), []byte("two\n"), 0o600))
	ok(t, e.Close())

	s = resume(t, cfg, s)
	var diff strings.Builder
	ok(t, s.Diff(t.Context(), &diff))
	has(t, diff.String(), "-one\n+two\n")
	ok(t, s.Delete(t.Context()))
	noSessionsIn(t, cfg.Dir)
}

func TestFailedForegroundCheckoutLeavesNothing(t *testing.T) {
	source := oneFile(t).Source()
	for name, spoil := range map[string]func(*lode.Engine, gate, context.CancelFunc){
		"missing branch": func(_ *lode.Engine, g gate, _ context.CancelFunc) { g.open() },
		"caller gone":    func(_ *lode.Engine, _ gate, cancel context.CancelFunc) { cancel() },
		"engine closed":  func(e *lode.Engine, _ gate, _ context.CancelFunc) { _ = e.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			g := newGate()
			cfg := gatedConfig(t, g)
			e := open(t, cfg)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			go func() { <-g.reached; spoil(e, g, cancel) }()
			is(t, errOf(e.Create(ctx, lode.Spec{Source: lode.Source{URL: source.URL, Branch: "missing"}, Key: "k", Message: "go"})), lode.ErrCheckout)
			noSessionsIn(t, cfg.Dir)
		})
	}
}

func TestBackgroundCheckout(t *testing.T) {
	g := newGate()
	e := open(t, gatedConfig(t, g))
	spec := lode.Spec{Source: oneFile(t).Source(), Background: true, Message: "one", Key: "k"}
	s := create(t, e, spec)
	<-g.reached
	same(t, status(t, s).State, lode.StateOpening)
	same(t, create(t, e, spec).ID(), s.ID())
	same(t, send(t, s, "two"), true)
	is(t, s.Diff(t.Context(), io.Discard), lode.ErrConflict)
	g.open()
	await(t, s, lode.EventFinished)
	same(t, outline(t, s), "checkout_started checkout_ready run_started 'one' 'two' assistant run_finished")
}

func TestFailedBackgroundCheckoutIsRetriedByKey(t *testing.T) {
	// check expects a failed session, and retries it.
	check := func(t *testing.T, e *lode.Engine, s *lode.Session, spec lode.Spec, why string) {
		await(t, s, lode.EventCheckoutFailed)
		same(t, status(t, s).State, lode.StateFailed)
		has(t, status(t, s).Error, "Repository checkout failed: ", why)
		is(t, errOf(s.Send(t.Context(), lode.Message{Text: "hello"})), lode.ErrConflict)
		same(t, create(t, e, spec).ID(), s.ID())
		await(t, s, lode.EventFinished)
		same(t, outline(t, s), "checkout_started 'go' checkout_failed checkout_started checkout_ready run_started assistant run_finished")
	}
	origin := oneFile(t)
	spec := lode.Spec{Source: origin.Source(), Background: true, Message: "go", Key: "k"}

	t.Run("missing branch", func(t *testing.T) {
		spec := spec
		spec.Source.Branch = "later"
		e := open(t, lode.Config{Model: plays()})
		s := create(t, e, spec)
		is(t, errOf(s.Wait(t.Context())), lode.ErrCheckout)
		origin.Git(t, "branch", "later", "main")
		check(t, e, s, spec, "later")
	})
	t.Run("aborted", func(t *testing.T) {
		g := newGate()
		e := open(t, gatedConfig(t, g))
		s := create(t, e, spec)
		<-g.reached
		ok(t, s.Abort(t.Context()))
		g.open()
		check(t, e, s, spec, "aborted")
	})
	t.Run("crashed with files left", func(t *testing.T) {
		g, store := newGate(), newSpyStore()
		cfg := gatedConfig(t, g)
		cfg.Store = store
		e := open(t, cfg)
		s := create(t, e, spec)
		<-g.reached
		store.full.Store(true)
		g.open()
		is(t, errOf(s.Wait(t.Context())), errDiskFull) // the clone is whole, but not on record
		store.crash(t, e)

		e = open(t, cfg)
		s, err := e.Session(t.Context(), s.ID())
		ok(t, err)
		check(t, e, s, spec, "lode stopped")
	})
}

func TestSessionInPlace(t *testing.T) {
	dir, model := t.TempDir(), plays()
	ok(t, os.WriteFile(filepath.Join(dir, "AGENTS.md"), []byte("Use tabs."), 0o600))
	state := filepath.Join(t.TempDir(), "state")
	e := open(t, lode.Config{Dir: state, Model: model})
	s := create(t, e, lode.Spec{Dir: dir})
	run(t, s, "go")
	has(t, model.last().System, "Use tabs.", status(t, s).Dir)
	ok(t, s.Diff(t.Context(), io.Discard))

	for _, spec := range []lode.Spec{
		{Dir: filepath.Join(dir, "missing")}, {Dir: filepath.Join(dir, "AGENTS.md")}, {Dir: dir, Source: lode.Source{URL: dir}},
		{Dir: state}, {Dir: filepath.Dir(state)}, {Dir: filepath.Join(state, "sessions", s.ID())},
	} {
		is(t, errOf(e.Create(t.Context(), spec)), lode.ErrInvalid)
	}
	ok(t, s.Delete(t.Context()))
	ok(t, errOf(os.Stat(filepath.Join(dir, "AGENTS.md"))))
}
