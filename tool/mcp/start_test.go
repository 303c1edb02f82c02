package mcp_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/tool/mcp"
)

func TestABadServerIsLeftOutAndNamed(t *testing.T) {
	t.Parallel()
	const key = "sk-0123456789abcdef"
	cut := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer cut.Close()
	servers, err := mcp.ReadConfig(strings.NewReader(fmt.Sprintf(`{"mcpServers": {
		"unset": {"command": "${GONE}"}, "sse": {"type": "sse", "url": %[1]q}, "missing": {"command": "no-such-program"},
		"cut": {"url": "%[1]s/mcp?key=literal-secret"},
		"echoes": {"command": "sh", "args": ["-c", "echo bad key ${KEY} >&2; exit 1"]}}}`, cut.URL)), []string{"KEY=" + key})
	if err != nil {
		t.Fatal(err)
	}
	hanging := double{HangsAt: "server/discover"}.server()
	hanging.StartTimeout = 200 * time.Millisecond
	servers["hangs"], servers["empty"] = hanging, mcp.Server{}
	for name, d := range map[string]double{
		"sound":      {Tools: oneTool},
		"undeclared": {Tools: oneTool, Capabilities: "null"},
		"dies":       {DiesSaying: "no database"},
		"resources":  {Capabilities: `{"resources":{}}`},
		"prompts":    {Capabilities: `{"prompts":{}}`, Protocol: newest},
		"unlisted":   {},
		"huge":       {Tools: strings.Repeat(oneTool+",", 500) + oneTool},
		"ancient":    {Tools: oneTool, Protocol: "1999-01-01"},
	} {
		servers[name] = d.server()
	}
	client := connect(t, servers, mcp.Options{})

	want := map[string]string{
		"unset": "GONE", "sse": "streamable", "missing": "no-such-program", "cut": cut.URL, "echoes": "bad key [redacted]",
		"hangs": "no answer within 200ms", "empty": "needs either", "dies": "no database", "resources": "offers no tools",
		"prompts": "offers no tools", "unlisted": "no such method", "huge": "more than 500", "ancient": "1999-01-01",
	}
	for _, w := range client.Warnings() {
		t.Log(w)
		if cause, ok := want[w.Server]; !ok || !strings.Contains(w.Text, cause) || strings.Contains(w.Text, "literal-secret") {
			t.Errorf("got %v, want %q", w, cause)
		}
		delete(want, w.Server)
	}
	if len(want) > 0 || len(client.Tools()) != 2 {
		t.Fatalf("there are %d tools, and no warnings of %v", len(client.Tools()), want)
	}
	for _, sound := range client.Tools() {
		works(t, sound, "")
	}
}

