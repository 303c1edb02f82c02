package terminal_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestTheServerLinksNoTerminalLibrary(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "../../cmd/lode-http").Output()
	if err != nil || strings.Contains(string(out), "charm") {
		t.Errorf("go list gave %v, and:\n%s", err, out)
	}
}
