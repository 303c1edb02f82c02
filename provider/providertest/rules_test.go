package providertest_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/lode-agent/lode/provider/providertest"
)

// A script is a conversation with a double in its vendor's own JSON. Each of
// three replies adds a step, and a test then changes the fourth request.
type script struct {
	api, model string
	head, tail string // round the messages; head has MODEL
	step       string // N is its number; SIG, THOUGHT and ITEM are from the reply
	signature  string // a pattern that finds it in a reply
}

const (
	chatHead = `{"model":"MODEL","max_tokens":2000,"tools":[{"type":"function","function":{"name":"ls","description":"List."}}],` +
		`"messages":[{"role":"system","content":"Be brief."},{"role":"user","content":"hi"}`
	chatCall   = `"id":"cN","type":"function","function":{"name":"ls","arguments":"{}"}}]}`
	chatResult = `,{"role":"tool","tool_call_id":"cN","content":"outN"}`
)

var scripts = map[string]script{
	"messages": {
		api: "anthropic", model: "claude-opus-5-5", tail: `]}`, signature: `"signature":"([^"]+)"`,
		head: `{"model":"MODEL","max_tokens":2000,"thinking":{"type":"adaptive","display":"summarized"},"system":"Be brief.",` +
			`"tools":[{"name":"ls","description":"List."}],"messages":[{"role":"user","content":"hi"}`,
		step: `,{"role":"assistant","content":[{"type":"thinking","thinking":"Hm N.","signature":"SIG"},{"type":"tool_use","id":"cN","name":"ls","input":{}}]}` +
			`,{"role":"user","content":[{"type":"tool_result","tool_use_id":"cN","content":"outN"}]}`,
	},
	"pi": {
		api: "pi", model: "auto", tail: `]}}`, signature: `"contentSignature":"([^"]+)"`,
		head: `{"model":"MODEL","options":{"maxTokens":2000},"context":{"messages":[` +
			`{"role":"system","content":"Be brief.","toolsAdded":[{"name":"ls","description":"List."}]},{"role":"user","content":"hi"}`,
		step: `,{"role":"assistant","content":[{"type":"thinking","thinking":"Hm N.","thinkingSignature":"SIG"},{"type":"toolCall","id":"cN","name":"ls","arguments":{}}]}` +
			`,{"role":"toolResult","toolCallId":"cN","content":[{"type":"text","text":"outN"}]}`,
	},
	"openrouter": {
		api: "openai", model: "anthropic/claude-opus-5.5", head: chatHead, tail: `]}`, signature: `"signature":"([^"]+)"`,
		step: `,{"role":"assistant","reasoning_details":[{"type":"reasoning.text","text":"Hm N.","signature":"SIG"}],"tool_calls":[{` + chatCall + chatResult,
	},
	"chat": {api: "openai", model: "gpt-4.1", head: chatHead, tail: `]}`, step: `,{"role":"assistant","tool_calls":[{` + chatCall + chatResult},
	"chat gemini": {
		api: "openai", model: "gemini-3.8-flash", head: chatHead, tail: `]}`, signature: `"thought_signature":"([^"]+)"`,
		step: `,{"role":"assistant","tool_calls":[{"extra_content":{"google":{"thought_signature":"SIG"}},` + chatCall + chatResult,
	},
	"deepseek": {
		api: "openai", model: "deepseek-v4-pro", head: chatHead, tail: `]}`,
		step: `,{"role":"assistant","reasoning_content":"Hm N.","tool_calls":[{` + chatCall + chatResult,
	},
	"responses": {
		api: "responses", model: "gpt-6-sol", tail: `]}`, signature: `"encrypted_content":"([^"]+)"`,
		head: `{"model":"MODEL","max_output_tokens":2000,"store":false,"instructions":"Be brief.",` +
			`"tools":[{"type":"function","name":"ls","description":"List."}],"input":[{"role":"user","content":"hi"}`,
		step: `,{"type":"reasoning","id":"THOUGHT","summary":[],"encrypted_content":"SIG"}` +
			`,{"type":"function_call","id":"ITEM","call_id":"cN","name":"ls","arguments":"{}"},{"type":"function_call_output","call_id":"cN","output":"outN"}`,
	},
	"gemini": {
		api: "gemini", model: "gemini-3.8-flash", tail: `]}`, signature: `"thoughtSignature":"([^"]+)"`,
		head: `{"generationConfig":{"maxOutputTokens":2000},"systemInstruction":{"parts":[{"text":"Be brief."}]},` +
			`"tools":[{"functionDeclarations":[{"name":"ls","description":"List."}]}],"contents":[{"role":"user","parts":[{"text":"hi"}]}`,
		step: `,{"role":"model","parts":[{"thoughtSignature":"SIG","functionCall":{"id":"cN","name":"ls"}}]}` +
			`,{"role":"user","parts":[{"functionResponse":{"id":"cN","name":"ls","response":{"output":"outN"}}}]}`,
	},
}

