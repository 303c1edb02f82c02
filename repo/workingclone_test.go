package repo_test

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
)

func userClone(t *testing.T) *repotest.Repo {
	t.Helper()
	clone := repotest.Bare(t, files{"a": "1\n", "mes preuves/b": "2\n"}).Clone(t)
	dir, err := filepath.EvalSymlinks(filepath.Dir(clone.Dir))
	must(t, err)
	dir = filepath.Join(dir, "dépôt 100%41")
	must(t, os.Rename(clone.Dir, dir))
	return &repotest.Repo{Dir: dir}
}

func TestCleanCloneIsFastForwarded(t *testing.T) {
	t.Parallel()
	user := userClone(t)
	writeAll(t, user.Dir, files{
		".git/hooks/post-merge": "#!/bin/sh\ntouch .git/merged\n", ".git/hooks/pre-commit": "#!/bin/sh\n", "mes preuves/.lake/x": "x\n",
	})
	s := start(t, user.Source(), nil)
	s.write(files{"a": "ours\n"})
	user.Commit(t, "Theirs", files{"c": "3\n"})

	got := s.publish()
	equal(t, "main", got.Branch)
	equal(t, "The commit was made outside your clone, so these hooks did not run: pre-commit, post-merge.", got.Note)
	equal(t, got.Commit, user.Git(t, "rev-parse", "HEAD"))
	equal(t, "ours\n", readAll(t, user.Dir)["a"])
	equal(t, "* main", user.Git(t, "branch"))
	if _, err := os.Stat(filepath.Join(user.Dir, ".git/merged")); err == nil {
		t.Error("the post-merge hook ran, outside the sandbox")
	}
}

func TestBusyCloneIsLeftAlone(t *testing.T) {
	t.Parallel()
	user := userClone(t)
	writeAll(t, user.Dir, files{"a": "mine\n", "staged": "s\n", "untracked": "u\n"})
	user.Git(t, "add", "staged")
	before, gitBefore := readAll(t, user.Dir), readAll(t, filepath.Join(user.Dir, ".git"))
	src, warning, err := repo.Locate(t.Context(), user.Dir)
	must(t, err)
	contains(t, warning, "uncommitted files")
	s := start(t, src, nil)
	equal(t, committed(t, user, "main"), s.files())
	equal(t, gitBefore, readAll(t, filepath.Join(user.Dir, ".git")))

	for _, content := range []string{"first\n", "second\n"} {
		s.write(files{"a": content})
		got := s.publish()
		equal(t, "lode/s1", got.Branch)
		contains(t, got.Note, "uncommitted changes", "git merge --no-overwrite-ignore lode/s1")
		s.restart()
	}
	equal(t, []string{"Our work", "Our work", "First commit"}, subjects(t, user, "lode/s1"))
	equal(t, []string{"First commit"}, subjects(t, user, "main"))
	equal(t, before, readAll(t, user.Dir))
	equal(t, gitBefore["index"], readAll(t, filepath.Join(user.Dir, ".git"))["index"])

	// The user commits, then does as the note says.
	user.Git(t, "restore", "a")
	user.Commit(t, "Theirs", files{"untracked": "u\n"})
	contains(t, s.sync().Note, "new commits", "git merge --no-overwrite-ignore lode/s1")
	s.write(files{"a": "third\n"})
	equal(t, "lode/s1", s.publish().Branch)
	user.Git(t, "merge", "--no-edit", "lode/s1")
	s.write(files{"a": "fourth\n"})
	equal(t, "main", s.publish().Branch)
	before["a"] = "fourth\n"
	equal(t, before, readAll(t, user.Dir))
	equal(t, before, s.files())
}

func TestUnrelatedWorkInTheCloneStaysThroughAFastForward(t *testing.T) {
	t.Parallel()
	user := userClone(t)
	s := start(t, user.Source(), nil)
	writeAll(t, user.Dir, files{"mes preuves/b": "mine\n", "staged": "s\n", "new/notes": "n\n"})
	user.Git(t, "add", "staged")
	status, want := user.Git(t, "status", "--porcelain", "-uall"), readAll(t, user.Dir)
	s.write(files{"a": "ours\n", "new/file": "f\n"})

	got := s.publish()
	equal(t, "main", got.Branch)
	equal(t, got.Commit, user.Git(t, "rev-parse", "HEAD"))
	want["a"], want["new/file"] = "ours\n", "f\n"
	equal(t, want, readAll(t, user.Dir))
	equal(t, status, user.Git(t, "status", "--porcelain", "-uall"))
}

