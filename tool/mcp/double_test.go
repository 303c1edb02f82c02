package mcp_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/internal/tooltest"
	"github.com/lode-agent/lode/tool/mcp"
)

const newest = "2026-07-28"

// A double is a server on stdio that can send what the SDK's server never would.
// A call answers with its argument "result", or else with the process's id.
type double struct {
	Protocol     string // the default is 2025-11-25
	Capabilities string // the default has tools
	Tools        string // the items of its list; without them, listing is an error
	Noise        string // printed before every message
	HangsAt      string // a method
	DiesSaying   string
}

func (d double) server() mcp.Server {
	script, _ := json.Marshal(d)
	return mcp.Server{Command: os.Args[0], Env: map[string]policy.Secret{
		"PLAY": policy.NewSecret(string(script) + " end"), "GORACE": policy.NewSecret("atexit_sleep_ms=0 "),
	}}
}

func play(script string) {
	var d double
	_ = json.NewDecoder(strings.NewReader(script)).Decode(&d)
	if d.DiesSaying != "" {
		fmt.Fprintln(os.Stderr, d.DiesSaying)
		os.Exit(3)
	}
	capabilities := cmp.Or(d.Capabilities, `{"tools":{}}`)
	for in := bufio.NewScanner(os.Stdin); in.Scan(); {
		var req struct {
			ID     json.RawMessage
			Method string
			Params struct {
				Arguments struct {
					Result json.RawMessage
					Do     string
				}
			}
		}
		if json.Unmarshal(in.Bytes(), &req) != nil || req.ID == nil {
			continue
		}
		answer := `"error":{"code":-32601,"message":"no such method"}`
		switch arguments := req.Params.Arguments; {
		case req.Method == d.HangsAt, arguments.Do == "nothing":
			continue
		case arguments.Do == "crash":
			os.Exit(3)
		case arguments.Do == "freeze":
			time.Sleep(time.Hour)
		case arguments.Do == "refuse":
		case req.Method == "server/discover" && d.Protocol == newest:
			answer = fmt.Sprintf(`"result":{"supportedVersions":[%q],"capabilities":%s,"ttlMs":3600000}`, newest, capabilities)
		case req.Method == "initialize":
			answer = fmt.Sprintf(`"result":{"protocolVersion":%q,"capabilities":%s}`, cmp.Or(d.Protocol, "2025-11-25"), capabilities)
		case req.Method == "tools/list" && d.Tools != "":
			answer = fmt.Sprintf(`"result":{"tools":[%s],"ttlMs":3600000}`, strings.ReplaceAll(d.Tools, "\n", ""))
		case req.Method == "tools/call":
			answer = `"result":` + cmp.Or(string(arguments.Result), fmt.Sprintf(`{"content":[{"type":"text","text":"%d"}]}`, os.Getpid()))
		}
		fmt.Printf("%s{\"jsonrpc\":\"2.0\",\"id\":%s,%s}\r\n", d.Noise, req.ID, answer)
	}
}

const oneTool = `{"name":"t","inputSchema":{"type":"object"}}`

func connect(t *testing.T, servers map[string]mcp.Server, opts mcp.Options) *mcp.Client {
	t.Helper()
	client, err := mcp.Connect(t.Context(), servers, opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	return client
}

func only(t *testing.T, server mcp.Server, opts mcp.Options) tool.Tool {
	t.Helper()
	client := connect(t, map[string]mcp.Server{"s": server}, opts)
	if len(client.Tools()) != 1 {
		t.Fatalf("there are %d tools, and the warnings %v", len(client.Tools()), client.Warnings())
	}
	return client.Tools()[0]
}

func works(t *testing.T, subject tool.Tool, arguments string) string {
	t.Helper()
	got := tooltest.Call(t, subject, arguments)
	if got.IsError {
		t.Fatalf("the call failed: %s", got.Content)
	}
	return got.Content
}

func fails(t *testing.T, subject tool.Tool, arguments, want string) {
	t.Helper()
	if got := tooltest.Call(t, subject, arguments); !got.IsError || !strings.Contains(got.Content, want) {
		t.Errorf("got %+v, want an error with %q", got, want)
	}
}