// A session is a script that has been played up to its last request.
type session struct {
	script
	*providertest.Server
	key, body string
}

func play(t *testing.T, sc script) *session {
	t.Helper()
	n := 0
	s := &session{script: sc, key: "key", body: strings.Replace(sc.head, "MODEL", sc.model, 1)}
	s.Server = providertest.New(sc.api, providertest.Options{
		Key: "key", ContextWindow: 5000, OutputLimit: 4000,
		Answer: func(providertest.Conversation) providertest.Reply {
			n++
			return providertest.Reply{Reasoning: fmt.Sprintf("Hm %d.", n), Calls: []providertest.Call{{ID: fmt.Sprint("c", n), Name: "ls"}}}
		},
	})
	for range 3 {
		w := s.post(s.body + sc.tail)
		if w.Code != http.StatusOK {
			t.Fatal(w.Body)
		}
		find := func(pattern string) string {
			return append(regexp.MustCompile(cmp.Or(pattern, "()")).FindStringSubmatch(w.Body.String()), "", "")[1]
		}
		s.body += strings.NewReplacer(
			"N", fmt.Sprint(n), "SIG", find(sc.signature), "THOUGHT", find(`"(rs_\w+)`), "ITEM", find(`"(fc_\w+)`),
		).Replace(sc.step)
	}
	s.body += sc.tail
	return s
}

func (s *session) post(body string) *httptest.ResponseRecorder {
	path := map[string]string{"openai": "chat/completions", "responses": "responses", "gemini": "models/" + s.model + ":generateContent"}
	r := httptest.NewRequest(http.MethodPost, "/v1/"+cmp.Or(path[s.api], "messages"), strings.NewReader(body))
	r.Header = http.Header{
		"X-Api-Key": {s.key}, "X-Goog-Api-Key": {s.key}, "Authorization": {"Bearer " + s.key},
		"Anthropic-Version": {"2023-06-01"}, "Anthropic-Beta": {"thinking-binding-controls-2026-08-01"},
	}
	w := httptest.NewRecorder()
	s.ServeHTTP(w, r)
	return w
}

func (s *session) last() providertest.Request { return s.Requests()[len(s.Requests())-1] }

// edited returns the last request with a pattern replaced.
func (s *session) edited(t *testing.T, pattern, replacement string) string {
	t.Helper()
	re := regexp.MustCompile(pattern)
	if !re.MatchString(s.body) {
		t.Fatalf("%s is not in %s", pattern, s.body)
	}
	return re.ReplaceAllString(s.body, replacement)
}

