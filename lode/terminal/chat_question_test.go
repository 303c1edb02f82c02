package terminal

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/tool"
)

func TestAnApprovalHidesNothing(t *testing.T) {
	call := func(arguments string) *lode.Question {
		return &lode.Question{Call: &provider.Call{Name: "bash", Arguments: arguments}}
	}
	edit := call("{}")
	edit.Change, edit.AlwaysEdits = &tool.FileChange{Path: "a\nb", Diff: "--- a/a\n+++ b/a\n@@ -1 +1 @@\n--- x\r\n+\t\u200b\x1b\n"}, true
	for q, want := range map[*lode.Question]string{
		call(`{"command": "ls\nrm\u200b x\r", "timeout": 5, "command": "id"}`): "? Run bash?\n  $ ls\n  │ rm\\u200b x\\u000d\n  timeout: 5\n  $ id\n",
		call(`{"command": "ls"} rm`): "? Run bash?\n  {\"command\": \"ls\"} rm\n",
		call(`{"command": "rm` + strings.Repeat(`\n`, 30) + `ls"}`): "? Run bash?\n  $ rm\n" + strings.Repeat("  │ \n", 29) +
			"  │ ls\n? Run bash? That was 31 rows: scroll up to read them all.\n",
		edit: "? Change a\\u000ab?\n  @@ -1 +1 @@\n  --- x␍\n  +\t\\u200b\\u001b\n  always allows all edits of files in this session\n",
	} {
		if diff := cmp.Diff("\n"+want, newChat(t.Context(), nil, ChatOptions{}).ask(q)); diff != "" {
			t.Error(diff)
		}
	}
}
