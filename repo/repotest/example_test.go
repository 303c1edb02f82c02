package repotest_test

import (
	"testing"

	"github.com/lode-agent/lode/repo/repotest"
)

// The body of a test in which a branch moves.
func ExampleBare() {
	_ = func(t *testing.T) {
		origin := repotest.Bare(t, map[string]string{"notes.md": "first\n"})
		// Open a session on origin.Source() here.
		theirs := origin.Commit(t, "Add a line", map[string]string{"notes.md": "first\nsecond\n"})
		if head := origin.Git(t, "rev-parse", "main"); head != theirs {
			t.Errorf("main is at %s, want %s", head, theirs)
		}
	}
}
