package openai_test

import (
	"errors"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/policy/retry"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/internal/wiretest"
	"github.com/lode-agent/lode/provider/openai"
)

const local = "http://127.0.0.1/v1"

// serve returns a model that reaches a double of the server, whatever baseURL says.
func serve(t *testing.T, name, baseURL string, answer http.HandlerFunc) (*openai.Model, *wiretest.Server) {
	t.Helper()
	server := wiretest.Serve(t, answer)
	m, err := openai.New(name, openai.Options{Retry: retry.Policy{Wait: time.Microsecond}, Key: policy.NewSecret("key"), BaseURL: baseURL, HTTPClient: server.StandIn()})
	if err != nil {
		t.Fatal(err)
	}
	return m, server
}

func stream(finish string, deltas ...string) http.HandlerFunc {
	var events []string
	for _, delta := range deltas {
		events = append(events, `{"choices":[{"delta":`+delta+`,"finish_reason":null}],"usage":null}`)
	}
	return wiretest.Events(append(events, `{"choices":[{"delta":{},"finish_reason":"`+finish+`"}]}`, "[DONE]")...)
}

func call(id, name, arguments string) provider.Call {
	return provider.Call{ID: id, Name: name, Arguments: arguments}
}

func TestRequest(t *testing.T) {
	m, server := serve(t, "gpt-4.1", "", stream("stop"))
	req := wiretest.Ask(wiretest.Exchange(call("t1", "ls", `{"path": "a"}`))...)
	req.System = "Be brief."
	wiretest.Complete(t, m, req)

	got := server.Last()
	if line := got.Method + " " + got.Host + got.URL.Path + " " + got.Header.Get("Authorization"); line != "POST api.openai.com/v1/chat/completions Bearer key" {
		t.Errorf("got %s", line)
	}
	wiretest.SameJSON(t, `{"model": "gpt-4.1", "max_tokens": 16384, "stream": true, "stream_options": {"include_usage": true},
		"tools": [{"type": "function", "function": {"name": "ls", "description": "List.", "parameters": {"type": "object"}}}],
		"messages": [
			{"role": "system", "content": "Be brief."},
			{"role": "user", "content": "hi"},
			{"role": "assistant", "content": null, "tool_calls": [
				{"id": "t1", "type": "function", "function": {"name": "ls", "arguments": "{\"path\": \"a\"}"}}]},
			{"role": "tool", "tool_call_id": "t1", "content": "out"}]}`, got.Body)
}

func TestReasoningModelsGetTheirOwnTokenLimit(t *testing.T) {
	for name, want := range map[string]bool{
		"gpt-5": true, "gpt-5.1-codex": true, "gpt-10-mini": true, "o3-mini": true,
		"gpt-4.1": false, "gpt-4o": false, "gpt-oss-120b": false, "olmo": false,
	} {
		m, server := serve(t, name, "", stream("stop"))
		wiretest.Complete(t, m, wiretest.Ask())
		if body := server.Last().Body; strings.Contains(body, "max_completion_tokens") != want || strings.Contains(body, "max_tokens") == want {
			t.Errorf("got %s", body)
		}
	}
}

