package workspace_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/tool/workspace"
)

// The test runs again with its temporary files on a file system of 1 MiB.
func TestWriteLeavesTheDisksFloor(t *testing.T) {
	const variable = "WORKSPACE_TEST_SMALL_DISK"
	if os.Getenv(variable) == "" {
		sandboxtest.Need(t, "bwrap")
		disk := t.TempDir()
		cmd := exec.CommandContext(t.Context(), "bwrap", "--dev-bind", "/", "/", "--size", "1048576", "--tmpfs", disk, os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = append(os.Environ(), variable+"=1", "TMPDIR="+disk, "GOTMPDIR="+disk)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	ws := boxed(t, files{"a": strings.Repeat("x", 900<<10)})
	wantError(t, call(t, workspace.Write(ws), args{"path": "b", "content": strings.Repeat("x", 60<<10)}), "nearly full")
	wantEntries(t, ws.Root, "a")
}