func TestRules(t *testing.T) {
	const (
		all      = "messages,pi,openrouter,chat,chat gemini,deepseek,responses,gemini"
		claude   = "messages,pi,openrouter"
		geminis  = "gemini,chat gemini"
		bound    = "The block is bound to a different conversation"
		accepted = ""
		marked   = `{"type":"text","text":"a","cache_control":{"type":"ephemeral"}}`
	)
	const pixel = "R0lGODlhAQABAAAAACw=" // the start of a GIF
	block := func(mediaType, data string) string {
		return `{"type":"image","source":{"type":"base64","media_type":"image/` + mediaType + `","data":"` + data + `"}}`
	}
	const wide, tooWide = "R0lGODlh0QcBAAAAACw=", "R0lGODlhQR8BAAAAACw=" // 2,001 and 8,001 pixels
	thinking := func(steps string) string { return `\{[^{]*"Hm [` + steps + `]\."[^}]*\},?` }
	for _, tc := range []struct{ name, scripts, pattern, replacement, want string }{
		{"no change", all, `^`, "", accepted},
		{"other JSON for the same value", all, `"name":"ls","description":"List."`, `"description": "\u004cist.", "name":"ls"`, accepted},
		{"not JSON", all, `.$`, "", "not valid"},
		{"an unknown key", all, `^\{`, `{"surprise":1,`, "surprise"},
		{"too high a limit", all, `:2000\b`, ":4001", "4000"},
		{"too much input", "messages,pi", `out3`, strings.Repeat("word", 5000), "prompt is too long"},
		{"too much input", "responses", `out3`, strings.Repeat("word", 5000), "context_length_exceeded"},
		{"too much input", "gemini", `out3`, strings.Repeat("word", 5000), "exceeds the maximum number of tokens"},
		{"no room for the reply", "chat,openrouter", `out3`, strings.Repeat("word", 3000), "maximum context length"},
		{"no room for the reply", "messages,responses,gemini,pi", `out3`, strings.Repeat("word", 3000), accepted},
		{"no messages", "messages,chat", `"messages":.*`, `"messages":[]}`, "messages"},
		{"an unknown role", "messages,chat,pi,responses", `"user","content":"hi"`, `"robot","content":"hi"`, "robot"},

		{"a result of no call", claude, `(_id|CallId)":"c3"`, `$1":"c9"`, "unexpected `tool_use_id`"},
		{"a result of no call", "chat", `_id":"c3"`, `_id":"c9"`, "must be a response to a preceding message"},
		{"a result of no call", "responses", `"c3","output"`, `"c9","output"`, "No tool call found"},
		{"a result of no call", "gemini", `Response":\{"id":"c3"`, `Response":{"id":"c9"`, "immediately after a function call turn"},
		{"text before a result", "messages", `\{"type":"tool_result","tool_use_id":"c3"`, `{"type":"text","text":"a"},$0`, "without `tool_result`"},
		{"no result", "chat", `,\{"role":"tool","tool_call_id":"c2"[^}]*\}`, `,{"role":"user","content":"a"}`, "did not have response messages: c2"},
		{"no result", "responses", `,\{"type":"function_call_output","call_id":"c3"[^}]*\}`, "", "No tool output found"},
		{"no result", "gemini", `\{"functionResponse":\{"id":"c3"[^}]*\}\}\}`, `{"text":"a"}`, "number of function response parts"},
		{"one id twice", "messages", `"c3"`, `"c2"`, "must be unique"},
		{"an odd id", "messages", `"c3"`, `"c.3"`, "should match pattern"},

		{"an image", "messages", `"out3"`, `[` + block("gif", wide) + `]`, accepted},
		{"an image of another type", "messages", `"out3"`, `[` + block("png", pixel) + `]`, "does not match"},
		{"too wide an image", "messages", `"out3"`, `[` + block("gif", tooWide) + `]`, "8000 pixels"},
		{"many wide images", "messages", `"out3"`, `[` + strings.Repeat(block("gif", wide)+",", 20) + block("gif", pixel) + `]`, "2000 pixels"},
		{"an image in an error", "messages", `"out3"`, `[` + block("gif", pixel) + `],"is_error":true`, "must be type `text`"},
		{"another format's image", "chat,responses,pi", `"hi"`, `[` + block("gif", pixel) + `]`, "form of this API"},
		{"an image in a result", "chat", `"out3"`, `[{"type":"image_url","image_url":{"url":"data:image/gif;base64,` + pixel + `"}}]`, "role 'user'"},
		{"a GIF", "gemini", `\{"text":"hi"\}`, `{"inlineData":{"mimeType":"image/gif","data":"` + pixel + `"}}`, "Unsupported MIME type"},

		{"blank text", "messages,openrouter", `"hi"`, `" "`, "non-whitespace"},
		{"blank text", "gemini", `"hi"`, `""`, "must have a text parameter"},
		{"no content", "messages", `"hi"`, `[]`, "non-empty content"},
		{"no content", "chat", `"hi"`, `null`, "got null"},
		{"no content", "gemini", `\{"text":"hi"\}`, "", "must not be empty"},
		{"an empty error", "messages", `"out3"`, `"","is_error":true`, "cannot be empty"},

		{"another system prompt", claude, `brief`, "kind", bound},
		{"another tool", claude, `List`, "Show", bound},
		{"another message", claude, `out1`, "out", bound},
		{"another last result", claude, `out3`, "out", accepted},
		{"text before thinking", "messages,pi", thinking("3"), `{"type":"text","text":"a"},$0`, bound},
		{"a breakpoint", "messages,openrouter", `"hi"`, `[{"type":"text","text":"hi","cache_control":{"type":"ephemeral"}}]`, accepted},
		{"thinking left out between", claude, thinking("2"), "", bound},
		{"the oldest thinking left out", claude, thinking("1"), "", accepted},
		{"the newest thinking left out", claude, thinking("3"), "", accepted},
		{"all thinking left out", claude, thinking("123"), "", accepted},
		{"edited thinking", claude, `Hm 2`, "Ah", "in `thinking` block"},
		{"an edited signature", claude, `ignature":"`, "${0}x", "in `thinking` block"},
		{"thinking without its text", "messages", `"thinking":"Hm 1.",`, "", "Field required"},
		{"thinking at a message's end", "messages", `,\{"type":"tool_use","id":"c3"[^}]*\}\}`, "", "final block"},
		{"a budget", "messages", `"adaptive"`, `"enabled","budget_tokens":1024`, "thinking.type.enabled"},
		{"no thinking", "messages", `"adaptive"`, `"disabled"`, "thinking.type.disabled"},
		{"adaptive thinking in 4.5", "messages", `opus-5-5`, "sonnet-4-5-20250929", "adaptive thinking is not supported"},
		{"too high a budget", "messages", `5-5(.*)"adaptive"`, `4-5$1"enabled","budget_tokens":2000`, "must be greater than"},
		{"a temperature", "messages,openrouter,responses", `^\{`, `{"temperature":0.5,`, "temperature"},
		{"a temperature", "chat", `^\{`, `{"temperature":0.5,`, accepted},
		{"a forced tool", "messages", `^\{`, `{"tool_choice":{"type":"any"},`, "tool_choice"},
		{"a forced tool", "pi", `"maxTokens"`, `"toolChoice":"required",$0`, "tool_choice"},
		{"a forced tool in 5.0", "messages", `5-5"`, `5","tool_choice":{"type":"tool","name":"ls"}`, accepted},
		{"a prefill", "messages,openrouter", `\]\}$`, `,{"role":"assistant","content":"So"}]}`, "prefill"},
		{"four breakpoints", "messages,openrouter", `\]\}$`, `,{"role":"user","content":[` + strings.Repeat(marked+",", 3) + marked + `]}]}`, accepted},
		{"five breakpoints", "messages,openrouter", `\]\}$`, `,{"role":"user","content":[` + strings.Repeat(marked+",", 4) + marked + `]}]}`, "maximum of 4"},

		{"max_tokens for a reasoning model", "chat", `gpt-4.1`, "gpt-6-sol", "max_completion_tokens"},
		{"an effort for a model that cannot reason", "chat", `^\{`, `{"reasoning_effort":"low",`, "unsupported_parameter"},
		{"no reasoning", "deepseek", `"reasoning_content":"Hm 1.",`, "", "must be passed back"},
		{"empty reasoning", "deepseek", `Hm 1.`, "", accepted},

		{"an edited signature", "responses", `encrypted_content":"`, "${0}x", "invalid_encrypted_content"},
		{"reasoning by its id alone", "responses", `,"encrypted_content":"[^"]*"`, "", "not persisted"},
		{"reasoning before another item", "responses", `"fc_`, `"fc_x`, "required following item"},
		{"reasoning at the end", "responses", `,\{"type":"function_call","id":"\w+","call_id":"c3".*`, "]}", "required following item"},
		{"an item without its reasoning", "responses", `,\{"type":"reasoning"[^}]*\}`, "", "required 'reasoning' item"},
		{"neither reasoning nor ids", "responses", `,\{"type":"reasoning"[^}]*\}|"id":"fc_\w+",`, "", accepted},

		{"another system prompt", geminis, `brief`, "kind", accepted},
		{"an edited signature", geminis, `ignature":"`, "${0}x", "Corrupted thought signature"},
		{"no signature", geminis, `(ignature":")[^"]*(.*)`, "$1$2", "missing a thought_signature"},
		{"the placeholder", geminis, `(ignature":")[^"]*`, "${1}skip_thought_signature_validator", accepted},
		{"no signature in an earlier turn", "gemini", `(ignature":")[^"]*(.*)\]\}$`, `$1$2,{"role":"user","parts":[{"text":"a"}]}]}`, accepted},
	} {
		for name := range strings.SplitSeq(tc.scripts, ",") {
			t.Run(name+"/"+tc.name, func(t *testing.T) {
				s := play(t, scripts[name])
				w := s.post(s.edited(t, tc.pattern, tc.replacement))
				refused, body := s.last().Refusal != nil, w.Body.String()
				if refused != (tc.want != accepted) || refused != (w.Code != http.StatusOK) ||
					!strings.Contains(body, tc.want) || tc.want != bound && strings.Contains(body, bound) {
					t.Errorf("want %q, got %d %s", tc.want, w.Code, body)
				}
			})
		}
	}
}

