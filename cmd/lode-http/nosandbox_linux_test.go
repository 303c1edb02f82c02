package main_test

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"testing"

	"github.com/lode-agent/lode/cmd/internal/nosandbox"
)

func TestWithNoSandboxTheServerRefusesToStart(t *testing.T) {
	t.Parallel()
	s := newServer(t, "LODE_PORT=0")
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, binary)
	cmd.Env = slices.Concat(s.env, nosandbox.Enter(t))
	out, err := cmd.CombinedOutput()
	contains(t, fmt.Sprint(string(out), err), "no sandbox works here", "LODE_SANDBOX=none", "exit status")
}
