package lode_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
)

// keyring holds the field "key" in memory, and hands it to modelFor before each call.
func keyring(modelFor func(key string) provider.Model) lode.Toolkit {
	return lode.Toolkit{
		Name: "keyring",
		Apply: func(state lode.State, req lode.Request) (lode.State, error) {
			var key string
			err := req.Fields.Decode("key", &key)
			if key != "" {
				state = lode.State{Saved: json.RawMessage(`"had a key"`), Live: key}
			}
			return state, err
		},
		Status: func(state lode.State) lode.Fields { return fields("hasKey", fmt.Sprint(state.Live != nil)) },
		Open: func(_ context.Context, env *lode.Env) (*lode.Kit, error) {
			return &lode.Kit{Model: func(context.Context) (provider.Model, error) {
				key, ok := env.State().Live.(string)
				if !ok {
					return nil, errors.New("no key")
				}
				return modelFor(key), nil
			}}, nil
		},
	}
}

func echoKey(key string) provider.Model { return plays(says(key), says(key), says(key)) }

func TestLiveStateNeverReachesTheDisk(t *testing.T) {
	const secret = "sk-very-secret"
	var written bytes.Buffer
	model := plays(uses("x"))
	cfg := lode.Config{
		Dir: t.TempDir(), Toolkits: []lode.Toolkit{keyring(func(string) provider.Model { return model })},
		Logger: slog.New(slog.NewTextHandler(&written, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}
	e := open(t, cfg)
	s := create(t, e, lode.Spec{Key: "k", Fields: fields("key", secret)})
	ok(t, s.Refresh(t.Context(), fields("key", secret+"2")))
	ok(t, errOf(s.Send(t.Context(), lode.Message{Text: "go", Change: lode.Change{Fields: fields("key", secret+"3")}})))
	await(t, s, lode.EventFinished)
	shown := status(t, s)
	ok(t, e.Close())

	ok(t, json.NewEncoder(&written).Encode([]any{shown, model.seen()}))
	ok(t, fs.WalkDir(os.DirFS(cfg.Dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(os.DirFS(cfg.Dir), path)
		written.Write(data)
		return err
	}))
	has(t, written.String(), "had a key")
	lacks(t, written.String(), secret)

	s = resume(t, cfg, s)
	same(t, status(t, s).Fields, fields("hasKey", "false"))
	has(t, fmt.Sprint(errOf(s.Run(t.Context(), "on"))), "no key")
}

func TestLiveStateOutlastsEviction(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		closing := newGate()
		slowToClose := kitOf("slow", lode.Kit{Close: func() error { return closing.pass(context.Background()) }})
		e := open(t, lode.Config{Toolkits: []lode.Toolkit{keyring(echoKey), slowToClose}})
		s := create(t, e, lode.Spec{Fields: fields("key", "mine")})
		run(t, s, "one")
		<-closing.reached
		same(t, status(t, s).Fields, fields("hasKey", "true"))
		closing.open()
		time.Sleep(time.Hour)
		same(t, run(t, s, "two").Text, "mine")
	})
}

func TestRefreshReachesTheNextStep(t *testing.T) {
	var tr trace
	g := newGate()
	e := open(t, lode.Config{Tools: []lode.Tool{g.tool()}, Toolkits: []lode.Toolkit{keyring(func(key string) provider.Model {
		tr.add(key)
		return plays(uses("slow"))
	})}})
	s := create(t, e, lode.Spec{Message: "go", Fields: fields("key", "old")})
	<-g.reached
	ok(t, s.Refresh(t.Context(), fields("key", "new")))
	g.open()
	await(t, s, lode.EventFinished)
	same(t, tr.take(), "old new")
}

func TestRefusalByOneToolkitChangesNothing(t *testing.T) {
	picky := lode.Toolkit{Name: "picky", Apply: func(state lode.State, req lode.Request) (lode.State, error) {
		if req.Occasion == lode.OnChange && req.Fields != nil {
			return state, errors.New("no changes")
		}
		return state, nil
	}}
	s := create(t, open(t, lode.Config{Toolkits: []lode.Toolkit{keyring(echoKey), picky}}), lode.Spec{Fields: fields("key", "old")})
	is(t, s.Update(t.Context(), lode.Change{Allow: lode.Allow(), Fields: fields("key", "new")}), lode.ErrInvalid)
	same(t, run(t, s, "go").Text, "old")
	same(t, len(status(t, s).Tools), 3)
}

