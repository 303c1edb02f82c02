package workspace_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/lode-agent/lode/tool/workspace"
)

func TestEdit(t *testing.T) {
	for name, c := range map[string]struct{ file, old, new, want string }{
		"CRLF":                {"a\r\nb\r\nc\r\n", "a\nb", "a\nx\ny", "a\r\nx\r\ny\r\nc\r\n"},
		"mixed, on CRLF":      {"a\nb\r\nc\n", "b", "x\ny", "a\nx\r\ny\r\nc\n"},
		"mixed, on LF":        {"a\r\nb\nc\r\n", "b", "x\ny", "a\r\nx\ny\nc\r\n"},
		"across both endings": {"a\r\nb\nc\r\n", "a\nb\nc", "x", "x\r\n"},
		"unended last line":   {"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		"from a line ending":  {"a\r\nb\r\n", "\nb", "", "a\r\n"},
		"up to the end":       {"a\r\nb\r\n", "b\n", "c\n", "a\r\nc\r\n"},
		"CRLF from the model": {"a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"},
		"lone CR":             {"a\rb\r\r\nc", "c", "d", "a\rb\r\r\nd"},
		"BOM":                 {"\uFEFFimport A\r\n", "import A\n", "import B\n", "\uFEFFimport B\r\n"},
		"literal dollars":     {"h₁ : ℕ  \n“x” \n", "ℕ", "$1 $& $$", "h₁ : $1 $& $$  \n“x” \n"},
		"everything":          {"a", "a", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			ws := plain(t, files{"f": c.file})
			wantText(t, call(t, workspace.Edit(ws), args{"path": "f", "old": c.old, "new": c.new}), "Replaced 1 occurrence in f.")
			wantFile(t, ws, "f", c.want)
		})
	}
}

func TestEditAll(t *testing.T) {
	ws := plain(t, files{"f": "aaaaa\r\naa\n"})
	wantText(t, call(t, workspace.Edit(ws), args{"path": "f", "old": "aa", "new": "b\n", "all": true}), "Replaced 3 occurrences in f.")
	wantFile(t, ws, "f", "b\r\nb\r\na\r\nb\n\n")
}

func TestRefusedEditChangesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		file string
		args args
		want string
	}{
		"only line endings":  {"a\r\nb", args{"old": "a\r\nb", "new": "a\nb"}, "nothing changed"},
		"no Unicode folding": {"h₁", args{"old": "h1", "new": "x"}, "not found"},
		"not UTF-8":          {"a -- caf\xe9", args{"old": "a ", "new": "b "}, "not UTF-8"},
		"ambiguous":          {"a a", args{"old": "a", "new": "b"}, "2 times"},
		"overlapping":        {"x\nx\nx\n", args{"old": "x\nx\n", "new": "y\n"}, "overlap"},
		"overlapping, CRLF":  {"x\r\nx\nx\r\n", args{"old": "x\nx", "new": "y"}, "overlap"},
		"empty old":          {"a", args{"old": "", "new": "b"}, "old must not be empty"},
		"absent new":         {"a", args{"old": "a"}, "new"},
		"null new":           {"a", args{"old": "a", "new": nil}, "new"},
		"file too large":     {"a" + strings.Repeat(" ", 16<<20), args{"old": "a", "new": ""}, "16 MiB"},
		"result too large":   {strings.Repeat("a", 1<<20), args{"old": "a", "new": strings.Repeat("b", 1<<20), "all": true}, "16 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			ws := plain(t, files{"f": c.file})
			c.args["path"] = "f"
			wantError(t, call(t, workspace.Edit(ws), c.args), c.want)
			wantFile(t, ws, "f", c.file)
		})
	}
	wantError(t, call(t, workspace.Edit(plain(t, nil)), anyTool("f")), "'f' does not exist; use write")
}

func TestWrite(t *testing.T) {
	ws := plain(t, nil)
	write := workspace.Write(ws)
	wantText(t, call(t, write, args{"path": "a/b/f", "content": "ℕ\r\n"}), "Wrote 5 bytes to a/b/f.")
	wantError(t, call(t, write, args{"path": "a/b/f"}), "invalid arguments", "content")
	wantError(t, call(t, write, args{"path": "a/b/f", "content": nil}), "invalid arguments", "content")
	wantFile(t, ws, "a/b/f", "ℕ\r\n")
	wantText(t, call(t, write, args{"path": "a/b/f", "content": ""}), "Wrote 0 bytes to a/b/f.")
	wantFile(t, ws, "a/b/f", "")
}

func TestModeIsKept(t *testing.T) {
	ws := plain(t, files{"f": ""})
	path := filepath.Join(ws.Root, "f")
	for _, mode := range []os.FileMode{0o755, 0o600, 0o777} {
		must(t, os.Chmod(path, mode))
		call(t, workspace.Write(ws), args{"path": "f", "content": "a"})
		call(t, workspace.Edit(ws), anyTool("f"))
		wantFile(t, ws, "f", "b")
		info, err := os.Stat(path)
		must(t, err)
		if info.Mode() != mode {
			t.Errorf("mode %v became %v", mode, info.Mode())
		}
	}
}

// A limit on file size makes the kernel fail a write midway, as a full disk
// does. It applies to the whole process, so this test must not be parallel.
func TestFailedWriteLeavesTheFileWhole(t *testing.T) {
	ws := plain(t, files{"f": "a"})
	var before syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &before))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: before.Max}))
	t.Cleanup(func() { must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &before)) })

	large := strings.Repeat("b", 1<<20+1)
	wantError(t, call(t, workspace.Write(ws), args{"path": "f", "content": large}), "'f': file too large")
	wantError(t, call(t, workspace.Write(ws), args{"path": "new", "content": large}), "'new': file too large")
	wantError(t, call(t, workspace.Edit(ws), args{"path": "f", "old": "a", "new": large}), "'f': file too large")
	wantFile(t, ws, "f", "a")
	wantEntries(t, ws.Root, "f")
}
