package workspace_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/workspace"
)

// cloned returns a remote that holds content, and a checkout of its project "p".
func cloned(t *testing.T, content files) (*repotest.Repo, *repo.Workspace, tool.Tool) {
	sandboxtest.Need(t, "git")
	remote, dir := repotest.Bare(t, content), plain(t, nil).Root
	source := remote.Source()
	source.Path = "p"
	checkout, err := repo.Clone(t.Context(), repo.Config{Dir: dir, Source: source, Box: sandboxtest.Box(t, filepath.Join(dir, "checkout"))})
	must(t, err)
	return remote, checkout.Workspace(), workspace.Publish(checkout)
}

func TestPublish(t *testing.T) {
	t.Parallel()
	remote, ws, publish := cloned(t, files{"p/[x].lean": "a", "p/x.lean": "a", "p/old": "a"})
	wantError(t, call(t, publish, args{"message": "Nothing"}), "publish failed: nothing to publish")

	call(t, workspace.Write(ws), anyTool("Théorème.lean"))
	call(t, workspace.Write(ws), anyTool(`a b"c.lean`))
	call(t, workspace.Write(ws), anyTool("../outside"))
	call(t, workspace.Edit(ws), anyTool("[x].lean"))
	call(t, workspace.Bash(ws), args{"command": "rm old"})
	got := call(t, publish, args{"message": "Prove it"})
	wantText(t, got, "Published "+remote.Git(t, "rev-parse", "main")+" on main (4 file(s): 2 added, 1 modified, 1 deleted).\n"+
		"Left out, as outside the project directory p: outside.")
	const want = "Prove it\x00\np/Théorème.lean\x00p/[x].lean\x00p/a b\"c.lean\x00p/old\x00"
	if commit := remote.Git(t, "show", "-z", "--name-only", "--format=%s", "main"); commit != want {
		t.Errorf("the commit is %q, want %q", commit, want)
	}
}

func TestASubmoduleIsReadButNotWritten(t *testing.T) {
	t.Parallel()
	lib := repotest.Bare(t, files{"f": "a"})
	user := repotest.Bare(t, files{"README": "r"}).Clone(t)
	user.Git(t, "-c", "protocol.file.allow=always", "submodule", "add", "--quiet", lib.Dir, "vendor/lib")
	user.Commit(t, "Add lib", nil)
	dir := plain(t, nil).Root
	checkout, err := repo.Clone(t.Context(), repo.Config{Dir: dir, Source: user.Source(), Box: sandboxtest.Box(t, filepath.Join(dir, "checkout"))})
	must(t, err)
	ws := checkout.Workspace()

	wantText(t, call(t, workspace.Read(ws), anyTool("vendor/lib/f")), "1\ta")
	wantText(t, call(t, workspace.Grep(ws), anyTool("vendor/lib")), "vendor/lib/f:1:a")
	link(t, ws, "alias", "vendor/lib")
	for _, path := range []string{"vendor/lib/f", "vendor/lib/fix.sh", "alias/f"} {
		wantError(t, call(t, workspace.Write(ws), anyTool(path)), "may not be written", "submodule vendor/lib")
		wantError(t, call(t, workspace.Edit(ws), anyTool(path)), "may not be written", "submodule vendor/lib")
	}
	wantText(t, call(t, workspace.Write(ws), anyTool("vendor/lib2")), "Wrote 1 bytes to vendor/lib2.")
}

func TestPublishOnMovedBranch(t *testing.T) {
	t.Parallel()
	remote, ws, publish := cloned(t, files{"p/f": "a\n"})
	remote.Commit(t, "Add g", files{"p/g": "theirs\n"})
	call(t, workspace.Edit(ws), anyTool("f"))
	if got := call(t, publish, args{"message": "Change f"}); got.IsError || !strings.Contains(got.Content, "were merged with its new commits. The result has not been built") {
		t.Errorf("got %q, want a note of the merge", got.Content)
	}

	remote.Commit(t, "Change f", files{"p/f": "theirs\n"})
	call(t, workspace.Write(ws), args{"path": "f", "content": "ours\n"})
	wantError(t, call(t, publish, args{"message": "Change f again"}), "publish failed: ", "moved", " in f.")
	call(t, workspace.Write(ws), args{"path": "f", "content": "both\n"})
	got := call(t, publish, args{"message": "Change f again"})
	wantText(t, got, "Published "+remote.Git(t, "rev-parse", "main")+" on main (1 file(s): 0 added, 1 modified, 0 deleted).")
}

func TestPublishRefusesBadMessages(t *testing.T) {
	for _, message := range []any{nil, " \n", strings.Repeat("m", 10_001)} {
		wantError(t, call(t, workspace.Publish(new(repo.Checkout)), args{"message": message}), "invalid arguments", "message")
	}
}
