package main

import (
	"context"

	"github.com/lode-agent/lode/tool/mcp"
)

// connectMCP adds the tools of the operator's MCP servers.
func (s *service) connectMCP(ctx context.Context) error {
	client, err := mcp.FromEnv(ctx, s.environ)
	if err != nil {
		return err
	}
	for _, warning := range client.Warnings() {
		s.warnings = append(s.warnings, warning.String())
	}
	s.config.Tools = append(s.config.Tools, client.Tools()...)
	s.closers = append(s.closers, client.Close)
	return nil
}
