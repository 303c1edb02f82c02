package scenario

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/catalog"
	"github.com/lode-agent/lode/provider/internal/wiretest"
)

func direct(t *testing.T, api, model string) *stage {
	s := &stage{T: t, format: formatOf(api)}
	s.model = model
	return s
}

func atGateway(t *testing.T, api, model string) *stage {
	s := direct(t, api, model)
	s.opts.BaseURL = "https://gate.example/v1"
	return s
}

const claudeRefuses = "{\"error\":{\"type\":\"invalid_request_error\",\"message\":\"messages.1.content.0: Invalid `signature` in `thinking` block\"}}"

func TestARefusedSignatureIsLeftOutOnceAndForAll(t *testing.T) {
	for api, refusal := range map[string]string{
		"anthropic": claudeRefuses,
		"pi":        fmt.Sprintf(`{"error":{"message":"Provider returned error","metadata":{"raw":%q}}}`, claudeRefuses),
		"responses": `{"error":{"code":"invalid_encrypted_content","message":"No."}}`,
		"gemini":    `{"error":{"code":400,"message":"Corrupted thought signature."}}`,
	} {
		onBothRoutes(t, formatOf(api), func(s *stage) {
			refuses := wiretest.Answer(400, refusal)
			m := s.serve(s.fixture(), refuses, s.says("ok"), s.says("ok"), refuses)
			req := ask(s.answered(s.model, wiretest.Complete(s, m, ask()))...)
			rescued := wiretest.Complete(s, m, req)
			s.wantIn(s.server.Requests()[1].Body, wiretest.FixtureSignature)
			s.wantNotIn(s.server.Last().Body, wiretest.FixtureSignature)

			req.Messages = append(req.Messages, s.answered(s.model, rescued)[0], wiretest.User("on"))
			s.wantNotIn(s.sent(s.restart(), req), wiretest.FixtureSignature)
			s.wantError(m, req, provider.BadRequest) // with nothing more to leave out
			s.wantAttempts(5)
		})
	}
}

func TestReasoningThatRecordsNoPrefixIsNotRisked(t *testing.T) {
	s := direct(t, "anthropic", "claude-sonnet-5-5")
	m := s.serve(s.fixture())
	reply := wiretest.Complete(t, m, ask())
	s.wantIn(s.sent(m, ask(s.answered(s.model, reply)...)), wiretest.FixtureSignature)
	reply.Replay.Prefix = "" // as older sessions have it
	s.wantNotIn(s.sent(m, ask(s.answered(s.model, reply)...)), wiretest.FixtureSignature)
}

func chunk(delta string) string { return `{"choices":[{"delta":` + delta + `}]}` }

func TestWhatAChatServerSignsGoesBack(t *testing.T) {
	const (
		extra     = `"extra_content":{"google":{"thought_signature":"G"}}`
		encrypted = `{"data":"E","id":"c","index":1,"type":"reasoning.encrypted"}`
	)
	s := atGateway(t, "openai", "house-model")
	m := s.serve(wiretest.Events(
		chunk(`{"reasoning_details":[{"type":"reasoning.text","text":"One ","index":0,"signature":null}]}`),
		chunk(`{"reasoning_details":[{"type":"reasoning.text","text":"thought.","index":0}]}`),
		chunk(`{"reasoning_details":[{"type":"reasoning.text","signature":"S","index":0},`+encrypted+`]}`),
		chunk(`{"tool_calls":[{"id":"c","function":{"name":"ls","arguments":"{}"},`+extra+`}]}`),
		`{"choices":[{"finish_reason":"tool_calls"}]}`))
	req := ask(s.answered(s.model, wiretest.Complete(t, m, ask()))...)
	s.wantIn(s.sent(m, req), extra, `"reasoning_details":[{"index":0,"signature":"S","text":"One thought.","type":"reasoning.text"},`+encrypted+`]`)

	req.System = "Another prompt."
	body := s.sent(m, req)
	s.wantNotIn(body, "reasoning_details")
	s.wantIn(body, "skip_thought_signature_validator")
}

func TestAChatStreamWithNoFinishReason(t *testing.T) {
	for _, tc := range []struct {
		usage, stop string
		attempts    int
	}{
		{`{"prompt_tokens":5,"completion_tokens":1}`, "stop", 1},
		{`{"prompt_tokens":5,"completion_tokens":8192}`, "length", 1},
		{`null`, "stop", 2},
	} {
		s := atGateway(t, "openai", "m")
		reply := wiretest.Complete(t, s.serve(wiretest.Events(chunk(`{"content":"Hi"}`), `{"choices":[],"usage":`+tc.usage+`}`, "[DONE]")), ask())
		if s.wantAttempts(tc.attempts); reply.Text != "Hi" || reply.Stop != tc.stop {
			t.Errorf("%s: got %+v", tc.usage, reply)
		}
	}
}

