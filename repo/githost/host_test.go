package githost_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/githost"
	"github.com/lode-agent/lode/repo/repotest"
)

func eachFile(t *testing.T, dir string, visit func(path string, info fs.FileInfo)) {
	t.Helper()
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			visit(path, info)
		}
		return err
	}))
}

func wantInNoFile(t *testing.T, dir, text string) {
	t.Helper()
	eachFile(t, dir, func(path string, info fs.FileInfo) {
		if !info.Mode().IsRegular() {
			return
		}
		if content, _ := os.ReadFile(path); strings.Contains(string(content), text) {
			t.Errorf("%s holds %q", path, text)
		}
	})
}

func TestCloneIsPrivate(t *testing.T) {
	t.Parallel()
	h := open(t, githost.Options{})
	dir := filepath.Join(t.TempDir(), "clone")
	const name = `--Ada "L" #1`
	base, err := h.Clone(t.Context(), dir, "session/a", name, "ada@example.com")
	must(t, err)
	clone := &repotest.Repo{Dir: dir}
	if branch := clone.Git(t, "branch"); base != h.main(t) || branch != "* session/a" {
		t.Errorf("at %s, with branches %q", base, branch)
	}
	wantText(t, clone.Git(t, "ls-files"), "AGENTS.md\nindex.md")
	wantText(t, clone.Git(t, "config", "--local", "--list"), "user.name="+name, "push.default=current", "remote.origin.url=lode::origin")
	wantInNoFile(t, dir, h.dir)
	eachFile(t, dir, func(path string, info fs.FileInfo) {
		if !info.IsDir() && info.Sys().(*syscall.Stat_t).Nlink != 1 {
			t.Errorf("%s is a hard link", path)
		}
	})

	if _, err := h.Clone(t.Context(), dir, "session/b", "", ""); err == nil || clone.Git(t, "branch") != "* session/a" {
		t.Errorf("cloning over a clone gave %v", err)
	}
	for _, branch := range []string{"main", "main/a", "HEAD", "-f", "a b", "a/../main"} {
		_, cloned := h.Clone(t.Context(), t.TempDir(), branch, "", "")
		_, attached := h.Attach(githost.Client{Branch: branch})
		if pruned := h.Prune(t.Context(), branch); cloned == nil || attached == nil || pruned == nil {
			t.Errorf("branch %q: %v, %v, %v", branch, cloned, attached, pruned)
		}
	}
}

