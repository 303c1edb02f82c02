package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/lunclient/luntest"
	"github.com/lode-agent/lode/policy/sandbox/landlock"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider/providertest"
	"github.com/lode-agent/lode/provider/scripted"
)

var formats = flag.String("formats", "anthropic", "the formats to play the story in; each takes half a minute")

func TestMain(m *testing.M) {
	landlock.Init()
	m.Run()
}

// An actor plays scripts on a double, and reasons before each reply.
type actor struct {
	mu     sync.Mutex
	script []scripted.Reply
}

func (a *actor) learn(script ...scripted.Reply) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.script = script
}

func isSummary(c providertest.Conversation) bool { return strings.HasPrefix(c.System, "You summarize") }

func (a *actor) answer(c providertest.Conversation) providertest.Reply {
	a.mu.Lock()
	defer a.mu.Unlock()
	reply := providertest.Reply{Reasoning: "What comes next?", Text: "All is done."}
	if isSummary(c) || len(a.script) == 0 {
		return reply
	}
	reply.Text = a.script[0].Text
	for _, call := range a.script[0].Calls {
		reply.Calls = append(reply.Calls, providertest.Call{Name: call.Name, Arguments: string(call.Arguments)})
	}
	a.script = a.script[1:]
	return reply
}

// The story, a second task that outgrows the window, a restart and a third task.
func TestTheStoryOnAStrictDouble(t *testing.T) {
	sandboxtest.Need(t, "git", "lake")
	token := rand.Text()
	lun := luntest.New(t, luntest.Options{Token: token})
	for api, model := range map[string]string{
		"anthropic": "claude-opus-5-5", "openai": "anthropic/claude-sonnet-5.5", "responses": "gpt-6.1-sol", "gemini": "gemini-4-argon", "pi": "auto",
	} {
		if *formats != "all" && *formats != api {
			continue
		}
		t.Run(api, func(t *testing.T) {
			t.Parallel()
			const window = 64_000
			var a actor
			double := providertest.New(api, providertest.Options{Answer: a.answer, ContextWindow: window})
			server := httptest.NewServer(double)
			t.Cleanup(server.Close)
			dir := t.TempDir()
			settings, _, err := writer.FromEnv(t.Context(), append(new(demo).environment(dir, lun, token),
				"LODE_MODEL_API="+api, "LODE_MODEL_NAME="+model, "LODE_MODEL_BASE_URL="+server.URL+"/v1", fmt.Sprint("LODE_MODEL_CONTEXT_WINDOW=", window)))
			ok(t, err)
			remote, err := makeRepository(t.Context(), dir, "money", fstest.MapFS{"README.md": {Data: readme}})
			ok(t, err)
			spec, err := storySpec(remote, true)
			ok(t, err)

			var story []scripted.Reply
			ok(t, json.Unmarshal(script, &story))
			a.learn(story...)
			engine := open(t, settings)
			session, err := engine.Create(t.Context(), spec)
			ok(t, err)
			finished(t, "verified")(session.Wait(t.Context()))

			var notes []scripted.Reply
			for i := range 50 { // 4 KB each
				notes = append(notes, scripted.Use("bash", map[string]string{"command": fmt.Sprintf("seq %d000 %[1]d699", i+10)}))
				notes[i].Text = "Counting."
			}
			a.learn(notes...)
			finished(t, "compaction")(session.Run(t.Context(), "Count."))

			ok(t, engine.Close())
			session, err = open(t, settings).Session(t.Context(), session.ID())
			ok(t, err)
			a.learn(notes[0])
			finished(t, "verified")(session.Run(t.Context(), "Once more."))
			judge(t, double.Requests())
		})
	}
}

// judge wants no refusal, and each request but those at a compaction to start with the one before.
func judge(t *testing.T, requests []providertest.Request) {
	var input, repeated, reasoning int
	for i, req := range requests {
		if req.Refusal != nil || req.DroppedReasoning > 0 {
			t.Errorf("request %d: %v, and %d signatures dropped", i, req.Refusal, req.DroppedReasoning)
		}
		if isSummary(req.Conversation) || i > 0 && isSummary(requests[i-1].Conversation) {
			continue
		}
		if i > 0 && req.RepeatedBytes != requests[i-1].InputBytes {
			t.Errorf("request %d repeats %d of the %d bytes before it", i, req.RepeatedBytes, requests[i-1].InputBytes)
		}
		input, repeated, reasoning = input+req.InputBytes, repeated+req.RepeatedBytes, reasoning+req.KeptReasoning
	}
	share := 100 * float64(repeated) / float64(input)
	t.Logf("%d requests; outside compactions, %.1f%% of %d bytes repeat the request before", len(requests), share, input)
	if share < 90 || reasoning == 0 {
		t.Errorf("want 90%% to repeat, and some of the reasoning, of which %d pieces went back", reasoning)
	}
}

func open(t *testing.T, settings writer.Settings) *lode.Engine {
	t.Helper()
	cfg, err := writer.Config(settings)
	ok(t, err)
	engine, err := lode.Open(context.WithoutCancel(t.Context()), cfg)
	ok(t, err)
	t.Cleanup(func() { ok(t, engine.Close()) })
	return engine
}

// finished wants a run to have finished, with an entry of this type or kind.
func finished(t *testing.T, with string) func(lode.Result, error) {
	return func(result lode.Result, err error) {
		t.Helper()
		ok(t, err)
		for _, e := range result.Entries {
			if string(e.Type) == with || string(e.Kind) == with {
				return
			}
		}
		t.Fatalf("the run has no %s: %+v", with, result.Entries)
	}
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
