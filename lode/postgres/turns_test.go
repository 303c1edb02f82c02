package postgres_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/postgres"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
	"github.com/lode-agent/lode/tool/workspace"
)

func testTurns(t *testing.T, url string) {
	a, b := node(t, url, postgres.Options{Silence: time.Hour}), node(t, url, postgres.Options{Silence: time.Hour})
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	defer conn.Close(t.Context())
	wait := func(ctx context.Context, tickets int) <-chan error {
		result := make(chan error, 1)
		go func() {
			release, err := b.TakeTurn(ctx, "k")
			if err == nil {
				release()
			}
			result <- err
		}()
		for n := 0; n < tickets; time.Sleep(5 * time.Millisecond) {
			if len(result) > 0 {
				t.Fatalf("a turn beside another's: %v", <-result)
			}
			must(t, conn.QueryRow(t.Context(), `SELECT count(*) FROM lode_turns`).Scan(&n))
		}
		return result
	}
	release, err := a.TakeTurn(t.Context(), "k")
	must(t, err)
	defer release()
	releaseOther, err := b.TakeTurn(t.Context(), "another")
	must(t, err)
	releaseOther()

	ctx, abort := context.WithCancel(t.Context())
	aborted, patient := wait(ctx, 2), wait(t.Context(), 3)
	abort()
	if err := <-aborted; !errors.Is(err, context.Canceled) {
		t.Errorf("an aborted wait = %v", err)
	}
	execute(t, url, `UPDATE lode_turns SET expires = now() WHERE ticket = 1`) // as when its node has died
	must(t, <-patient)
}

type countedRemote struct {
	repo.Remote
	pushes *atomic.Int32
}

func (r countedRemote) Push(ctx context.Context, m *repo.Mirror, onto repo.Head, commit string) (repo.Head, error) {
	r.pushes.Add(1)
	return r.Remote.Push(ctx, m, onto, commit)
}

// testPublishes has a session of each engine publish, all judged on the same commit.
func testPublishes(t *testing.T, configs ...lode.Config) {
	origin := repotest.Bare(t, map[string]string{"README": "books\n"})
	var (
		pushes       atomic.Int32
		judged, runs sync.WaitGroup
	)
	judged.Add(len(configs))
	for _, cfg := range configs {
		together := sync.OnceFunc(func() { judged.Done(); judged.Wait() })
		cfg.Sandbox, cfg.Model = sandboxtest.Runner(t), scripted.New(scripted.Use("publish", `{"message": "Work"}`), scripted.Say("Done."))
		cfg.Toolkits = []lode.Toolkit{{
			Name: "publish", Tools: []string{"publish"},
			Remote: func(*lode.Env) (repo.Remote, error) { return countedRemote{repo.Git(repo.GitOptions{}), &pushes}, nil },
			Open: func(_ context.Context, env *lode.Env) (*lode.Kit, error) {
				gate := func(context.Context, repo.Candidate) error { together(); return nil }
				return &lode.Kit{Tools: []lode.Tool{workspace.Publish(env.Checkout)}, Gate: gate}, os.WriteFile(filepath.Join(env.Workspace.Root, env.ID), nil, 0o644)
			},
		}}
		engine, err := lode.Open(t.Context(), cfg)
		must(t, err)
		defer engine.Close()
		session, err := engine.Create(t.Context(), lode.Spec{Source: origin.Source()})
		must(t, err)
		runs.Go(func() {
			if _, err := session.Run(t.Context(), "Publish."); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	if commits, want := origin.Git(t, "rev-list", "--count", "main"), len(configs); commits != fmt.Sprint(1+want) || int(pushes.Load()) != want {
		t.Errorf("%d pushes and %s commits, want %d and one more", pushes.Load(), commits, want)
	}
}
