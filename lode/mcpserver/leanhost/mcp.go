package leanhost

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/mcpserver"
	"github.com/lode-agent/lode/tool/lean/live"
	"github.com/lode-agent/lode/tool/lean/ops"
)

const instructions = `These tools read files as they are on disk, and never edit one. Name a declaration where you can; lines and characters count from 0.
After each edit call lean_sync. Find unfinished proofs with lean_todo, give each to lean_auto, try tactics on the rest with lean_probe, then write the one that works into the file.
Find lemmas with lean_search, by name, shape or goal.
A probe that succeeds has only run. A proof is finished when lean_sync is ready and counts no sorries.
In a git repository, end with lean_verify, which refuses a changed statement or a new assumption.`

// Server returns an MCP server of the host's tools. A call works on the project
// at root, unless its argument "workspace" names another. If root is empty,
// every call must name one.
func (h *Host) Server(root, version string) (*mcp.Server, error) {
	server := mcp.NewServer(&mcp.Implementation{Name: "lode", Version: version}, &mcp.ServerOptions{Instructions: instructions})
	selector := mcpserver.Selector{Name: "workspace", Description: "The absolute path of the project."}
	if root != "" {
		selector.Description = "The path of a project other than " + root + "."
	}
	err := mcpserver.Add(server, h.tools, selector, func(_ context.Context, _ *mcp.CallToolRequest, workspace string) (mcpserver.Session, error) {
		chosen, err := chooseRoot(root, workspace)
		return observed{h, chosen}, err
	})
	if !h.named {
		server.AddReceivingMiddleware(listAdvertised)
	}
	return server, err
}

func listAdvertised(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, req mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, req)
		if list, ok := result.(*mcp.ListToolsResult); ok && err == nil {
			list.Tools = slices.DeleteFunc(slices.Clone(list.Tools), func(t *mcp.Tool) bool { return !ops.Advertised(t.Name) })
		}
		return result, err
	}
}

func chooseRoot(root, workspace string) (string, error) {
	if !filepath.IsAbs(workspace) {
		if root == "" {
			return "", errors.New("this server was started outside any project: give the project's absolute path as the argument workspace")
		}
		workspace = filepath.Join(root, workspace)
	}
	if workspace == root {
		return root, nil
	}
	return FindRoot(workspace)
}

// observed is one project, whose calls tell the client how checking goes.
type observed struct {
	host *Host
	root string
}

func (o observed) Call(ctx context.Context, name string, arguments []byte) (lode.ToolResult, error) {
	return o.host.Call(live.WithObserver(ctx, func(n live.Notice) {
		switch n.Kind {
		case live.NoticeProgress:
			mcpserver.Progress(ctx, fmt.Sprintf("%s: checked %d of %d lines", n.Path, n.Line, n.Lines))
		case live.NoticeCompiling:
			mcpserver.Progress(ctx, "compiling a part of the plugin, which is done once for each toolchain")
		case live.NoticeDiagnostics:
			mcpserver.Log(ctx, levelOf(n.Diagnostics), n)
		}
	}), o.root, name, arguments)
}

// levelOf returns the level of the gravest diagnostic.
func levelOf(diagnostics []live.Diagnostic) string {
	level := "info"
	for _, d := range diagnostics {
		if d.Severity == live.Error {
			return "error"
		}
		if d.Severity == live.Warning {
			level = "warning"
		}
	}
	return level
}
