package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode-agent/lode/lode/hub/api"
)

type putArgs struct {
	SessionID string `json:"session_id"`
	Source    string `json:"source" jsonschema:"A file or a directory on this machine."`
	Dest      string `json:"dest,omitempty" jsonschema:"The directory of the clone to copy into; its root by default."`
}

// ServeMCP serves the hub's tools to an MCP client that cannot reach them
// itself, until that client leaves or ctx ends. It adds lore_put, with which
// the client can send the hub any file that this process can read.
func (c *Client) ServeMCP(ctx context.Context, transport mcp.Transport) error {
	if _, err := c.Me(ctx); err != nil { // whose error has a code
		return err
	}
	relay := *c.http
	relay.Transport = bearer{c}
	hub, err := mcp.NewClient(&mcp.Implementation{Name: "lode-hub-relay"}, nil).Connect(ctx,
		&mcp.StreamableClientTransport{Endpoint: c.base + "/mcp", HTTPClient: &relay, DisableStandaloneSSE: true}, nil)
	if err != nil {
		return api.Errorf(api.Unavailable, "cannot reach the hub's tools: %v", err)
	}
	defer hub.Close()

	greeting := hub.InitializeResult()
	server := mcp.NewServer(greeting.ServerInfo, &mcp.ServerOptions{Instructions: greeting.Instructions})
	for tool, err := range hub.Tools(ctx, nil) {
		if err != nil {
			return api.Errorf(api.Unavailable, "cannot list the hub's tools: %v", err)
		}
		server.AddTool(tool, c.forward)
	}
	mcp.AddTool(server, &mcp.Tool{Name: "lore_put", Description: "Copy a local file, or what a local directory holds, into a session's clone."},
		func(ctx context.Context, _ *mcp.CallToolRequest, in putArgs) (*mcp.CallToolResult, Copied, error) {
			copied, err := c.Put(ctx, in.SessionID, in.Source, in.Dest)
			text := fmt.Sprintf("Copied %d files, of %d bytes, into %s.", copied.Files, copied.Bytes, copied.Dest)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, copied, worded(err)
		})
	return server.Run(ctx, transport)
}

// forward makes one plain request of a call. The hub keeps no MCP session, so
// a call that fails, as during a restart, does not spoil the next.
func (c *Client) forward(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	type message struct {
		Version string                 `json:"jsonrpc"`
		ID      int                    `json:"id"`
		Method  string                 `json:"method"`
		Params  *mcp.CallToolParamsRaw `json:"params"`
		Result  *mcp.CallToolResult    `json:"result,omitzero"`
		Error   *api.Error             `json:"error,omitzero"`
	}
	reply, err := call[message](ctx, c, "POST", "/mcp", message{
		Version: "2.0", ID: 1, Method: "tools/call", Params: &mcp.CallToolParamsRaw{Name: req.Params.Name, Arguments: req.Params.Arguments},
	})
	switch {
	case err == nil && reply.Result != nil:
		return &mcp.CallToolResult{Content: reply.Result.Content, StructuredContent: reply.Result.StructuredContent, IsError: reply.Result.IsError}, nil
	case err == nil:
		err = api.Errorf(api.Invalid, "the hub refused the call: %v", reply.Error)
	}
	result := new(mcp.CallToolResult)
	result.SetError(worded(err))
	return result, nil
}

func worded(err error) error {
	if refused, ok := errors.AsType[*api.Error](err); ok {
		return fmt.Errorf("lode: %w (code %d)", refused, refused.Code)
	}
	return err
}

// bearer adds the token to requests for the hub, and to none that a redirect leads to.
type bearer struct{ c *Client }

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.String() == b.c.base+"/mcp" {
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+b.c.token.Reveal())
	}
	if b.c.http.Transport != nil {
		return b.c.http.Transport.RoundTrip(r)
	}
	return http.DefaultTransport.RoundTrip(r)
}
