package repo_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
)

// diverged returns a session and a branch whose changes merge into the files returned.
func diverged(t *testing.T, remote repo.Remote) (*repotest.Repo, *session, files) {
	t.Helper()
	origin := repotest.Bare(t, files{"both": "1\n2\n3\n4\n5\n", "theirs": "old\n", "gone": "g\n"})
	s := start(t, origin.Source(), remote)
	s.write(files{"both": "one\n2\n3\n4\n5\n"})
	origin.Commit(t, "Theirs", files{"both": "1\n2\n3\n4\nfive\n", "theirs": "new\n", "added": "a\n"}, "gone")
	return origin, s, files{"both": "one\n2\n3\n4\nfive\n", "theirs": "new\n", "added": "a\n"}
}

// fillDisk fails the nth save from now and all after it. If stored, the nth takes effect all the same.
func (s *session) fillDisk(n int, stored bool) {
	s.onSave = func(state repo.State) error {
		if n--; n > 0 {
			return nil
		}
		if n == 0 && stored {
			hook := s.onSave
			s.onSave = nil
			must(s.t, s.save(s.t.Context(), state))
			s.onSave = hook
		}
		return syscall.ENOSPC
	}
}

func TestCrashAroundEachSavePublishesOnce(t *testing.T) {
	t.Parallel()
	for n := 1; n <= 3; n++ { // before the push, after it, after updating the working tree
		for _, stored := range []bool{false, true} {
			t.Run(fmt.Sprintf("save %d stored %v", n, stored), func(t *testing.T) {
				t.Parallel()
				origin, s, merged := diverged(t, nil)
				s.fillDisk(n, stored)
				wantLine(t, s.tryPublish(), syscall.ENOSPC)
				if n == 1 {
					equal(t, []string{"Theirs", "First commit"}, subjects(t, origin, "main"))
				}

				s.restart()
				got := s.publish()
				equal(t, repo.Publication{
					Commit: origin.Git(t, "rev-parse", "main"), Branch: "main", Merged: true,
					Changes: []repo.Change{{Path: "both", Kind: repo.Modified}},
				}, got)
				equal(t, []string{"Our work", "Theirs", "First commit"}, subjects(t, origin, "main"))
				equal(t, merged, committed(t, origin, "main"))
				equal(t, merged, s.files())
				wantLine(t, s.tryPublish(), repo.ErrNothingToPublish)
			})
		}
	}
}

func TestCrashMidwayThroughTheUpdateRevertsNothing(t *testing.T) {
	t.Parallel()
	steps := []string{"gone", "added", "both", "theirs"}
	for done := range len(steps) + 1 {
		t.Run(fmt.Sprint(done, " files"), func(t *testing.T) {
			t.Parallel()
			origin, s, merged := diverged(t, nil)
			s.fillDisk(2, true)
			wantLine(t, s.tryPublish(), syscall.ENOSPC)
			for _, name := range steps[:done] {
				if content, ok := merged[name]; ok {
					s.write(files{name: content})
				} else {
					must(t, os.Remove(filepath.Join(s.Workspace().Root, name)))
				}
			}
			s.write(files{".lode-incoming": "half a fi"})

			// The model works on before anything is recovered.
			s.restart()
			s.write(files{"later": "l\n"})
			equal(t, []repo.Change{{Path: "later", Kind: repo.Added}}, s.publish().Changes)
			merged["later"] = "l\n"
			equal(t, merged, committed(t, origin, "main"))
			equal(t, "", s.diff())
		})
	}
}

func TestEditBeforeRecoveryConflictsRatherThanReverts(t *testing.T) {
	t.Parallel()
	origin, s, merged := diverged(t, nil)
	s.fillDisk(2, false)
	wantLine(t, s.tryPublish(), syscall.ENOSPC)
	s.restart()
	s.write(files{"theirs": "edited from the old one\n"})
	s.wantConflict("theirs")
	contains(t, s.files()["theirs"], "edited from the old one\n=======\nnew\n")
	equal(t, merged, committed(t, origin, "main"))
}

func TestCrashAroundAConflictStillReportsIt(t *testing.T) {
	t.Parallel()
	for n := 1; n <= 2; n++ {
		for _, stored := range []bool{false, true} {
			t.Run(fmt.Sprintf("save %d stored %v", n, stored), func(t *testing.T) {
				t.Parallel()
				origin := repotest.Bare(t, files{"binary": "\x00\n", "text": "base\n"})
				s := start(t, origin.Source(), nil)
				s.write(files{"binary": "\x00ours\n", "text": "ours\n"})
				origin.Commit(t, "Theirs", files{"binary": "\x00theirs\n", "text": "theirs\n"})
				s.fillDisk(n, stored)
				wantLine(t, s.tryPublish(), syscall.ENOSPC)
				s.restart()
				s.wantConflict("binary", "text")
				equal(t, files{"binary": "\x00ours\n", "text": "<<<<<<< yours\nours\n=======\ntheirs\n>>>>>>> theirs\n"}, s.files())
			})
		}
	}
}

func TestRecoverSettlesAnAbortedPush(t *testing.T) {
	t.Parallel()
	for _, landed := range []bool{false, true} {
		t.Run(fmt.Sprint("landed ", landed), func(t *testing.T) {
			t.Parallel()
			ctx, abort := context.WithCancel(t.Context())
			defer abort()
			remote := &hookedRemote{plainGit(), func(push func() error) error {
				if landed {
					must(t, push())
				}
				abort()
				return ctx.Err()
			}}
			origin, s, merged := diverged(t, remote)
			_, err := s.Publish(ctx, "Our work")
			wantLine(t, err, context.Canceled)
			remote.around = nil
			tip := origin.Git(t, "rev-parse", "main")
			origin.Commit(t, "Later", files{"later": "l\n"})
			writeAll(t, s.config.Dir, files{"mirror.git/refs/fetched.lock": "", "mirror.git/refs/yours.lock": ""})

			s.restart()
			recovered, err := s.Recover(t.Context())
			must(t, err)
			if (recovered != nil) != landed {
				t.Fatalf("recovered %+v", recovered)
			}
			s.restart()
			got := s.publish()
			if landed {
				equal(t, tip, got.Commit)
				equal(t, *recovered, got)
			}
			equal(t, 4, len(subjects(t, origin, "main")))
			maps.Copy(merged, files{"later": "l\n"})
			equal(t, merged, committed(t, origin, "main"))
		})
	}
}

func TestLostReplyIsASuccess(t *testing.T) {
	t.Parallel()
	origin, s, merged := diverged(t, &hookedRemote{plainGit(), func(push func() error) error {
		return errors.Join(push(), errors.New("connection reset"))
	}})
	got := s.publish()
	equal(t, origin.Git(t, "rev-parse", "main"), got.Commit)
	equal(t, 3, len(subjects(t, origin, "main")))
	equal(t, merged, s.files())
}

func TestOpenAndIdleRecoverNeedNoGit(t *testing.T) {
	s := start(t, repotest.Bare(t, files{"a": "1\n"}).Source(), nil)
	t.Setenv("PATH", t.TempDir())
	s.restart()
	if got, err := s.Recover(t.Context()); got != nil || err != nil {
		t.Errorf("Recover() = %v, %v", got, err)
	}
	must(t, os.RemoveAll(s.Workspace().Root))
	_, err := repo.Open(s.config, s.State())
	wantLine(t, err, nil, "missing")
}
