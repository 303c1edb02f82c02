package mcp_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/tool/internal/tooltest"
	"github.com/lode-agent/lode/tool/mcp"
)

// TestMain makes the test binary a server on stdio when it is asked to be one.
func TestMain(m *testing.M) {
	if os.Getenv("BE_SERVER") != "" {
		_ = server().Run(context.Background(), &sdk.StdioTransport{})
		return
	}
	if script := os.Getenv("PLAY"); script != "" {
		play(script)
		return
	}
	goleak.VerifyTestMain(m)
}

func server() *sdk.Server {
	s := sdk.NewServer(&sdk.Implementation{Name: "test", Version: "1"}, nil)
	add := func(name string, f func() string) {
		sdk.AddTool(s, &sdk.Tool{Name: name, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}},
			func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
				return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: f()}}}, nil, nil
			})
	}
	add("crash", func() string { os.Exit(1); return "" })
	add("env.show", func() string { return strings.Join(os.Environ(), " ") })
	add("forecast", func() string { return "rain" })
	return s
}

func TestCommandGetsNoSecretOfTheHostsAndIsRestarted(t *testing.T) {
	environ := []string{"HOME=/nowhere", "LODE_TOKEN=the-hosts", "KEY=sk-0123456789abcdef"}
	file := fmt.Sprintf("\ufeff{\"mcpServers\":\r\n"+`{"a": {"command": %q, "env": {"BE_SERVER": "${UNSET:-1}", "KEY": "${KEY}"}},
		"off": {"disabled": true}}}`, os.Args[0])
	servers, err := mcp.ReadConfig(strings.NewReader(file), environ)
	if err != nil {
		t.Fatal(err)
	}
	client, err := mcp.Connect(t.Context(), servers, mcp.Options{Environ: environ})
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	crash, env := client.Tools()[0], client.Tools()[1]
	if !strings.HasPrefix(env.Name(), "a__env_show_") || env.IsReadOnly() {
		t.Errorf("the tool is %q, read-only %v", env.Name(), env.IsReadOnly())
	}
	if got := tooltest.Call(t, crash, ""); !got.IsError {
		t.Errorf("a crash gave %+v", got)
	}
	got := tooltest.Call(t, env, "").Content
	if !strings.Contains(got, "HOME=/nowhere") || !strings.Contains(got, "KEY=[redacted]") || strings.Contains(got, "the-hosts") {
		t.Errorf("the server's environment is %q", got)
	}
}

func TestBadConfigsAreExplained(t *testing.T) {
	for file, want := range map[string]string{
		`{`:                         "not a valid",
		`{"servers": {}}`:           "mcpServers",
		`{"mcpServers": {"a": {}}}`: `"a" needs either`,
		`{"mcpServers": {"a": {"url": "ftp://x"}}}`:                   "http://",
		`{"mcpServers": {"a": {"command": "a", "args": "b"}}}`:        "not a valid",
		`{"mcpServers": {"a": {"command": "a", "startTimeout": -1}}}`: "startTimeout",
	} {
		_, err := mcp.ReadConfig(strings.NewReader(file), nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", file, err, want)
		}
	}
}

// A server's tools come under the session's policy like any other.
func Example() {
	ctx := context.Background()
	handler := sdk.NewStreamableHTTPHandler(func(r *http.Request) *sdk.Server {
		if r.Header.Get("Authorization") != "Bearer sesame" {
			return nil
		}
		return server()
	}, nil)
	weather := httptest.NewServer(handler)
	defer weather.Close()

	client, err := mcp.Connect(ctx, map[string]mcp.Server{
		"weather": {URL: weather.URL, Headers: map[string]policy.Secret{"Authorization": policy.NewSecret("Bearer sesame")}},
	}, mcp.Options{})
	if err != nil {
		log.Print(err)
		return
	}
	defer client.Close()
	for _, warning := range client.Warnings() {
		log.Print(warning)
	}

	model := scripted.New(scripted.Use("weather__forecast", nil), scripted.Use("weather__crash", nil))
	engine, _ := lode.Open(ctx, lode.Config{Model: model, Tools: client.Tools()})
	defer engine.Close()
	session, _ := engine.Create(ctx, lode.Spec{Allow: lode.Allow("weather__forecast")})
	result, _ := session.Run(ctx, "Will it rain?")
	for _, e := range result.Entries {
		for _, r := range e.Results {
			fmt.Println(r.Content)
		}
	}
	// Output:
	// rain
	// tool 'weather__crash' is denied by the session tool policy
}
