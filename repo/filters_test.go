package repo_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
)

// wantRefused runs each script on the published files, and expects a refusal that changes nothing.
func (s *session) wantRefused(scripts map[string][]string) {
	s.t.Helper()
	for script, parts := range scripts {
		s.sh(script)
		before, state := s.files(), s.State()
		if err := s.tryPublish(); err == nil {
			s.t.Fatalf("published after %s", script)
		} else {
			wantLine(s.t, err, repo.ErrFiltered, parts...)
		}
		equal(s.t, before, s.files())
		equal(s.t, state.RemoteHead, s.State().RemoteHead)
		s.sh("git reset -q --hard; git clean -qfd")
	}
}

func TestGitCryptGetsNoClearText(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "git-crypt")
	user := repotest.Bare(t, files{"a": "1\n"}).Clone(t)
	user.Git(t, "crypt", "init")
	const rules = "[attr]secret filter=git-crypt diff=git-crypt\nvault/** secret\n*.key secret\n"
	user.Commit(t, "Add secrets", files{".gitattributes": rules, "vault/one": "hunter1\n", "vault/old": "hunter0\n"})
	s := start(t, user.Source(), nil)
	contains(t, s.files()["vault/one"], "GITCRYPT")

	s.wantRefused(map[string][]string{
		"echo hunter2 >vault/two; echo hunter2 >vault/one": {`vault/one, vault/two: must be stored through the filter "git-crypt"`, "git checkout"},
		"mv a vault/a":     {"vault/a: must"},
		"mv vault/one one": {`one: made by the filter "git-crypt"`},
		"rm .gitattributes; echo hunter2 >vault/two":          {"vault/two: must", ".gitattributes: lines"},
		"sed -i /key/d .gitattributes":                        {".gitattributes: lines"},
		"echo '[attr]secret text' >>.gitattributes":           {".gitattributes: lines"},
		"echo 'two !filter' >vault/.gitattributes":            {"vault/.gitattributes: lines"},
		"mv .gitattributes rules; ln -s rules .gitattributes": {".gitattributes: lines"},
	})

	s.sh("echo 2 >a; mv vault/one vault/uno; rm vault/old; echo '*.sh eol=lf' >>.gitattributes")
	equal(t, "main", s.publish().Branch)
	equal(t, files{".gitattributes": rules + "*.sh eol=lf\n", "a": "2\n", "vault/uno": "hunter1\n"}, readAll(t, user.Dir))
	if objects := user.Git(t, "cat-file", "--batch-all-objects", "--batch"); strings.Contains(objects, "hunter") {
		t.Error("the user's repository has clear text")
	}
}

func TestLFSGetsNoRawBlob(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "git-lfs")
	user := repotest.Bare(t, files{"a": "1\n"}).Clone(t)
	user.Git(t, "lfs", "install", "--local")
	user.Git(t, "lfs", "track", "*.bin")
	user.Git(t, "add", ".gitattributes")
	user.Commit(t, "Add a model", files{"model.bin": "weights\n"})
	s := start(t, user.Source(), nil)

	s.wantRefused(map[string][]string{
		"head -c 3000000 /dev/zero >model.bin":      {`model.bin: must be stored through the filter "lfs"`},
		"sed 's/size 8/size 9/' model.bin >new.bin": {"new.bin: must"},
		"mv model.bin model.dat":                    {`model.dat: made by the filter "lfs"`},
	})
	s.sh("mv model.bin v1.bin; touch empty.bin")
	s.publish()
	equal(t, "weights\n", readAll(t, user.Dir)["v1.bin"])
	user.Git(t, "lfs", "fsck")
}

func TestTheHostRunsNoFilterScriptThatTheModelChanged(t *testing.T) {
	t.Parallel()
	user := repotest.Bare(t, files{"tools/f.sh": "cat\n", ".gitattributes": "*.x filter=f\n", "a.x": "1\n"}).Clone(t)
	user.Git(t, "config", "filter.f.smudge", `sh "$(git rev-parse --show-toplevel)"/tools/f.sh`)
	s, marks := start(t, user.Source(), nil), t.TempDir()
	s.write(files{"other": "2\n"})
	equal(t, "main", s.publish().Branch)

	s.write(files{"tools/f.sh": "touch '" + marks + "/ran'; cat\n", "z.x": "1\n"})
	got := s.publish()
	equal(t, "lode/s1", got.Branch)
	contains(t, got.Note, "tools/f.sh, which a git filter")
	equal(t, files{}, readAll(t, marks))
}

