package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

func TestRunInPlace(t *testing.T) {
	u := newUser(t)
	clone := u.origin.Clone(t)
	u.must(os.WriteFile(filepath.Join(clone.Dir, "README.md"), []byte("dirty\n"), 0o600))
	u.must(os.WriteFile(filepath.Join(clone.Dir, ".env"), []byte("allowed\n"), 0o600))
	config := u.write(`{"model": {"api": "scripted", "script": [{"calls": [{"name": "bash", "arguments": {"command": "cat README.md .env | tee copy"}}]}, {"text": "Done."}]}}`)
	in := func(dir string, args ...string) *process {
		p := u.lode(append([]string{"run", "--config", config, "Go."}, args...)...)
		p.Dir = dir
		return p
	}
	in(clone.Dir, "--in-place", "--allow-secrets", ".env", "--check", "true", "--verify").exits(0).says("working in place in "+clone.Dir, "dirty\nallowed", "The check passes")
	if got := clone.Git(t, "status", "--short"); got != " M README.md\n?? .env\n?? copy" {
		t.Errorf("the tree has:\n%s", got)
	}
	in(clone.Dir).exits(1).says("names no repository")
	in(clone.Dir, "--allow-secrets", ".env").exits(2).says("works in place")
	u.setenv("LODE_WORKDIR=" + t.TempDir())
	in(u.home, "--in-place").exits(1).says("home directory")
}

func TestChatWorksInPlaceWhereThatIsSafe(t *testing.T) {
	u := newUser(t)
	clone := u.origin.Clone(t)
	u.streamModel()
	chat := func(says string, args ...string) {
		w := u.openWindow(append([]string{"sh", "-c", `cd "$1"; shift; "$@"; echo "exit $?"; exec cat`, "-", clone.Dir, u.program, "chat"}, args...)...)
		w.shows(`(?s)` + says + `.*Enter sends`)
		w.keys("C-d")
		w.shows(`exit 0`)
	}
	chat(`working in place in`)
	chat(`\[lode\] checkout`, "--isolated")

	sandboxtest.Need(t, "landlock")
	u.setenv("LODE_SANDBOX=landlock")
	chat(`cannot keep commands from its \.git.*\[lode\] checkout`)
	u.lode("run", "--in-place", "--repo", clone.Dir, "Go.").exits(1).says("not safe to work in place")
}
