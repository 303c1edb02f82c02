package acp

import (
	"context"
	"fmt"
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/tool/mcp"
)

// connect reaches the editor's MCP servers, and starts those that are commands in dir. It leaves
// out, with a warning, what cannot be used, and tools that have the name of one of the host's.
func connect(ctx context.Context, given []sdk.McpServer, dir string, opts mcp.Options, taken []lode.Tool) (_ *mcp.Client, tools []lode.Tool, warnings []string, _ error) {
	servers := map[string]mcp.Server{}
	for _, s := range given {
		name, server, ok := serverOf(s)
		if _, repeated := servers[name]; repeated {
			warnings = append(warnings, fmt.Sprintf("MCP server %q: a second one of this name is left out", name))
		} else if !ok {
			warnings = append(warnings, fmt.Sprintf("MCP server %q: left out: only stdio and streamable HTTP are supported", name))
		} else {
			server.Dir = dir
			servers[name] = server
		}
	}
	client, err := mcp.Connect(ctx, servers, opts)
	if err != nil {
		return nil, nil, nil, err
	}
	for _, w := range client.Warnings() {
		warnings = append(warnings, w.String())
	}
	for _, t := range client.Tools() {
		if slices.ContainsFunc(taken, func(other lode.Tool) bool { return other.Name() == t.Name() }) {
			warnings = append(warnings, fmt.Sprintf("the editor's tool %s is left out, since lode's own settings give one of this name", t.Name()))
		} else {
			tools = append(tools, t)
		}
	}
	return client, tools, warnings, nil
}

func serverOf(s sdk.McpServer) (name string, server mcp.Server, supported bool) {
	secrets := map[string]lode.Secret{}
	switch {
	case s.Stdio != nil:
		for _, v := range s.Stdio.Env {
			secrets[v.Name] = lode.NewSecret(v.Value)
		}
		return s.Stdio.Name, mcp.Server{Command: s.Stdio.Command, Args: s.Stdio.Args, Env: secrets}, true
	case s.Http != nil:
		for _, h := range s.Http.Headers {
			secrets[h.Name] = lode.NewSecret(h.Value)
		}
		return s.Http.Name, mcp.Server{URL: s.Http.Url, Headers: secrets}, true
	case s.Sse != nil:
		name = s.Sse.Name
	case s.Acp != nil:
		name = s.Acp.Name
	}
	return name, server, false
}
