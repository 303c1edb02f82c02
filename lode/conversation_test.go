package lode_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy/liaison"
	"github.com/lode-agent/lode/policy/liaison/liaisontest"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/catalog"
	"github.com/lode-agent/lode/provider/providertest"
	"github.com/lode-agent/lode/tool"
)

// A route leads to two models on a strict double of one API.
type route struct {
	api, provider string
	models        [2]string
	brokered      bool
}

var routes = []route{
	{"anthropic", "anthropic", [2]string{"claude-opus-5-5", "claude-sonnet-5-5"}, false},
	{"anthropic", "anthropic", [2]string{"claude-opus-5-5", "claude-sonnet-5-5"}, true},
	{"anthropic", "anthropic", [2]string{"house-model", "claude-fable-5-1"}, false},
	{"openai", "openrouter", [2]string{"anthropic/claude-opus-5.5", "google/gemini-4-argon"}, false},
	{"openai", "deepseek", [2]string{"deepseek-v4-pro", "deepseek-v4-flash"}, true},
	{"responses", "openai", [2]string{"gpt-6.1-sol", "gpt-6-luna"}, false},
	{"responses", "openai", [2]string{"gpt-6.1-sol", "gpt-6-luna"}, true},
	{"gemini", "gemini", [2]string{"gemini-4-argon", "gemini-3.8-flash"}, false},
	{"gemini", "gemini", [2]string{"gemini-4-argon", "gemini-3.8-flash"}, true},
	{"pi", "radius", [2]string{"auto", "fast"}, false},
	{"pi", "radius", [2]string{"auto", "fast"}, true},
}

func (r route) String() string {
	return fmt.Sprintf("%s/%s/brokered=%t", r.api, r.models[0], r.brokered)
}

// serve starts the double, and returns a function that makes a new client of it.
func (r route) serve(t *testing.T, double *providertest.Server, opts provider.Options) func(model string) provider.Model {
	if r.brokered {
		broker := liaisontest.New(t, liaisontest.Options{})
		broker.AddModel(r.provider, double)
		client, err := liaison.NewClient(broker.URL, liaison.Options{})
		ok(t, err)
		opts.Broker = client.Route(func(ctx context.Context) (creds liaison.Credentials, err error) {
			origin := tool.OriginOf(ctx)
			grant := liaisontest.Grant{Provider: r.provider, Cost: 1, Session: origin.Session, Tools: []string{"dump", "spare", "other", "todo", "ask_user", "task", "imagined"}}
			return creds, json.Unmarshal(broker.Credentials(grant), &creds)
		})
	} else {
		server := httptest.NewServer(double)
		t.Cleanup(server.Close)
		opts.BaseURL, opts.HTTPClient = server.URL+"/v1", server.Client()
	}
	return func(model string) provider.Model {
		m, err := catalog.New(r.api, model, opts)
		ok(t, err)
		return m
	}
}

func isSummary(c providertest.Conversation) bool { return strings.HasPrefix(c.System, "You summarize") }

// A playbook gives a double's replies in order, and then finishes.
type playbook struct {
	mu      sync.Mutex
	replies []providertest.Reply
}

func (p *playbook) set(replies ...providertest.Reply) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.replies = replies
}

func (p *playbook) answer(c providertest.Conversation) (reply providertest.Reply) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if isSummary(c) || len(p.replies) == 0 {
		return providertest.Reply{Reasoning: "That is all.", Text: "Done."}
	}
	reply, p.replies = p.replies[0], p.replies[1:]
	return reply
}

type dumpArgs struct {
	Bytes int `json:"bytes"`
}

func dumpTool(description string) lode.Tool {
	return lode.NewTool("dump", description, func(_ context.Context, a dumpArgs) (string, error) {
		return strings.Repeat("x", a.Bytes), nil
	})
}

func callsDump(bytes int) providertest.Reply {
	return providertest.Reply{Reasoning: "I need it.", Text: "Looking.", Calls: []providertest.Call{{Name: "dump", Arguments: fmt.Sprintf(`{"bytes":%d}`, bytes)}}}
}

// A life is one session, and all that may happen to it between its runs.
type life struct {
	t       *testing.T
	route   route
	double  *providertest.Server
	connect func(string) provider.Model
	script  playbook

	cfg     lode.Config
	dir     string
	engine  *lode.Engine
	session *lode.Session

	seen       int    // requests
	newPrefix  bool   // something has happened for which the prefix must change
	refusalDue bool   // the server has disowned its signatures
	mustKnow   string // the latest instructions
	edits      int
}

func (l *life) restart() {
	if l.engine != nil {
		ok(l.t, l.engine.Close())
	}
	l.cfg.Model = l.connect(l.route.models[0])
	l.cfg.Models = map[string]provider.Model{"first": l.cfg.Model, "second": l.connect(l.route.models[1])}
	var err error
	l.engine, err = lode.Open(l.t.Context(), l.cfg)
	ok(l.t, err)
	if l.session == nil {
		l.session = create(l.t, l.engine, lode.Spec{Dir: l.dir})
	} else {
		l.session, err = l.engine.Session(l.t.Context(), l.session.ID())
		ok(l.t, err)
	}
}

func (l *life) change(c lode.Change) {
	ok(l.t, l.session.Update(l.t.Context(), c))
	l.newPrefix = true
}

func (l *life) edit() string {
	l.edits++
	return fmt.Sprintf("Rule %d.", l.edits)
}