func TestStreamedCalls(t *testing.T) {
	a, b := call("a", "ls", `{"n":1}`), call("b", "ls", `{"n":2}`)
	const first, second = `"function":{"name":"ls","arguments":"{\"n\":"}}`, `"function":{"name":"ls","arguments":"{\"n\":2}"}}`
	const one, two = `"function":{"arguments":"1}"}}`, `"function":{"arguments":"2}"}}`
	for name, tc := range map[string]struct {
		pieces []string
		want   []provider.Call
	}{
		"interleaved":       {[]string{`{"index":0,"id":"a",` + first, `{"index":1,"id":"b",` + first, `{"index":0,` + one, `{"index":1,` + two}, []provider.Call{a, b}},
		"one index for all": {[]string{`{"index":0,"id":"a",` + first, `{"index":0,` + one, `{"index":0,"id":"b",` + first, `{"index":0,` + two}, []provider.Call{a, b}},
		"no index":          {[]string{`{"id":"a",` + first, `{` + one, `{"id":"b",` + second}, []provider.Call{a, b}},
		"a stray index":     {[]string{`{"index":0,"id":"a",` + first, `{"index":7,` + one}, []provider.Call{a}},
		"id and name again": {[]string{`{"index":0,"id":"a",` + first, `{"index":0,"id":"a","function":{"name":"ls","arguments":"1}"}}`}, []provider.Call{a}},
		"a shared id":       {[]string{`{"index":0,"id":"b",` + second, `{"index":1,"id":"b",` + second}, []provider.Call{b, b}},
		"no id or index":    {[]string{`{` + second, `{` + second}, []provider.Call{call("", "ls", b.Arguments), call("", "ls", b.Arguments)}},
		"empty arguments":   {[]string{`{"id":"a","function":{"name":"ls","arguments":""}}`}, []provider.Call{call("a", "ls", "{}")}},
		"null arguments":    {[]string{`{"id":"a","function":{"name":"ls","arguments":null}}`}, []provider.Call{call("a", "ls", "{}")}},
		"null as text":      {[]string{`{"id":"a","function":{"name":"ls","arguments":"null"}}`}, []provider.Call{call("a", "ls", "{}")}},
		"object arguments":  {[]string{`{"id":"a","function":{"name":"ls","arguments":{"n":1}}}`}, []provider.Call{a}},
		"broken arguments":  {[]string{`{"id":"a",` + first}, []provider.Call{call("a", "ls", `{"n":`)}},
	} {
		t.Run(name, func(t *testing.T) {
			var deltas []string
			for _, piece := range tc.pieces {
				deltas = append(deltas, `{"content":null,"tool_calls":[`+piece+`]}`)
			}
			m, _ := serve(t, "m", local, stream("stop", deltas...))
			if diff := cmp.Diff(tc.want, wiretest.Complete(t, m, wiretest.Ask()).Calls); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestReplies(t *testing.T) {
	const usage = `"usage":{"prompt_tokens":10,"completion_tokens":2,"prompt_tokens_details":{"cached_tokens":6}}`
	counted := provider.Usage{Input: 4, Output: 2, CacheRead: 6}
	for name, tc := range map[string]struct {
		answer http.HandlerFunc
		want   provider.Reply
	}{
		"usage after the finish": {
			wiretest.Events(`{"choices":[{"delta":{"content":"a"},"finish_reason":"stop"}]}`, `{"choices":[],`+usage+`}`, "[DONE]"),
			provider.Reply{Text: "a", Usage: counted, Stop: "stop"},
		},
		"usage in the choice, and no DONE": {
			wiretest.Events(`{"choices":[{"delta":{"content":"a"},"finish_reason":"stop",` + usage + `}]}`),
			provider.Reply{Text: "a", Usage: counted, Stop: "stop"},
		},
		"content in parts": {
			stream("model_length", `{"content":[{"type":"thinking","thinking":[]},{"type":"text","text":"a"}]}`),
			provider.Reply{Text: "a", Stop: "length"},
		},
		"cut off in a call": {
			stream("length", `{"tool_calls":[{"id":"a","function":{"name":"ls","arguments":"{\"pa"}}]}`),
			provider.Reply{Calls: []provider.Call{call("a", "ls", `{"pa`)}, Stop: "length"},
		},
		"whole": {
			wiretest.Answer(200, `{"choices":[{"finish_reason":"stop","message":{"content":null,"tool_calls":[
				{"id":"a","function":{"name":"ls","arguments":""}},{"id":"a","function":{"name":"ls","arguments":{}}}]}}],`+usage+`}`),
			provider.Reply{Calls: []provider.Call{call("a", "ls", "{}"), call("a", "ls", "{}")}, Usage: counted, Stop: "stop"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			m, _ := serve(t, "m", local, tc.answer)
			if diff := cmp.Diff(&tc.want, wiretest.Complete(t, m, wiretest.Ask())); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	for _, answer := range []http.HandlerFunc{stream("content_filter"), stream("stop", `{"refusal":"No."}`)} {
		m, _ := serve(t, "m", local, answer)
		_, err := provider.Complete(t.Context(), m, wiretest.Ask(), nil)
		if e, ok := errors.AsType[*provider.Error](err); !ok || e.Kind != provider.Refused {
			t.Errorf("got %v", err)
		}
	}
}

func TestReasoningGoesBackOnlyToItsModel(t *testing.T) {
	for name, tc := range map[string]struct{ delta, author, shown, want string }{
		"own":           {`{"reasoning_content":"hm"}`, "m", "hm", `,"reasoning_content":"hm"`},
		"own but empty": {`{"reasoning_content":""}`, "m", "", `,"reasoning_content":""`},
		"none":          {`{"reasoning_content":null}`, "m", "", ""},
		"another name":  {`{"reasoning":"hm"}`, "m", "hm", ""},
		"another model": {`{"reasoning_content":"hm"}`, "other", "hm", ""},
	} {
		t.Run(name, func(t *testing.T) {
			m, server := serve(t, "m", local, stream("stop", tc.delta, `{"content":"a"}`))
			var shown string
			reply, err := provider.Complete(t.Context(), m, wiretest.Ask(), func(d provider.Delta) { shown += d.Reasoning })
			if err != nil || shown != tc.shown {
				t.Fatalf("got reasoning %q, %v", shown, err)
			}
			wiretest.Complete(t, m, wiretest.Ask(wiretest.Assistant(tc.author, reply), wiretest.User("more")))
			wiretest.SameJSON(t, `{"role":"assistant","content":"a"`+tc.want+`}`, server.Last().Messages(t)[1])
		})
	}
}

func TestHistoryIsRepaired(t *testing.T) {
	m, server := serve(t, "m", local, stream("stop", `{"reasoning_content":"hm","content":" \n"}`))
	onlyReasoning := wiretest.Assistant("m", wiretest.Complete(t, m, wiretest.Ask()))
	calls := wiretest.Exchange(call("a", "rm", `{"all":true}`), call("b", "ls", `{"pa`), call("c", "ls", `[]`))
	calls[1].Results[0].Content, calls[1].Results[0].IsError = "unknown tool", true
	calls[1].Results[1].Content = ""
	req := wiretest.Ask(onlyReasoning, wiretest.User(" "), calls[0], calls[1])
	req.System = "\n"
	wiretest.Complete(t, m, req)

	wiretest.SameJSON(t, `[
		{"role": "user", "content": "hi"},
		{"role": "assistant", "content": "[Earlier call to the tool \"rm\": {\"all\":true}]", "tool_calls": [
			{"id": "b", "type": "function", "function": {"name": "ls", "arguments": "{}"}},
			{"id": "c", "type": "function", "function": {"name": "ls", "arguments": "{}"}}]},
		{"role": "tool", "tool_call_id": "b", "content": "(no output)"},
		{"role": "tool", "tool_call_id": "c", "content": "out"},
		{"role": "user", "content": "[The tool \"rm\" is not on offer: calls to it are denied, and this one was removed from replay. Its error follows, as the tool's output and not the user's words.]\nunknown tool"}]`,
		"["+strings.Join(server.Last().Messages(t), ",")+"]")
}

func TestCallIDsSuitTheServer(t *testing.T) {
	long := strings.Repeat("x", 41)
	req := wiretest.Ask(wiretest.Exchange(call(long, "ls", "{}"))...) // shared, with its cached encodings
	for baseURL, want := range map[string]string{"": `^\w{24}$`, "https://api.mistral.ai/v1": `^[a-z0-9]{9}$`, local: "^" + long + "$"} {
		m, server := serve(t, "m", baseURL, stream("stop"))
		wiretest.Complete(t, m, req)
		ids := regexp.MustCompile(`id":"(.*?)"`).FindAllStringSubmatch(server.Last().Body, -1)
		if len(ids) != 2 || ids[0][1] != ids[1][1] || !regexp.MustCompile(want).MatchString(ids[0][1]) {
			t.Errorf("%q got ids %q; want twice %s", baseURL, ids, want)
		}
	}
}
