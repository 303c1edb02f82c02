package workspace_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/workspace"
)

// wantFiles checks that ls and grep see exactly names, which each hold "x".
func wantFiles(t *testing.T, ws *repo.Workspace, path string, names ...string) {
	t.Helper()
	wantText(t, call(t, workspace.Ls(ws), args{"path": path}), strings.Join(names, "\n"))
	wantText(t, call(t, workspace.Grep(ws), args{"path": path, "pattern": "x"}), strings.Join(names, ":1:x\n")+":1:x")
}

func TestSearchSeesWhatGitWouldKeep(t *testing.T) {
	ws := tracked(t, files{".gitignore": "*.log", "p/a": "x", "p/kept.log": "x", "p/gone": "x", "p/.lake/tracked": "x"})
	put(t, ws, files{"p/d/new": "x", "p/junk.log": "x", "p/d/.lake/f": "x"})
	must(t, os.Remove(filepath.Join(ws.Root, "p/gone")))
	must(t, syscall.Mkfifo(filepath.Join(ws.Root, "p/fifo"), 0o644))
	ws.Project = "p"
	wantFiles(t, ws, "", "a", "d/new", "kept.log")
	wantText(t, call(t, workspace.Ls(ws), args{"path": ".."}), "../.gitignore\na\nd/new\nkept.log")
	wantError(t, call(t, workspace.Ls(ws), args{"path": ".lake"}), "use read or bash")
	wantError(t, call(t, workspace.Ls(ws), args{"path": "gone"}), "'gone' does not exist")
}

func TestSearchUsesRealNames(t *testing.T) {
	ws := tracked(t, files{"Théorème.lean": "x", `a b"c.lean`: "x", "[x].lean": "x", "x.lean": "x", "*/f": "x", ":(top)/f": "x", "n\nl": "x"})
	wantFiles(t, ws, ".", "*/f", ":(top)/f", "Théorème.lean", "[x].lean", `a b"c.lean`, `"n\nl"`, "x.lean")
	wantFiles(t, ws, "[x].lean", "[x].lean")
	wantFiles(t, ws, "*", "*/f")
	wantFiles(t, ws, ":(top)", ":(top)/f")
}

func TestSearchInPlainDirectory(t *testing.T) {
	ws := boxed(t, files{".gitignore": "*.log", "d/a": "x", "d/junk.log": "x", "d/.lake/f": "x"})
	wantFiles(t, ws, "d", "d/a")
	wantText(t, call(t, workspace.Ls(ws), args{}), ".gitignore\nd/a")
	wantEntries(t, ws.Root, ".gitignore", "d")
	wantText(t, call(t, workspace.Ls(boxed(t, nil)), args{}), "(no files)")
}

func TestSearchInSubdirectoryOfRepository(t *testing.T) {
	outer := tracked(t, files{".gitignore": "*.log\n/ignored/", "top": "x", "sub/dir/a": "x"})
	put(t, outer, files{"sub/dir/b": "x", "sub/dir/junk.log": "x", "ignored/dir/c": "x"})
	within := func(dir string) *repo.Workspace {
		root := filepath.Join(outer.Root, dir)
		return &repo.Workspace{Root: root, Box: sandboxtest.Box(t, root)}
	}
	wantFiles(t, within("sub/dir"), ".", "a", "b")
	wantFiles(t, within("ignored/dir"), ".", "c")
	wantFiles(t, within("ignored"), ".", "dir/c")
}

func TestSearchInLinkedWorkTree(t *testing.T) {
	wantFiles(t, boxed(t, files{".git": "gitdir: " + t.TempDir(), "a": "x"}), ".", "a")
}

func TestSearchInNestedRepository(t *testing.T) {
	ws := tracked(t, files{"a": "x"})
	put(t, ws, files{"nested/b": "x"})
	git(t, filepath.Join(ws.Root, "nested"), "init", "-q")
	wantText(t, call(t, workspace.Ls(ws), args{}), "a\nnested/")
	wantFiles(t, ws, "nested", "nested/b")
}

func TestSearchStartsNoConfiguredProgram(t *testing.T) {
	ws := tracked(t, files{"a": "x"})
	git(t, ws.Root, "config", "core.fsmonitor", "touch ran; false")
	wantFiles(t, ws, ".", "a")
	wantEntries(t, ws.Root, ".git", "a")
}

func TestGrep(t *testing.T) {
	ws := tracked(t, files{"A.lean": "\uFEFFimport B\r\ndef n : ℕ -- x\r\n", "bin": "import B\x00", "latin": "caf\xe9"})
	link(t, ws, "outward", filepath.Join(plain(t, files{"secret": "import B"}).Root, "secret"))
	grep := workspace.Grep(ws)
	for pattern, want := range map[string]string{
		"^import B$":            "A.lean:1:import B",
		"(def|fun) [[:alpha:]]": "A.lean:2:def n : ℕ -- x",
		": . -":                 "A.lean:2:def n : ℕ -- x",
		"--":                    "A.lean:2:def n : ℕ -- x",
		"caf":                   "latin:1:caf\uFFFD",
		"IMPORT":                "(no matches)",
		`\s$`:                   "(no matches)",
	} {
		wantText(t, call(t, grep, args{"pattern": pattern}), want)
	}
	wantError(t, call(t, grep, args{"pattern": "("}), "invalid pattern", "missing closing )")
}

