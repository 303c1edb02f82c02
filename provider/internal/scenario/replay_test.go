package scenario

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/wiretest"
)

// replays are the fixtures as they go back, with their results.
var replays = map[string]string{
	"anthropic": `[{"role":"assistant","content":[
		{"type":"thinking","thinking":"Two folders.","signature":"c2lnbmVk+/8="},
		{"type":"redacted_thinking","data":"cmVkYWN0ZWQ="},
		{"type":"text","text":"Looking."},
		{"type":"tool_use","id":"call_1","name":"ls","input":{"path":"a<b"}},
		{"type":"tool_use","id":"call_2","name":"ls","input":{"depth":9007199254740993}}]},
	{"role":"user","content":[
		{"type":"tool_result","tool_use_id":"call_1","content":"out","is_error":false},
		{"type":"tool_result","tool_use_id":"call_2","content":"out","is_error":false,"cache_control":{"type":"ephemeral"}}]}]`,

	"openai": `[{"role":"assistant","content":"Looking.","reasoning_content":"Two folders.","tool_calls":[
		{"id":"call_1","type":"function","function":{"name":"ls","arguments":"{\"path\":\"a<b\"}"}},
		{"id":"call_2","type":"function","function":{"name":"ls","arguments":"{\"depth\":9007199254740993}"}}]},
	{"role":"tool","tool_call_id":"call_1","content":"out"},
	{"role":"tool","tool_call_id":"call_2","content":"out"}]`,

	"responses": `[{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"Two folders."}],"encrypted_content":"c2lnbmVk+/8="},
	{"type":"message","id":"msg_1","role":"assistant","status":"completed","phase":"commentary",
		"content":[{"type":"output_text","text":"Looking.","annotations":[]}]},
	{"type":"function_call","id":"fc_1","call_id":"call_1","name":"ls","arguments":"{\"path\":\"a<b\"}"},
	{"type":"function_call","id":"fc_2","call_id":"call_2","name":"ls","arguments":"{\"depth\":9007199254740993}"},
	{"type":"function_call_output","call_id":"call_1","output":"out"},
	{"type":"function_call_output","call_id":"call_2","output":"out"}]`,

	"gemini": `[{"role":"model","parts":[{"text":"Looking."},
		{"functionCall":{"id":"call_1","name":"ls","args":{"path":"a<b"}},"thoughtSignature":"c2lnbmVk+/8="},
		{"functionCall":{"id":"call_2","name":"ls","args":{"depth":9007199254740993}}}]},
	{"role":"user","parts":[
		{"functionResponse":{"id":"call_1","name":"ls","response":{"content":"out","isError":false}}},
		{"functionResponse":{"id":"call_2","name":"ls","response":{"content":"out","isError":false}}}]}]`,

	"pi": `[{"role":"assistant","timestamp":0,"api":"pi-messages","provider":"radius","model":"auto","stopReason":"toolUse",
		"usage":{"input":0,"output":0,"cacheRead":0,"cacheWrite":0,"totalTokens":0,
			"cost":{"input":0,"output":0,"cacheRead":0,"cacheWrite":0,"total":0}},
		"content":[{"type":"thinking","thinking":"Two folders.","thinkingSignature":"c2lnbmVk+/8="},{"type":"text","text":"Looking."},
			{"type":"toolCall","id":"call_1","name":"ls","arguments":{"path":"a<b"}},
			{"type":"toolCall","id":"call_2","name":"ls","arguments":{"depth":9007199254740993}}]},
	{"role":"toolResult","timestamp":0,"toolCallId":"call_1","toolName":"ls","isError":false,"content":[{"type":"text","text":"out"}]},
	{"role":"toolResult","timestamp":0,"toolCallId":"call_2","toolName":"ls","isError":false,"content":[{"type":"text","text":"out"}]}]`,
}

func TestReasoningGoesBackExactlyAfterARestart(t *testing.T) {
	everywhere(t, func(s *stage) {
		reply := wiretest.Complete(s, s.serve(s.fixture()), ask())
		body, want := s.sent(s.restart(), ask(s.answered(s.model, reply)...)), replays[s.api]
		if s.brokered {
			want = strings.ReplaceAll(want, `"phase":"commentary",`, "")
		}
		wiretest.SameJSON(s, want, s.turns(body))
		s.wantIn(body, "9007199254740993")
	})
}

func TestReasoningReachesNoOtherModel(t *testing.T) {
	for _, author := range formats {
		direct := &stage{T: t, format: author}
		reply := wiretest.Complete(t, direct.serve(direct.fixture()), ask())
		reply.Calls[0].ID = "functions.ls:0"
		t.Run("from "+author.api, func(t *testing.T) {
			everywhere(t, func(s *stage) {
				model := s.model // in another API, even the same name is another model
				if s.api == author.api {
					model = "other"
				}
				body := s.sent(s.serve(s.says("ok")), ask(s.answered(model, reply)...))
				s.wantIn(body, "Looking.", "call_2")
				s.wantNotIn(body, wiretest.FixtureSignature, wiretest.FixtureReasoning, "fc_1")
				if s.api != "openai" && s.api != "pi" {
					s.wantNotIn(body, "functions.ls:0")
				}
				if s.api == "gemini" && strings.Count(body, "skip_thought_signature_validator") != 1 {
					s.Errorf("want a placeholder on the first call alone: %s", body)
				}
			})
		})
	}
}

