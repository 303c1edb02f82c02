package wire_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/wiretest"
)

// replying makes h answer in each API, with these counts of tokens.
func (h *host) replying(input, output int) *host {
	for route, reply := range map[string]string{
		"messages":         `{"content":[{"type":"text","text":"hi"}],"stop_reason":"end_turn","usage":{"input_tokens":%d,"output_tokens":%d}}`,
		"chat/completions": `{"choices":[{"message":{"content":"hi"},"finish_reason":"stop"}],"usage":{"prompt_tokens":%d,"completion_tokens":%d}}`,
		"responses": `{"status":"completed","output":[{"type":"message","content":[{"type":"output_text","text":"hi"}]}],` +
			`"usage":{"input_tokens":%d,"output_tokens":%d}}`,
	} {
		h.routes["POST /v1/"+route] = wiretest.Answer(200, fmt.Sprintf(reply, input, output))
	}
	return h
}

func TestSettingsAreHonouredOrRefused(t *testing.T) {
	llama := func() *host { return answering("GET /v1/models", llamaList) }
	plain := func() *host { return ollama(ollamaPlain) }
	thinking := func() *host { return ollama(`"capabilities":["completion","thinking"]`) }
	const both = `"tools":[{"name":"ls"},{"name":"cat"}]`
	for i, tc := range []struct {
		host      func() *host
		api       string
		choice    provider.ToolChoice
		reasoning string
		least     bool
		sent      string // or else
		refusal   string
	}{
		{host: llama, api: "anthropic", choice: provider.MustCall("cat"), sent: `"tools":[{"name":"cat"}],"tool_choice":{"type":"any"}`},
		{host: llama, api: "responses", choice: provider.MustCall("cat"), sent: `"tools":[{"name":"cat"}],"tool_choice":"required"`},
		{host: llama, api: "anthropic", choice: provider.ToolsNone},
		{host: llama, api: "anthropic", reasoning: "low", sent: both + `,"thinking":{"type":"enabled","budget_tokens":1024}`},
		{host: llama, api: "anthropic", reasoning: "none", refusal: "llama.cpp ignores"},
		{host: llama, api: "responses", reasoning: "none", sent: both + `,"chat_template_kwargs":{"enable_thinking":false,"reasoning_effort":"none"}`},
		{host: llama, api: "openai", choice: provider.ToolsNone, reasoning: "high",
			sent: `"chat_template_kwargs":{"enable_thinking":true,"reasoning_effort":"high"}`},

		{host: plain, api: "openai", choice: provider.ToolsRequired, refusal: "Ollama cannot make"},
		{host: plain, api: "anthropic", choice: provider.MustCall("cat"), refusal: "Ollama cannot make"},
		{host: plain, api: "responses", choice: provider.ToolsNone},
		{host: plain, api: "anthropic", reasoning: "low", refusal: "does not reason"},
		{host: plain, api: "anthropic", least: true, sent: both},
		{host: thinking, api: "anthropic", reasoning: "high", sent: both + `,"output_config":{"effort":"high"}`},
		{host: thinking, api: "anthropic", reasoning: "none", sent: both + `,"thinking":{"type":"disabled"}`},
		{host: thinking, api: "anthropic", reasoning: "xhigh", refusal: "use one of"},

		{host: func() *host { return answering() }, api: "anthropic", choice: provider.ToolsNone, sent: both + `,"tool_choice":{"type":"none"}`},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			h := tc.host().replying(10, 1)
			m := modelAt(t, h, tc.api, "m", provider.Options{Reasoning: tc.reasoning})
			m.Discover(t.Context())
			req := wiretest.Ask()
			req.Tools, req.ToolChoice, req.LeastReasoning = []provider.Tool{{Name: "ls"}, {Name: "cat"}}, tc.choice, tc.least
			_, err := provider.Complete(t.Context(), m, req, nil)
			if tc.refusal != "" {
				_ = outcome{err: err}.wantError(t, provider.BadRequest, 0, tc.refusal)
				return
			}
			var sent struct {
				Tools []struct {
					Name string `json:"name"`
				} `json:"tools,omitempty"`
				Choice   json.RawMessage `json:"tool_choice,omitempty"`
				Thinking json.RawMessage `json:"thinking,omitempty"`
				Output   json.RawMessage `json:"output_config,omitempty"`
				Template json.RawMessage `json:"chat_template_kwargs,omitempty"`
			}
			if err != nil || json.Unmarshal([]byte(h.body), &sent) != nil {
				t.Fatalf("sent %s: %v", h.body, err)
			}
			settings, _ := json.Marshal(sent)
			wiretest.SameJSON(t, "{"+tc.sent+"}", string(settings))
		})
	}
}

func TestPromptThatOllamaCutIsAFullContext(t *testing.T) {
	for _, api := range []string{"anthropic", "openai", "responses"} {
		h := ollama(ollamaPlain).replying(4095, 1)
		m := modelAt(t, h, api, "m", provider.Options{})
		m.Discover(t.Context())
		ask(t.Context(), m).wantText(t, "hi", 0)
		h.replying(4096, 1)
		_ = ask(t.Context(), m).wantError(t, provider.ContextFull, 0, "4096", "OLLAMA_CONTEXT_LENGTH")
	}
}

func TestCompletedReplyAtItsLimitIsCutOff(t *testing.T) {
	for output, want := range map[int]bool{39: false, 40: true} {
		m := modelAt(t, answering().replying(10, output), "responses", "m", provider.Options{MaxTokens: 40})
		if got := wiretest.Complete(t, m, wiretest.Ask()).CutOff(); got != want {
			t.Errorf("after %d tokens of 40, CutOff is %t", output, got)
		}
	}
}