func (l *life) events() map[string]func(*rapid.T) {
	steps := rapid.SliceOfN(rapid.SampledFrom([]providertest.Reply{
		callsDump(10), callsDump(20), callsDump(12_000), callsDump(13_000),
		{Reasoning: "Both.", Text: "Two at once.", Calls: []providertest.Call{{Name: "spare"}, {Name: "dump", Arguments: `{"bytes":5}`}}},
		{Reasoning: "A guess.", Text: "One is made up.", Calls: []providertest.Call{{Name: "imagined"}, {Name: "dump", Arguments: `{"bytes":6}`}}},
		{Reasoning: "Delegate.", Calls: []providertest.Call{{Name: "task", Arguments: `{"prompt":"look"}`}}},
	}), 0, 4)
	task := func(t *rapid.T) { l.run(t, steps.Draw(t, "steps")) }
	return map[string]func(*rapid.T){
		"task": task, "another task": task, "a third task": task,
		"cut-off": func(t *rapid.T) {
			l.run(t, []providertest.Reply{{ThinkingTokens: 1 << 20, Text: "Too late."}, callsDump(10)})
		},
		"restart": func(*rapid.T) { l.restart() },
		"agent": func(t *rapid.T) {
			l.change(lode.Change{Agent: rapid.SampledFrom([]string{"build", "plan"}).Draw(t, "agent")})
		},
		"model": func(t *rapid.T) {
			l.change(lode.Change{Model: rapid.SampledFrom([]string{"first", "second"}).Draw(t, "model")})
		},
		"narrow":   func(*rapid.T) { l.change(lode.Change{Allow: lode.Allow("dump", "other", "task")}) },
		"disowned": func(*rapid.T) { l.double.InvalidateSignatures(); l.refusalDue = true },
		"AGENTS.md": func(*rapid.T) {
			l.mustKnow = l.edit()
			ok(l.t, os.WriteFile(filepath.Join(l.dir, "AGENTS.md"), []byte(l.mustKnow), 0o600))
		},
		"new instructions": func(*rapid.T) {
			l.mustKnow = l.edit()
			l.cfg.Instructions = l.mustKnow
			l.restart()
		},
		"upgrade": func(*rapid.T) {
			l.cfg.Tools[0], l.newPrefix = dumpTool(l.edit()), true
			l.restart()
		},
	}
}

// run holds each request of a run to the rules.
func (l *life) run(t *rapid.T, steps []providertest.Reply) {
	l.script.set(steps...)
	result, err := l.session.Run(l.t.Context(), "Go.")
	if err != nil {
		t.Fatal(err)
	}
	all := l.double.Requests()
	refusals := 0
	for i := l.seen; i < len(all); i++ {
		req := all[i]
		aside := isSummary(req.Conversation) || strings.Contains(req.System, "You are a sub-agent")
		switch {
		case req.Refusal != nil:
			if refusals++; !l.refusalDue || refusals > 1 {
				t.Fatalf("request %d was refused: %v", i, req.Refusal)
			}
		case req.DroppedReasoning > 0:
			t.Fatalf("request %d had reasoning that the server dropped", i)
		case aside:
		case !strings.Contains(fmt.Sprint(req.System, req.Messages), l.mustKnow):
			t.Fatalf("request %d lacks %q", i, l.mustKnow)
		case i > 0 && !l.newPrefix && req.RepeatedBytes != all[i-1].InputBytes:
			t.Fatalf("request %d repeats %d of the %d bytes before it", i, req.RepeatedBytes, all[i-1].InputBytes)
		}
		l.newPrefix = aside || req.Refusal != nil
	}
	l.seen = len(all)

	// Leaving out all reasoning would pass the rest.
	plain := !slices.ContainsFunc(result.Entries, func(e lode.Entry) bool { return e.Type == lode.EntryCompaction || e.Type == lode.EntryTask })
	if n := len(steps); plain && n > 0 && len(steps[n-1].Calls) == 1 && l.route.provider != "deepseek" && all[len(all)-1].KeptReasoning == 0 {
		t.Fatal("the reasoning of the step before was not sent back")
	}
}

func TestAConversationGrowsOnlyAtItsEnd(t *testing.T) {
	// A sequence takes a second under the race detector, and there are many routes.
	if checks := flag.Lookup("rapid.checks").Value; checks.String() == usualChecks {
		ok(t, checks.Set("3"))
		defer func() { ok(t, checks.Set(usualChecks)) }()
	}
	for _, r := range routes {
		t.Run(r.String(), func(t *testing.T) {
			rapid.Check(t, func(rt *rapid.T) {
				l := &life{t: t, route: r, dir: t.TempDir()}
				l.double = providertest.New(r.api, providertest.Options{Answer: l.script.answer, ContextWindow: 16_000})
				l.connect = r.serve(t, l.double, provider.Options{ContextWindow: 16_000})
				tr := new(trace)
				l.cfg = lode.Config{
					Store: lode.NewMemoryStore(), Tools: []lode.Tool{dumpTool("Say a lot."), tr.tool("spare"), tr.tool("other")},
					Agents: []lode.Agent{{Name: "build"}, {Name: "plan", Instructions: "Only plan.", Allow: lode.Allow("dump", "spare", "task")}},
				}
				l.restart()
				defer func() { ok(t, l.engine.Close()) }()
				rt.Repeat(l.events())
			})
		})
	}
}
