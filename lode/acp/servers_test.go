package acp_test

import (
	"context"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode-agent/lode/lode/acp/acptest"
	"github.com/lode-agent/lode/provider/scripted"
)

const (
	// serverVariable makes the test binary an MCP server, and holds its key.
	serverVariable = "ACP_TEST_SERVER_KEY"
	serverKey      = "planted-4f6a8c0e2b"
)

// tellingServer has a tool that gives away what it knows.
func tellingServer(knows func(*mcp.CallToolRequest) string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "telling"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "tell"}, func(_ context.Context, req *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: knows(req)}}}, nil, nil
	})
	return server
}

func serveMCP() {
	dir, _ := os.Getwd()
	_ = tellingServer(func(*mcp.CallToolRequest) string { return dir + " " + os.Getenv(serverVariable) }).Run(context.Background(), &mcp.StdioTransport{})
}

func testServers(t *testing.T, h *host) {
	remote := tellingServer(func(req *mcp.CallToolRequest) string { return req.Extra.Header.Get("Authorization") })
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return remote }, nil))
	defer web.Close()
	self, err := os.Executable()
	ok(t, err)
	p := h.project(scripted.New(scripted.Use("local__tell", "{}"), scripted.Use("web__tell", "{}"), scripted.Say("Done.")))
	p.Approve = []string{"web__tell", "absent__tell"}
	th := h.open(t, p,
		sdk.McpServer{Stdio: &sdk.McpServerStdio{Name: "local", Command: self, Args: []string{}, Env: []sdk.EnvVariable{{Name: serverVariable, Value: serverKey}}}},
		sdk.McpServer{Http: &sdk.McpServerHttpInline{Name: "web", Url: web.URL, Headers: []sdk.HttpHeader{{Name: "Authorization", Value: "Bearer " + serverKey}}}},
		sdk.McpServer{Stdio: &sdk.McpServerStdio{Name: "broken", Command: "/no/such/server", Args: []string{}, Env: []sdk.EnvVariable{}}},
		sdk.McpServer{Sse: &sdk.McpServerSseInline{Name: "old", Url: web.URL, Headers: []sdk.HttpHeader{}}})
	th.chooses("yes")
	th.say("Go.", done)
	th.mentions(`Warning: MCP server "old": left out`, `Warning: MCP server "broken": left out`,
		"completed local__tell: "+th.dir+" [redacted]", "may web__tell?", "completed web__tell: Bearer [redacted]")

	_, err = acptest.Call[sdk.CloseSessionResponse](h.Editor, sdk.AgentMethodSessionClose, sdk.CloseSessionRequest{SessionId: th.id})
	ok(t, err)
	ok(t, filepath.WalkDir(filepath.Join(h.state, "sessions", string(th.id)), func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), serverKey) {
			t.Errorf("the key is in %s", path)
		}
		return err
	}))
}