func TestConnectFailsIfItsContextEnds(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := mcp.Connect(ctx, map[string]mcp.Server{"s": double{HangsAt: "tools/list"}.server()}, mcp.Options{})
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestStrayOutputIsSkipped(t *testing.T) {
	t.Parallel()
	for noise, warnings := range map[string]int{
		"Server v1 ready\n": 1, "\x1b[32mloading... ": 1, "{\"level\":\"info\"}\n": 1, "[INFO] {\n42\n\"\n\xff\n": 1, "\ufeff": 0, "\n\n": 0,
		`got {"jsonrpc":"2.0","id":1,"method":"ping"}` + "\n": 1,
	} {
		client := connect(t, map[string]mcp.Server{"s": double{Tools: oneTool, Noise: noise}.server()}, mcp.Options{})
		if len(client.Tools()) != 1 || len(client.Warnings()) != warnings {
			t.Fatalf("%q: %d tools, and the warnings %v", noise, len(client.Tools()), client.Warnings())
		}
		works(t, client.Tools()[0], "")
	}
}

func TestSchemasAreMendedOrTheirToolsLeftOut(t *testing.T) {
	t.Parallel()
	const anyObject = `{"properties":{},"type":"object"}`
	cases := []struct{ given, want string }{
		{`{}`, anyObject},
		{`true`, anyObject},
		{`null`, anyObject},
		{`{"type":["null","object"],"properties":null,"required":null}`, anyObject},
		{`{"properties":{"type":{"pattern":"(?!a)","maximum":9007199254740993,"default":null}}}`,
			`{"properties":{"type":{"default":null,"maximum":9007199254740993,"pattern":"(?!a)"}},"type":"object"}`},
		{`{"properties":{"a":{"$ref":"#"},"$ref":{"const":{"$ref":"data"}}}}`,
			`{"properties":{"$ref":{"const":{"$ref":"data"}},"a":{"$ref":"#"}},"type":"object"}`},
		{`{"$ref":"#/$defs/a~1b","$defs":{"a/b":{"properties":{"n":true}}}}`,
			`{"$defs":{"a/b":{"properties":{"n":true}}},"properties":{"n":true},"type":"object"}`},
		{`{"oneOf":[{"properties":{"k":{"const":1}}},{"properties":{"k":{"const":2}}}]}`,
			`{"description":"The arguments must also match: {\"oneOf\":[{\"properties\":{\"k\":{\"const\":1}}},{\"properties\":{\"k\":{\"const\":2}}}]}",` +
				`"properties":{"k":{"anyOf":[{"const":1},{"const":2}]}},"type":"object"}`},
		{`{"properties":{"a":{"type":"array"}}}`, `{"properties":{"a":{"items":{},"type":"array"}},"type":"object"}`},
		{`false`, "not that of an object"},
		{`[]`, "not that of an object"},
		{`"object"`, "not that of an object"},
		{`{"type":"string"}`, `the type "string"`},
		{`{"type":{}}`, `the type {}`},
		{`{"$ref":"#/$defs/gone"}`, "#/$defs/gone"},
		{`{"properties":{"a":{"items":{"$ref":"other.json"}}}}`, "other.json"},
		{`{"properties":[]}`, `"properties" that is not valid`},
		{`{"properties":{"a":"string"}}`, "in place of a schema"},
		{`{"properties":{"a":{"type":"str"}}}`, `"str"`},
		{`{"properties":{"a":{"required":true}}}`, `"required" that is not valid`},
	}
	var listed []string
	for i, c := range cases {
		listed = append(listed, fmt.Sprintf(`{"name":"%d","inputSchema":%s}`, i, c.given))
	}
	client := connect(t, map[string]mcp.Server{"s": double{Tools: strings.Join(listed, ",")}.server()}, mcp.Options{})
	got := map[string]string{}
	for _, offered := range client.Tools() {
		got[offered.Name()] = string(offered.Schema())
	}
	for _, w := range client.Warnings() {
		got["s__"+w.Tool] = w.Text
	}
	for i, c := range cases {
		if got := got[fmt.Sprint("s__", i)]; got != c.want && (c.want[0] == '{' || !strings.Contains(got, "left out") || !strings.Contains(got, c.want)) {
			t.Errorf("%s:\n got %s\nwant %s", c.given, got, c.want)
		}
	}
}

func TestDefinitionsDoNotDependOnTheServersOrder(t *testing.T) {
	t.Parallel()
	listed := []string{
		`{"name":"b__c"}`, `{"name":"twice","description":"one"}`, `{"name":"twice","description":"two"}`,
		`{"name":"x.y"}`, `{"name":"x y"}`, `{"name":"` + strings.Repeat("n", 80) + `"}`,
		`null`, `{"name":7}`, `{"name":"d","description":{}}`, `{"name":"hint","annotations":{"readOnlyHint":"yes"}}`,
	}
	want := []string{
		"a__b__c: b__c", "a__hint: hint", "a__nnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnnn_b2d52af0: " + strings.Repeat("n", 80),
		"a__twice: one", "a__x_y_bdf8ee60: x y", "a__x_y_237bc3ee: x.y",
		`MCP server "a": the tool "" is left out: it has no name`,
		`MCP server "a": the tool "" is left out: it has no name`,
		`MCP server "a": the tool "d" is left out: its description is not text`,
		`MCP server "a": the tool "twice" is left out: another tool is already named a__twice`,
		`MCP server "a__b": the tool "c" is left out: another tool is already named a__b__c`,
	}
	for range 2 {
		slices.Reverse(listed)
		client := connect(t, map[string]mcp.Server{
			"a": double{Tools: strings.Join(listed, ",")}.server(), "a__b": double{Tools: `{"name":"c"}`}.server(),
		}, mcp.Options{})
		var got []string
		for _, offered := range client.Tools() {
			works(t, offered, "")
			got = append(got, offered.Name()+": "+offered.Description())
		}
		for _, w := range client.Warnings() {
			got = append(got, w.String())
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}

func TestASessionOutlivesAToolThatItNames(t *testing.T) {
	t.Parallel()
	offered, dir, id := only(t, double{Tools: oneTool}.server(), mcp.Options{}), t.TempDir(), ""
	for _, tools := range [][]lode.Tool{{offered}, nil, {offered}} {
		engine, err := lode.Open(t.Context(), lode.Config{Dir: dir, Model: scripted.New(), Tools: tools})
		if err != nil {
			t.Fatal(err)
		}
		spec := lode.Spec{Allow: lode.Allow("s__t"), Approve: []string{"s__t"}}
		created, err := engine.Create(t.Context(), spec)
		if (err != nil) != (tools == nil) {
			t.Fatalf("creating a session with %d tools: %v", len(tools), err)
		} else if id == "" {
			id = created.ID()
		}
		session, err := engine.Session(t.Context(), id)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := session.Run(t.Context(), "Go on."); err != nil {
			t.Error(err)
		}
		status, err := session.Status(t.Context())
		if err != nil || !slices.Equal(status.Approve, spec.Approve) {
			t.Errorf("it approves %v, %v", status.Approve, err)
		}
		engine.Close()
	}
}
