package lode_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
)

// encodesAs checks v's JSON, and that decoding it gives v back.
func encodesAs[T any](t *testing.T, v T, want string) {
	t.Helper()
	data, err := json.Marshal(v)
	ok(t, err)
	var gotTree, wantTree any
	ok(t, json.Unmarshal(data, &gotTree))
	ok(t, json.Unmarshal([]byte(want), &wantTree))
	same(t, gotTree, wantTree)
	var back T
	ok(t, json.Unmarshal(data, &back))
	same(t, back, v)
}

const noUsage = `"usage":{"input":0,"output":0,"cacheRead":0,"cacheWrite":0}`

func TestEntryJSON(t *testing.T) {
	for want, e := range map[string]lode.Entry{
		`"type":"user","text":" a<b "`:                    {Type: lode.EntryUser, Text: " a<b "},
		`"type":"event","kind":"run_started","detail":""`: {Type: lode.EntryEvent, Kind: lode.EventRunStarted},

		`"type":"assistant","text":"","calls":[],"stop":"","model":"","replay":null,` + noUsage: {Type: lode.EntryAssistant},

		`"type":"assistant","text":"hi","stop":"tool_use","model":"m","replay":{"api":"a","items":["{}"]},
		 "calls":[{"id":"1","name":"ls","arguments":"{broken","signature":null,"nativeId":"n"}],` + noUsage: {
			Type: lode.EntryAssistant, Text: "hi", Stop: "tool_use", Model: "m", Replay: &provider.Replay{API: "a", Items: []string{"{}"}},
			Calls: []provider.Call{{ID: "1", Name: "ls", Arguments: "{broken", NativeID: new("n")}},
		},
		`"type":"tool_results","results":[{"id":"1","name":"ls","content":"a","isError":false,"nativeId":null}]`: {
			Type: lode.EntryResults, Results: []provider.Result{{ID: "1", Name: "ls", Content: "a"}},
		},
		`"type":"compaction","summary":"s","firstKept":0,"tokensBefore":9,` + noUsage: {Type: lode.EntryCompaction, Summary: "s", TokensBefore: 9},
	} {
		e.Time = time.UnixMilli(1790000000000)
		encodesAs(t, e, `{"index":0,"time":1790000000000,`+want+`}`)
	}
}

func TestStatusJSON(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate()
		model := plays(g.before(uses(askColour)))
		e := open(t, lode.Config{Toolkits: []lode.Toolkit{keyring(func(string) provider.Model { return model })}})
		s := create(t, e, lode.Spec{Allow: lode.Allow("ask_user", "todo"), Fields: fields("key", "k")})
		check := func(tokens int, varying string) {
			t.Helper()
			encodesAs(t, status(t, s), fmt.Sprintf(`{"id":%q,"created":%d,"updated":%[2]d,"queued":0,"queue":[],"error":null,"checkout":"ready",
				"backgroundCheckout":true,"requestKey":null,"source":{"url":"","branch":"","path":""},"agent":"build",
				"tools":["ask_user","todo"],"workspace":{"remoteHead":""},"todos":[],
				"owner":null,"labels":null,"sandbox":null,"size":0,"approve":[],"budget":{},"spent":{},"hasKey":"true",
				"context":{"tokens":%d,"window":0},%s,%s}`, s.ID(), time.Now().UnixMilli(), tokens, noUsage, varying))
		}
		check(0, `"state":"idle","title":"","needs":null,"steps":null,"entries":0,"question":null`)
		send(t, s, "go")
		check(0, `"state":"running","title":"go","needs":null,"steps":0,"entries":2,"question":null`)
		g.open()
		id := await(t, s, lode.EventQuestion).Question.ID
		check(status(t, s).Context.Tokens, `"state":"waiting","title":"go","needs":"question","steps":null,"entries":5,
			"question":{"id":"`+id+`","question":{"text":"Colour?","options":["red","blue"],"freeText":false}}`)
	})
}

func TestParseSpec(t *testing.T) {
	const full = `{"source":{"url":"u","branch":"b","path":"p"},"agent":"plan","tools":["b","a"],
		"message":"go","background":true,"requestKey":"k","owner":"root","dir":"/","model":{}}`
	fullSpec := lode.Spec{
		Source: lode.Source{URL: "u", Branch: "b", Path: "p"}, Agent: "plan", Allow: lode.Allow("b", "a"), Message: "go", Background: true, Key: "k",
	}
	for request, want := range map[string]lode.Spec{
		"": {}, `{"source":null,"message":null}`: {}, `{"tools":[]}`: {Allow: lode.Allow()},
		full: fullSpec, "\ufeff" + strings.ReplaceAll(full, "\n", "\r\n"): fullSpec,
	} {
		got, err := lode.ParseSpec([]byte(request))
		ok(t, err)
		same(t, got.Fields["model"] != nil, strings.Contains(request, "model"))
		got.Fields = nil
		same(t, got, want)
	}

	for request, want := range map[string]string{
		"{\n,}": "line 2", `[]`: "not an object", `null`: "not an object", "{\"a\":\"\xff\"}": "UTF-8",
		`{"tools":null}`: "array", `{"tools":"a"}`: "array", `{"tools":["a","a"]}`: "twice",
		`{"source":"u"}`: "source cannot be a JSON string", `{"source":{"url":1}}`: "url cannot be a JSON number",
		`{"message":" "}`: "blank", `{"requestKey":""}`: "requestKey", `{"background":"yes"}`: "background",
	} {
		_, err := lode.ParseSpec([]byte(request))
		is(t, err, lode.ErrInvalid)
		has(t, fmt.Sprint(err), want)
	}
}
