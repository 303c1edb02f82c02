package main_test

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAnMCPServerThatDoesNotStartIsAWarning(t *testing.T) {
	t.Parallel()
	config := filepath.Join(t.TempDir(), "mcp.json")
	must(t, os.WriteFile(config, []byte(`{"mcpServers": {"sky": {"command": "no-such-program"}}}`), 0o600))
	s := start(t, "LODE_MCP_CONFIG="+config)
	s.stop(os.Interrupt)
	contains(t, read(t, s.stderr), `"WARN","msg":"MCP server \"sky\": left out`, "no-such-program")
}
