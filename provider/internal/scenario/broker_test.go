package scenario

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy/liaison"
	"github.com/lode-agent/lode/policy/liaison/liaisontest"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/catalog"
	"github.com/lode-agent/lode/provider/internal/wiretest"
)

func exchange(id string) []*provider.Message {
	return wiretest.Exchange(provider.Call{ID: id, Name: "ls", Arguments: "{}"})
}

func TestBrokerLearnsWhoCausedACall(t *testing.T) {
	throughBroker(t, func(s *stage) {
		m, summary := s.serve(s.says("ok")), ask()
		summary.Summary, summary.Tools = true, nil
		for _, req := range []*provider.Request{ask(), ask(exchange("a")...), summary} {
			s.sent(m, req)
		}
		var got []string
		for _, call := range s.broker.Calls() {
			got = append(got, call.Session+" "+call.Initiator)
		}
		if diff := cmp.Diff([]string{"s1 user", "s1 agent", "s1 agent"}, got); diff != "" {
			s.Error(diff)
		}
	})
}

func TestBrokenRuleIsNamedAndNothingIsSent(t *testing.T) {
	schema := func(text string) func(*provider.Request) {
		return func(r *provider.Request) { r.Tools[0].Schema = json.RawMessage(text) }
	}
	history := func(messages ...*provider.Message) func(*provider.Request) {
		return func(r *provider.Request) { r.Messages = append(r.Messages, messages...) }
	}
	throughBroker(t, func(s *stage) {
		m := s.serve(s.says("ok"))
		for want, spoil := range map[string]func(*provider.Request){
			"Tools[0].Name":           func(r *provider.Request) { r.Tools[0].Name = "files.ls" },
			"Tools[1].Name":           func(r *provider.Request) { r.Tools = append(r.Tools, r.Tools[0]) },
			"Tools: there are 129":    func(r *provider.Request) { r.Tools = make([]provider.Tool, 129) },
			"session id":              func(r *provider.Request) { r.Session = "" },
			"#/properties/$filter":    schema(`{"properties":{"$filter":{}}}`),
			"#/anyOf/0/$ref":          schema(`{"anyOf":[{"$ref":"other.json"}]}`),
			"ls: it is not a JSON":    schema(`true`),
			"Messages[3].Calls[0].ID": history(append(exchange("a"), exchange("a")...)...),
			"Messages[1].Results[0]":  history(exchange("a")[1]),
			`"a" to ls has no result`: history(exchange("a")[0]),
		} {
			req := ask()
			spoil(req)
			s.wantError(m, req, provider.BadRequest, want)
		}
		s.wantAttempts(0)
	})
}

func TestGeneratedSchemaPassesTheBroker(t *testing.T) {
	throughBroker(t, func(s *stage) {
		req := ask()
		req.Tools[0].Schema = json.RawMessage(`{"$schema":"s","$id":"i","type":"object",
			"properties":{"a":{"$ref":"#/$defs/A"}},"$defs":{"A":{"$comment":"c","type":"string"}}}`)
		s.wantIn(s.sent(s.serve(s.says("ok")), req), `{"type":"string"}`)
	})
}

func TestRequestNearTheBrokersLimitsIsAFullContext(t *testing.T) {
	throughBroker(t, func(s *stage) {
		m := s.serve(s.says("ok"))
		s.sent(m, ask(wiretest.User(strings.Repeat("<", 950<<10))))
		s.wantError(m, ask(wiretest.User(strings.Repeat("<", 960<<10))), provider.ContextFull, "KiB")

		req := ask()
		for i := range 1023 {
			req.Messages = append(req.Messages, exchange(strconv.Itoa(i))...)
		}
		s.sent(m, req)
		req.Messages = append(req.Messages, wiretest.User("one too many"))
		s.wantError(m, req, provider.ContextFull, "2048 items")

		calls := make([]provider.Call, 4097)
		for i := range calls {
			calls[i] = provider.Call{ID: strconv.Itoa(i), Name: "ls"}
		}
		s.wantError(m, ask(wiretest.Exchange(calls...)...), provider.ContextFull)
		s.wantAttempts(2)
	})
}

