package repo_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
)

func TestCleanSource(t *testing.T) {
	for raw, want := range map[string]string{
		"https://GitHub.com/acme/books/":   "https://github.com/acme/books.git",
		"https://git.example:8443/a/b.git": "https://git.example:8443/a/b.git",
		"ssh://git@example.com:2222/a.git": "ssh://git@example.com:2222/a.git",
		"example.com:a/b":                  "example.com:a/b",
		"/srv/mes dépôts/50%/":             "file:///srv/mes dépôts/50%25",
		"file:///srv/a%20b":                "file:///srv/a b",
	} {
		got, err := repo.Source{URL: raw, Branch: "été/v1", Path: "./a b/"}.Clean()
		must(t, err)
		equal(t, repo.Source{URL: want, Branch: "été/v1", Path: "a b"}, got)
		again, err := got.Clean()
		must(t, err)
		equal(t, got, again)
	}

	var bad []repo.Source
	for _, url := range []string{
		"", "http://example.com/a", "https://example.com", "https://example.com/a/../b", "https://github.com/a", "https://example.com/a?b",
		"https://me:hunter2@example.com/a", "ssh://me:hunter2@example.com/a", "ext::sh", "-x:a", "ssh://-x/a", "file://relative", "/a\nb", strings.Repeat("/a", 513),
	} {
		bad = append(bad, repo.Source{URL: url})
	}
	for _, branch := range []string{"@", "-x", "a b", "a..b", "a/", "a.", "a/.b", "a.lock/b", "a@{1}", "a//b", "a:b", "a\x7f", strings.Repeat("a", 256)} {
		bad = append(bad, repo.Source{URL: "/r", Branch: branch})
	}
	for _, path := range []string{"/a", "..", "a/../b", "a/.Git", ".lake/x", "a\x00"} {
		bad = append(bad, repo.Source{URL: "/r", Path: path})
	}
	for _, src := range bad {
		if _, err := src.Clean(); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v: got error %v, want one without the password", src, err)
		}
	}
}

func TestCloneFollowsTheDefaultBranch(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"a": "1\n"})
	origin.Git(t, "branch", "--move", "main", "trunk")
	s := start(t, repo.Source{URL: origin.Dir}, nil)
	equal(t, "trunk", s.State().Branch)

	origin.Git(t, "branch", "other")
	origin.Git(t, "symbolic-ref", "HEAD", "refs/heads/other")
	s.restart()
	s.write(files{"a": "2\n"})
	equal(t, "trunk", s.publish().Branch)
}

func TestCloneErrorsNameTheCauseAndLeaveNothing(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"file": "f\n"})
	user := origin.Clone(t)
	must(t, os.Symlink(t.TempDir(), filepath.Join(user.Dir, "link")))
	user.Git(t, "add", "link")
	user.Commit(t, "Add a link", nil)
	empty := t.TempDir()
	origin.Git(t, "init", "--bare", empty)

	wantLine(t, cloneError(t, repo.Source{URL: origin.Dir, Branch: "mian"}, nil), repo.ErrNoBranch, `"mian"`, "choose one of main")
	wantLine(t, cloneError(t, repo.Source{URL: empty}, nil), repo.ErrEmptyRepository, "first commit")
	wantLine(t, cloneError(t, repo.Source{URL: empty, Branch: "main"}, nil), repo.ErrEmptyRepository, "first commit")
	wantLine(t, cloneError(t, repo.Source{URL: t.TempDir()}, nil), repo.ErrNotRepository, "check the path")
	wantLine(t, cloneError(t, in(user.Source(), "link/p"), nil), nil, "symbolic link")
	wantLine(t, cloneError(t, in(user.Source(), "file"), nil), nil, "is a file")
}

func TestCloneKeepsAnExistingCheckout(t *testing.T) {
	t.Parallel()
	s := start(t, repotest.Bare(t, files{"a": "1\n"}).Source(), nil)
	_, err := repo.Clone(t.Context(), s.config)
	wantLine(t, err, nil, "not empty")
	equal(t, files{"a": "1\n"}, s.files())
}

func TestCloneNeedsARecentGit(t *testing.T) {
	bin := t.TempDir()
	t.Setenv("PATH", bin)
	wantLine(t, cloneError(t, repo.Source{URL: "/r"}, nil), exec.ErrNotFound, "install git")
	writeAll(t, bin, files{"git": "#!/bin/sh\necho git version 2.34.1\n"})
	wantLine(t, cloneError(t, repo.Source{URL: "/r"}, nil), nil, "2.34.1", "2.38 or later")
}

func TestWithoutABoxOnlyCloneWorks(t *testing.T) {
	t.Parallel()
	c, err := repo.Clone(t.Context(), repo.Config{Dir: t.TempDir(), Source: repotest.Bare(t, files{"a": "1\n"}).Source()})
	must(t, err)
	_, err = c.Publish(t.Context(), "Work")
	wantLine(t, err, sandbox.ErrNoBackend)
}

// BenchmarkClone compares Clone with git's own clone of the same repository.
func BenchmarkClone(b *testing.B) {
	contents := files{}
	for i := range 500 {
		contents[fmt.Sprintf("Dir%d/File%d.lean", i%20, i)] = strings.Repeat(fmt.Sprintf("def x%d := 0\n", i), 100)
	}
	origin := repotest.Bare(b, contents)
	b.Run("lode", func(b *testing.B) {
		for b.Loop() {
			_, err := repo.Clone(b.Context(), repo.Config{Dir: b.TempDir(), Source: origin.Source()})
			must(b, err)
		}
	})
	b.Run("git", func(b *testing.B) {
		for b.Loop() {
			origin.Git(b, "clone", "--no-local", origin.Dir, b.TempDir())
		}
	})
}
