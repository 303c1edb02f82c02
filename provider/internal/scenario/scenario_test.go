package scenario

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/wiretest"
)

func TestReplyWithReasoningAndCalls(t *testing.T) {
	everywhere(t, func(s *stage) {
		var text, reasoning []string
		s.opts.MaxTokens = 8192
		reply, err := provider.Complete(s.Context(), s.serve(s.fixture()), ask(), func(d provider.Delta) {
			text, reasoning = append(text, d.Text), append(reasoning, d.Reasoning)
		})
		s.ok(err)
		if diff := cmp.Diff(wiretest.FixtureReply(), reply,
			cmpopts.IgnoreFields(provider.Reply{}, "Replay", "Stop"), cmpopts.IgnoreFields(provider.Call{}, "Signature", "NativeID"),
		); diff != "" {
			s.Error(diff)
		}
		if strings.Join(text, "") != reply.Text || strings.Join(reasoning, "") != wiretest.FixtureReasoning || s.streams() && len(text) != 4 {
			s.Errorf("shown as %q and %q", reasoning, text)
		}
		s.wantIn(s.server.Last().Body, "Be brief.", "List.", "8192")
	})
}

func TestKeyGoesOnlyToItsOwnRoute(t *testing.T) {
	everywhere(t, func(s *stage) {
		s.sent(s.serve(s.says("ok")), ask())
		r := s.server.Last()
		if strings.HasSuffix(r.Header.Get(s.keyHeader), "direct-key") == s.brokered || !s.brokered && r.Host+r.URL.RequestURI() != s.path {
			s.Errorf("got %s%s with %v", r.Host, r.URL, r.Header)
		}
	})
}

func TestEndings(t *testing.T) {
	everywhere(t, func(s *stage) {
		m := s.serve(s.says("all"), s.ends("half", s.cutOff), s.ends("", s.refused))
		for _, want := range []string{"all", "half"} {
			if r := wiretest.Complete(s, m, ask()); r.Text != want || r.CutOff() != (want == "half") {
				s.Errorf("got %+v, want %q", r, want)
			}
		}
		if s.refused != "" {
			s.wantError(m, ask(), provider.Refused)
			s.wantAttempts(3)
		}
	})
}

func TestEmptyReplyGetsOneMoreAttempt(t *testing.T) {
	everywhere(t, func(s *stage) {
		m := s.serve(s.says(" "), s.says("ok"), s.says(""))
		for _, want := range []string{"ok", ""} {
			if r := wiretest.Complete(s, m, ask()); r.Text != want {
				s.Errorf("got %q, want %q", r.Text, want)
			}
		}
		s.wantAttempts(4)
	})
}

func TestPassingFailuresAreRetried(t *testing.T) {
	everywhere(t, func(s *stage) {
		hangUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
		m := s.serve(wiretest.Answer(429, "", "Retry-After-Ms", "1"), wiretest.Answer(529, ""), hangUp, s.says("ok"))
		s.sent(m, ask())
		s.wantAttempts(4)
	})
}

func TestLastingFailuresAreNot(t *testing.T) {
	everywhere(t, func(s *stage) {
		m := s.serve(
			wiretest.Answer(400, `{"error":{"message":"prompt is too long"}}`),
			wiretest.Answer(429, `{"error":{"code":"insufficient_quota"}}`),
			wiretest.Answer(401, `{"error":{"message":"bad key"}}`),
		)
		s.wantError(m, ask(), provider.ContextFull)
		s.wantError(m, ask(), provider.QuotaSpent)
		s.wantError(m, ask(), provider.Unauthorized, "bad key; ")
		s.wantAttempts(3)
	})
}

func TestStreamThatBreaksOffIsVoid(t *testing.T) {
	for _, f := range formats {
		s := &stage{T: t, format: f}
		whole := wiretest.Fixture(f.api + ".sse")
		half, _, _ := strings.Cut(whole, `"ing."`)
		half = half[:strings.LastIndex(half, "\n\n")+2]
		failed := wiretest.SSE(`{"type":"error","error":{"message":"overloaded"},"errorMessage":"overloaded"}`)
		m := s.serve(wiretest.Stream(half), wiretest.Stream(half+failed), s.says("ok"))
		if r := wiretest.Complete(s, m, ask()); r.Text != "ok" || r.Replay != nil {
			t.Errorf("%s: got %+v", f.api, r)
		}
		s.wantAttempts(3)
	}
}

