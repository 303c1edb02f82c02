package lean

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/tool/internal/tooltest"
)

// realLean returns the directory and the version of the toolchain on PATH, past any proxy.
func realLean(t *testing.T) (prefix, version string) {
	sandboxtest.Need(t, "lake", "lean")
	ask := func(flag string) string { return strings.TrimSpace(string(must(exec.Command("lean", flag).Output()))) }
	return ask("--print-prefix"), ask("--short-version")
}

func TestWithoutElanAnotherPinnedVersionGetsANote(t *testing.T) {
	prefix, version := realLean(t)
	t.Setenv("PATH", filepath.Join(prefix, "bin")+":"+os.Getenv("PATH"))
	ws := newWorkspace(t, map[string]string{"lakefile.toml": lakefile, "P.lean": "", "../lean-toolchain": "leanprover/lean4:v4.2.0\n"})
	wantResult(t, tooltest.Call(t, Check(ws, Options{}), `{}`), false, "Note: lean-toolchain names leanprover/lean4:v4.2.0, but this build used Lean "+version)

	writeFiles(t, ws.ProjectDir(), map[string]string{"lean-toolchain": "\ufeffleanprover/lean4:v" + version + "\r\n"})
	if report := must(Build(t.Context(), ws, Options{})); report.String() != "Build succeeded, no warnings." {
		t.Error(report)
	}
}

func TestElanBuildsWithThePinnedToolchain(t *testing.T) {
	prefix, _ := realLean(t)
	sandboxtest.Need(t, "elan")
	elan := must(exec.LookPath("elan"))
	t.Setenv("ELAN_HOME", t.TempDir())
	t.Setenv("PATH", filepath.Dir(elan)+":/usr/bin:/bin")
	if out, err := exec.Command(elan, "toolchain", "link", "linked", prefix).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}

	ws := newWorkspace(t, map[string]string{"lakefile.toml": lakefile, "P.lean": "", "lean-toolchain": "\ufefflinked\r\n"})
	if report := must(Build(t.Context(), ws, Options{})); report.String() != "Build succeeded, no warnings." {
		t.Error(report)
	}

	writeFiles(t, ws.ProjectDir(), map[string]string{"lean-toolchain": "unknown\n"})
	wantResult(t, tooltest.Call(t, Check(ws, Options{}), `{}`), true, `"unknown" is not installed`)

	if err := os.Remove(filepath.Join(ws.ProjectDir(), "lean-toolchain")); err != nil {
		t.Fatal(err)
	}
	wantResult(t, tooltest.Call(t, Check(ws, Options{}), `{}`), true, "the project has no lean-toolchain file")

	if out, err := exec.Command(elan, "default", "linked").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	wantResult(t, tooltest.Call(t, Check(ws, Options{}), `{}`), false, "Build succeeded")
}
