package leantest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/tool/lean/leantest"
)

func TestLongProjectHasItsTheoremsAndTwoMarks(t *testing.T) {
	dir := t.TempDir()
	if err := leantest.LongProject(dir); err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(filepath.Join(dir, "Bench/Long.lean"))
	if err != nil {
		t.Fatal(err)
	}
	for part, want := range map[string]int{"\ntheorem ": 150, "  have mark : 0 = 0 := rfl\n  omega\n": 2, "%!": 0} {
		if got := strings.Count(string(content), part); got != want {
			t.Errorf("%q occurs %d times, want %d", part, got, want)
		}
	}
}