func TestAFilterThatTheBranchGainedCounts(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"a": "1\n"})
	s := start(t, origin.Source(), nil)
	s.write(files{"vault/two": "hunter2\n"})
	head := origin.Commit(t, "Encrypt the vault", files{"vault/.gitattributes": "two filter=crypt\n"})
	wantLine(t, s.tryPublish(), repo.ErrFiltered, "vault/two", "crypt")
	equal(t, head, origin.Git(t, "rev-parse", "main"))
}

func TestTheUsersOwnRulesCount(t *testing.T) {
	t.Parallel()
	origin, home := repotest.Bare(t, files{"tracked.tmp": "1\n", ".gitattributes": "*.ipynb filter=strip\n"}), t.TempDir()
	main := origin.Clone(t)
	main.Git(t, "switch", "--quiet", "--detach")
	user := &repotest.Repo{Dir: filepath.Join(t.TempDir(), "linked")}
	main.Git(t, "worktree", "add", "--quiet", user.Dir, "main")
	writeAll(t, home, files{
		".config/git/ignore": "*.swp\n*.tmp", "attributes": "*.pem filter=seal\n",
		".gitconfig": "[core]\nattributesFile = ~/attributes\nautocrlf\n",
	})
	s := start(t, user.Source(), repo.Git(repo.GitOptions{Environ: []string{"HOME=" + home}}))
	equal(t, "", s.sh("touch a.swp; git status --porcelain"))

	// Written after the clone, as for a checkout that an older release made.
	writeAll(t, main.Dir, files{".git/info/exclude": "notes/\n!keep.tmp\n", ".git/info/attributes": "private filter=crypt\n*.ipynb -filter\n"})
	s.restart()
	s.wantRefused(map[string][]string{"echo x >a.pem; echo x >private": {`private: must be stored through the filter "crypt"`, "a.pem: must"}})

	s.write(files{"notes/todo": "x\n", "a.tmp": "x\n", "keep.tmp": "x\r\n", "tracked.tmp": "2\n", "a.ipynb": "{}\n"})
	s.publish()
	equal(t, files{".gitattributes": "*.ipynb filter=strip\n", "a.ipynb": "{}\n", "keep.tmp": "x\n", "tracked.tmp": "2\n"}, committed(t, main, "main"))
}

func TestGlobalExcludesCountForAnySource(t *testing.T) {
	t.Parallel()
	origin, config := repotest.Bare(t, files{"a": "1\n"}), t.TempDir()
	writeAll(t, config, files{"git/ignore": ".idea/\n"})
	s := start(t, origin.Source(), &hookedRemote{Remote: repo.Git(repo.GitOptions{Environ: []string{"XDG_CONFIG_HOME=" + config}})})
	s.write(files{".idea/x": "x\n", "b": "2\n"})
	equal(t, []repo.Change{{Path: "b", Kind: repo.Added}}, s.publish().Changes)
}

func TestConversionsStoreWhatGitWould(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{
		".gitattributes": "*.c ident\n*.bat text eol=crlf\n*.ps1 working-tree-encoding=UTF-16LE\n", "old.ps1": "a\x00\n\x00",
	})
	s := start(t, origin.Source(), nil)
	s.wantRefused(map[string][]string{`printf 'b\0\n\0' >new.ps1`: {"new.ps1: must be UTF-8", "UTF-16LE"}})

	s.write(files{"a.c": "$Id: 1234 $\n", "a.bat": "x\r\n", "old.ps1": s.files()["old.ps1"] + "é\n"})
	s.publish()
	stored := committed(t, origin, "main")
	equal(t, []string{"$Id$\n", "x\n"}, []string{stored["a.c"], stored["a.bat"]})
	equal(t, "a\x00\n\x00\xe9\x00\n\x00", readAll(t, origin.Clone(t).Dir)["old.ps1"])
}
