package mcptest_test

import (
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode/mcpserver/mcptest"
)

func Example() {
	// In a test file, this is func TestServer(t *testing.T).
	_ = func(t *testing.T) {
		for _, protocol := range mcptest.Protocols() {
			client := mcptest.Connect(t, mcptest.Server{Command: []string{"lode-cli", "mcp"}, Protocol: protocol})
			result, err := client.Call(t.Context(), "lean_version", "{}")
			if err != nil || result.IsError || !strings.Contains(result.Text, "go1.") {
				t.Errorf("%s: got %s, %v", protocol, result.Text, err)
			}
		}
	}
}