func TestMistralGetsIDsOfNineCharacters(t *testing.T) {
	onBothRoutes(t, formatOf("openai"), func(s *stage) {
		s.provider, s.opts.BaseURL = "mistral", "https://api.mistral.ai/v1"
		body := s.sent(s.serve(s.says("ok")), ask(wiretest.Exchange(provider.Call{ID: "functions.ls:0", Name: "ls"})...))
		if ids := regexp.MustCompile(`id":"([A-Za-z0-9]{9})"`).FindAllStringSubmatch(body, -1); len(ids) != 2 || ids[0][1] != ids[1][1] {
			s.Errorf("want one id on the call and its result: %s", body)
		}
	})
}

func TestSignedTurnWhoseToolWasRemoved(t *testing.T) {
	everywhere(t, func(s *stage) {
		m := s.serve(s.fixture(), s.says("ok"))
		req := ask(s.answered(s.model, wiretest.Complete(s, m, ask()))...)
		req.Tools = nil
		body := s.sent(m, req)
		s.wantIn(body, "Looking.", "Earlier call", "removed from replay")
		s.wantNotIn(body, "call_1", "rs_1")
	})
}

func TestNativeItemsAreFittedToTheServer(t *testing.T) {
	const (
		encrypted = `{"type":"reasoning","id":"rs_1","summary":null,"content":[{"type":"reasoning_text","text":"t"}],"encrypted_content":"E"}`
		bare      = `{"type":"reasoning","id":"rs_0","summary":[]}`
		call      = `{"type":"function_call","id":"fc_1","call_id":"c","name":"ls","arguments":"{}","namespace":"n"}`
		kept      = `{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"E"},`
		answer    = `"call_id":"c","name":"ls","arguments":"{}"},{"type":"function_call_output","call_id":"c","output":"out"}]`
	)
	for _, tc := range []struct {
		api   string
		items []string
		want  string
	}{
		{"responses", []string{encrypted, call, encrypted}, `[` + kept + `{"type":"function_call","id":"fc_1",` + answer},
		{"responses", []string{bare, encrypted, call}, `[` + kept + `{"type":"function_call",` + answer},
		{"responses", []string{"broken"}, `[{"type":"function_call",` + answer},
		{"gemini", []string{`{"text":"t","thought":true}`, `{"functionCall":{"name":"ls"},"thoughtSignature":"S"}`, `{"thoughtSignature":"T"}`},
			`[{"role":"model","parts":[{"functionCall":{"id":"c","name":"ls","args":{}},"thoughtSignature":"S"},{"text":"","thoughtSignature":"T"}]},
			{"role":"user","parts":[{"functionResponse":{"id":"c","name":"ls","response":{"content":"out","isError":false}}}]}]`},
		{"anthropic", []string{`{"type":"thinking","thinking":"unsigned"}`, `{"type":"thinking","thinking":"","signature":"S"}`, `{"type":"tool_use","name":"ls","caller":{}}`},
			`[{"role":"assistant","content":[{"type":"thinking","thinking":"","signature":"S"},{"type":"tool_use","id":"c","name":"ls","input":{}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","content":"out","is_error":false,"cache_control":{"type":"ephemeral"}}]}]`},
		{"openai", []string{`{"reasoning_content":""}`},
			`[{"role":"assistant","content":null,"reasoning_content":"","tool_calls":[{"id":"c","type":"function","function":{"name":"ls","arguments":"{}"}}]},
			{"role":"tool","tool_call_id":"c","content":"out"}]`},
	} {
		onBothRoutes(t, formatOf(tc.api), func(s *stage) {
			m := s.serve(s.fixture())
			replay := &provider.Replay{API: s.api, Items: tc.items, Prefix: wiretest.Complete(s, m, ask()).Replay.Prefix}
			reply := &provider.Reply{Calls: []provider.Call{{ID: "c", Name: "ls"}}, Replay: replay}
			wiretest.SameJSON(s, tc.want, s.turns(s.sent(m, ask(s.answered(s.model, reply)...))))

			reply.Calls = nil // as if it had ended after its reasoning
			wiretest.SameJSON(s, "[]", s.turns(s.sent(m, ask(s.answered(s.model, reply)...))))
		})
	}
}

