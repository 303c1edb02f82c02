package sandbox_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/bwrap"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

const systemPath = "/usr/bin:/bin"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// tree makes files in a new directory. Content that starts with "#!" makes a
// program, and "-> target" a link; $ROOT stands for the directory.
func tree(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, content := range files {
		path, content := filepath.Join(root, name), strings.ReplaceAll(content, "$ROOT", root)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		if target, ok := strings.CutPrefix(content, "-> "); ok {
			must(t, os.Symlink(target, path))
			continue
		}
		must(t, os.WriteFile(path, []byte(content), 0o644))
		if strings.HasPrefix(content, "#!") {
			must(t, os.Chmod(path, 0o755))
		}
	}
	return root
}

func newBox(t *testing.T, b sandbox.Backend, dir string, opts sandbox.Options) *sandbox.Box {
	t.Helper()
	runner, err := sandbox.New(b, opts)
	must(t, err)
	return runner.Box(sandbox.Mounts{Dir: dir, Scratch: t.TempDir()})
}

func unconfined(t *testing.T, opts sandbox.Options) *sandbox.Box {
	t.Helper()
	return newBox(t, sandbox.None(), t.TempDir(), opts)
}

func confined(t *testing.T, dir string, opts sandbox.Options) *sandbox.Box {
	t.Helper()
	sandboxtest.Need(t, "bwrap")
	backend, err := bwrap.New(t.Context())
	must(t, err)
	return newBox(t, backend, dir, opts)
}

// sh returns the trimmed stdout of a script that must succeed.
func sh(t *testing.T, box *sandbox.Box, script string, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	exit, err := box.Run(t.Context(), sandbox.Command{
		Args:   append([]string{"/bin/sh", "-ec", script, "sh"}, args...),
		Stdout: &stdout, Stderr: &stderr, Timeout: 5 * time.Minute,
	})
	if err != nil || exit != (sandbox.Exit{}) {
		t.Fatalf("%s: %+v, %v\n%s%s", script, exit, err, &stdout, &stderr)
	}
	return strings.TrimSpace(stdout.String())
}

// readable lists the files below root that commands can read.
func readable(t *testing.T, box *sandbox.Box, root string) []string {
	t.Helper()
	return strings.Fields(sh(t, box, `cd "$1"; find . -type f | cut -c3- | LC_ALL=C sort`, root))
}
