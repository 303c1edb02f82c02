package githost_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/githost"
	"github.com/lode-agent/lode/repo/repotest"
)

func eachWay(t *testing.T, ways []string, test func(t *testing.T, via string)) {
	t.Parallel()
	for _, via := range ways {
		t.Run(via, func(t *testing.T) {
			t.Parallel()
			test(t, via)
		})
	}
}

func TestASandboxCannotPushWhatAFilterShouldHandle(t *testing.T) {
	t.Parallel()
	h := open(t, githost.Options{})
	h.session(t, viaHTTP, "session/user").run(t, "echo '*.key filter=crypt' >.gitattributes; git add .gitattributes; add old.key; git push")
	s := h.session(t, viaSocket, "session/a")
	s.refused(t, "add new.key; git rm -q new.key; git commit -qm Undo; git push", "new.key", `"crypt"`)
	s.run(t, "git reset --soft origin/main; git mv old.key moved.key; add plain; git push")
}

func TestPushRules(t *testing.T) {
	eachWay(t, []string{viaBwrap, viaLandlock, viaHTTP}, func(t *testing.T, via string) {
		h := open(t, githost.Options{})
		a, b, guest := h.session(t, via, "session/a"), h.session(t, via, "session/b"), h.session(t, via, "")

		out := a.run(t, "add one; git push")
		first := h.main(t)
		wantText(t, out, "remote: lode: landed on main as "+first[:7])
		want := []githost.Push{{Branch: "session/a", Accepted: true, After: first, MainBefore: a.base, MainAfter: first}}
		if diff := cmp.Diff(want, a.recorded()); diff != "" || h.shown("one") != "one\n" {
			t.Fatalf("main/one is %q; pushes:\n%s", h.shown("one"), diff)
		}
		if via != viaHTTP {
			wantText(t, h.bare.Git(t, "log", "-1", "--format=%an %ae"), "ada ada@example.com")
		}

		refs := h.bare.Git(t, "for-each-ref")
		guest.refused(t, "git pull -q; test -f one; add g; git push origin HEAD:session/a", "can only fetch")
		a.refused(t, "add two; git push origin HEAD:main", "refs/heads/main cannot be pushed to", "git push origin HEAD:session/a")
		a.refused(t, "git tag v1; git push origin HEAD v1", "refs/tags/v1 cannot be pushed to")
		a.refused(t, "git push origin HEAD:session/b", "session/b is not your branch", "HEAD:session/a")
		a.refused(t, "git push origin :session/a", "cannot be deleted")
		a.refused(t, "git reset -q --hard HEAD~2; add other; git push --force", "would drop commits", "git merge origin/session/a")
		stale := b.refused(t, "add three; git push", "main has moved", "git fetch origin && git merge origin/main")
		if stale.MainBefore != first || stale.MainAfter != first || h.bare.Git(t, "for-each-ref") != refs {
			t.Errorf("a refused push moved a ref: %+v", stale)
		}
		if objects := h.bare.Git(t, "cat-file", "--batch-all-objects", "--batch-check"); strings.Contains(objects, stale.After) {
			t.Error("a refused commit is in the repository")
		}

		b.run(t, "git fetch origin && git merge origin/main; git push")
		if h.shown("one") == "" || h.shown("three") == "" {
			t.Error("the merge did not land")
		}
		h.bare.Git(t, "update-ref", "-d", "refs/heads/main")
		b.refused(t, "add four; git push", "no main branch")
	})
}

func TestAPushThatChangesNothingIsAccepted(t *testing.T) {
	t.Parallel()
	h := open(t, githost.Options{})
	level, behind := h.session(t, viaSocket, "session/level"), h.session(t, viaSocket, "session/behind")
	wantText(t, level.run(t, "git push"), "main already contains")
	wantText(t, level.run(t, "git push"), "Everything up-to-date")
	if got := level.recorded(); len(got) != 1 || !got[0].Accepted {
		t.Errorf("got %+v", got)
	}
	level.run(t, "add one; git push")
	main := h.main(t)
	behind.run(t, "git push")
	if p := behind.lastPush(); !p.Accepted || p.MainAfter != main || h.main(t) != main {
		t.Errorf("got %+v, and main is at %s, not %s", p, h.main(t), main)
	}
}

