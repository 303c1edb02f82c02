package liaisontest_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/lode-agent/lode/policy/liaison/liaisontest"
)

const radiusReply = `: hello
data: {"type":"start"}
data: {"type":"text_start","contentIndex":0}
data: {"type":"toolcall_start","contentIndex":1,"id":"t2","toolName":"ls"}
data: {"type":"text_delta","contentIndex":0,"delta":"Looking."}
data: {"type":"text_end","contentIndex":0,"content":"Looking."}
data: {"type":"toolcall_end","contentIndex":1,"toolCall":{"type":"toolCall","id":"t2","name":"ls","arguments":{}}}
data: {"type":"done","reason":"toolUse","usage":{"input":40,"output":9}}
data: [DONE]
`

// allowlists has, for a provider of each API, a payload that is allowed and
// edits of it: old text, new text and the reason for refusing it, if any.
var allowlists = map[string]struct {
	payload string
	edits   [][3]string
}{
	"anthropic": {`{"max_tokens":8192,"thinking":{"type":"adaptive"},"system":[{"type":"text","text":"s","cache_control":{"type":"ephemeral"}}],
		"tools":[{"name":"ls","input_schema":{"$defs":{},"anyOf":[{"$ref":"#/$defs/a"}]}}],"messages":[{"role":"user","content":"hi"},
		{"role":"assistant","content":[{"type":"thinking","thinking":"","signature":"S"},{"type":"tool_use","id":"t1","name":"ls","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"t1","content":"a"}]}]}`, [][3]string{
		{`8192`, `8192,"model":"m"`, "payload.model is not an allowed key"},
		{`8192`, `8192,"tools?":[]`, "not an allowed key"},
		{`8192`, `1,"max_tokens":1`, "repeats"},
		{`8192`, `128001`, "max_tokens is not an integer"},
		{`{"type":"adaptive"}`, `null`, "thinking is not an object"},
		{`"ephemeral"`, `"ephemeral","ttl":"1h"`, "ttl"},
		{`"$defs":{}`, `"$schema":""`, "$schema"},
		{`#/$defs/a`, `other.json`, "outside"},
		{`"tools":[`, `"tools":[{"name":"ls","input_schema":{}},`, "second time"},
		{`"tools":[{"name":"ls"`, `"tools":[{"name":"rm"`, "bound to the tools"},
		{`"name":"ls"`, `"name":"rm"`, "bound to the tools"},
		{`"input":{}`, `"input":{},"caller":{}`, "messages[1].content[1].caller"},
		{`"content":"a"`, `"content":[]`, "not a string"},
		{`"t1"`, `"t2"`, "no such call"},
		{`{"type":"tool_result","tool_use_id":"t1","content":"a"}`, ``, "has no result"},
		{`"assistant"`, `"user"`, `is "thinking"`},
		{`"messages":[`, `"messages":[` + strings.Repeat(`{"role":"user","content":""},`, 2046), "2048"},
	}},
	"mistral": {`{"tools":[{"type":"function","function":{"name":"ls","parameters":{},"strict":false}}],"messages":[{"role":"system","content":"s"},
		{"role":"assistant","content":null,"reasoning_content":"r","tool_calls":[{"id":"t1","type":"function","function":{"name":"ls","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"t1","content":"a"}]}`, [][3]string{
		{`"system"`, `"developer"`, "role"},
		{`"content":null,`, ``, "content is missing"},
		{`"content":"s"`, `"content":null`, "not a string"},
		{`false`, `true`, "only be false"},
		{`"{}"`, `""`, "not JSON"},
		{`"{}"`, `"[]"`, "not an object"},
		{`"a"}`, `"a","name":"ls"}`, "name is not an allowed key"},
		{`"a"}`, `"a"},{"role":"tool","tool_call_id":"t1","content":"a"}`, "no such call"},
		{`"a"}`, `"a"},{"role":"assistant","content":"","tool_calls":[{"id":"t1","type":"function","function":{"name":"ls","arguments":"{}"}}]}`, "repeats the call id"},
	}},
	"xai": {`{"store":false,"include":["reasoning.encrypted_content"],"tools":[{"type":"function","name":"ls","parameters":{}}],
		"input":[{"role":"assistant","content":[{"type":"output_text","text":"","annotations":[]}]},{"type":"reasoning","id":"r","summary":[],"encrypted_content":"E"},
		{"type":"function_call","id":"f","call_id":"t1","name":"ls","arguments":"{}"},{"type":"function_call_output","call_id":"t1","output":"a"}]}`, [][3]string{
		{`false`, `true`, "store"},
		{`reasoning.encrypted_content`, `logprobs`, "include"},
		{`"assistant"`, `"assistant","phase":"final"`, "phase"},
		{`"annotations":[]`, `"annotations":[{}]`, "only be []"},
		{`"summary":[],`, ``, "summary is missing"},
		{`"type":"reasoning"`, `"type":"item_reference"`, "type"},
		{`"t1"`, `"f"`, "no such call"},
	}},
	"gemini": {`{"systemInstruction":{"parts":[{"text":"s"}]},"generationConfig":{"thinkingConfig":{"thinkingBudget":-1}},
		"tools":[{"functionDeclarations":[{"name":"ls","parameters":{}}]}],"contents":[
		{"role":"model","parts":[{"functionCall":{"id":"t1","name":"ls","args":{}},"thoughtSignature":"S"}]},
		{"role":"user","parts":[{"functionResponse":{"name":"ls","id":"t1","response":{}}}]}]}`, [][3]string{
		{`"id":"t1",`, ``, ""},
		{`{"id":"t1",`, `{`, "no such call"},
		{`"ls","id"`, `"read","id"`, "the call was to"},
		{`]}]}`, `]},{"role":"model","parts":[{"functionCall":{"name":"ls","args":{}}},{"functionCall":{"name":"ls","args":{}}}]},
			{"role":"user","parts":[{"functionResponse":{"name":"ls","response":{}}}]}]}`, "2 calls"},
		{`,"args":{}`, ``, "args is missing"},
		{`"S"`, `"S","text":""`, "text is not an allowed key"},
		{`{"parts"`, `{"role":"user","parts"`, "systemInstruction.role"},
		{`"parameters"`, `"parametersJsonSchema"`, "parametersJsonSchema"},
	}},
	"radius": {`{"options":{"maxTokens":1,"sessionId":"s1"},"context":{"messages":[{"role":"system","content":"s","timestamp":0,"toolsAdded":[]},
		{"role":"assistant","api":"pi-messages","provider":"radius","model":"m","stopReason":"toolUse","timestamp":0,
		"usage":{"input":0,"output":0,"cacheRead":0,"cacheWrite":0,"totalTokens":0,"cost":{"input":0,"output":0,"cacheRead":0,"cacheWrite":0,"total":0}},
		"content":[{"type":"toolCall","id":"t1","name":"ls","arguments":{}}]},
		{"role":"toolResult","toolCallId":"t1","toolName":"ls","isError":false,"timestamp":0,"content":[{"type":"text","text":"a"}]}]}}`, [][3]string{
		{`"s1"`, `"s2"`, "sessionId"},
		{`"s1"`, `"s1","reasoning":"low"`, "reasoning"},
		{`,"toolsAdded":[]`, ``, "toolsAdded is missing"},
		{`"m"`, `"n"`, "model"},
		{`"timestamp":0,`, ``, "timestamp is missing"},
		{`"ls"`, `"read"`, "the call was to"},
	}},
}

