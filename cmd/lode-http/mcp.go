package main

import (
	"context"
	"fmt"

	"github.com/lode-agent/lode/tool/mcp"
)

// connectMCP adds the tools of the operator's MCP servers.
func (s *service) connectMCP(ctx context.Context) error {
	path := s.env.get("LODE_MCP_CONFIG")
	if path == "" {
		return nil
	}
	client, err := mcp.Open(ctx, path, mcp.Options{Environ: s.env})
	if err != nil {
		return fmt.Errorf("LODE_MCP_CONFIG: %w", err)
	}
	s.config.Tools = append(s.config.Tools, client.Tools()...)
	s.closers = append(s.closers, client.Close)
	return nil
}