func TestGrepFindsLineEndsAtEveryBufferOffset(t *testing.T) {
	var file strings.Builder
	for _, around := range []int{8008, 8007 + 4096} {
		for n := around - 5; n <= around+5; n++ {
			file.WriteString(strings.Repeat("x", n) + "\r\n")
		}
	}
	file.WriteString(strings.Repeat("x", 9000))
	grep := workspace.Grep(plain(t, files{"f": file.String()}))
	wantText(t, call(t, grep, args{"path": "f", "pattern": `^$|\s`}), "(no matches)")
	if got := call(t, grep, args{"path": "f", "pattern": "^x+$"}).Content; strings.Count(got, clipped) != 23 || !strings.Contains(got, "f:23:") {
		t.Errorf("matched %d lines of 23", strings.Count(got, clipped))
	}
}

func TestSearchResultsAreCut(t *testing.T) {
	many := files{"wide": strings.Repeat(strings.Repeat("y", 1000)+"\n", 60)}
	for i := range 1100 {
		many[fmt.Sprint(i)] = "x"
	}
	ws := boxed(t, many)
	for _, c := range []struct {
		got, note string
		lines     int
	}{
		{call(t, workspace.Ls(ws), args{}).Content, "(listing truncated)", 1000},
		{call(t, workspace.Grep(ws), args{"pattern": "x"}).Content, "(matches truncated)", 500},
		{call(t, workspace.Grep(ws), args{"pattern": "y"}).Content, "(matches truncated)", 49},
	} {
		body, note, _ := strings.Cut(c.got, "\n\n")
		if lines := strings.Count(body, "\n") + 1; lines != c.lines || note != c.note {
			t.Errorf("got %d lines and %q, want %d and %q", lines, note, c.lines, c.note)
		}
	}
}

func TestDependencySourcesCanBeSearched(t *testing.T) {
	ws := plain(t, files{
		".lake/packages/dep/Dep.lean":             "def dep := 1\n",
		".lake/packages/dep/.git/config":          "def dep\n",
		".lake/packages/dep/.lake/build/Dep.json": "def dep\n",
	})
	if got := call(t, workspace.Ls(ws), args{"path": ".lake/packages"}); got.Content != ".lake/packages/dep/Dep.lean" {
		t.Errorf("ls = %+v, want the one source", got)
	}
	got := call(t, workspace.Grep(ws), args{"pattern": "def dep", "path": ".lake/packages/dep"})
	if got.Content != ".lake/packages/dep/Dep.lean:1:def dep := 1" {
		t.Errorf("grep = %+v, want the one match", got)
	}
}

func TestGrepOptions(t *testing.T) {
	grep := workspace.Grep(plain(t, files{"a.go": "1\nx\n3\n4\nx\n6\n7\n8\nx\nx\n", "d/b.go": "X\n2", "d/c.txt": "x", "v/e/f.go": "x"}))
	for want, a := range map[string]args{
		"a.go-1-1\na.go:2:x\na.go-3-3\na.go-4-4\na.go:5:x\na.go-6-6\n--\na.go-8-8\na.go:9:x\na.go:10:x": {"path": "a.go", "context": 1},
		"d/b.go:1:X\nd/b.go-2-2\n--\nd/c.txt:1:x":                                                       {"path": "d", "context": 5, "ignoreCase": true},
		"d/b.go:1:X":   {"glob": "d/*.{go,c}", "ignoreCase": true},
		"v/e/f.go:1:x": {"glob": "*.go", "exclude": "a.*"},
		"d/c.txt:1:x":  {"exclude": "{v,a.go}"},
	} {
		a["pattern"] = "x"
		wantText(t, call(t, grep, a), want)
	}
	wantError(t, call(t, grep, args{"pattern": "x", "glob": "[a"}), "invalid arguments", "'glob'")
}

func TestGlob(t *testing.T) {
	ws := plain(t, files{".gitignore": "junk.go", "junk.go": "", "top.go": "", "p/a.go": "", "p/d/b.go": "", "p/d/e/c.go": "", "p/d/n.md": ""})
	ws.Project = "p"
	glob := workspace.Glob(ws)
	for pattern, want := range map[string]string{
		"*.go": "a.go\nd/b.go\nd/e/c.go", "./*.go": "a.go", "d/*.{go,md}": "d/b.go\nd/n.md", "**/e/*": "d/e/c.go", "d/**/*.go": "d/b.go\nd/e/c.go",
		"d/b.go": "d/b.go", "../*.go": "../top.go", ws.Root + "/p/*.go": "a.go", "*.c": "(no files)", "gone/*": "(no files): there is no directory gone",
	} {
		wantText(t, call(t, glob, args{"pattern": pattern}), want)
	}
	wantText(t, call(t, glob, args{"pattern": "e/*", "path": "d"}), "d/e/c.go")
	wantError(t, call(t, glob, args{"pattern": "*", "path": "gone"}), "does not exist")
	wantError(t, call(t, glob, args{"pattern": strings.Repeat("{,}", 40)}), "alternatives")
}