func TestReasoningInTagsIsNotTheAnswer(t *testing.T) {
	for content, want := range map[string][2]string{
		"<think>musing</think>Hi":              {"musing", "Hi"},
		"\n<thinking>a < b</thinking>\n\nHi\n": {"a < b", "Hi\n"},
		"<think></think>Use <think> tags.":     {"", "Use <think> tags."},
		"Use <think>x</think>.":                {"", "Use <think>x</think>."},
		"<th":                                  {"", "<th"},
		"<think> is a tag.":                    {" is a tag.", "<think> is a tag."},
	} {
		for size := 1; size <= len(content); size++ {
			var events []string
			for at := 0; at < len(content); at += size {
				events = append(events, chunk(fmt.Sprintf(`{"content":%q}`, content[at:min(at+size, len(content))])))
			}
			s := atGateway(t, "openai", "m")
			var shown [2]string
			reply, err := provider.Complete(t.Context(), s.serve(wiretest.Events(append(events, `{"choices":[{"finish_reason":"stop"}]}`)...)), ask(),
				func(d provider.Delta) { shown = [2]string{shown[0] + d.Reasoning, shown[1] + d.Text} })
			if s.ok(err); shown != want || reply.Text != want[1] {
				t.Errorf("%q in pieces of %d: shown as %q, with the text %q", content, size, shown, reply.Text)
			}
		}
	}
	everywhere(t, func(s *stage) {
		if reply := wiretest.Complete(s, s.serve(s.ends("<think>and so on", s.cutOff)), ask()); reply.Text != "" {
			s.Errorf("got %q", reply.Text)
		}
	})
}

func TestReasoningWhoseOpeningTagWasInTheTemplate(t *testing.T) {
	for _, tc := range []struct{ model, content, want string }{
		{"m", "musing\n</think>\n\nHi", "Hi"},
		{"m", "musing.</think>Hi", "Hi"},
		{"m", "End it with </think> there.", ""},
		{"m", "```\n</think>\n```", ""},
		{"m", "So:\n<think>\n</think>\n", ""},
		{"claude-opus-5-5", "The line is:\n</think>\n", ""},
	} {
		for _, at := range []int{0, 3} {
			s := atGateway(t, "openai", tc.model)
			piece := func(text string) string { return chunk(fmt.Sprintf(`{"content":%q}`, text)) }
			model := s.serve(wiretest.Events(piece(tc.content[:at]), piece(tc.content[at:]), `{"choices":[{"finish_reason":"stop"}]}`))
			want := tc.want
			if want == "" {
				want = tc.content
			}
			if reply := wiretest.Complete(s, model, ask()); reply.Text != want {
				t.Errorf("%q from %s: got %q", tc.content, tc.model, reply.Text)
			}
		}
	}
}

func TestGeminiContinuesAndRetries(t *testing.T) {
	piece := func(text, end string) string {
		return fmt.Sprintf(`{"candidates":[{"content":{"parts":[{"text":%q}]},%s}],"usageMetadata":{"promptTokenCount":100,"candidatesTokenCount":7}}`, text, end)
	}
	unfinished := wiretest.Events(piece("Half, ", `"finishReason":"CONTINUATION","continuationToken":"VA=="`))
	s := direct(t, "gemini", "gemini-4-argon")
	reply := wiretest.Complete(t, s.serve(
		wiretest.Events(piece("void", `"finishReason":"MALFORMED_RESPONSE"`)), unfinished, wiretest.Events(piece("and the rest.", `"finishReason":"STOP"`))), ask())
	want := &provider.Reply{Text: "Half, and the rest.", Stop: "STOP", Usage: provider.Usage{Input: 100, Output: 14}, Overhead: provider.Usage{Input: 200, Output: 7}}
	if diff := cmp.Diff(want, reply); diff != "" {
		t.Error(diff)
	}
	sent := s.server.Requests()
	wiretest.SameJSON(t, strings.TrimSuffix(sent[1].Body, "}")+`,"continuationToken":"VA=="}`, sent[2].Body)

	// A token that leads nowhere, or that the broker cannot carry, makes it a reply that was cut off.
	onBothRoutes(t, formatOf("gemini"), func(s *stage) {
		if reply := wiretest.Complete(s, s.serve(wiretest.Answer(200, piece("Half", `"finishReason":"CONTINUATION","continuationToken":"VA=="`))), ask()); !reply.CutOff() {
			s.Errorf("got %+v", reply)
		}
	})
}

func TestClaudeIsCachedBehindAGateway(t *testing.T) {
	for _, api := range []string{"anthropic", "openai"} {
		for model, want := range map[string]int{"claude-opus-5-5": 2, "anthropic/claude-sonnet-5.5": 2, "eu.anthropic.claude-opus-5": 2, "qwen3": 0} {
			s := atGateway(t, api, model)
			body := s.sent(s.serve(s.says("ok")), ask(wiretest.Exchange(provider.Call{ID: "c", Name: "ls"})...))
			if got := strings.Count(body, `"cache_control":{"type":"ephemeral"}`); got != want {
				t.Errorf("%d breakpoints in %s", got, body)
			}
		}
	}
}

