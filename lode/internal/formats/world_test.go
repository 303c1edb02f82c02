package formats_test

import (
	"context"
	"fmt"
	"iter"
	"strings"
	"sync"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/postgres"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/policy/liaison/liaisontest"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
)

// A world is the writer's engine, with the repository and the broker's double.
type world struct {
	engine  *lode.Engine
	roaming bool
	origin  *repotest.Repo
	broker  *liaisontest.Broker
	holding chan struct{} // closed when the tool "hold" is called
	sent    sync.Map      // what the model last saw of each session, as text
}

func onDatabase(t *testing.T, url string) lode.Config {
	store, err := postgres.Open(t.Context(), url, postgres.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	return lode.Config{Dir: t.TempDir(), Store: store, Roaming: true}
}

func newWorld(t *testing.T, storage lode.Config, origin *repotest.Repo) *world {
	w := &world{roaming: storage.Roaming, origin: origin, broker: liaisontest.New(t, liaisontest.Options{}), holding: make(chan struct{})}
	runner, err := sandbox.New(sandbox.None(), sandbox.Options{})
	must(t, err)
	cfg, err := writer.Config(writer.Settings{
		Dir: storage.Dir, Sandbox: runner, Local: true, LiaisonURL: w.broker.URL, CheckCommand: "test -e prices",
	})
	must(t, err)
	cfg.Store, cfg.Roaming = storage.Store, storage.Roaming
	// With a ceiling, a tool that a later version adds changes no status.
	cfg.Allow = lode.Allow("read", "write", "bash", "publish", "hold", "todo", "ask_user", "task")
	cfg.Tools = append(cfg.Tools, lode.NewTool("hold", "Hold on.", func(ctx context.Context, _ struct{}) (string, error) {
		close(w.holding)
		<-ctx.Done()
		return "", ctx.Err()
	}))
	cfg.Hooks.Model = func(m provider.Model) provider.Model { return lifelike{m, w} }
	cfg.Toolkits = append(cfg.Toolkits, lode.Toolkit{Name: "origin", Remote: func(*lode.Env) (repo.Remote, error) { return relocated{origin.Dir}, nil }})
	w.engine, err = lode.Open(t.Context(), cfg)
	must(t, err)
	t.Cleanup(func() { must(t, w.engine.Close()) })
	return w
}

// lifelike adds to a script's replies what a real model's have.
type lifelike struct {
	provider.Model
	world *world
}

func (m lifelike) Stream(ctx context.Context, req *provider.Request) iter.Seq2[provider.Delta, error] {
	var sent strings.Builder
	for _, message := range req.Messages {
		fmt.Fprintln(&sent, message.Text, message.Calls, message.Results, message.Replay)
	}
	m.world.sent.Store(req.Session, sent.String())
	return func(yield func(provider.Delta, error) bool) {
		reply, err := provider.Complete(ctx, m.Model, req, nil)
		if err == nil {
			reply.Usage = provider.Usage{Input: 40, Output: 3, CacheRead: 2, CacheWrite: 1}
			for _, call := range reply.Calls {
				reply.Usage.Output += len(call.Arguments) / 3 // so that a long one fills a window
			}
			reply.Replay = &provider.Replay{API: "scripted", Items: []string{fmt.Sprintf(`{"thought":%d}`, req.Turn)}}
		}
		yield(provider.Delta{Reply: reply}, err)
	}
}

func (w *world) seenOf(s *lode.Session) string {
	text, _ := w.sent.Load(s.ID())
	return fmt.Sprint(text)
}

// relocated reaches the test's repository, whose path must not be stored.
type relocated struct{ dir string }

func (r relocated) Fetch(ctx context.Context, m *repo.Mirror, _ repo.Head) (repo.Head, error) {
	if err := m.Git(ctx, nil, nil, "fetch", "--quiet", "--no-write-fetch-head", r.dir, "+main:refs/fetched"); err != nil {
		return repo.Head{}, err
	}
	var out strings.Builder
	err := m.Git(ctx, nil, &out, "rev-parse", "refs/fetched")
	commit := strings.TrimSpace(out.String())
	return repo.Head{Branch: "main", Commit: commit, Local: commit}, err
}

func (r relocated) Push(ctx context.Context, m *repo.Mirror, _ repo.Head, commit string) (repo.Head, error) {
	return repo.Head{Branch: "main", Commit: commit, Local: commit}, m.Git(ctx, nil, nil, "push", "--quiet", r.dir, commit+":refs/heads/main")
}
