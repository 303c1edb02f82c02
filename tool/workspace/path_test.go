package workspace_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/workspace"
)

// anyTool has the arguments of every file tool; each ignores the others'.
func anyTool(path string) args {
	return args{"path": path, "content": "b", "old": "a", "new": "b", "pattern": "a"}
}

func TestPathsStartAtTheProject(t *testing.T) {
	ws := plain(t, files{"top": "a", "x/y/f": "a"})
	ws.Project = "x/y"
	for given, shown := range map[string]string{
		"f":                             "f",
		"./new//../f":                   "f",
		"../../top":                     "../../top",
		"../sibling":                    "../../x/sibling",
		"../yz":                         "../../x/yz",
		filepath.Join(ws.Root, "x/y/f"): "f",
	} {
		wantText(t, call(t, workspace.Write(ws), anyTool(given)), "Wrote 1 bytes to "+shown+".")
		wantText(t, call(t, workspace.Read(ws), anyTool(shown)), "1\tb")
	}
}

func TestNothingOutsideIsReached(t *testing.T) {
	outer := plain(t, files{"secret": "a", "ws/f": "a", "ws2/f": "a"})
	ws := plain(t, nil)
	ws.Root = filepath.Join(outer.Root, "ws")
	link(t, ws, "relative", "../secret")
	link(t, ws, "absolute", filepath.Join(outer.Root, "secret"))
	link(t, ws, "dangling", "../missing")
	link(t, ws, "chain", "dangling")
	link(t, ws, "up", "..")
	link(t, ws, "loop", "loop")
	for _, subject := range []tool.Tool{workspace.Read(ws), workspace.Write(ws), workspace.Edit(ws), workspace.Ls(ws), workspace.Grep(ws)} {
		for path, want := range map[string]string{
			"../secret":               "'../secret' leaves the workspace",
			"../ws/f":                 "leaves the workspace",
			outer.Root + "/ws2/f":     "outside the workspace",
			ws.Root + "/../secret":    "outside the workspace",
			"relative":                "'relative' is outside the workspace",
			"absolute":                "outside the workspace",
			"dangling":                "outside the workspace",
			"chain":                   "outside the workspace",
			"up/new/file":             "outside the workspace",
			"loop":                    "too many symbolic links",
			"a\nb":                    "control characters",
			strings.Repeat("a", 4097): "4096",
		} {
			wantError(t, call(t, subject, anyTool(path)), want)
		}
	}
	wantEntries(t, outer.Root, "secret", "ws", "ws2")
	wantFile(t, outer, "secret", "a")
}

func TestInnerLinksStayLinks(t *testing.T) {
	ws := plain(t, files{"d/f": ""})
	alias := filepath.Join(t.TempDir(), "alias")
	must(t, os.Symlink(ws.Root, alias))
	for name, target := range map[string]string{
		"relative": "d/f",
		"absolute": filepath.Join(ws.Root, "d/f"),
		"aliased":  filepath.Join(alias, "d/f"),
	} {
		link(t, ws, name, target)
		wantText(t, call(t, workspace.Write(ws), args{"path": name, "content": "a"}), "Wrote 1 bytes to "+name+".")
		wantText(t, call(t, workspace.Edit(ws), args{"path": name, "old": "a", "new": name}), "Replaced 1 occurrence in "+name+".")
		wantText(t, call(t, workspace.Read(ws), args{"path": name}), "1\t"+name)
		wantFile(t, ws, "d/f", name)
	}
	link(t, ws, "dangling", "d/new/g")
	call(t, workspace.Write(ws), anyTool("dangling"))
	wantFile(t, ws, "d/new/g", "b")
}

func TestGitAndLakeAreReadOnly(t *testing.T) {
	ws := plain(t, files{".git/config": "a", "p/.lake/f": "a"})
	link(t, ws, "config", ".git/config")
	link(t, ws, "lake", filepath.Join(ws.Root, "p/.lake"))
	link(t, ws, "hook", ".git/hooks/new")
	for _, subject := range []tool.Tool{workspace.Write(ws), workspace.Edit(ws)} {
		for _, path := range []string{".git/config", ".GIT/config", "p/.lake/f", "q/.Lake/f", "q/.git", "config", "lake/f", "hook"} {
			wantError(t, call(t, subject, anyTool(path)), "may not be written", ".git or .lake")
		}
		wantError(t, call(t, subject, anyTool(".")), "may not be written")
	}
	wantText(t, call(t, workspace.Read(ws), anyTool(".git/config")), "1\ta")
	wantText(t, call(t, workspace.Read(ws), anyTool("lake/f")), "1\ta")
	wantText(t, call(t, workspace.Write(ws), anyTool(".gitignore")), "Wrote 1 bytes to .gitignore.")
}

func TestOnlyRegularFilesAreOpened(t *testing.T) {
	ws := plain(t, files{"d/f": "a"})
	must(t, syscall.Mkfifo(filepath.Join(ws.Root, "fifo"), 0o644))
	for _, subject := range []tool.Tool{workspace.Read(ws), workspace.Write(ws), workspace.Edit(ws)} {
		wantError(t, call(t, subject, anyTool("fifo")), "'fifo' is not a regular file")
		wantError(t, call(t, subject, anyTool("fifo/f")), "'fifo/f': ")
		wantError(t, call(t, subject, anyTool("d")), "'d' is a directory")
		wantError(t, call(t, subject, anyTool("")), "invalid arguments", "path")
	}
	wantText(t, call(t, workspace.Grep(ws), anyTool("fifo")), "(no matches)")
}

func TestOnlyReadLsAndGrepAreReadOnly(t *testing.T) {
	for _, subject := range []tool.Tool{
		workspace.Read(nil), workspace.Ls(nil), workspace.Grep(nil),
		workspace.Write(nil), workspace.Edit(nil), workspace.Bash(nil), workspace.Publish(nil),
	} {
		name := subject.Name()
		if want := name == "read" || name == "ls" || name == "grep"; subject.IsReadOnly() != want {
			t.Errorf("%s: IsReadOnly is not %t", name, want)
		}
	}
}
