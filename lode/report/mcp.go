package report

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// ToolName is that of the tool which [Sources.AddTool] adds.
const ToolName = "report"

// AddTool offers the report to an MCP server's clients. It goes through no
// session, so that it works where none can be opened.
func (s Sources) AddTool(server *mcp.Server) {
	mcp.AddTool(server, &mcp.Tool{
		Name:        ToolName,
		Description: "Write a bug report on lode, in Markdown. It has no secrets, and is sent nowhere.",
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true},
	}, func(ctx context.Context, _ *mcp.CallToolRequest, form Form) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: s.Markdown(ctx, form)}}}, nil, nil
	})
}