func TestWhatIsReceivedIsChecked(t *testing.T) {
	eachWay(t, []string{viaSocket, viaHTTP}, func(t *testing.T, via string) {
		h := open(t, githost.Options{MaxPushBytes: 2 << 20})
		s := h.session(t, via, "session/a")
		// Over HTTP, git sends a pack of more than 1 MiB in chunks, after a probe.
		const big = "head -c %d /dev/urandom >big; git add big; git commit -qm Big; git push"
		s.refused(t, fmt.Sprintf(big, 3<<20), "larger than the limit of 2097152 bytes")
		s.refused(t, `tree=$(printf '100644 blob %s\t.GIT\n' $(git rev-parse HEAD:index.md) | git mktree)
			git push origin $(git commit-tree -m Bad -p origin/main $tree):refs/heads/session/a`, "hasDotgit")
		s.refused(t, `tree=$(printf '100644 blob %s\t%0256d\n' $(git rev-parse HEAD:index.md) 0 | git mktree)
			git push origin $(git commit-tree -m Long -p origin/main $tree):refs/heads/session/a`, "is too long")
		s.refused(t, "git tag -m Tag v1 origin/main; git push origin v1:refs/heads/session/a", "is a tag")
		if h.main(t) != s.base {
			t.Error("main moved")
		}
		s.run(t, "git reset -q --hard origin/main; "+fmt.Sprintf(big, 3<<19))
		s.run(t, `git clone -q --depth 1 $(git remote get-url origin) shallow; cd shallow; cmp big ../big
			add one; git push origin HEAD:session/a`)
		if uploads, _ := filepath.Glob(filepath.Join(h.dir, "run", "*", "upload*")); len(uploads) > 0 {
			t.Errorf("left behind: %q", uploads)
		}
	})
}

func TestASmallPushCannotUnpackToMoreThanTheLimit(t *testing.T) {
	t.Parallel()
	h := open(t, githost.Options{MaxUnpackedBytes: 1 << 20})
	s := h.session(t, viaSocket, "session/a")
	const (
		fresh = `git reset -q --hard origin/main; zeros() { head -c $2 /dev/zero >$1; git add $1; git commit -qm Zeros; }; `
		// 1,110 directories, from three objects.
		nested = `tree=$(git mktree </dev/null)
			for depth in 1 2 3; do tree=$(seq -f "040000 tree $tree	%g" 10 | git mktree); done
			git push origin $(git commit-tree -m Nested -p origin/main $tree):refs/heads/session/a`
	)
	s.refused(t, fresh+"zeros big 1100000; git push", "unpacks to more than the limit of 1048576 bytes")
	s.refused(t, fresh+"zeros big 70000000; git push", "unpacks to more") // which git stops at before it has the memory
	s.refused(t, fresh+"zeros a 600000; zeros a 600001; zeros a 1; git push", "unpacks to more")
	s.refused(t, fresh+"zeros a 600000; zeros b 600000; git push", "files add up to more than the limit of 1048576 bytes")
	s.refused(t, nested, "files add up")
	// What the repository has already does not count against a push.
	s.run(t, fresh+"zeros a 600000; git push; git rm -q a; zeros b 600001; git push")
}

func TestRulesHoldWhateverTheModesOfTheHostsFiles(t *testing.T) {
	t.Parallel()
	h := open(t, githost.Options{})
	s := h.session(t, viaLandlock, "session/a")
	must(t, filepath.WalkDir(h.dir, func(path string, entry os.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		return os.Chmod(path, 0o600)
	}))
	s.refused(t, "add one; git push origin HEAD:main", "cannot be pushed to")
}

