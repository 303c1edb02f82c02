package tree_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode/internal/tree"
)

func TestACopyFollowsATreeThatChangesUnderIt(t *testing.T) {
	dir := t.TempDir()
	sh := func(script string) {
		t.Helper()
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
	}
	sh(`mkdir -p from/dir from/swapped outside; echo secret > outside/file; cd from; for f in a b z dir/a swapped/file; do echo $f > $f; done`)
	// Skip is asked just before each name is looked at.
	meanwhile := map[string]string{
		"b":            `echo more >> from/a; rm from/b`,
		"swapped/file": `mv from/swapped from/moved; ln -s ../outside from/swapped`,
		"z":            `rm -r from/dir; echo now a file > from/dir`,
	}
	c := tree.Copy{From: filepath.Join(dir, "from"), To: filepath.Join(dir, "to"), Links: tree.Links{}, Skip: func(path string) bool {
		if script, ok := meanwhile[path]; ok {
			sh(script)
			if !strings.HasSuffix(script, "# always") {
				delete(meanwhile, path)
			}
		}
		return false
	}}
	settle := func(want bool) {
		t.Helper()
		if settled, err := c.Settle(t.Context()); err != nil || settled != want {
			t.Fatalf("settled: %v, %v", settled, err)
		}
		sh(`diff -r --no-dereference from to; ! grep -r secret to`)
	}
	settle(true)
	meanwhile["z"] = `echo again >> from/z # always`
	settle(false)

	sh(`rm -r from`)
	_, err := c.Update(t.Context())
	if _, left := os.Lstat(c.To); err != nil || !errors.Is(left, os.ErrNotExist) {
		t.Errorf("once the tree has gone: %v, and of the copy: %v", err, left)
	}
}
