package repo_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
)

func TestPublishMakesOneCommit(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"edit": "1\n", "gone": "2\n", "run": "3\n", ".gitignore": "*.log\n"})
	s := start(t, origin.Source(), nil)
	wantLine(t, s.tryPublish(), repo.ErrNothingToPublish)

	s.sh("echo one >edit; rm gone; chmod +x run; ln -s edit link; echo x >out.log")
	want := []repo.Change{{Path: "edit", Kind: repo.Modified}, {Path: "gone", Kind: repo.Deleted}, {Path: "link", Kind: repo.Added}, {Path: "run", Kind: repo.Modified}}
	changes, err := s.Changes(t.Context())
	must(t, err)
	equal(t, want, changes)
	contains(t, s.diff(), "-1\n+one\n", "new file mode 120000", "new mode 100755")
	equal(t, "", s.sh("git diff --cached"))

	_, err = s.Publish(t.Context(), " \n")
	wantLine(t, err, nil, "blank")
	got, err := s.Publish(t.Context(), "--amend $(x)\n\n# Théorème")
	must(t, err)
	head := origin.Git(t, "rev-parse", "main")
	equal(t, repo.Publication{Commit: head, Branch: "main", Changes: want}, got)
	equal(t, "lode\n--amend $(x)\n\n# Théorème\n", origin.Git(t, "log", "-1", "--format=%an%n%B"))
	equal(t, head, s.State().RemoteHead)
	equal(t, "", s.diff())
	equal(t, head, s.sh("git status --porcelain; git rev-parse HEAD"))
	s.restart()
	wantLine(t, s.tryPublish(), repo.ErrNothingToPublish)
}

func TestPublishIgnoresWhatWasDoneToGit(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"commits":     "git commit -qam one; git commit -q --allow-empty -m two",
		"branch":      "git checkout -q --orphan other; git branch -qD main",
		"index":       "git update-index --assume-unchanged a; git rm -q --cached b; echo new >>.git/info/exclude",
		"config":      "git config core.worktree /nowhere; echo '[broken' >>.git/config",
		"stale locks": "touch .git/index.lock .git/HEAD.lock .git/refs/heads/main.lock",
		"no .git":     "rm -rf .git",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			origin := repotest.Bare(t, files{"a": "1\n", "b": "2\n"})
			s := start(t, origin.Source(), nil)
			s.sh("echo one >a; echo 3 >new; " + script)
			commit := s.publish().Commit
			equal(t, files{"a": "one\n", "b": "2\n", "new": "3\n"}, committed(t, origin, "main"))
			equal(t, []string{"Our work", "First commit"}, subjects(t, origin, "main"))
			equal(t, commit, s.sh("git status --porcelain; git rev-parse HEAD"))
		})
	}
}

func TestCheckoutSettingsRunNothingOnTheHost(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "bwrap")
	s := start(t, repotest.Bare(t, files{"a": "1\n"}).Source(), nil)
	outside := t.TempDir()
	s.write(files{".git/spy": "#!/bin/sh\ntouch '" + outside + "/ran'\n", ".gitattributes": "* filter=spy diff=spy\n", "a": "2\n"})
	s.sh(`mkdir .git/hooks; cp .git/spy .git/hooks/post-index-change
		for key in core.fsmonitor filter.spy.clean diff.spy.command; do git config $key .git/spy; done`)
	s.diff()
	s.publish()
	equal(t, files{}, readAll(t, outside))
	equal(t, "read-only", s.sh("touch ../mirror.git/objects/x 2>/dev/null || echo read-only"))
	equal(t, "", s.sh("find . ../mirror.git/objects -type f -links +1; find .git/objects -type f ! -name alternates"))
}

