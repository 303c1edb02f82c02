package providertest_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/providertest"
)

func serve(api string, opts providertest.Options) *session {
	return &session{script: script{api: api}, Server: providertest.New(api, opts)}
}

func says(reply providertest.Reply) providertest.Options {
	return providertest.Options{Answer: func(providertest.Conversation) providertest.Reply { return reply }}
}

func TestOtherRequestsAreNotFoundOrRecorded(t *testing.T) {
	double := providertest.New("anthropic", providertest.Options{})
	for method, path := range map[string]string{http.MethodGet: "/v1/messages", http.MethodPost: "/v1/responses"} {
		w := httptest.NewRecorder()
		double.ServeHTTP(w, httptest.NewRequest(method, path, nil))
		if w.Code != http.StatusNotFound || len(double.Requests()) > 0 {
			t.Errorf("%s %s: %d, and %d records", method, path, w.Code, len(double.Requests()))
		}
	}
}

func TestUsageFollowsEachVendorsCache(t *testing.T) {
	const marker = `,"cache_control":{"type":"ephemeral"}`
	for _, tc := range []struct {
		api, model, marker string
		first, second      provider.Usage
	}{
		{"anthropic", "claude-haiku-4-5", "", provider.Usage{Input: 10}, provider.Usage{Input: 13}},
		{"anthropic", "claude-haiku-4-5", marker, provider.Usage{CacheWrite: 10}, provider.Usage{CacheRead: 10, CacheWrite: 3}},
		{"openai", "anthropic/claude-haiku-4.5", "", provider.Usage{Input: 10}, provider.Usage{Input: 13}},
		{"openai", "anthropic/claude-haiku-4.5", marker, provider.Usage{CacheWrite: 10}, provider.Usage{CacheRead: 10, CacheWrite: 3}},
		{"openai", "gpt-4.1", "", provider.Usage{Input: 10}, provider.Usage{CacheRead: 10, Input: 3}},
	} {
		s := serve(tc.api, says(providertest.Reply{Text: "Yes."}))
		head := `{"model":"` + tc.model + `","max_tokens":99,"messages":[{"role":"user","content":[{"type":"text","text":"` + strings.Repeat("word", 10) + `"`
		s.post(head + tc.marker + `}]}]}`)
		s.post(head + `}]},{"role":"assistant","content":"Yes."},{"role":"user","content":[{"type":"text","text":"And now?"` + tc.marker + `}]}]}`)
		tc.first.Output, tc.second.Output = 1, 1
		got := s.Requests()
		if diff := cmp.Diff([]provider.Usage{tc.first, tc.second}, []provider.Usage{got[0].Usage, got[1].Usage}); diff != "" {
			t.Errorf("%s%s (-want +got):\n%s", tc.model, tc.marker, diff)
		}
		if got[1].InputBytes != 52 || got[1].RepeatedBytes != 40 {
			t.Errorf("%s%s: %d of %d bytes repeat", tc.model, tc.marker, got[1].RepeatedBytes, got[1].InputBytes)
		}
	}
}

func TestNothingRepeatsAfterAChange(t *testing.T) {
	s := play(t, scripts["chat"])
	s.post(s.edited(t, "List", "Show"))
	if got := s.last(); got.RepeatedBytes != 0 || got.Usage.CacheRead != 0 {
		t.Errorf("%d bytes repeat, and the usage is %+v", got.RepeatedBytes, got.Usage)
	}
}

var looks = providertest.Reply{Reasoning: "Hm.", Text: "Looking.", Calls: []providertest.Call{{ID: "c1", Name: "ls"}}}

func TestWhatClaudeShows(t *testing.T) {
	for _, tc := range []struct{ model, thinking, want string }{
		{"claude-opus-5-5", `{}`, "[{thinking  } {thinking  } {tool_use  }]"},
		{"claude-opus-5-5", `{"type":"adaptive","display":"summarized"}`, "[{thinking Hm. } {thinking Looking. } {tool_use  }]"},
		{"claude-opus-5-5", `{"type":"adaptive","display":"updates"}`, "[{thinking  } {thinking Looking. } {tool_use  }]"},
		{"claude-opus-5", `{}`, "[{thinking  } {text  Looking.} {tool_use  }]"},
		{"claude-opus-4-6", `{"type":"adaptive"}`, "[{thinking Hm. } {text  Looking.} {tool_use  }]"},
		{"claude-opus-4-6", `{}`, "[{text  Looking.} {tool_use  }]"},
	} {
		w := serve("anthropic", says(looks)).post(fmt.Sprintf(
			`{"model":%q,"max_tokens":99,"thinking":%s,"messages":[{"role":"user","content":"hi"}]}`, tc.model, tc.thinking))
		var reply struct {
			Content []struct{ Type, Thinking, Text string }
		}
		ok(t, json.Unmarshal(w.Body.Bytes(), &reply))
		if got := fmt.Sprint(reply.Content); got != tc.want {
			t.Errorf("%s %s: got %s", tc.model, tc.thinking, got)
		}
	}
}

func TestClaudeStopsAtTheEndOfItsWindow(t *testing.T) {
	opts := says(providertest.Reply{ThinkingTokens: 50, Text: "Yes."})
	opts.ContextWindow = 20
	s := serve("anthropic", opts)
	w := s.post(`{"model":"m","max_tokens":99,"messages":[{"role":"user","content":"hi"}]}`)
	if !strings.Contains(w.Body.String(), "model_context_window_exceeded") || s.last().Usage.Total() != 20 {
		t.Error(w.Body)
	}
}

func TestOpenRoutersFragmentsMustBeJoinedByIndex(t *testing.T) {
	type detail struct {
		Index           int
		Text, Signature string
	}
	const head = `{"model":"anthropic/claude-opus-5.5","stream":true,"messages":[{"role":"user","content":"hi"}`
	s := serve("openai", says(looks))
	var fragments []detail
	joined := make([]detail, 2)
	for line := range strings.Lines(s.post(head + `]}`).Body.String()) {
		var chunk struct {
			Choices []struct {
				Delta struct {
					Details []detail `json:"reasoning_details"`
				}
			}
		}
		if json.Unmarshal([]byte(strings.TrimPrefix(line, "data: ")), &chunk) == nil && len(chunk.Choices) > 0 {
			fragments = append(fragments, chunk.Choices[0].Delta.Details...)
		}
	}
	for _, f := range fragments {
		joined[f.Index].Text += f.Text
		joined[f.Index].Signature = f.Signature // which comes last
	}
	for want, details := range map[string][]detail{"Invalid `signature`": fragments, "cannot be modified": joined[:1], "[DONE]": joined} {
		data, err := json.Marshal(details)
		ok(t, err)
		w := s.post(head + `,{"role":"assistant","reasoning_details":` + string(data) + `,"tool_calls":[{` +
			strings.ReplaceAll(chatCall+chatResult, "N", "1") + `]}`)
		if !strings.Contains(w.Body.String(), want) {
			t.Errorf("want %s, got %s", want, w.Body)
		}
	}
}
