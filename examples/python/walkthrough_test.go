package python

import (
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

func TestWalkthrough(t *testing.T) {
	sandboxtest.Need(t, "python3", "git", "lake")
	// go test caches a pass until a directory that the test itself has read changes.
	_ = filepath.WalkDir("../..", func(_ string, d fs.DirEntry, _ error) error {
		if d != nil && d.Name() == ".git" && d.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	out, err := exec.CommandContext(t.Context(), "python3", "-B", "walkthrough.py").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	rest, found := string(out), false
	for _, want := range []string{
		"is a script", "stand-ins", "lode listening on :", "check failed:", "Money.lean:6:", "[graph total]", "Published ", ": ready", "[verified]", "[run_finished]",
		"[user_question]", "': cents", "user: Do not publish", "tools: read, grep", "refused: 400", "refused: 409",
		"Verified: commit", "afresh: sum = 1580", "with the kept state: sum = 1780",
	} {
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing, or out of order, in:\n%s", want, out)
		}
	}
}