func TestTheCheckoutIsReadOnlyAndHasOnlyMain(t *testing.T) {
	t.Parallel()
	h := open(t, githost.Options{})
	s := h.session(t, viaSocket, "session/a")
	s.run(t, "mkdir old; add old/file; git push")

	tree := filepath.Join(h.dir, "main")
	must(t, errors.Join(os.Chmod(tree, 0o755), os.Chmod(tree+"/index.md", 0o644)))
	must(t, errors.Join(os.WriteFile(tree+"/stray", nil, 0o644), os.WriteFile(tree+"/index.md", []byte("changed"), 0o644)))
	s.run(t, `git rm -qr old; ln -s ../knowledge.git/config link; printf 'stray\n' >.gitignore; git add .; mkdir new; add new/file; git push`)

	var got []string
	eachFile(t, tree, func(path string, info fs.FileInfo) {
		got = append(got, strings.TrimPrefix(path, tree))
		if info.Mode()&(0o222|fs.ModeSymlink) != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
	})
	if want := " /.gitignore /AGENTS.md /index.md /link /new /new/file"; strings.Join(got, " ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
	wantText(t, h.shown("index.md"), "# Index")

	must(t, h.Close())
	if info, err := os.Stat(tree + "/new"); err != nil || info.Mode()&0o200 == 0 {
		t.Errorf("after Close the directory cannot be removed: %v", err)
	}
}

func TestOpenClearsUpAfterACrash(t *testing.T) {
	t.Parallel()
	h := open(t, githost.Options{})
	must(t, h.Close())
	// What a host leaves if it is killed while it uploads, lands and checks out.
	must(t, os.MkdirAll(h.dir+"/run/dead/upload", 0o700))
	for _, name := range []string{"knowledge.git/refs/heads/main.lock", "run/index.lock", "run/index", "main/half"} {
		must(t, os.WriteFile(filepath.Join(h.dir, name), []byte("torn"), 0o600))
	}
	h = openAt(t, h.dir, githost.Options{})
	if _, err := os.Stat(h.dir + "/run/dead"); err == nil || h.shown("half") != "" {
		t.Error("leftovers remain")
	}
	s := h.session(t, viaSocket, "session/a")
	must(t, openAt(t, h.dir, githost.Options{}).Close()) // which must spare the living
	s.run(t, "add one; git push")
	wantText(t, h.shown("one"), "one")
}

func TestAcceptedMeansLanded(t *testing.T) {
	t.Parallel()
	h := open(t, githost.Options{})
	s := h.session(t, viaSocket, "session/a")
	blocker := h.dir + "/knowledge.git/refs/heads/main.lock"
	must(t, os.WriteFile(blocker, nil, 0o600))
	p := s.refused(t, "add one; git push", "could not complete")
	if strings.Contains(p.Reason, h.dir) || h.bare.Git(t, "branch") != "* main" || h.main(t) != s.base {
		t.Errorf("got %+v, and branches %q", p, h.bare.Git(t, "branch"))
	}
	must(t, os.Remove(blocker))
	s.run(t, "git push")
	wantText(t, h.shown("one"), "one")
}

func TestPruneDropsOnlyWhatHasLanded(t *testing.T) {
	t.Parallel()
	h := open(t, githost.Options{})
	h.bare.Git(t, "branch", "session/landed")
	h.bare.Git(t, "branch", "session/apart", h.bare.Git(t, "commit-tree", "-m", "Apart", "main^{tree}"))
	for _, branch := range []string{"session/landed", "session/apart", "session/unknown", ""} {
		must(t, h.Prune(t.Context(), branch))
	}
	if got := h.bare.Git(t, "branch"); got != "* main\n  session/apart" {
		t.Errorf("got %q", got)
	}
}

func TestPacksAreCombined(t *testing.T) {
	t.Parallel()
	h := open(t, githost.Options{})
	s := h.session(t, viaSocket, "session/a")
	var script strings.Builder // a pack for each checkpoint
	for i := range 32 {
		fmt.Fprintf(&script, "blob\ndata <<END\n%d\nEND\ncheckpoint\n", i)
	}
	must(t, os.WriteFile(s.dir+"/packs", []byte(script.String()), 0o600))
	s.env = append(s.env, "BARE="+h.bare.Dir)
	s.run(t, `git -C "$BARE" -c fastimport.unpackLimit=0 fast-import --quiet <packs; add one; git push`)
	eventually(t, "few packs are left", func() bool {
		packs, _ := filepath.Glob(h.bare.Dir + "/objects/pack/*.pack")
		return len(packs) < 5
	})
	must(t, h.Close()) // fsck minds if a pack goes while it reads
	h.bare.Git(t, "fsck")
}

func TestAnAgentSessionPublishes(t *testing.T) {
	t.Parallel()
	truth := repotest.Bare(t, map[string]string{"a": "a\n"})
	h := open(t, githost.Options{Upstream: githost.Upstream{URL: truth.Dir}, MaxPushBytes: 4096})
	var pushes []githost.Push
	dir := t.TempDir()
	remote := h.Remote(func(p githost.Push) { pushes = append(pushes, p) })
	checkout, err := repo.Clone(t.Context(), repo.Config{Dir: dir, Source: repo.Source{URL: repo.Hosted}, Remote: remote, Box: sandboxtest.Box(t, dir+"/checkout")})
	must(t, err)
	old := repo.Head{Branch: "main", Commit: h.main(t), Local: h.main(t)}

	theirs := truth.Commit(t, "Theirs", map[string]string{"b": "b\n"})
	must(t, os.WriteFile(dir+"/checkout/c", []byte("c\n"), 0o644))
	published, err := checkout.Publish(t.Context(), "Add c")
	must(t, err)
	want := githost.Push{Branch: "main", Accepted: true, Before: theirs, After: published.Commit, MainBefore: theirs, MainAfter: published.Commit}
	if len(pushes) != 1 || pushes[0] != want || truth.Git(t, "rev-parse", "main") != published.Commit || h.shown("b")+h.shown("c") != "b\nc\n" {
		t.Errorf("published %+v, with pushes %+v", published, pushes)
	}

	_, err = remote.Push(t.Context(), checkout.Mirror(), old, theirs)
	wantText(t, fmt.Sprint(err), "main has moved")

	var big strings.Builder
	for i := range 5000 {
		fmt.Fprintln(&big, i*i)
	}
	must(t, os.WriteFile(dir+"/checkout/big", []byte(big.String()), 0o644))
	_, err = checkout.Publish(t.Context(), "Add big")
	wantText(t, fmt.Sprint(err), "lode: this push is larger than the limit")
}

func TestAPushToTheDirectoryItselfIsRefused(t *testing.T) {
	t.Parallel()
	h := open(t, githost.Options{})
	s := h.session(t, viaSocket, "session/a")
	s.env = append(s.env, "BARE="+h.bare.Dir)
	if out, ok := s.try(t, `add one; git push "$BARE" HEAD:main`); ok || !strings.Contains(out, "remote rejected") {
		t.Errorf("got:\n%s", out)
	}
}

func TestBackupOfALiveHost(t *testing.T) {
	t.Parallel()
	h := open(t, githost.Options{})
	s := h.session(t, viaSocket, "session/a")
	s.run(t, "add one; git push")
	pushed := make(chan bool)
	go func() {
		_, ok := s.try(t, "add two; git push; add three; git push")
		pushed <- ok
	}()
	to := t.TempDir()
	err := githost.Backup(t.Context(), h.dir, to)
	if !<-pushed || err != nil {
		t.Fatalf("the pushes or the backup failed: %v", err)
	}
	wantText(t, fmt.Sprint(githost.Backup(t.Context(), h.dir, to)), "exists")
	if err := githost.Backup(t.Context(), t.TempDir(), t.TempDir()); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v for a directory with no repository", err)
	}

	restored := openAt(t, to, githost.Options{})
	restored.bare.Git(t, "fsck", "--strict")
	if restored.shown("one") == "" || restored.bare.Git(t, "rev-parse", "session/a") != restored.main(t) {
		t.Errorf("the copy is not consistent:\n%s", restored.bare.Git(t, "for-each-ref"))
	}
	restored.session(t, viaSocket, "session/b").run(t, "add four; git push")
}
