package lode_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
)

// machines returns configurations that share a store, and no directory.
func machines(t *testing.T, turns ...turn) (a, b lode.Config, store *spyStore) {
	t.Helper()
	store = newSpyStore()
	a = shellConfig(t, turns...)
	a.Store, a.Roaming = store, true
	b = a
	b.Dir = t.TempDir()
	return a, b, store
}

func TestRunMovesWithItsFinishedWork(t *testing.T) {
	remote := repotest.Bare(t, map[string]string{"a": "0\n"})
	remote.Commit(t, "Second", map[string]string{"b": "0\n"})
	g := newGate()
	a, b, store := machines(t,
		uses(`bash {"command": "echo 1 >a; rm b"}`, "slow"),
		uses(`bash {"command": "ls; cat a"}`, `publish {"message": "Moved"}`))
	a.Tools = []lode.Tool{g.tool()}
	first := open(t, a)
	s := create(t, first, lode.Spec{Source: remote.Source(), Message: "go"})
	<-g.reached
	ok(t, os.WriteFile(filepath.Join(a.Dir, "sessions", s.ID(), "checkout", "unfinished"), nil, 0o600))
	store.crash(t, first)

	remote.Commit(t, "Theirs", map[string]string{"c": "0\n"})
	second := open(t, b)
	s, err := second.Session(t.Context(), s.ID())
	ok(t, err)
	await(t, s, lode.EventFinished)
	eachHas(t, contents(t, s), "exit code 0", "outcome unknown", "exit code 0\na\n1", "Published")
	same(t, remote.Git(t, "ls-tree", "--name-only", "main"), "a\nc")
	forked, err := s.Fork(t.Context(), 2)
	ok(t, err)
	ok(t, second.Close())

	// The first machine has a stale copy, with what the call in flight had done.
	again := open(t, a)
	for id, want := range map[string]string{s.ID(): "exit code 0\na\nc", forked.ID(): "exit code 0\na\nb"} {
		s, err := again.Session(t.Context(), id)
		ok(t, err)
		result, err := s.Call(t.Context(), "bash", []byte(`{"command": "ls"}`))
		ok(t, err)
		same(t, result.Content, want)
	}
}

func TestUntouchedCheckoutMovesWithoutItsRepository(t *testing.T) {
	remote := repotest.Bare(t, map[string]string{"a": "0\n"})
	a, b, _ := machines(t)
	first := open(t, a)
	s := create(t, first, lode.Spec{Source: remote.Source()})
	ok(t, first.Close())
	ok(t, os.RemoveAll(remote.Dir))

	result, err := resume(t, b, s).Call(t.Context(), "bash", []byte(`{"command": "cat a"}`))
	ok(t, err)
	same(t, result.Content, "exit code 0\n0")
}

func TestEveryEntryCanBeForkedAfterAMove(t *testing.T) {
	remote := repotest.Bare(t, map[string]string{"a": "older\n"})
	remote.Commit(t, "Second", map[string]string{"a": "0\n"})
	a, b, _ := machines(t, uses(`bash {"command": "echo 2 >a"}`), uses(`publish {"message": "Two"}`))
	first := open(t, a)
	s := create(t, first, lode.Spec{Source: remote.Source()})
	// As a check command may, this changes a file outside any call.
	ok(t, os.WriteFile(filepath.Join(status(t, s).Dir, "a"), []byte("1\n"), 0o600))
	send(t, s, "go")
	await(t, s, lode.EventFinished)
	last := status(t, s).Entries - 1
	ok(t, first.Close())

	second := open(t, b)
	s, err := second.Session(t.Context(), s.ID())
	ok(t, err)
	late, _, text := fork(t, s, last)
	same(t, text, "2\n")
	ok(t, second.Close())

	b.Dir = t.TempDir()
	_, _, text = fork(t, resume(t, b, late), 1)
	same(t, text, "1\n")
}

// pushThen is plain git that calls a function after each push.
type pushThen struct {
	repo.Remote
	then func(context.Context) error
}