func generate(b *liaisontest.Broker, provider, model, payload string) string {
	return envelope(b.Credentials(liaisontest.Grant{Provider: provider, Session: "s1", Tools: []string{"ls", "read"}}), "s1", model, payload)
}

func TestPayloadAllowlists(t *testing.T) {
	b := liaisontest.New(t, liaisontest.Options{})
	for provider, c := range allowlists {
		t.Run(provider, func(t *testing.T) {
			b.AddModel(provider, says(radiusReply))
			expect(t, b, generate(b, provider, "m", c.payload), "200", "")
			for _, e := range c.edits {
				outcome := capability
				if e[2] == "" {
					outcome = "200"
				}
				expect(t, b, generate(b, provider, "m", edit(t, c.payload, e[0], e[1])), outcome, e[2])
			}
		})
	}
}

func TestRadiusStreamsAreInspected(t *testing.T) {
	b := liaisontest.New(t, liaisontest.Options{})
	call := generate(b, "radius", "m", allowlists["radius"].payload)
	b.AddModel("radius", says(strings.ReplaceAll(radiusReply, "\n", "\r\n\r\n")))
	expect(t, b, call, "200", "[DONE]\r\n")
	for _, e := range [][3]string{
		{`: hello`, `id: 1`, "only comments"},
		{`: hello`, `data:`, "not JSON"},
		{`: hello`, strings.Repeat("\n", 65_536), "65536"},
		{`"start"`, `"error"`, "type"},
		{`"output":9`, `"output":9,"totalTokens":49`, "totalTokens"},
		{`"toolUse"`, `"toolUse","responseId":"r"`, "responseId"},
		{`"toolUse"`, `"stop"`, "reason"},
		{`"contentIndex":1,"id"`, `"contentIndex":0,"id"`, "second time"},
		{`text_delta`, `thinking_delta`, "not an open thinking block"},
		{`data: {"type":"text_end"`, `:`, "block is open"},
		{`"toolName":"ls"`, `"toolName":"rm"`, "bound to the tools"},
		{`"t2"`, `"t3"`, "toolCall.id"},
		{`[DONE]`, `{"type":"start"}`, "only [DONE]"},
		{`data: {"type":"done","reason":"toolUse","usage":{"input":40,"output":9}}` + "\ndata: [DONE]", ``, "no done event"},
	} {
		b.AddModel("radius", says(edit(t, radiusReply, e[0], e[1])))
		expect(t, b, call, resource, e[2])
	}
}

