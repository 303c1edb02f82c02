package providertest_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/policy/liaison"
	"github.com/lode-agent/lode/policy/liaison/liaisontest"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/catalog"
	"github.com/lode-agent/lode/provider/internal/wiretest"
	"github.com/lode-agent/lode/provider/providertest"
)

// A route is one of lode's clients, and the way by which it reaches a double.
type route struct {
	api, provider, model string
	signs                bool
	brokered             bool
}

func onEveryRoute(t *testing.T, test func(*testing.T, route)) {
	for _, r := range []route{
		{api: "anthropic", provider: "anthropic", model: "claude-opus-5-5", signs: true},
		{api: "openai", provider: "deepseek", model: "deepseek-v4-pro"},
		{api: "responses", provider: "openai", model: "gpt-6-sol", signs: true},
		{api: "gemini", provider: "gemini", model: "gemini-3.8-flash", signs: true},
		{api: "pi", provider: "radius", model: "auto", signs: true},
	} {
		for _, r.brokered = range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/brokered=%t", r.api, r.brokered), func(t *testing.T) { test(t, r) })
		}
	}
}

func (r route) connect(t *testing.T, opts providertest.Options) (provider.Model, *providertest.Server) {
	opts.Key = liaisontest.UpstreamKey
	double := providertest.New(r.api, opts)
	server := httptest.NewServer(double)
	t.Cleanup(server.Close)
	settings := provider.Options{BaseURL: server.URL + "/v1", Key: policy.NewSecret(opts.Key), MaxTokens: 1000}
	if r.brokered {
		broker := liaisontest.New(t, liaisontest.Options{})
		broker.AddModel(r.provider, double)
		var creds liaison.Credentials
		grant := liaisontest.Grant{Provider: r.provider, Cost: 1, Session: "s1", Tools: []string{"ls"}}
		ok(t, json.Unmarshal(broker.Credentials(grant), &creds))
		client, err := liaison.NewClient(broker.URL, liaison.Options{})
		ok(t, err)
		settings.Broker = client.Route(func(context.Context) (liaison.Credentials, error) { return creds, nil })
	}
	model, err := catalog.New(r.api, r.model, settings)
	ok(t, err)
	return model, double
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func ask() *provider.Request {
	req := wiretest.Ask()
	req.Session, req.System = "s1", "Be brief."
	return req
}

func TestLodeHoldsAToolConversation(t *testing.T) {
	calls := []providertest.Call{{ID: "a", Name: "ls", Arguments: `{"path":"é<"}`}, {ID: "b", Name: "ls", Arguments: `{}`}}
	answer := func(c providertest.Conversation) providertest.Reply {
		if len(c.Messages) == 1 {
			return providertest.Reply{Reasoning: "Two folders.", Calls: calls}
		}
		return providertest.Reply{Text: "Both are empty."}
	}
	onEveryRoute(t, func(t *testing.T, r route) {
		model, double := r.connect(t, providertest.Options{Answer: answer})
		req := ask()
		first := wiretest.Complete(t, model, req)
		req.Messages = append(req.Messages, wiretest.Assistant(r.model, first), wiretest.Exchange(first.Calls...)[1])
		second := wiretest.Complete(t, model, req)
		req.Messages = append(req.Messages, wiretest.Assistant(r.model, second), wiretest.User("thanks"))
		third := wiretest.Complete(t, model, req)

		got := double.Requests()
		want := providertest.Conversation{
			Model: r.model, System: "Be brief.", Tools: []string{"ls"}, MaxTokens: 1000, Stream: !r.brokered || r.api == "pi",
			Messages: []providertest.Message{
				{Role: provider.RoleUser, Text: "hi"},
				{Role: provider.RoleAssistant, Calls: calls},
				{Role: provider.RoleTool, Results: []providertest.Result{{ID: "a", Content: "out"}, {ID: "b", Content: "out"}}},
				{Role: provider.RoleAssistant, Text: "Both are empty."},
				{Role: provider.RoleUser, Text: "thanks"},
			},
		}
		if diff := cmp.Diff(want, got[2].Conversation); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
		if got[2].RepeatedBytes != got[1].InputBytes || got[2].InputBytes <= got[1].InputBytes {
			t.Errorf("%d of %d bytes repeat a request of %d", got[2].RepeatedBytes, got[2].InputBytes, got[1].InputBytes)
		}
		if r.signs && got[2].KeptReasoning != 2 || got[2].DroppedReasoning != 0 {
			t.Errorf("kept %d signatures and dropped %d", got[2].KeptReasoning, got[2].DroppedReasoning)
		}
		if sent := got[2].Usage; third.Usage.Total() != sent.Total() || third.Usage.CacheRead != sent.CacheRead || third.Usage.Output != sent.Output {
			t.Errorf("read the usage %+v as %+v", sent, third.Usage)
		}
	})
}

func TestThinkingBeyondTheLimitCutsTheReplyOff(t *testing.T) {
	answer := func(providertest.Conversation) providertest.Reply {
		return providertest.Reply{ThinkingTokens: 5000, Text: "Found it.", Calls: []providertest.Call{{Name: "ls"}}}
	}
	onEveryRoute(t, func(t *testing.T, r route) {
		model, _ := r.connect(t, providertest.Options{Answer: answer})
		reply := wiretest.Complete(t, model, ask())
		if !reply.CutOff() || reply.Text != "" || len(reply.Calls) > 0 || reply.Usage.Output != 1000 {
			t.Errorf("got %+v", reply)
		}
	})
}

func TestLodeKnowsAFullWindow(t *testing.T) {
	onEveryRoute(t, func(t *testing.T, r route) {
		model, _ := r.connect(t, providertest.Options{ContextWindow: 2000})
		req := ask()
		wiretest.Complete(t, model, req)
		req.System = strings.Repeat("word", 2000)
		_, err := provider.Complete(t.Context(), model, req, nil)
		if e, is := errors.AsType[*provider.Error](err); !is || e.Kind != provider.ContextFull {
			t.Errorf("got %v", err)
		}
	})
}