func TestAbortEndsTheCall(t *testing.T) {
	everywhere(t, func(s *stage) {
		ctx, abort := context.WithCancel(s.Context())
		over := make(chan struct{})
		defer close(over)
		m := s.serve(func(http.ResponseWriter, *http.Request) { abort(); <-over })
		if _, err := provider.Complete(ctx, m, ask(), nil); !errors.Is(err, context.Canceled) {
			s.Errorf("got %v", err)
		}
	})
}

func TestHistoryIsRepaired(t *testing.T) {
	everywhere(t, func(s *stage) {
		req := ask(wiretest.Exchange(
			provider.Call{ID: strings.Repeat("long", 80), Name: "ls", Arguments: `{"path":`},
			provider.Call{ID: "b", Name: "invented", Arguments: `{}`},
			provider.Call{ID: "c", Name: "ls", Arguments: `{"a":{"twice":1,"twice":2}}`},
		)...)
		req.Messages = append(req.Messages, &provider.Message{Role: provider.RoleAssistant, Text: " "}, wiretest.User("go on"))
		body := s.sent(s.serve(s.says("ok")), req)
		s.wantIn(body, "removed from replay", "twice", "go on")
		s.wantNotIn(body, `"invented"`, "path", `" "`)
	})
}

func TestPrefixIsByteStableAcrossARestart(t *testing.T) {
	everywhere(t, func(s *stage) {
		m := s.serve(s.fixture())
		payload := func(m provider.Model, req *provider.Request) string {
			body := s.sent(m, req)
			if s.brokered {
				calls := s.broker.Calls()
				body = calls[len(calls)-1].Payload
			}
			return strings.ReplaceAll(body, `,"cache_control":{"type":"ephemeral"}`, "")
		}
		reply := wiretest.Complete(s, m, ask())
		before := payload(m, ask(s.answered(s.model, reply)...))
		after := payload(s.restart(), ask(append(s.answered(s.model, reply), wiretest.User("more"))...))
		if !strings.HasPrefix(after, strings.TrimRight(before, "]}")) {
			s.Errorf("%s\ndoes not start like\n%s", after, before)
		}
	})
}

func TestEarlierTurnsAreNotEncodedAgain(t *testing.T) {
	everywhere(t, func(s *stage) {
		m, req := s.serve(s.says("ok")), ask()
		s.sent(m, req)
		req.Messages[0].Text = "tampered" // shows only if it is encoded again
		s.wantNotIn(s.sent(m, req), "tampered")
	})
}

func TestReasoningAndCachingOptions(t *testing.T) {
	for _, tc := range []struct{ api, model, both, direct string }{
		{"anthropic", "claude-sonnet-4-5", `"budget_tokens":4096`, `"stream":true`},
		{"anthropic", "claude-sonnet-4-20250514", `"budget_tokens":4096`, `"stream":true`},
		{"anthropic", "claude-opus-4-6", `"thinking":{"type":"adaptive"`, `"display":"summarized"},"output_config":{"effort":"medium"}`},
		{"anthropic", "claude-opus-4-6", `"cache_control":{"type":"ephemeral"}`, `"stream":true`},
		{"openai", "gpt-oss-120b", `"reasoning_effort":"medium"`, `"prompt_cache_key":"`},
		{"responses", "gpt-5", `"reasoning":{"effort":"medium","summary":"auto"}`, `"prompt_cache_key":"`},
		{"gemini", "gemini-2.5-pro", `"thinkingBudget":4096`, `"parametersJsonSchema"`},
		{"gemini", "gemini-3-pro", `"thinkingLevel":"MEDIUM"`, `"parametersJsonSchema"`},
		{"pi", "auto", `"sessionId":"s1"`, `"reasoning":"medium"`},
	} {
		onBothRoutes(t, formatOf(tc.api), func(s *stage) {
			s.model, s.opts.Reasoning, s.opts.MaxTokens = tc.model, "medium", 8192
			if s.api == "pi" && s.brokered { // which has no field for it
				s.opts.Reasoning = ""
			}
			m, req := s.serve(s.says("ok")), ask()
			body := s.sent(m, req)
			s.wantIn(body, tc.both)
			if strings.Contains(body, tc.direct) == s.brokered {
				s.Errorf("%s\nshould hold %s only when direct", body, tc.direct)
			}
			req.Summary = true
			s.wantNotIn(strings.ToLower(s.sent(m, req)), "adaptive", "4096", "medium")
		})
	}
}