func TestUpstreamRequests(t *testing.T) {
	b := liaisontest.New(t, liaisontest.Options{})
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprintf(w, "%s %s %v", r.URL.Path, body, r.Header)
	})
	for _, c := range [][4]string{
		{"anthropic", "m", hello, `/v1/messages {"model":"m","messages":[]}`},
		{"openai", "gpt-5.1-codex", `{"input":""}`, `/v1/responses {"model":"gpt-5.1-codex","store":false,"input":""}`},
		{"openai", "gpt-4o", hello, "/v1/chat/completions"},
		{"openai", "gpt-oss-120b", hello, "Bearer " + liaisontest.UpstreamKey},
		{"github-copilot", "gpt-5-mini", hello, "/v1/chat/completions"},
		{"github-copilot", "claude-x", hello, "X-Initiator:[user]"},
		{"opencode", "gemini-3", `{"contents":[]}`, `/v1beta/models/gemini-3:generateContent {"contents":[]}`},
		{"opencode", "qwen3.8-max", hello, "/v1/chat/completions"},
		{"opencode-go", "qwen3.8-max", hello, "/v1/messages"},
		{"opencode-go", "m", hello, "X-Opencode-Session:[s1]"},
		{"fireworks", "accounts/a/models/m", hello, `"model":"accounts/a/models/m"`},
	} {
		b.AddModel(c[0], echo)
		expect(t, b, generate(b, c[0], c[1], c[2]), "200", c[3])
	}
	expect(t, b, generate(b, "opencode", "jev-1", hello), capability, "not a model")
	b.AddModel("groq", http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	expect(t, b, generate(b, "groq", "m", hello), "502 upstream_failed", "")
}