func TestWarrantMustLeadToTheModel(t *testing.T) {
	for _, tc := range []struct{ provider, model, want string }{
		{"anthropic", "claude", `in the API "anthropic"`},
		{"openai", "gpt-5", `in the API "responses"`},
		{"typesafe", "m", "unknown model provider"},
		{"groq", "meta/llama", "model's name"},
		{"openrouter", "meta/llama", ""},
		{"fireworks", "accounts/a/models/m", ""},
	} {
		s := &stage{T: t, format: formatOf("openai"), brokered: true}
		s.provider, s.model = tc.provider, tc.model
		if m := s.serve(s.says("ok")); tc.want == "" {
			s.wantIn(s.sent(m, ask()), tc.model)
		} else {
			s.wantError(m, ask(), provider.BadRequest, tc.want)
			s.wantAttempts(0)
		}
	}
}

func TestSettingsThatTheBrokerWouldRefuse(t *testing.T) {
	s := &stage{T: t, format: formatOf("openai"), brokered: true}
	s.serve(s.says("ok"))
	s.opts.MaxTokens = 128_001
	for name, want := range map[string]string{"m": "MaxTokens", "100%": "model's name"} {
		if _, err := catalog.New(s.api, name, s.opts); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want it to name %s", err, want)
		}
	}
}

func TestRefusalsAreRetriedOnlyIfTheyMayPass(t *testing.T) {
	for code, want := range map[string]struct {
		kind     provider.ErrorKind
		attempts int
	}{
		"budget_unavailable":     {provider.QuotaSpent, 4},
		"credential_unavailable": {provider.Unauthorized, 4},
		"upstream_failed":        {provider.Unavailable, 4},
		"budget_exceeded":        {provider.QuotaSpent, 1},
		"capability_denied":      {provider.Unauthorized, 1},
		"resource_denied":        {provider.Unauthorized, 1},
		"tag_invalid":            {provider.Unauthorized, 1},
		"malformed_warrant":      {provider.BadRequest, 1},
	} {
		s := &stage{T: t, format: formats[0], brokered: true}
		m := s.serve(s.says("ok"))
		s.broker.Inject(liaisontest.Fault{Refuse: code, Times: -1})
		s.wantError(m, ask(), want.kind, code)
		s.wantAttempts(want.attempts)
	}
}

func TestChargedFailuresShareOneBound(t *testing.T) {
	throughBroker(t, func(s *stage) {
		m := s.serve(wiretest.Answer(429, `{"error":{"message":"slow down"}}`))
		s.broker.Inject(liaisontest.Fault{Refuse: "upstream_failed"})
		s.broker.Inject(liaisontest.Fault{LoseReply: true})
		s.wantError(m, ask(), provider.RateLimited, "slow down")
		s.wantAttempts(4)
		if got := s.broker.Charged(); got != 3 {
			s.Errorf("charged %d, want all but the refusal", got)
		}
	})
}

func TestEachAttemptTakesTheCurrentWarrant(t *testing.T) {
	throughBroker(t, func(s *stage) {
		m := s.serve(wiretest.Answer(503, ""), s.says("ok"))
		_, err := provider.Complete(s.Context(), m, ask(), func(d provider.Delta) {
			if d.Retry != nil {
				s.broker.Advance(time.Hour)
				s.refresh()
			}
		})
		s.ok(err)

		s.broker.Advance(time.Hour)
		s.wantError(m, ask(), provider.Unauthorized, "expired", "fresh credentials")
		s.held.Store(new(liaison.Credentials))
		s.wantError(m, ask(), provider.Unauthorized, "credentials")
		s.wantAttempts(3)
	})
}