func TestWhatClaudeSaysBetweenCallsIsShown(t *testing.T) {
	s := direct(t, "anthropic", "claude-opus-5-5")
	reply := wiretest.Complete(t, s.serve(wiretest.Answer(200, `{"stop_reason":"tool_use","content":[
		{"type":"thinking","thinking":"Hm.","signature":"A"},{"type":"thinking","thinking":"I will look.","signature":"B"},
		{"type":"tool_use","id":"c","name":"ls","input":{}}]}`)), ask())
	if reply.Commentary != "I will look." || reply.Text != "" {
		t.Errorf("got %+v", reply)
	}
	s.wantIn(s.server.Last().Body, `"thinking":{"type":"adaptive","display":"summarized"}`)
}

func TestSettingsReachTheServer(t *testing.T) {
	for _, tc := range []struct{ api, model, level, reasoning, required, named string }{
		{"anthropic", "claude-opus-4-6", "max", `"effort":"max"`, `"tool_choice":{"type":"any"}`, `"tool_choice":{"type":"tool","name":"ls"}`},
		{"openai", "m", "xhigh", `"reasoning_effort":"xhigh"`, `"tool_choice":"required"`, `"tool_choice":{"type":"function","function":{"name":"ls"}}`},
		{"responses", "gpt-6-luna", "max", `"effort":"max"`, `"tool_choice":"required"`, `"tool_choice":{"type":"function","name":"ls"}`},
		{"gemini", "gemini-3.6-flash", "minimal", `"thinkingLevel":"MINIMAL"`, `{"mode":"ANY"}`, `{"mode":"ANY","allowedFunctionNames":["ls"]}`},
		{"pi", "auto", "xhigh", `"reasoning":"xhigh"`, `"toolChoice":"required"`, `"toolChoice":{"type":"function","function":{"name":"ls"}}`},
	} {
		s := direct(t, tc.api, tc.model)
		s.opts = provider.Options{Reasoning: tc.level, Temperature: new(0.0), ToolChoice: provider.ToolsRequired, BaseURL: "https://gate.example/v1?api-version=2"}
		m, req := s.serve(s.says("ok")), ask()
		s.wantIn(s.sent(m, req), tc.reasoning, `"temperature":0`, tc.required)
		s.wantIn(s.server.Last().URL.RawQuery, "api-version=2")
		req.ToolChoice = provider.MustCall("ls")
		s.wantIn(s.sent(m, req), tc.named)
		req.ToolChoice = provider.MustCall("rm")
		s.wantError(m, req, provider.BadRequest, "not on offer")
		req.Tools = nil
		s.wantNotIn(s.sent(m, req), "hoice", "ANY")
	}
}

func TestASettingThatWouldBeIgnoredIsAnError(t *testing.T) {
	brokered := &stage{T: t, format: formatOf("pi"), brokered: true}
	brokered.serve(brokered.says("ok"))
	broker := brokered.opts.Broker
	for _, tc := range []struct {
		api, model string
		opts       provider.Options
		says       string
	}{
		{"openai", "gpt-4o", provider.Options{Reasoning: "low"}, "no levels of reasoning"},
		{"anthropic", "claude-opus-4-6", provider.Options{Reasoning: "xhigh"}, "low, medium, high, max"},
		{"anthropic", "m", provider.Options{Reasoning: "low", MaxTokens: 1000}, "no room for reasoning"},
		{"gemini", "m", provider.Options{Reasoning: "max"}, "no level of reasoning"},
		{"anthropic", "claude-opus-5-5", provider.Options{Reasoning: "max", Broker: broker}, "broker"},
		{"openai", "m", provider.Options{ToolChoice: provider.ToolsRequired, Broker: broker}, "choice of tools"},
		{"pi", "auto", provider.Options{Reasoning: "low", Broker: broker}, "broker"},
		{"pi", "auto", provider.Options{Temperature: new(1.0), Broker: broker}, "broker"},
	} {
		tc.opts.Key = policy.NewSecret("key")
		_, err := catalog.New(tc.api, tc.model, tc.opts)
		brokered.wantIn(fmt.Sprint(err), tc.says)
	}
}

func TestARefusedReplyReportsItsUsage(t *testing.T) {
	s := direct(t, "anthropic", "m")
	_, err := provider.Complete(t.Context(), s.serve(wiretest.Answer(200, `{"stop_reason":"refusal","usage":{"input_tokens":9}}`)), ask(), nil)
	if e, ok := errors.AsType[*provider.Error](err); !ok || e.Usage.Input != 9 {
		t.Errorf("got %#v", err)
	}
}

func TestUsersMessagesAreJoinedForATemplateThatInsists(t *testing.T) {
	s := atGateway(t, "openai", "m")
	m := s.serve(wiretest.Answer(500, `{"error":{"message":"Conversation roles must alternate user/assistant/user/assistant/..."}}`), s.says("ok"))
	for range 2 {
		s.wantIn(s.sent(m, ask(wiretest.User("again"))), `"hi\n\nagain"`)
	}
	s.wantAttempts(3)
}
