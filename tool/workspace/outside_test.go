package workspace_test

import (
	"os"
	"strings"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/workspace"
)

func TestReadingReachesWhatBashMayRead(t *testing.T) {
	host := plain(t, files{"sdk/src/a": "a", "sdk/src/key": "a", "home/cache/a": "a", "secret": "a"})
	sdk, home := host.Root+"/sdk", host.Root+"/home"
	link(t, host, "sdk/src/out", "../../secret")
	link(t, host, "home/out", host.Root)
	ws := plain(t, nil)
	link(t, ws, "dependency", sdk+"/src")
	ws.Box = sandboxtest.Runner(t).Hiding(sdk + "/src/key").Box(sandbox.Mounts{Dir: ws.Root, Scratch: home, Read: []string{sdk, "/proc"}})

	for _, path := range []string{sdk + "/src/a", home + "/cache/a", "dependency/a"} {
		wantText(t, call(t, workspace.Read(ws), anyTool(path)), "1\ta")
		wantError(t, call(t, workspace.Write(ws), anyTool(path)), "outside the workspace")
		wantError(t, call(t, workspace.Edit(ws), anyTool(path)), "outside the workspace")
	}
	wantText(t, call(t, workspace.Ls(ws), anyTool(sdk)), sdk+"/src/a\n"+sdk+"/src/out")
	wantText(t, call(t, workspace.Grep(ws), anyTool(sdk)), sdk+"/src/a:1:a")
	wantText(t, call(t, workspace.Grep(ws), anyTool(home)), home+"/cache/a:1:a")
	wantError(t, call(t, workspace.Read(ws), anyTool(sdk+"/missing")), "does not exist")
	for _, subject := range []tool.Tool{workspace.Read(ws), workspace.Ls(ws), workspace.Grep(ws)} {
		for _, path := range []string{
			host.Root, host.Root + "/secret", host.Root + "/missing", sdk + "/../secret", sdk + "/src/key", sdk + "/src/out",
			home + "/out/secret", "dependency/key", "/proc/self/environ", "/proc/self/root" + sdk + "/src/a",
		} {
			wantError(t, call(t, subject, anyTool(path)), "outside the workspace")
		}
	}
}

func TestAFileInTMPDIRCanBeRead(t *testing.T) {
	ws := boxed(t, nil)
	made := call(t, workspace.Bash(ws), args{"command": `echo a >$TMPDIR/a; echo $TMPDIR/a`})
	_, path, _ := strings.Cut(made.Content, "\n")
	wantText(t, call(t, workspace.Read(ws), anyTool(path)), "1\ta")
}

func TestAnIgnoredDirectoryIsSearchedIfNamed(t *testing.T) {
	ws := tracked(t, files{".gitignore": "node_modules/"})
	put(t, ws, files{"node_modules/d/f": "a"})
	must(t, os.Mkdir(ws.Root+"/empty", 0o755))
	wantText(t, call(t, workspace.Grep(ws), anyTool(".")), "(no matches)")
	wantText(t, call(t, workspace.Ls(ws), anyTool("empty")), "(no files)")
	wantText(t, call(t, workspace.Grep(ws), anyTool("node_modules")), "node_modules/d/f:1:a")
	wantText(t, call(t, workspace.Grep(ws), anyTool("node_modules/d")), "node_modules/d/f:1:a")
}

func TestSearchReadsNoSettingsThatACommandLeftInHome(t *testing.T) {
	ws := boxed(t, files{"a": "", "b": ""})
	wantText(t, call(t, workspace.Bash(ws), args{"command": `cd; mkdir -p .config/git; echo a >.config/git/ignore`}), "exit code 0\n(no output)")
	wantText(t, call(t, workspace.Ls(ws), anyTool(".")), "a\nb")
	wantText(t, call(t, workspace.Bash(ws), args{"command": `echo b >~/b; git config --global core.excludesFile ~/b`}), "exit code 0\n(no output)")
	wantText(t, call(t, workspace.Ls(ws), anyTool(".")), "a\nb")
}
