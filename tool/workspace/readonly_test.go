package workspace_test

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/workspace"
)

func TestReadOnlyHidesWhatIsIgnored(t *testing.T) {
	outer := plain(t, files{
		".git/info/exclude": "local\n", ".gitignore": ".env\n", "secret": "x",
		"p/.gitignore": "keys/\n", "p/a": "x", "p/d/b": "x", "p/.env": "x", "p/local": "x", "p/keys/k": "x", "p/d/.git/config": "x",
	})
	link(t, outer, "p/env", ".env")
	link(t, outer, "p/out", "../secret")
	link(t, outer, "alias", "p")
	t.Chdir(outer.Root)
	t.Setenv("PATH", "")
	tools := workspace.ReadOnly("alias")
	read, ls, grep, glob := tools[0], tools[1], tools[2], tools[3]
	wantText(t, call(t, read, args{"path": "a"}), "1\tx")
	wantText(t, call(t, ls, args{}), ".gitignore\na\nd/b\nenv\nout")
	wantText(t, call(t, grep, args{"pattern": "x"}), "a:1:x\nd/b:1:x")
	wantText(t, call(t, glob, args{"pattern": "{.env,k,b,config}"}), "d/b")
	for _, subject := range tools {
		for _, path := range []string{".env", "env", "local", "keys", "keys/k", "d/.git/config"} {
			wantError(t, call(t, subject, args{"path": path, "pattern": "x"}), "is not available")
		}
		for _, path := range []string{"out", "../secret", filepath.Join(outer.Root, "secret")} {
			wantError(t, call(t, subject, args{"path": path, "pattern": "x"}), "the workspace")
		}
	}
	wantError(t, call(t, glob, args{"pattern": "keys/*"}), "is not available")
	wantError(t, call(t, glob, args{"pattern": "../*"}), "leaves the workspace")
}

func TestIgnoreRulesAgreeWithGit(t *testing.T) {
	content := files{
		".gitignore": "\uFEFF*.log\r\n!keep.log\n/top\nbuild/\n!build/in\ndoc/*.txt\n**/gen/x\nall/**\n!all/but\n{a,b}\n\\#hash\n#c\nspace  \nend\\ \n" +
			"v[[:digit:]]\nw[!a]\n[\nm/**/z\n\n!\n/\n",
		"d/.gitignore": "!d.log\n/own\n",
	}
	for name := range strings.SplitSeq("x.log,keep.log,d/d.log,d/e.log,top,d/top,build/in,d/build,doc/a.txt,doc/s/a.txt,gen/x,d/gen/x,all/x,all/but,a,"+
		"#hash,#c,space,end ,end,v1,vx,wa,wb,[,m/z,m/n/o/z,own,d/own,d/s/own,caf\xe9/f", ",") {
		if runtime.GOOS == "linux" || !strings.HasPrefix(name, "caf") { // macOS refuses such a name
			content[name] = ""
		}
	}
	content["{a,b}"] = ""
	ws := boxed(t, content)
	for _, path := range []string{".", "d", "all", "build"} {
		wantText(t, call(t, workspace.Ls(&repo.Workspace{Root: ws.Root}), args{"path": path}), call(t, workspace.Ls(ws), args{"path": path}).Content)
	}
}

func TestToolThatCannotWorkIsRefused(t *testing.T) {
	dir := plain(t, files{"f": ""})
	runsCode := func(ws *repo.Workspace) []tool.Tool {
		return []tool.Tool{workspace.Bash(ws), workspace.Check(ws, "true", 0), workspace.NewJobs(ws, workspace.JobOptions{}).Bash()}
	}
	all := func(ws *repo.Workspace) []tool.Tool {
		return append(runsCode(ws), workspace.Read(ws), workspace.Ls(ws), workspace.Grep(ws), workspace.Glob(ws), workspace.Write(ws), workspace.Edit(ws))
	}
	for want, tools := range map[string][]tool.Tool{
		"is nil":          append(all(nil), workspace.Publish(nil)),
		"no such file":    append(all(&repo.Workspace{Root: dir.Root + "/gone"}), workspace.ReadOnly(dir.Root+"/gone")...),
		`directory ""`:    workspace.ReadOnly(""),
		"not a directory": workspace.ReadOnly(dir.Root + "/f"),
		"no sandbox":      append(runsCode(dir), runsCode(&repo.Workspace{Root: dir.Root, Box: (*sandbox.Runner)(nil).Box(sandbox.Mounts{})})...),
	} {
		for _, broken := range tools {
			if _, err := tool.NewSet(broken); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", broken.Name(), err, want)
			}
		}
	}
}
