package repo_test

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
)

func (s *session) sync() repo.Synced {
	s.t.Helper()
	synced, err := s.Sync(s.t.Context())
	must(s.t, err)
	return synced
}

func (s *session) pending() repo.Candidate {
	s.t.Helper()
	candidate, err := s.Pending(s.t.Context())
	must(s.t, err)
	return candidate
}

func TestSyncKeepsUnpublishedWork(t *testing.T) {
	t.Parallel()
	origin, s, merged := diverged(t, nil)
	from, to := s.State().RemoteHead, origin.Git(t, "rev-parse", "main")
	equal(t, repo.Synced{From: from, To: to, Before: s.pending().Tree, Changes: []repo.Change{
		{Path: "added", Kind: repo.Added}, {Path: "both", Kind: repo.Modified},
		{Path: "gone", Kind: repo.Deleted}, {Path: "theirs", Kind: repo.Modified},
	}}, s.sync())
	equal(t, merged, s.files())
	equal(t, "M both", s.sh("git status --porcelain"))

	s.fillDisk(1, false) // with nothing to merge there is nothing to save
	equal(t, repo.Synced{From: to, To: to}, s.sync())
	s.restart()
	equal(t, false, s.publish().Merged)
	equal(t, merged, committed(t, origin, "main"))
}

func TestSyncLeavesConflictsForPublishToRefuse(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"text": "1\n", "binary": "\x001\n"})
	s := start(t, origin.Source(), nil)
	s.write(files{"text": "ours\n", "binary": "\x00ours\n"})
	first := origin.Commit(t, "Theirs", files{"text": "theirs\n", "binary": "\x00theirs\n"})
	equal(t, []string{"binary", "text"}, s.sync().Conflicts)
	marked := s.files()
	equal(t, "<<<<<<< yours\nours\n=======\ntheirs\n>>>>>>> theirs\n", marked["text"])

	second := origin.Commit(t, "More", files{"more": "m\n"})
	got := s.sync()
	equal(t, []string{first, "text"}, append([]string{got.To}, got.Conflicts...))
	equal(t, marked, s.files())

	s.write(files{"text": "both\n"})
	got = s.sync()
	equal(t, []string{second, "binary"}, append([]string{got.To}, got.Conflicts...))
	s.wantConflict("binary")
	s.publish()
	equal(t, files{"text": "both\n", "binary": "\x00ours\n", "more": "m\n"}, committed(t, origin, "main"))
}

func TestCrashDuringSyncLosesNothing(t *testing.T) {
	t.Parallel()
	for n, stored := range []bool{true, false} { // before the files change, and after
		t.Run(fmt.Sprint("save ", n+1), func(t *testing.T) {
			t.Parallel()
			_, s, merged := diverged(t, nil)
			s.fillDisk(n+1, stored)
			_, err := s.Sync(t.Context())
			wantLine(t, err, syscall.ENOSPC)
			s.restart()
			equal(t, []repo.Change{{Path: "both", Kind: repo.Modified}}, s.pending().Changes)
			equal(t, merged, s.files())
		})
	}
}

func TestPendingIsWhatPublishOffers(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"project/a": "1\n", "outside": "1\n"})
	s := start(t, in(origin.Source(), "project"), nil)
	s.write(files{"outside": "2\n"})
	base := s.State().LocalBase
	equal(t, repo.Candidate{Base: base, Tree: origin.Git(t, "rev-parse", "main^{tree}")}, s.pending())

	s.write(files{"project/a": "2\n"})
	got := s.pending()
	published := s.publish()
	equal(t, repo.Candidate{Base: base, Tree: origin.Git(t, "rev-parse", "main^{tree}"), Changes: published.Changes}, got)
}

func TestSyncSeesAMoveHoweverTheRefIsStored(t *testing.T) {
	t.Parallel()
	origin := repotest.Bare(t, files{"a": "0\n"})
	s := start(t, origin.Source(), nil)
	for i, pack := range []bool{true, false, true} {
		head := origin.Commit(t, "Theirs", files{"a": fmt.Sprintln(i + 1)})
		if pack {
			origin.Git(t, "pack-refs", "--all")
		}
		equal(t, head, s.sync().To)
		equal(t, repo.Synced{From: head, To: head}, s.sync())
	}
}
