package repo_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
)

func TestMovedBranchIsMerged(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"p/both": "1\n2\n3\n4\n5\n", "p/old/x": "x\n", "README": "1\n2\n3\n4\n5\n"})
	s := start(t, in(origin.Source(), "p"), nil)
	s.write(files{"p/both": "one\n2\n3\n4\n5\n", "README": "one\n2\n3\n4\n5\n"})
	origin.Commit(t, "Theirs", files{"p/both": "1\n2\n3\n4\nfive\n", "p/new/y": "y\n", "README": "1\n2\n3\n4\nfive\n"}, "p/old")

	got := s.publish()
	equal(t, true, got.Merged)
	equal(t, []repo.Change{{Path: "p/both", Kind: repo.Modified}}, got.Changes)
	equal(t, []string{"Our work", "Theirs", "First commit"}, subjects(t, origin, "main"))
	want := files{"p/both": "one\n2\n3\n4\nfive\n", "p/new/y": "y\n", "README": "1\n2\n3\n4\nfive\n"}
	equal(t, want, committed(t, origin, "main"))
	want["README"] = "one\n2\n3\n4\nfive\n"
	equal(t, want, s.files())
	equal(t, "both\nnew", s.sh("ls p"))
}

func TestConflictIsResolvedThenPublished(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"[x].lean": "base\n", "x.lean": "x\n"})
	s := start(t, origin.Source(), nil)
	const lookalike = "<<<<<<< yours\n"
	s.write(files{"[x].lean": "ours\n", "x.lean": lookalike})
	theirs := origin.Commit(t, "Theirs", files{"[x].lean": "theirs\n", "new": "n\n"})

	s.wantConflict("[x].lean")
	equal(t, files{"[x].lean": "<<<<<<< yours\nours\n=======\ntheirs\n>>>>>>> theirs\n", "x.lean": lookalike, "new": "n\n"}, s.files())
	s.wantConflict("[x].lean")
	s.restart()
	s.write(files{"[x].lean": "both\n>>>>>>> theirs\n"})
	s.wantConflict("[x].lean")
	equal(t, theirs, origin.Git(t, "rev-parse", "main"))

	s.write(files{"[x].lean": "both\n"})
	s.publish()
	equal(t, files{"[x].lean": "both\n", "x.lean": lookalike, "new": "n\n"}, committed(t, origin, "main"))
	equal(t, []string{"Our work", "Theirs", "First commit"}, subjects(t, origin, "main"))
}

func TestConflictsWithoutMarkers(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"binary": "\x00base\n", "they-delete": "1\n", "we-delete": "2\n"})
	s := start(t, origin.Source(), nil)
	s.write(files{"binary": "\x00ours\n", "they-delete": "ours\n"})
	s.sh("rm we-delete")
	origin.Commit(t, "Theirs", files{"binary": "\x00theirs\n", "we-delete": "theirs\n"}, "they-delete")

	s.wantConflict("binary", "they-delete", "we-delete")
	want := files{"binary": "\x00ours\n", "they-delete": "ours\n", "we-delete": "theirs\n"}
	equal(t, want, s.files())
	equal(t, "\x00theirs", s.sh("git show HEAD:binary"))

	// The model may never have heard, so what it has not touched is named once more.
	s.restart()
	s.sh("rm we-delete")
	s.wantConflict("binary", "they-delete")
	s.publish()
	delete(want, "we-delete")
	equal(t, want, committed(t, origin, "main"))
}

func TestFileAgainstDirectoryKeepsBoth(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"a": "a\n"})
	s := start(t, origin.Source(), nil)
	s.write(files{"x": "ours\n"})
	origin.Commit(t, "Theirs", files{"x/y": "theirs\n"})
	s.wantConflict("x~yours")
	equal(t, files{"a": "a\n", "x~yours": "ours\n", "x/y": "theirs\n"}, s.files())
}

func TestMergeCannotCarryAnEditOutOfTheProject(t *testing.T) {
	t.Parallel()
	const text = "1\n2\n3\n4\n5\n"
	origin := repotest.Bare(t, files{"p/a": text})
	s := start(t, in(origin.Source(), "p"), nil)
	s.write(files{"p/a": text + "6\n"})
	theirs := origin.Commit(t, "Move it", files{"q/a": text}, "p/a")
	s.wantConflict("q/a")
	equal(t, text+"6\n", s.files()["q/a"])
	wantLine(t, s.tryPublish(), repo.ErrNothingToPublish, "q/a")
	equal(t, theirs, origin.Git(t, "rev-parse", "main"))
	s.sh("test -d p")
}

func TestSameChangeOnTheBranchIsNothingToPublish(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"a": "1\n"})
	s := start(t, origin.Source(), nil)
	s.write(files{"a": "2\n"})
	theirs := origin.Commit(t, "Theirs", files{"a": "2\n", "b": "b\n"})
	wantLine(t, s.tryPublish(), repo.ErrNothingToPublish, theirs)
	equal(t, committed(t, origin, "main"), s.files())
}

func TestBranchChangingJustBeforeThePush(t *testing.T) {
	t.Parallel()
	setUp := func(t *testing.T, times int, interfere func(origin *repotest.Repo, n int)) (*repotest.Repo, *session) {
		t.Helper()
		t.Parallel()
		origin := repotest.Bare(t, files{"a": "1\n"})
		origin.Commit(t, "Mistake", files{"mistake": "m\n"})
		n := 0
		s := start(t, origin.Source(), &hookedRemote{plainGit(), func(push func() error) error {
			if n++; n <= times {
				interfere(origin, n)
			}
			return push()
		}})
		s.write(files{"a": "2\n"})
		return origin, s
	}
	t.Run("rewound", func(t *testing.T) {
		origin, s := setUp(t, 1, func(origin *repotest.Repo, _ int) { origin.Git(t, "update-ref", "refs/heads/main", "main^") })
		contains(t, s.publish().Note, "rewritten")
		equal(t, []string{"Our work", "First commit"}, subjects(t, origin, "main"))
		equal(t, files{"a": "2\n"}, committed(t, origin, "main"))
		equal(t, files{"a": "2\n"}, s.files())
	})
	t.Run("deleted", func(t *testing.T) {
		origin, s := setUp(t, 1, func(origin *repotest.Repo, _ int) { origin.Git(t, "branch", "--move", "main", "trunk") })
		wantLine(t, s.tryPublish(), repo.ErrNoBranch, "trunk")
		wantLine(t, s.tryPublish(), repo.ErrNoBranch, "trunk")
		equal(t, "trunk", origin.Git(t, "branch", "--format=%(refname:short)"))
	})
	t.Run("always ahead", func(t *testing.T) {
		origin, s := setUp(t, 17, func(origin *repotest.Repo, n int) {
			origin.Git(t, "update-ref", "refs/heads/main", origin.Git(t, "commit-tree", "-p", "main", "-m", fmt.Sprint(n), "main^{tree}"))
		})
		s.SetPatience(0)
		wantLine(t, s.tryPublish(), nil, "moved 8 times")
		s.SetPatience(time.Hour)
		var said strings.Builder
		_, err := s.Publish(repo.WithProgress(t.Context(), &said), "Our work")
		must(t, err)
		equal(t, 9, strings.Count(said.String(), "Somebody else pushed first"))
		equal(t, 20, len(subjects(t, origin, "main")))
		equal(t, committed(t, origin, "main"), s.files())
	})
}