func (r pushThen) Push(ctx context.Context, m *repo.Mirror, onto repo.Head, commit string) (repo.Head, error) {
	head, err := r.Remote.Push(ctx, m, onto, commit)
	if err == nil {
		err = r.then(ctx)
	}
	return head, err
}

func TestPushOfADeadMachineIsNotRepeated(t *testing.T) {
	remote := repotest.Bare(t, map[string]string{"a": "0\n"})
	g := newGate()
	a, b, store := machines(t, uses(`bash {"command": "echo 1 >a"}`), uses(`publish {"message": "Once"}`), uses(`publish {"message": "Twice"}`))
	a.Toolkits = append([]lode.Toolkit{{Name: "git", Remote: func(*lode.Env) (repo.Remote, error) {
		return pushThen{repo.Git(repo.GitOptions{}), g.pass}, nil
	}}}, a.Toolkits...)
	first := open(t, a)
	s := create(t, first, lode.Spec{Source: remote.Source()})
	remote.Commit(t, "Theirs", map[string]string{"c": "0\n"})
	send(t, s, "go")
	<-g.reached
	store.crash(t, first)

	await(t, resume(t, b, s), lode.EventFinished)
	same(t, remote.Git(t, "log", "-2", "--format=%s", "main"), "Once\nTheirs")
}

func TestClosingHandsARunOver(t *testing.T) {
	g := newGate()
	a, b, _ := machines(t, g.before(says("there")))
	a.Toolkits, b.Toolkits = nil, nil
	first := open(t, a)
	s := create(t, first, lode.Spec{Message: "go"})
	<-g.reached
	other := resume(t, b, s)
	is(t, other.Claim(t.Context()), lode.ErrBusy)
	ok(t, first.Close())
	g.open()
	ok(t, other.Claim(t.Context()))
	same(t, await(t, other, lode.EventFinished).Text, "there")
}

func TestARunThatMovesAfterItsLastReplyIsJudgedThere(t *testing.T) {
	for feedback, want := range map[string]string{"": "Done.", "Not yet.": "Mended."} {
		g := newGate()
		a, b, store := machines(t, says("Done."), says("Mended."))
		a.Toolkits, b.Toolkits = nil, nil
		a.Hooks = lode.Hooks{Finish: func(ctx context.Context) (string, error) { return "", g.pass(ctx) }}
		verdicts := []string{feedback, ""}
		b.Hooks = lode.Hooks{Finish: func(context.Context) (verdict string, _ error) {
			verdict, verdicts = verdicts[0], verdicts[1:]
			return verdict, nil
		}}
		first := open(t, a)
		s := create(t, first, lode.Spec{Message: "go"})
		<-g.reached
		store.crash(t, first)

		same(t, await(t, resume(t, b, s), lode.EventFinished).Text, want)
	}
}

func TestLiveStateIsDroppedOnceAnotherEngineChangesWhatIsSaved(t *testing.T) {
	bubble(t, "there and back", func(t *testing.T) {
		cfg := lode.Config{Store: lode.NewMemoryStore(), Toolkits: []lode.Toolkit{{
			Name: "bounds",
			Apply: func(_ lode.State, req lode.Request) (lode.State, error) {
				return lode.State{Saved: req.Fields["bounds"], Live: "warrant"}, nil
			},
			Status: func(s lode.State) lode.Fields { return fields("live", fmt.Sprint(s.Live)) },
		}}}
		s := create(t, open(t, cfg), lode.Spec{Fields: fields("bounds", "wide")})
		time.Sleep(time.Hour)
		same(t, status(t, s).Fields, fields("live", "warrant"))
		ok(t, resume(t, cfg, s).Refresh(t.Context(), fields("bounds", "narrow")))
		time.Sleep(time.Hour)
		ok(t, s.Claim(t.Context()))
		same(t, status(t, s).Fields, fields("live", "<nil>"))
	})
}
