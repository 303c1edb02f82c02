package workspace_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/tool/workspace"
)

func TestSeveralEditsAreAllOrNothing(t *testing.T) {
	ws := plain(t, files{"f": "a b b\n"})
	edit, first := workspace.Edit(ws), args{"old": "a", "new": "c"}
	wantError(t, call(t, edit, args{"path": "f", "edits": []args{first, {"old": "a", "new": "d"}}}), "edit 2 of 2 failed", "an earlier edit")
	wantError(t, call(t, edit, args{"path": "f", "edits": []args{first, {"old": "b"}}}), "edits[1].new")
	wantError(t, call(t, edit, args{"path": "f", "edits": []args{first}, "old": "b", "new": "x"}), "invalid arguments")
	wantFile(t, ws, "f", "a b b\n")
	wantText(t, call(t, edit, args{"path": "f", "edits": []args{first, {"old": "c", "new": "d"}, {"old": "b", "new": "e", "all": true}}}),
		"Replaced 4 occurrences in f.")
	wantFile(t, ws, "f", "d e e\n")
}

func TestFailedEditShowsWhere(t *testing.T) {
	edit := workspace.Edit(plain(t, files{"f": "package p\r\n\r\nfunc sum(xs []int) int {\r\n\treturn fold(xs, 0)\r\n}\r\n\r\nfunc size() int {\r\n\treturn count\r\n}\r\n"}))
	for old, want := range map[string]string{
		"func sum(xs []int) int {\n    return fold(xs, 0)": "match is:\n3\tfunc sum(xs []int) int {\n4\t\treturn fold(xs, 0)",
		"return counts":      "match is:\n8\t\treturn count",
		"nothing of the ilk": "copy the text exactly",
		"return":             "It starts on lines 4, 8.",
	} {
		if got := call(t, edit, args{"path": "f", "old": old, "new": "x"}); !got.IsError || !strings.HasSuffix(got.Content, want) {
			t.Errorf("%q: got %q, want it to end with %q", old, got.Content, want)
		}
	}
}

func TestDiff(t *testing.T) {
	var long strings.Builder
	for i := range 400_000 {
		fmt.Fprintln(&long, i+1)
	}
	ws := plain(t, files{"long": long.String(), "binary": "\xff"})
	write, edit := workspace.Write(ws), workspace.Edit(ws)
	for _, c := range []struct{ got, want string }{
		{call(t, write, args{"path": "f", "content": "a\n"}).Diff, "--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+a\n"},
		{call(t, write, args{"path": "f", "content": "a\n"}).Diff, ""},
		{call(t, write, args{"path": "f", "content": "b"}).Diff, "--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b\n\\ No newline at end of file\n"},
		{call(t, write, args{"path": "binary", "content": "b"}).Diff, "Files a/binary and b/binary differ\n"},
		{
			call(t, edit, args{"path": "long", "edits": []args{{"old": "\n5000\n", "new": "\n"}, {"old": "\n5003\n", "new": "\ny\n"}, {"old": "\n6000\n", "new": "\nx\n"}}}).Diff,
			"--- a/long\n+++ b/long\n@@ -4997,10 +4997,9 @@\n 4997\n 4998\n 4999\n-5000\n 5001\n 5002\n-5003\n+y\n 5004\n 5005\n 5006\n" +
				"@@ -5997,7 +5996,7 @@\n 5997\n 5998\n 5999\n-6000\n+x\n 6001\n 6002\n 6003\n",
		},
		{call(t, write, args{"path": "long", "content": ""}).Diff, "Files a/long and b/long differ\n"},
	} {
		if diff := cmp.Diff(c.want, c.got); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}