func TestPublishHoldsOnlyTheProjectsOwnFiles(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"README": "r\n", "p/A.lean": "a\n", "p/.lake/tracked": "t\n", "p2/B": "b\n"})
	user := origin.Clone(t)
	pointer := user.Git(t, "rev-parse", "HEAD")
	for _, path := range []string{"p/moved", "p/removed"} {
		user.Git(t, "update-index", "--add", "--cacheinfo", "160000,"+pointer+","+path)
	}
	user.Commit(t, "Add submodules", nil)
	user.Git(t, "push", "-q")

	s := start(t, in(origin.Source(), "p"), nil)
	s.write(files{"README": "ours\n", "p2/B": "ours\n", "p/A.lean": "ours\n", "p/.lake/tracked": "ours\n", "p/.lake/build/x": "x\n", "p/sub/.LAKE/x": "x\n", "p/.gitignore": "!.lake\n"})
	s.sh(`rmdir p/removed; git init -q p/unborn; echo x >p/unborn/x
		for dir in p/nested p/moved; do git init -q $dir; echo x >$dir/x; git -C $dir add x; git -C $dir commit -qm x; done`)
	if diff := s.diff(); strings.Contains(diff, "p/.lake") || strings.Contains(diff, "Subproject") || !strings.Contains(diff, "README") {
		t.Errorf("the diff should show README and neither .lake nor submodules:\n%s", diff)
	}

	got := s.publish()
	equal(t, "A\tp/.gitignore\nM\tp/A.lean", origin.Git(t, "diff", "--name-status", "main^", "main"))
	contains(t, got.Note, "README, p2/B", "p/nested/, p/unborn/")
	equal(t, "ours\n", s.files()["README"])
	wantLine(t, s.tryPublish(), repo.ErrNothingToPublish, "README")
	wantLine(t, cloneError(t, in(origin.Source(), "p/moved/x"), nil), nil, "submodule")
}

func TestNewProjectDirectoryWithARepositoryOfItsOwn(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"README": "r\n"})
	s := start(t, in(origin.Source(), "mes preuves/é"), nil)
	s.sh("cd 'mes preuves/é'; git init -q; echo a >A.lean")
	equal(t, []repo.Change{{Path: "mes preuves/é/A.lean", Kind: repo.Added}}, s.publish().Changes)
}

func TestUnusualNamesStayAsTheyAre(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"x.lean": "x\n", "[x].lean": "1\n"})
	s := start(t, origin.Source(), nil)
	ours := files{"Théorème.lean": "t\n", `a b"c.lean`: "q\n", "[x].lean": "2\n", "-n\nl": "n\n"}
	s.write(ours)
	contains(t, s.diff(), "+++ b/Théorème.lean", "+++ b/[x].lean")
	var names []string
	for _, change := range s.publish().Changes {
		names = append(names, change.Path)
	}
	equal(t, []string{"-n\nl", "Théorème.lean", "[x].lean", `a b"c.lean`}, names)
	ours["x.lean"] = "x\n"
	equal(t, ours, committed(t, origin, "main"))
}

func TestHostSettingsDoNotReachTheCheckout(t *testing.T) {
	const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"
	origin := repotest.Bare(t, files{"crlf": "a\r\nb\r\n", "crlf.txt": "a\r\n", "lf.txt": "a\nb\n", "big.bin": pointer, "edit": "1\n2\n"})
	origin.Commit(t, "Add attributes", files{".gitattributes": "*.txt text\n*.bin filter=lfs -text\n"})
	home := t.TempDir()
	settings := files{
		"hooks/pre-commit": "#!/bin/sh\nexit 1\n", "hooks/pre-push": "#!/bin/sh\nexit 1\n", ".config/git/ignore": "*\n",
		".gitconfig": "[core]\nautocrlf=true\nhooksPath=" + home + "/hooks\n[commit]\ngpgSign=true\n[push]\ngpgSign=true\n[user]\nuseConfigOnly=true\n" +
			"[diff]\nexternal=false\nnoprefix=true\n[color]\nui=always\n[filter \"lfs\"]\nprocess=no-such-lfs\nrequired=true\n",
	}
	writeAll(t, home, settings)
	t.Setenv("HOME", home)
	for _, name := range []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"} {
		t.Setenv(name, filepath.Join(home, "elsewhere"))
	}

	s := start(t, origin.Source(), repo.Git(repo.GitOptions{Environ: os.Environ()}))
	equal(t, committed(t, origin, "main"), s.files())
	equal(t, "", s.diff()+s.sh("git status --porcelain"))
	s.write(files{"lf.txt": "a\r\nb\r\n"})
	wantLine(t, s.tryPublish(), repo.ErrNothingToPublish)

	s.write(files{"edit": "1\ntwo\n"})
	contains(t, s.diff(), "--- a/edit\n+++ b/edit\n@@ -1,2 +1,2 @@\n 1\n-2\n+two\n")
	s.publish()
	equal(t, "1\t1\tedit", origin.Git(t, "diff", "--numstat", "main^", "main"))
	equal(t, settings, readAll(t, home))
}

func TestRejectionCarriesTheHooksText(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"a": "1\n"})
	writeAll(t, origin.Dir, files{"hooks/pre-receive": "#!/bin/sh\necho main is frozen until Monday\nexit 1\n"})
	s := start(t, origin.Source(), nil)
	s.write(files{"a": "2\n"})
	wantLine(t, s.tryPublish(), nil, "main is frozen until Monday")
	must(t, os.RemoveAll(filepath.Join(origin.Dir, "hooks")))
	s.publish()
	equal(t, files{"a": "2\n"}, committed(t, origin, "main"))
}

