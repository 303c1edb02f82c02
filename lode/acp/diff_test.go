package acp

import (
	"testing"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/google/go-cmp/cmp"
)

func TestDiffsOf(t *testing.T) {
	const head = "--- a/f\n+++ b/f\n"
	changed := func(before, after string) sdk.ToolCallContent { return sdk.ToolDiffContent("/f", after, before) }
	for unified, want := range map[string]struct {
		line  int64
		diffs []sdk.ToolCallContent
	}{
		"--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+a\n":                         {1, []sdk.ToolCallContent{sdk.ToolDiffContent("/f", "a\n")}},
		head + "@@ -1 +0,0 @@\n-a\n":                                          {1, []sdk.ToolCallContent{changed("a\n", "")}},
		head + "@@ -4,2 +4,2 @@\n a\r\n--- b\r\n+++ c\r\n@@ -20 +20 @@\n-d\n": {5, []sdk.ToolCallContent{changed("a\r\n-- b\r\n", "a\r\n++ c\r\n"), changed("d\n", "")}},
		head + "@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a\n":          {1, []sdk.ToolCallContent{changed("a", "a\n")}},
		head + "@@ -1 +1,9 @@\n-a\n+b\n\n(output truncated)":                  {0, nil},
		"Files a/f and b/f differ\n":                                          {1, nil},
	} {
		diffs, line := diffsOf("/f", unified)
		if diff := cmp.Diff(want.diffs, diffs); diff != "" || line != want.line {
			t.Errorf("%q: line %d, %s", unified, line, diff)
		}
	}
}