func TestARaceIsMergedOnlyIfEachFileIsOneSides(t *testing.T) {
	t.Parallel()
	upstream := repotest.Bare(t, map[string]string{"page": "1\n2\n3\n4\n5\n"})
	h := open(t, githost.Options{Upstream: githost.Upstream{URL: upstream.Source().URL}})
	loser, winner := h.client(t, viaSocket, "session/loser", true), h.client(t, viaHTTP, "session/winner", true)
	winner.run(t, "sed -i s/1/one/ page; echo '*.key filter=crypt' >.gitattributes; git add -A; git commit -qm One; git push")
	won := h.main(t)
	const fresh = "git reset -q --hard origin/main; "
	loser.refused(t, fresh+"sed -i s/5/five/ page; git commit -qam Five; git push", "main has moved")
	loser.refused(t, fresh+"git rm -q page; git commit -qm Gone; git push", "main has moved")
	loser.refused(t, fresh+"add clear.key; git push")
	wantText(t, loser.run(t, fresh+"add other; git push"), "with others' commits too")

	p := loser.lastPush()
	got := []string{h.main(t), upstream.Git(t, "rev-parse", "main"), h.bare.Git(t, "log", "-1", "--format=%P"), h.bare.Git(t, "rev-parse", "session/loser")}
	if diff := cmp.Diff([]string{p.MainAfter, p.MainAfter, won + " " + p.After, p.After}, got); diff != "" {
		t.Errorf("main, the upstream's, its parents and the branch:\n%s", diff)
	}
	h.bare.Git(t, "fsck", "--strict")
	winner.refused(t, "add late; git push", "main has moved") // before its request began
}

func TestAPushWaitsForThePublishThatHasTheTurn(t *testing.T) {
	t.Parallel()
	h := open(t, githost.Options{})
	other := openAt(t, h.dir, githost.Options{})
	release, err := other.Remote(nil).(repo.QueuedRemote).Queue().Take(t.Context(), repo.Source{URL: repo.Hosted, Branch: "main"}, "")
	must(t, err)
	s := h.session(t, viaSocket, "session/a")
	var pushing sync.WaitGroup
	pushing.Go(func() { s.try(t, "add one; git push") })
	eventually(t, "the push waits", func() bool {
		tickets, _ := fs.Glob(os.DirFS(h.dir), "run/*.ticket")
		return len(tickets) == 2
	})
	if h.main(t) != s.base {
		t.Error("main moved")
	}
	release()
	if pushing.Wait(); h.shown("one") == "" {
		t.Error("the push did not land")
	}
}

func TestClientsOfTwoHostsAllLand(t *testing.T) {
	t.Parallel()
	first := open(t, githost.Options{})
	hosts := []*host{first, openAt(t, first.dir, githost.Options{})}
	var sessions []*session
	for i := range 6 {
		s := hosts[i%2].client(t, []string{viaSocket, viaHTTP}[i/4], fmt.Sprint("session/", i), i < 4)
		s.run(t, fmt.Sprint("add file", i))
		sessions = append(sessions, s)
	}
	var wg sync.WaitGroup
	for i, s := range sessions {
		wg.Go(func() {
			script := "git push"
			if s.link == nil { // each refusal means that another has landed
				script = "for try in $(seq 6); do git push && exit; git fetch origin && git merge origin/main; done; exit 1"
			}
			if out, ok := s.try(t, script); !ok {
				t.Errorf("client %d did not land:\n%s", i, out)
			}
		})
	}
	wg.Wait()

	next := map[string]string{}
	for i, s := range sessions {
		for _, p := range s.recorded() {
			if p.Accepted {
				next[p.MainBefore] = p.MainAfter
			} else {
				wantText(t, p.Reason, "main has moved")
			}
		}
		if name := fmt.Sprint("file", i); first.shown(name) != name+"\n" {
			t.Errorf("main lacks %s", name)
		}
	}
	at := sessions[0].base
	for range sessions {
		at = next[at]
	}
	if at != first.main(t) {
		t.Errorf("the accepted pushes are not one chain that ends at main: %v", next)
	}
	if stray := first.bare.Git(t, "branch", "--no-merged", "main"); stray != "" {
		t.Errorf("not on main: %s", stray)
	}
	first.bare.Git(t, "fsck", "--strict")
}
