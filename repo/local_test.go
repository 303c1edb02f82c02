package repo_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
)

func openLocal(t *testing.T, opts repo.LocalOptions) *repo.Local {
	t.Helper()
	opts.TempDir = t.TempDir()
	local, err := repo.OpenLocal(t.Context(), opts)
	must(t, err)
	t.Cleanup(func() {
		must(t, local.Close())
		equal(t, files{}, readAll(t, opts.TempDir))
	})
	return local
}

func modificationTimes(t *testing.T, dir string) map[string]time.Time {
	t.Helper()
	times := map[string]time.Time{}
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && !strings.Contains(path, "sharedindex") { // which any read of a split index touches
			times[path] = info.ModTime()
		}
		return err
	}))
	return times
}

func TestLocalWorkingTreeIsOnlyRead(t *testing.T) {
	t.Parallel()
	user := userClone(t)
	user.Git(t, "config", "filter.f.clean", "tr a-z A-Z")
	user.Git(t, "config", "core.autocrlf", "true")
	head := user.Commit(t, "More", files{
		".gitattributes": "*.f filter=f\n", "same.f": "x\n", "edited.f": "x\n", "crlf": "x\r\n", "gone": "x\n", "sparse": "x\n",
		"hidden": "x\n", "mes preuves/lakefile.toml": "", "mes preuves/deep/c": "",
	})
	user.Git(t, "update-index", "--assume-unchanged", "hidden")
	user.Git(t, "update-index", "--skip-worktree", "sparse")
	user.Git(t, "update-index", "--split-index")
	must(t, os.Remove(filepath.Join(user.Dir, "gone")))
	must(t, os.Remove(filepath.Join(user.Dir, "sparse")))
	const program = "#!/bin/sh\ntouch ran\n"
	writeAll(t, user.Dir, files{
		"a": "2\n", "edited.f": "longer\n", "hidden": "y\n", "gone/new": "n\n", "ignored": "", "mes preuves/.lake/x": "",
		".git/info/exclude": "ignored\n", ".git/hooks/post-index-change": program, ".git/program": program,
	})
	user.Git(t, "config", "filter.f.clean", ".git/program")
	user.Git(t, "config", "core.fsmonitor", ".git/program")
	before := modificationTimes(t, user.Dir)

	local := openLocal(t, repo.LocalOptions{Dir: filepath.Join(user.Dir, "mes preuves/deep"), Markers: []string{"lakefile.toml"}})
	equal(t, []repo.Change{
		{Path: "a", Kind: repo.Modified}, {Path: "edited.f", Kind: repo.Modified},
		{Path: "gone", Kind: repo.Deleted}, {Path: "gone/new", Kind: repo.Added}, {Path: "hidden", Kind: repo.Modified},
	}, local.Changes)
	equal(t, "Compared mes preuves/ in the working tree with "+head[:12]+" (HEAD): 5 file(s) changed.", local.Description)
	equal(t, "mes preuves", local.Mirror.Source().Path)
	equal(t, before, modificationTimes(t, user.Dir))

	must(t, os.RemoveAll(user.Dir)) // the mirror borrows nothing
	must(t, local.Mirror.Git(t.Context(), nil, nil, "rev-list", "--objects", local.Base, local.Tree))
}

func TestLocalHasTheSubmodulesThatAreCheckedOut(t *testing.T) {
	t.Parallel()
	lib, origin := repotest.Bare(t, files{"l": "1\n"}), repotest.Bare(t, files{"a": "1\n"})
	first := lib.Git(t, "rev-parse", "main")
	pin(t, origin, module{"lib", lib.Dir, first}, module{"absent", lib.Dir, strings.Repeat("1", 40)})
	lib.Commit(t, "Second", files{"l": "2\n"})
	user := origin.Clone(t)
	user.Git(t, "clone", lib.Dir, "lib")

	local := openLocal(t, repo.LocalOptions{Dir: user.Dir})
	contains(t, local.Description, "--init): absent.")
	for tree, want := range map[string]string{local.Base: "1\n", local.Tree: "2\n"} {
		root, err := os.OpenRoot(t.TempDir())
		must(t, err)
		must(t, local.Mirror.Export(t.Context(), tree, root, nil))
		equal(t, files{"a": "1\n", "lib/l": want}, sources(t, root.Name()))
		must(t, root.Close())
	}
}

