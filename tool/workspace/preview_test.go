package workspace_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/workspace"
)

func TestAPreviewIsWhatTheCallWouldDo(t *testing.T) {
	ws := plain(t, files{"a": "one\r\n", "binary": "\x00", "large": "top\n" + strings.Repeat("\n", tool.MaxContent)})
	link(t, ws, "link", "a")
	set, err := tool.NewSet(workspace.Write(ws), workspace.Edit(ws))
	must(t, err)
	edited := &tool.FileChange{Path: "a", Old: "one\r\n", New: "two\r\n", Diff: "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-one\r\n+two\r\n"}
	for call, want := range map[string]*tool.FileChange{
		`edit {"path": "a", "old": "one\n", "new": "two\n"}`: edited,
		`write {"path": "link", "content": "two\r\n"}`:       edited,
		`write {"path": "d/b", "content": "b\n"}`:            {Path: "d/b", Created: true, New: "b\n", Diff: "--- /dev/null\n+++ b/d/b\n@@ -0,0 +1 @@\n+b\n"},
		`edit {"path": "large", "old": "top", "new": "t"}`:   {Path: "large", Large: true, Diff: "--- a/large\n+++ b/large\n@@ -1,4 +1,4 @@\n-top\n+t\n \n \n \n"},
		`write {"path": "large", "content": ""}`:             nil,
		`write {"path": "binary", "content": "text"}`:        nil,
		`write {"path": ".git/config", "content": ""}`:       nil,
		`edit {"path": "a", "old": "none", "new": ""}`:       nil,
		`edit {"path": "none", "old": "one", "new": ""}`:     nil,
	} {
		name, arguments, _ := strings.Cut(call, " ")
		prepared, err := set.Prepare(policy.New(), name, []byte(arguments))
		must(t, err)
		if diff := cmp.Diff(want, prepared.Preview(t.Context())); diff != "" {
			t.Errorf("%s (-want +got):\n%s", call, diff)
		}
	}
	wantFile(t, ws, "a", "one\r\n")
	wantEntries(t, ws.Root, "a", "binary", "large", "link")
}
