package leanhost

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// SelfCheck is an MCP client of the server behind transport. It lists the
// tools, has one Lean or Rocq file checked, and says in a line how that went.
// Errors in the file are no failure: they show that the server works.
func SelfCheck(ctx context.Context, transport mcp.Transport, file string) (string, error) {
	client, err := mcp.NewClient(&mcp.Implementation{Name: "lode-self-check"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		return "", fmt.Errorf("connect to the server: %w", err)
	}
	defer client.Close()
	list, err := client.ListTools(ctx, nil)
	if err != nil {
		return "", fmt.Errorf("list the tools: %w", err)
	}
	arguments := struct {
		Path      string `json:"path"`
		Line      *int   `json:"line,omitempty"`
		Character *int   `json:"character,omitempty"`
	}{Path: file}
	call := &mcp.CallToolParams{Name: "lean_sync", Arguments: &arguments}
	if filepath.Ext(file) == ".v" {
		call.Name, arguments.Line, arguments.Character = "rocq_goals", new(0), new(0)
	}
	result, err := client.CallTool(ctx, call)
	if err != nil {
		return "", fmt.Errorf("%s: %w", call.Name, err)
	}
	var text string
	for _, part := range result.Content {
		if part, ok := part.(*mcp.TextContent); ok {
			text = part.Text // results have one part
		}
	}
	if result.IsError {
		return "", errors.New(call.Name + ": " + text)
	}
	return fmt.Sprintf("ok: protocol %s, %d tools; %s answered %s",
		client.InitializeResult().ProtocolVersion, len(list.Tools), call.Name, text), nil
}