func TestHooksDoNotSeeModelKeys(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"a": "1\n"})
	writeAll(t, origin.Dir, files{"hooks/pre-receive": "#!/bin/sh\necho \"<$MINE$LODE_TOKEN$OPENAI_API_KEY>\"\nexit 1\n"})
	environ := []string{"MINE=mine", "LODE_TOKEN=secret", "OPENAI_API_KEY=secret"}
	s := start(t, origin.Source(), repo.Git(repo.GitOptions{Environ: environ}))
	s.write(files{"a": "2\n"})
	wantLine(t, s.tryPublish(), nil, "<mine>")
}

func TestPartialCloneIsExplained(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"a": "1\n"})
	origin.Commit(t, "Second", files{"a": "2\n"})
	origin.Git(t, "config", "uploadpack.allowFilter", "true")
	partial := t.TempDir()
	origin.Git(t, "clone", "--filter=blob:none", origin.Source().URL, partial)
	_, err := repo.Clone(t.Context(), repo.Config{Dir: t.TempDir(), Source: repo.Source{URL: partial}})
	wantLine(t, err, nil, "partial clone")
}

func TestMalformedObjectsAreRefused(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"a": "1\n"})
	s := start(t, origin.Source(), nil)
	s.write(files{".gitmodules": "[submodule \"x\"]\n\tpath = x\n\turl = --not-a-url\n"})
	wantLine(t, s.tryPublish(), nil, "gitmodulesUrl")
	wantLine(t, s.tryPublish(), nil, "gitmodulesUrl")
	equal(t, []string{"First commit"}, subjects(t, origin, "main"))
}

func TestOversizedChangesAreRefused(t *testing.T) {
	t.Parallel()
	s := start(t, repotest.Bare(t, files{"a": "1\n"}).Source(), nil)
	s.SetPackLimit(1 << 20)
	s.sh("head -c 2000000 /dev/urandom >big; echo 2 >a")
	wantLine(t, s.tryPublish(), nil, "exceed 1 MiB", ".gitignore")
	s.write(files{".gitignore": "big\n"})
	equal(t, 2, len(s.publish().Changes))
}

func TestLockedBranchIsReportedAndLeftLocked(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"a": "1\n"})
	s := start(t, origin.Source(), nil)
	s.write(files{"a": "2\n"})
	writeAll(t, origin.Dir, files{"refs/heads/main.lock": ""})
	wantLine(t, s.tryPublish(), nil, "main.lock")
	must(t, os.Remove(filepath.Join(origin.Dir, "refs/heads/main.lock")))
	s.publish()
}

func TestSessionsPublishingAtOnceAllLand(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"a": "a\n"})
	want := files{"a": "a\n"}
	var sessions []*session
	for i := range 3 {
		s, name := start(t, origin.Source(), nil), fmt.Sprint("file", i)
		want[name] = name + "\n"
		s.write(files{name: want[name]})
		sessions = append(sessions, s)
	}
	var wg sync.WaitGroup
	for _, s := range sessions {
		wg.Go(func() {
			if err := s.tryPublish(); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	equal(t, want, committed(t, origin, "main"))
	equal(t, 4, len(subjects(t, origin, "main")))
}

func TestDiffDoesNotWaitForAPush(t *testing.T) {
	t.Parallel()
	remote := &hookedRemote{Remote: plainGit()}
	s := start(t, repotest.Bare(t, files{"a": "1\n"}).Source(), remote)
	s.write(files{"a": "2\n"})
	remote.around = func(push func() error) error {
		contains(t, s.diff(), "+2")
		return push()
	}
	s.publish()
}

func TestSnapshotMovesWorkToAnotherCheckout(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"a": "1\n", "dir/b": "2\n"})
	from, to := start(t, origin.Source(), nil), start(t, origin.Source(), nil)
	from.sh("echo one >a; rm -r dir; echo file >dir; ln -s a link; chmod +x a")
	ctx := t.Context()
	tree, err := from.Snapshot(ctx)
	must(t, err)

	var pack strings.Builder
	must(t, from.Mirror().Git(ctx, strings.NewReader(tree+"\n"), &pack, "pack-objects", "--revs", "--stdout"))
	must(t, to.Mirror().Git(ctx, strings.NewReader(pack.String()), nil, "unpack-objects"))
	must(t, to.Restore(ctx, tree))
	equal(t, files{"a": "one\n", "dir": "file\n"}, to.files())
	equal(t, from.diff(), to.diff())
}