func TestLocalProjectBelowTheDirectory(t *testing.T) {
	t.Parallel()
	user := repotest.Bare(t, files{"a/one/mark": "", "a/one/inner/mark": "", "b/mark": ""}).Clone(t)
	must(t, os.Remove(filepath.Join(user.Dir, "a/one/mark")))
	equal(t, "a/one", openLocal(t, repo.LocalOptions{Dir: user.Dir + "/a", Markers: []string{"mark"}}).Mirror.Source().Path)
	_, err := repo.OpenLocal(t.Context(), repo.LocalOptions{Dir: user.Dir, Markers: []string{"mark"}})
	wantLine(t, err, nil, "several projects", "a/one/, b/")
}

func TestLocalProjectThatMovedIsComparedWithWhereItWas(t *testing.T) {
	t.Parallel()
	user := repotest.Bare(t, files{"p/a/mark": "", "q/mark": ""}).Clone(t)
	project := func(dir string) string {
		return openLocal(t, repo.LocalOptions{Dir: filepath.Join(user.Dir, dir), Markers: []string{"mark"}}).Mirror.Source().Path
	}
	user.Commit(t, "Add", files{"p/new/mark": ""})
	equal(t, "p/new", project("p/new"))
	user.Git(t, "mv", "p/a", "p/b")
	equal(t, "p", project("p/b"))
	equal(t, "q", project("q"))
}

func TestLocalBase(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"a": "1\n"})
	first, fork := origin.Git(t, "rev-parse", "main"), origin.Commit(t, "Fork", files{"a": "2\n"})
	user := origin.Clone(t)
	user.Git(t, "switch", "--quiet", "--detach")
	one := user.Commit(t, "One", files{"b": "1\n"})
	user.Commit(t, "Two", files{"c": "1\n"})
	later := origin.Commit(t, "Later", files{"a": "3\n"})
	user.Git(t, "fetch", "--quiet")

	for _, c := range []struct{ dir, commit, base, want string }{
		{user.Dir, "", "", fork[:12] + " (the merge base with origin/HEAD): 2 file"},
		{user.Dir, "", "origin/main", fork[:12] + " (the merge base with origin/main): 2 file"},
		{user.Dir, "", later, later[:12]},
		{user.Dir, "", "HEAD~", one[:12] + " (HEAD~): 1 file"},
		{user.Dir, "main", "", first[:12] + " (its parent)"},
		{user.Dir, first, "", "an empty repository"},
		{origin.Dir, "", "", fork[:12] + " (its parent)"},
	} {
		contains(t, openLocal(t, repo.LocalOptions{Dir: c.dir, Commit: c.commit, Base: c.base}).Description, " with "+c.want)
	}

	shallow, unborn := filepath.Join(t.TempDir(), "shallow"), t.TempDir()
	origin.Git(t, "clone", "--depth=1", origin.Source().URL, shallow)
	origin.Git(t, "init", unborn)
	writeAll(t, unborn, files{"a": "1\n"})
	contains(t, openLocal(t, repo.LocalOptions{Dir: unborn}).Description, "the working tree with an empty repository", "1 file")
	for _, c := range []struct{ dir, commit, base, want string }{
		{shallow, "", "", "--unshallow"},
		{shallow, "", "HEAD~", "--unshallow"},
		{user.Dir, "--all", "", "names no commit"},
		{user.Dir, "", "main..HEAD", "names no commit"},
		{t.TempDir(), "", "", "not a git repository"},
	} {
		_, err := repo.OpenLocal(t.Context(), repo.LocalOptions{Dir: c.dir, Commit: c.commit, Base: c.base})
		wantLine(t, err, nil, c.want)
	}
}