func TestRelatedWorkInTheCloneIsNeverOverwritten(t *testing.T) {
	t.Parallel()
	for name, mine := range map[string]files{
		"new/file":       {"new/file": "untracked\n"},
		"new":            {"new": "a file where a folder goes\n"},
		"new/file/below": {"new/file/below": "a folder where a file goes\n"},
		"ignored":        {"ignored": "mine\n", ".gitignore": "ignored\n"},
		"a":              nil, // deleted
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			user := userClone(t)
			s := start(t, user.Source(), nil)
			if writeAll(t, user.Dir, mine); mine == nil {
				must(t, os.Remove(filepath.Join(user.Dir, name)))
			}
			before := readAll(t, user.Dir)
			s.write(files{"a": "ours\n", "new/file": "f\n", "ignored": "ours\n"})
			got := s.publish()
			equal(t, "lode/s1", got.Branch)
			contains(t, got.Note, " "+name, "The commit is on lode/s1")
			equal(t, before, readAll(t, user.Dir))
		})
	}
}

func TestWaitingCommitsFollowOnceTheCloneIsReady(t *testing.T) {
	t.Parallel()
	user := userClone(t)
	s := start(t, user.Source(), nil)
	user.Git(t, "switch", "--quiet", "--detach")
	s.write(files{"a": "first\n"})
	s.fillDisk(2, false)
	wantLine(t, s.tryPublish(), syscall.ENOSPC)
	s.restart()
	got := s.publish()
	equal(t, "lode/s1", got.Branch)
	contains(t, got.Note, "git merge --no-overwrite-ignore lode/s1")

	user.Git(t, "switch", "--quiet", "main")
	s.write(files{"a": "second\n"})
	equal(t, "main", s.publish().Branch)
	equal(t, []string{"Our work", "Our work", "First commit"}, subjects(t, user, "main"))
}

func TestRewoundCloneStaysRewound(t *testing.T) {
	t.Parallel()
	user := userClone(t)
	user.Commit(t, "Mistake", files{"mistake": "m\n"})
	s := start(t, user.Source(), &hookedRemote{plainGit(), func(push func() error) error {
		user.Git(t, "reset", "--hard", "HEAD^")
		return push()
	}})
	s.write(files{"a": "ours\n"})
	equal(t, "lode/s1", s.publish().Branch)
	equal(t, []string{"First commit"}, subjects(t, user, "main"))
}

func TestCommitThatChangesHooksWaitsForTheUser(t *testing.T) {
	t.Parallel()
	user := userClone(t)
	user.Git(t, "config", "core.hooksPath", "githooks")
	s := start(t, user.Source(), nil)
	s.write(files{"githooks/pre-push": "#!/bin/sh\n"})
	contains(t, s.publish().Note, "changes git hooks")
	equal(t, []string{"First commit"}, subjects(t, user, "main"))
}

func TestLinkedWorktreeAsTheSource(t *testing.T) {
	t.Parallel()
	user := userClone(t)
	linked := filepath.Join(t.TempDir(), "linked")
	user.Git(t, "worktree", "add", "-b", "topic", linked)
	src, _, err := repo.Locate(t.Context(), linked)
	must(t, err)
	s := start(t, src, nil)
	s.write(files{"a": "ours\n"})
	equal(t, "topic", s.publish().Branch)
	equal(t, "ours\n", readAll(t, linked)["a"])
	equal(t, "1\n", readAll(t, user.Dir)["a"])
}

func TestShallowCloneAsTheSource(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"a": "1\n"})
	origin.Commit(t, "Second", files{"a": "2\n"})
	user := &repotest.Repo{Dir: filepath.Join(t.TempDir(), "shallow")}
	origin.Git(t, "clone", "--depth=1", origin.Source().URL, user.Dir)
	s := start(t, user.Source(), nil)
	s.write(files{"a": "3\n"})
	s.publish()
	equal(t, []string{"Our work", "Second"}, subjects(t, user, "main"))
	equal(t, "Our work\nSecond", s.sh("git log --format=%s"))
}

func TestLocate(t *testing.T) {
	t.Parallel()
	user := userClone(t)
	src, warning, err := repo.Locate(t.Context(), filepath.Join(user.Dir, "mes preuves"))
	must(t, err)
	equal(t, in(user.Source(), "mes preuves"), src)
	equal(t, "", warning)

	bare := repotest.Bare(t, nil)
	for location, url := range map[string]string{bare.Dir: bare.Source().URL, "git@example.com:a/b.git": "git@example.com:a/b.git"} {
		src, _, err = repo.Locate(t.Context(), location)
		must(t, err)
		equal(t, repo.Source{URL: url}, src)
	}

	user.Git(t, "switch", "--quiet", "--detach")
	_, _, err = repo.Locate(t.Context(), user.Dir)
	wantLine(t, err, repo.ErrNoBranch, "detached", "git switch")
	_, _, err = repo.Locate(t.Context(), t.TempDir())
	wantLine(t, err, repo.ErrNotRepository, "git init")
	_, _, err = repo.Locate(t.Context(), filepath.Join(t.TempDir(), "typo"))
	wantLine(t, err, repo.ErrNotRepository, "no such directory")
}