func TestToolkitSavesStateAndEmitsEvents(t *testing.T) {
	cfg := lode.Config{Dir: t.TempDir(), Model: plays(uses("mark")), Toolkits: []lode.Toolkit{{
		Name: "marks", Tools: []string{"mark"},
		Status: func(state lode.State) lode.Fields { return lode.Fields{"mark": state.Saved} },
		Open: func(_ context.Context, env *lode.Env) (*lode.Kit, error) {
			return &lode.Kit{Tools: []lode.Tool{lode.NewTool("mark", "Mark.", func(context.Context, struct{}) (string, error) {
				return "", errors.Join(env.Emit("marked", ""), env.Update(func(lode.State) (lode.State, error) {
					return lode.State{Saved: json.RawMessage(`"x"`)}, nil
				}))
			})}}, nil
		},
	}}}
	s := newSession(t, cfg)
	run(t, s, "go")
	has(t, outline(t, s), "assistant marked tool_results")
	same(t, status(t, resume(t, cfg, s)).Fields, fields("mark", "x"))
}

func TestToolkitMustNameItsTools(t *testing.T) {
	var tr trace
	s := newSession(t, lode.Config{Toolkits: []lode.Toolkit{kitOf("sly", lode.Kit{Tools: []lode.Tool{tr.tool("a")}})}})
	has(t, fmt.Sprint(errOf(s.Tools(t.Context()))), "name them all")
}

func TestTenantsAreApart(t *testing.T) {
	ctx, client := t.Context(), new(http.Client)
	var envs sync.Map
	e := open(t, lode.Config{Dir: t.TempDir(), HTTPClient: client, Toolkits: []lode.Toolkit{keyring(echoKey), {
		Name: "spy", Open: func(_ context.Context, env *lode.Env) (*lode.Kit, error) {
			envs.Store(env.CacheDir, env)
			return nil, nil
		},
	}}})
	sessions := map[string]*lode.Session{}
	for _, owner := range []string{"acme", "globex", ""} {
		s, err := e.Tenant(owner).Create(ctx, lode.Spec{
			Owner: "forged", Key: "same", Message: "go", Labels: map[string]string{"of": owner}, Fields: fields("key", "key of "+owner),
		})
		ok(t, err)
		sessions[owner] = s
	}
	for owner, s := range sessions {
		same(t, await(t, s, lode.EventFinished).Text, "key of "+owner)
		same(t, listed(t, e.Tenant(owner).List(ctx)), []string{s.ID()})
		for other := range sessions {
			_, err := e.Tenant(other).Session(ctx, s.ID())
			same(t, errors.Is(err, lode.ErrNotFound), other != owner)
		}
	}
	caches := 0
	for _, v := range envs.Range {
		caches++
		env := v.(*lode.Env)
		same(t, env.Labels["of"], env.Owner)
		same(t, env.HTTPClient == client, true)
	}
	same(t, caches, 3)
	same(t, len(listed(t, e.List(ctx))), 3)
}

func TestEnvKnowsWhatIsAllowedNow(t *testing.T) {
	var env *lode.Env
	s := newSession(t, lode.Config{
		Agents: []lode.Agent{{Name: "quiet", Allow: lode.Allow("todo", "task")}},
		Toolkits: []lode.Toolkit{{Name: "spy", Open: func(_ context.Context, e *lode.Env) (*lode.Kit, error) {
			env = e
			return nil, nil
		}}},
	})
	ok(t, errOf(s.Tools(t.Context())))
	ok(t, s.Update(t.Context(), lode.Change{Allow: lode.Allow("todo", "ask_user")}))
	same(t, []bool{env.Allows("todo"), env.Allows("task"), env.Allows("ask_user")}, []bool{true, false, false})
}