func TestReasoningThatIsDroppedOrKeptWithoutAnError(t *testing.T) {
	for _, tc := range []struct {
		name, script, model, pattern, replacement string
		kept, dropped                             int
	}{
		{"another model", "messages", "", `opus(.*)brief`, "sonnet${1}kind", 0, 3},
		{"another model", "responses", "", `sol`, "luna", 0, 3},
		{"another prefix", "responses", "", `out1`, "out", 1, 2},
		{"drop_block", "messages", "", `("adaptive")(.*)out2`, `$1,"block_binding":{"prefix_mismatch_behavior":"drop_block"}${2}out`, 2, 1},
		{"a model that does not bind", "messages", "claude-opus-5", `brief`, "kind", 3, 0},
	} {
		t.Run(tc.script+"/"+tc.name, func(t *testing.T) {
			sc := scripts[tc.script]
			sc.model = cmp.Or(tc.model, sc.model)
			s := play(t, sc)
			s.post(s.edited(t, tc.pattern, tc.replacement))
			if got := s.last(); got.Refusal != nil || got.KeptReasoning != tc.kept || got.DroppedReasoning != tc.dropped {
				t.Errorf("kept %d, dropped %d, refusal %v", got.KeptReasoning, got.DroppedReasoning, got.Refusal)
			}
		})
	}
}

func TestInvalidatedSignaturesAndWrongKeysAreRefused(t *testing.T) {
	for name, sc := range scripts {
		t.Run(name, func(t *testing.T) {
			s := play(t, sc)
			s.InvalidateSignatures()
			if w := s.post(s.body); (w.Code == http.StatusBadRequest) != (sc.signature != "") {
				t.Errorf("after invalidation: %d %s", w.Code, w.Body)
			}
			s.key = "other"
			if w := s.post(s.body); w.Code == http.StatusOK || !strings.Contains(w.Body.String(), "key") {
				t.Errorf("with another key: %d %s", w.Code, w.Body)
			}
		})
	}
}