func TestEncryptedReasoningIsAlwaysAskedFor(t *testing.T) {
	onBothRoutes(t, formatOf("responses"), func(s *stage) {
		s.wantIn(s.sent(s.serve(s.says("ok")), ask()), `"include":["reasoning.encrypted_content"]`, `"store":false`, `"strict":false`)
	})
}

func TestSchemaForGemini(t *testing.T) {
	const reflected = `{"$schema":"https://json-schema.org/draft/2020-12/schema","$ref":"#/$defs/Args","$defs":{
		"Args":{"type":"object","additionalProperties":false,"required":["const"],"properties":{
			"const":{"const":"x"},"additionalProperties":{"type":["integer","null"],"enum":[1,2]},"any":true,
			"tree":{"$ref":"#/$defs/Tree","description":"d"}}},
		"Tree":{"type":"object","additionalProperties":false,"properties":{"kids":{"type":"array","items":{"$ref":"#/$defs/Tree"}}}}}}`
	onBothRoutes(t, formatOf("gemini"), func(s *stage) {
		want := `"parametersJsonSchema":{"type":"object","additionalProperties":false,"required":["const"],"properties":{
			"const":{"const":"x"},"additionalProperties":{"type":["integer","null"],"enum":[1,2]},"any":true,
			"tree":{"description":"d","type":"object","additionalProperties":false,"properties":{"kids":{"type":"array","items":{"type":"object"}}}}}}`
		if s.brokered {
			want = `"parameters":{"type":"object","required":["const"],"properties":{
				"const":{"type":"string","enum":["x"]},"additionalProperties":{"type":"integer","nullable":true},"any":{},
				"tree":{"description":"d","type":"object","properties":{"kids":{"type":"array","items":{"type":"object"}}}}}}`
		}
		m, req := s.serve(s.says("ok")), ask()
		req.Tools[0].Schema = json.RawMessage(reflected)
		var body struct{ Tools json.RawMessage }
		s.ok(json.Unmarshal([]byte(s.sent(m, req)), &body))
		wiretest.SameJSON(s, `[{"functionDeclarations":[{"name":"ls","description":"List.",`+want+`}]}]`, string(body.Tools))
		if string(req.Tools[0].Schema) != reflected {
			s.Error("the tool's own schema was changed")
		}

		req.Tools[0].Schema = json.RawMessage(`{"properties":{"a":{"$ref":"#/$defs/Missing"}}}`)
		s.wantError(m, req, provider.BadRequest, "tool ls", "#/$defs/Missing")

		doubling := `{"type":"string"}`
		for depth := 40; depth > 0; depth-- {
			ref := `{"$ref":"#` + strings.Repeat("/$defs/a", depth) + `"}`
			doubling = `{"anyOf":[` + ref + `,` + ref + `],"$defs":{"a":` + doubling + `}}`
		}
		req.Tools[0].Schema = json.RawMessage(doubling)
		s.wantError(m, req, provider.BadRequest, "more than 1000 references")
	})
}

func TestGeminisOwnFailures(t *testing.T) {
	onBothRoutes(t, formatOf("gemini"), func(s *stage) {
		m := s.serve(
			wiretest.Answer(429, `{"error":{"code":429,"message":"You exceeded your current quota","details":[{"retryDelay":"0.001s"}]}}`),
			s.ends("", `"MALFORMED_FUNCTION_CALL"`),
			wiretest.Answer(200, `{"promptFeedback":{"blockReason":"BLOCKLIST"}}`),
			wiretest.Answer(400, `{"error":{"code":400,"message":"API key not valid","details":[{"reason":"API_KEY_INVALID"}]}}`),
		)
		s.wantError(m, ask(), provider.Refused, "BLOCKLIST")
		s.wantError(m, ask(), provider.Unauthorized)
		s.wantAttempts(4)
	})
}

func TestPiStreamWithAllThatAGatewayMayAdd(t *testing.T) {
	s := &stage{T: t, format: formatOf("pi")}
	const done = `{"type":"done","reason":"stop","responseModel":"x","usage":{"input":1,"output":2,"totalTokens":3,"cost":{"total":0.5}}}`
	m := s.serve(wiretest.Events(`{"type":"text_start","contentIndex":0}`, done), wiretest.Events(
		`{"type":"text_start","contentIndex":0}`, `{"type":"text_delta","contentIndex":0,"delta":"draft"}`, `{"type":"text_start","contentIndex":1}`,
		`{"type":"text_end","contentIndex":1,"content":"two"}`, `{"type":"text_end","contentIndex":0,"content":"one","contentSignature":"S"}`, done))
	reply := wiretest.Complete(t, m, ask())
	if reply.Text != "one\ntwo" || reply.Usage.Total() != 3 || reply.Stop != "end_turn" {
		t.Errorf("got %+v", reply)
	}
	s.wantAttempts(2) // the first left a block open
	s.wantIn(s.sent(m, ask(s.answered(s.model, reply)...)), `[{"type":"text","text":"one","textSignature":"S"},{"type":"text","text":"two"}]`)
}
