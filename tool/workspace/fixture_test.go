package workspace_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/internal/tooltest"
)

type (
	args  map[string]any
	files map[string]string
)

// plain returns a workspace that holds content, with no repository or sandbox.
func plain(t testing.TB, content files) *repo.Workspace {
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	ws := &repo.Workspace{Root: root}
	put(t, ws, content)
	return ws
}

// boxed is plain with a sandbox.
func boxed(t testing.TB, content files) *repo.Workspace {
	sandboxtest.Need(t, "git", "bash")
	ws := plain(t, content)
	ws.Box = sandboxtest.Box(t, ws.Root)
	return ws
}

// tracked is boxed with a repository that tracks all of content.
func tracked(t testing.TB, content files) *repo.Workspace {
	ws := boxed(t, content)
	git(t, ws.Root, "init", "-q")
	git(t, ws.Root, "add", "--force", ".")
	return ws
}

func git(t testing.TB, dir string, arguments ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "git", arguments...)
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v\n%s", arguments, err, out)
	}
}

func put(t testing.TB, ws *repo.Workspace, content files) {
	for name, text := range content {
		path := filepath.Join(ws.Root, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o644))
	}
}

func link(t testing.TB, ws *repo.Workspace, name, target string) {
	must(t, os.Symlink(target, filepath.Join(ws.Root, name)))
}

func call(t testing.TB, subject tool.Tool, a args) tool.Result {
	t.Helper()
	encoded, err := json.Marshal(a)
	must(t, err)
	return tooltest.Call(t, subject, string(encoded))
}

func wantText(t testing.TB, got tool.Result, want string) {
	t.Helper()
	if diff := cmp.Diff(tool.Result{Content: want, Diff: got.Diff}, got); diff != "" {
		t.Errorf("result (-want +got):\n%s", diff)
	}
}

func wantError(t testing.TB, got tool.Result, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !got.IsError || !strings.Contains(got.Content, part) {
			t.Errorf("got %.300q (error: %t), want an error containing %q", got.Content, got.IsError, part)
		}
	}
}

func wantFile(t testing.TB, ws *repo.Workspace, name, want string) {
	t.Helper()
	got, err := os.ReadFile(filepath.Join(ws.Root, name))
	must(t, err)
	if diff := cmp.Diff(want, string(got)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", name, diff)
	}
}

func wantEntries(t testing.TB, dir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("entries (-want +got):\n%s", diff)
	}
}

// allocated returns the bytes allocated while f runs, so its test must not be parallel.
func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
