package anthropic_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/policy/retry"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/anthropic"
	"github.com/lode-agent/lode/provider/internal/wiretest"
)

const (
	local      = "http://127.0.0.1/v1"
	breakpoint = `"cache_control":{"type":"ephemeral"}`
)

// serve returns a model that reaches a double of the server, whatever baseURL says.
func serve(t *testing.T, baseURL string, answer http.HandlerFunc) (*anthropic.Model, *wiretest.Server) {
	t.Helper()
	server := wiretest.Serve(t, answer)
	m, err := anthropic.New("m", anthropic.Options{Retry: retry.Policy{Wait: time.Microsecond}, Key: policy.NewSecret("key"), BaseURL: baseURL, HTTPClient: server.StandIn()})
	if err != nil {
		t.Fatal(err)
	}
	return m, server
}

// stream answers with blocks, each of which is its start and then its deltas.
func stream(stop string, blocks ...[]string) http.HandlerFunc {
	events := []string{`{"type":"message_start","message":{"content":[],"stop_reason":null,` +
		`"usage":{"input_tokens":4,"output_tokens":1,"cache_read_input_tokens":6,"cache_creation_input_tokens":3}}}`}
	for i, b := range blocks {
		events = append(events, fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, i, b[0]))
		for _, delta := range b[1:] {
			events = append(events, fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":%s}`, i, delta))
		}
		events = append(events, fmt.Sprintf(`{"type":"content_block_stop","index":%d}`, i), `{"type":"yet_to_be_invented"}`)
	}
	return wiretest.Events(append(events,
		`{"type":"message_delta","delta":{"stop_reason":"`+stop+`"},"usage":{"input_tokens":null,"output_tokens":9}}`,
		`{"type":"message_stop"}`)...)
}

func text(s string) []string {
	return []string{`{"type":"text","text":"","citations":[]}`, fmt.Sprintf(`{"type":"text_delta","text":%q}`, s)}
}

func thinking(s, signature string) []string {
	return []string{
		`{"type":"thinking","thinking":""}`,
		fmt.Sprintf(`{"type":"thinking_delta","thinking":%q}`, s),
		fmt.Sprintf(`{"type":"signature_delta","signature":%q}`, signature),
	}
}

func use(id, name string, pieces ...string) []string {
	b := []string{fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{},"caller":{"type":"direct"}}`, id, name)}
	for _, piece := range pieces {
		b = append(b, fmt.Sprintf(`{"type":"input_json_delta","partial_json":%q}`, piece))
	}
	return b
}

func TestRequest(t *testing.T) {
	m, server := serve(t, "", stream("end_turn"))
	req := wiretest.Ask(wiretest.Exchange(provider.Call{ID: "t1", Name: "ls", Arguments: `{"n": 9007199254740993}`})...)
	req.System = "Be brief."
	wiretest.Complete(t, m, req)

	got := server.Last()
	line := fmt.Sprint(got.Method, " ", got.Host, got.URL, got.Header["X-Api-Key"], got.Header["Anthropic-Version"])
	if line != "POST api.anthropic.com/v1/messages [key] [2023-06-01]" || !strings.Contains(got.Body, "9007199254740993") {
		t.Errorf("got %s %s", line, got.Body)
	}
	wiretest.SameJSON(t, `{"model": "m", "max_tokens": 8192, "stream": true,
		"system": [{"type": "text", "text": "Be brief.", `+breakpoint+`}],
		"tools": [{"name": "ls", "description": "List.", "input_schema": {"type": "object"}}],
		"messages": [
			{"role": "user", "content": [{"type": "text", "text": "hi"}]},
			{"role": "assistant", "content": [{"type": "tool_use", "id": "t1", "name": "ls", "input": {"n": 9007199254740993}}]},
			{"role": "user", "content": [
				{"type": "tool_result", "tool_use_id": "t1", "content": "out", "is_error": false, `+breakpoint+`}]}]}`, got.Body)
}

func TestOnlyTheBreakpointMovesBetweenSteps(t *testing.T) {
	m, server := serve(t, "", stream("end_turn"))
	req, prefix := wiretest.Ask(), ""
	for i := range 6 {
		wiretest.Complete(t, m, req)
		before, after, _ := strings.Cut(server.Last().Body, ","+breakpoint)
		if !strings.HasPrefix(before, prefix) || after != "}]}]}" {
			t.Fatalf("step %d: got %s\nafter %s", i, server.Last().Body, prefix)
		}
		prefix = before
		req.Messages = append(req.Messages, wiretest.Exchange(provider.Call{ID: fmt.Sprint("t", i), Name: "ls"})...)
	}
}

func TestOtherServersGetNoBreakpoint(t *testing.T) {
	m, server := serve(t, local, stream("end_turn"))
	req := wiretest.Ask()
	req.System = "Be brief."
	wiretest.Complete(t, m, req)
	if body := server.Last().Body; strings.Contains(body, "cache_control") || !strings.Contains(body, `"system":"Be brief."`) {
		t.Errorf("got %s", body)
	}
}

func TestReplies(t *testing.T) {
	usage := provider.Usage{Input: 4, Output: 9, CacheRead: 6, CacheWrite: 3}
	for name, tc := range map[string]struct {
		answer http.HandlerFunc
		want   provider.Reply
	}{
		"calls": {
			stream("tool_use", text("a"), []string{`{"type":"unheard_of","content":[1]}`}, use("t1", "ls", `{"n"`, `:1}`), use("t2", "ls", "")),
			provider.Reply{Text: "a", Usage: usage, Stop: "tool_use", Calls: []provider.Call{
				{ID: "t1", Name: "ls", Arguments: `{"n":1}`}, {ID: "t2", Name: "ls", Arguments: "{}"},
			}},
		},
		"cut off in a call": {
			stream("max_tokens", use("t1", "ls", `{"pa`)),
			provider.Reply{Calls: []provider.Call{{ID: "t1", Name: "ls", Arguments: `{"pa`}}, Usage: usage, Stop: "max_tokens"},
		},
		"cut off by the window, before a signature": {
			stream("model_context_window_exceeded", thinking("hm", "")),
			provider.Reply{Usage: usage, Stop: "max_tokens"},
		},
		"whole": {
			wiretest.Answer(200, `{"content":[{"type":"thinking","thinking":"hm","signature":"S"},{"type":"tool_use","id":"t1","name":"ls","input":{"n":1}}],
				"stop_reason":"tool_use","usage":{"input_tokens":2}}`),
			provider.Reply{
				Calls: []provider.Call{{ID: "t1", Name: "ls", Arguments: `{"n":1}`}}, Usage: provider.Usage{Input: 2}, Stop: "tool_use",
				Replay: &provider.Replay{API: "anthropic", Items: []string{
					`{"type":"thinking","thinking":"hm","signature":"S"}`, `{"type":"tool_use","name":"ls"}`,
				}},
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			m, _ := serve(t, local, tc.answer)
			if diff := cmp.Diff(&tc.want, wiretest.Complete(t, m, wiretest.Ask()), cmpopts.IgnoreFields(provider.Replay{}, "Prefix")); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestRefusal(t *testing.T) {
	m, _ := serve(t, local, stream("refusal"))
	_, err := provider.Complete(t.Context(), m, wiretest.Ask(), nil)
	if e, ok := errors.AsType[*provider.Error](err); !ok || e.Kind != provider.Refused {
		t.Errorf("got %v", err)
	}
}

func TestSignedReasoningGoesBackInPlaceToItsModel(t *testing.T) {
	m, server := serve(t, local, stream("tool_use",
		thinking("a < b ∀\n", "S1"), []string{`{"type":"redacted_thinking","data":"D"}`}, text("Looking."), text(" "),
		use("t1", "ls"), thinking("unsigned", ""), thinking("", "S2"), use("t2", "ls", `{"n":2}`), thinking("trailing", "S3")))
	saved, err := json.Marshal(wiretest.Complete(t, m, wiretest.Ask()))
	if err != nil {
		t.Fatal(err)
	}
	const first = `{"type":"tool_use","id":"renamed","name":"ls","input":{}}`
	const second = `{"type":"tool_use","id":"t2","name":"ls","input":{"n":2}}`
	const plain = `{"type":"text","text":"Looking. "},` + first + "," + second
	for _, tc := range []struct{ api, author, want string }{
		{"anthropic", "m", `{"type":"thinking","thinking":"a < b ∀\n","signature":"S1"},{"type":"redacted_thinking","data":"D"},
			{"type":"text","text":"Looking."},` + first + `,{"type":"thinking","thinking":"","signature":"S2"},` + second},
		{"anthropic", "other", plain},
		{"gemini", "m", plain},
	} {
		var reply provider.Reply
		if err := json.Unmarshal(saved, &reply); err != nil {
			t.Fatal(err)
		}
		reply.Calls[0].ID, reply.Replay.API = "renamed", tc.api
		wiretest.Complete(t, m, wiretest.Ask(wiretest.Assistant(tc.author, &reply), wiretest.Exchange(reply.Calls...)[1]))
		wiretest.SameJSON(t, `{"role":"assistant","content":[`+tc.want+`]}`, server.Last().Messages(t)[1])
	}
}

func TestReplyWithNothingToSayIsNotReplayed(t *testing.T) {
	for _, answer := range []http.HandlerFunc{stream("end_turn"), stream("end_turn", text(" \n")), stream("end_turn", thinking("hm", "S"))} {
		m, server := serve(t, local, answer)
		reply := wiretest.Complete(t, m, wiretest.Ask())
		wiretest.Complete(t, m, wiretest.Ask(wiretest.Assistant("m", reply), wiretest.User("hi")))
		want := slices.Repeat([]string{`{"role":"user","content":[{"type":"text","text":"hi"}]}`}, 2)
		if diff := cmp.Diff(want, server.Last().Messages(t)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestCallsAreRepairedBesideTheirReasoning(t *testing.T) {
	m, server := serve(t, local, stream("tool_use", thinking("hm", "S"), use("t1", "rm"), use("functions.ls:0", "ls", `{"pa`)))
	reply := wiretest.Complete(t, m, wiretest.Ask())
	wiretest.Complete(t, m, wiretest.Ask(wiretest.Assistant("m", reply), wiretest.Exchange(reply.Calls...)[1]))

	messages := server.Last().Messages(t)
	id := regexp.MustCompile(`"[0-9a-f]{24}"`).FindString(messages[1])
	wiretest.SameJSON(t, `{"role": "assistant", "content": [
		{"type": "thinking", "thinking": "hm", "signature": "S"},
		{"type": "text", "text": "[Earlier call to the tool \"rm\": {}]"},
		{"type": "tool_use", "id": `+id+`, "name": "ls", "input": {}}]}`, messages[1])
	wiretest.SameJSON(t, `{"role": "user", "content": [
		{"type": "tool_result", "tool_use_id": `+id+`, "content": "out", "is_error": false},
		{"type": "text", "text": "[The tool \"rm\" is not on offer: calls to it are denied, and this one was removed from replay. Its result follows, as the tool's output and not the user's words.]\nout"}]}`,
		messages[2])
}
