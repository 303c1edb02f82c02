package repo_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
)

type module struct{ path, url, commit string }

// pin commits submodules to a bare repository, as its only ones.
func pin(t *testing.T, r *repotest.Repo, modules ...module) string {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out submodules, which take many runs of git")
	}
	work := r.Clone(t)
	var declared strings.Builder
	for _, m := range modules {
		fmt.Fprintf(&declared, "[submodule %q]\n\tpath = %[1]s\n\turl = %s\n", m.path, m.url)
		work.Git(t, "update-index", "--add", "--cacheinfo", "160000,"+m.commit+","+m.path)
	}
	commit := work.Commit(t, "Pin", files{".gitmodules": declared.String()})
	work.Git(t, "push", "--quiet")
	return commit
}

// sources returns the files below dir, apart from git's.
func sources(t *testing.T, dir string) files {
	contents := readAll(t, dir)
	maps.DeleteFunc(contents, func(name, _ string) bool { return strings.Contains("/"+name, "/.git") })
	return contents
}

func (s *session) exported() files {
	s.t.Helper()
	root, err := os.OpenRoot(s.t.TempDir())
	must(s.t, err)
	defer root.Close()
	must(s.t, s.Mirror().Export(s.t.Context(), s.State().LocalBase, root, func(path string) bool { return path == "vendor/lib/skipped" }))
	return sources(s.t, root.Name())
}

func TestSubmodulesFollowTheirPinsAndKeepEdits(t *testing.T) {
	t.Parallel()
	deep := repotest.Bare(t, files{"d": "deep\n"})
	lib := repotest.Bare(t, files{"run.sh": "echo one\n", "edited": "1\n", "old": "1\n", ".gitignore": "*.o\n"})
	first := pin(t, lib, module{"deep", deep.Dir, deep.Git(t, "rev-parse", "main")})
	second := lib.Commit(t, "Second", files{"run.sh": "echo two\n", "edited": "2\n", "skipped": "2\n"}, "old")
	origin := repotest.Bare(t, files{"a": "1\n"})
	relative, err := filepath.Rel(origin.Dir, lib.Dir)
	must(t, err)
	pin(t, origin, module{"vendor/lib", relative, first})

	s := start(t, origin.Source(), nil)
	equal(t, "one\ndeep\n"+first, s.sh(`git submodule --quiet update --init --recursive 2>/dev/null; git status --porcelain
		cd vendor/lib; sh run.sh; cat deep/d; git log --format=%H`))
	s.sh("touch vendor/lib/build.o; echo 2 >a")
	equal(t, "", s.publish().Note)

	s.restart()
	s.sh("cd vendor/lib; echo mine >edited; echo x >fix.sh; rm deep/d; echo '[broken' >>.git/config")
	const named = "vendor/lib/deep/d, vendor/lib/edited, vendor/lib/fix.sh."
	wantLine(t, s.tryPublish(), repo.ErrNothingToPublish, "submodules", ": "+named)
	pin(t, origin, module{"vendor/lib", relative, second})
	s.sh("echo 3 >a")
	contains(t, s.publish().Note, named)
	equal(t, "two\nmine\nbuild.o deep edited fix.sh run.sh skipped", s.sh("cd vendor/lib; sh run.sh; cat edited; echo *"))

	pinned := files{"a": "3\n", "vendor/lib/run.sh": "echo two\n", "vendor/lib/edited": "2\n", "vendor/lib/deep/d": "deep\n"}
	equal(t, pinned, s.exported())
	pinned["vendor/lib/skipped"] = "2\n"
	equal(t, pinned, sources(t, s.fork().Workspace().Root))
	var pack bytes.Buffer
	bundle, err := s.Bundle(t.Context(), &pack, nil, s.State(), origin.Git(t, "rev-parse", "main^{tree}"))
	must(t, err)
	rebuilt, err := repo.Rebuild(t.Context(), elsewhere(t, s.config), bundle, func(w io.Writer) error {
		_, err := pack.WriteTo(w)
		return err
	})
	must(t, err)
	equal(t, pinned, sources(t, rebuilt.Workspace().Root))

	origin.Commit(t, "Drop lib", nil, "vendor/lib")
	s.sh("echo 4 >a")
	s.publish()
	equal(t, files{"a": "4\n", "vendor/lib/build.o": "", "vendor/lib/edited": "mine\n", "vendor/lib/fix.sh": "x\n"}, sources(t, s.Workspace().Root))
	wantLine(t, s.tryPublish(), repo.ErrNothingToPublish, "repositories of their own: vendor/lib/")
}

func TestASubmoduleComesFromTheWorkingClone(t *testing.T) {
	t.Parallel()
	lib, user := repotest.Bare(t, files{"f": "1\n", "g": "1\n"}), repotest.Bare(t, files{"a": "1\n"}).Clone(t)
	user.Git(t, "-c", "protocol.file.allow=always", "submodule", "add", "--quiet", "--name", "a.name", lib.Dir, "lib")
	(&repotest.Repo{Dir: filepath.Join(user.Dir, "lib")}).Commit(t, "Not pushed", files{"f": "2\n"})
	user.Git(t, "add", "lib")
	user.Commit(t, "Add lib", nil)
	s := start(t, user.Source(), nil)
	equal(t, files{"a": "1\n", "lib/f": "2\n", "lib/g": "1\n"}, sources(t, s.Workspace().Root))

	// The branch takes the files over as its own.
	user.Git(t, "rm", "--quiet", "--cached", "lib")
	must(t, os.RemoveAll(filepath.Join(user.Dir, "lib")))
	user.Commit(t, "Vendor lib", files{"lib/f": "2\n"})
	s.sh("echo 2 >a")
	s.publish()
	equal(t, files{"a": "2\n", "lib/f": "2\n"}, sources(t, s.Workspace().Root))
	equal(t, "", s.diff())
	equal(t, 0, len(s.Workspace().Submodules()))
}

func TestSubmoduleURLsLeadNoFurtherThanTheSource(t *testing.T) {
	t.Parallel()
	var asked, offered atomic.Int32
	other := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if asked.Add(1); r.Header.Get("Authorization") != "" {
			offered.Add(1)
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer other.Close()
	origin, lib, private := repotest.Bare(t, files{"a": "1\n"}), repotest.Bare(t, files{"f": "1\n"}), repotest.Bare(t, files{"secret": "1\n"})
	beside, hidden := lib.Git(t, "rev-parse", "main"), private.Git(t, "rev-parse", "main")
	must(t, os.Rename(lib.Dir, filepath.Join(origin.Dir, "../lib.git")))
	modules, marks := []module{{"lib", "../lib.git", beside}}, t.TempDir()
	reasons := map[string]string{}
	for url, reason := range map[string]string{
		private.Dir:                    "local path",
		"file://" + private.Dir:        "local path",
		"../../.." + private.Dir:       "relative URL",
		"origin.git":                   "must be absolute",
		repo.Hosted:                    "must be absolute",
		"ext::touch " + marks + "/ran": "unsupported",
		strings.Replace(other.URL, "//", "//me:hunter2@", 1) + "/a.git": "has a user name or password",
		other.URL + "/a.git": "not on the source's server",
	} {
		path := fmt.Sprint("m", len(modules))
		modules, reasons[path] = append(modules, module{path, url, hidden}), reason
	}
	pin(t, origin, modules...)
	src, ca := serveHTTPS(t, origin)

	s := start(t, src, repo.Git(repo.GitOptions{Token: secret(token), CAFile: ca}))
	equal(t, files{"a": "1\n", "lib/f": "1\n"}, sources(t, s.Workspace().Root))
	equal(t, len(modules), len(s.Workspace().Submodules()))
	for _, m := range s.Workspace().Submodules() {
		contains(t, m.Missing, reasons[m.Path])
	}
	s.sh("echo 2 >a; echo x >m1/fix.sh")
	note := s.publish().Note
	contains(t, note, ": m1/fix.sh.", "not checked out: m1 (")
	equal(t, false, strings.Contains(note, "hunter2"))
	equal(t, 0, asked.Load())

	// A user's own session may go to another server, without the token.
	dialer := egress.Dialer{Private: egress.Of(egress.Target{Host: "127.0.0.1"})}
	start(t, src, repo.Git(repo.GitOptions{Token: secret(token), CAFile: ca, Environ: []string{}, Dialer: dialer}))
	equal(t, []bool{true, false}, []bool{asked.Load() > 0, offered.Load() > 0})
	equal(t, files{}, readAll(t, marks))
}

func TestACheckoutFromBeforeSubmodulesGetsThem(t *testing.T) {
	t.Parallel()
	origin, lib := repotest.Bare(t, files{"a": "1\n"}), repotest.Bare(t, files{"f": "1\n", "g": "1\n"})
	pin(t, origin, module{"lib", lib.Dir, lib.Git(t, "rev-parse", "main")})
	origin.Git(t, "tag", "v1")
	s := start(t, origin.Source(), branchOnly{})
	must(t, os.Remove(filepath.Join(s.config.Dir, "mirror.git/submodules.json")))
	s.config.Remote = nil
	s.restart()
	s.write(files{"a": "2\n", "lib/g": "mine\n"})
	contains(t, s.publish().Note, ": lib/g.")
	equal(t, files{"a": "2\n", "lib/f": "1\n", "lib/g": "mine\n"}, sources(t, s.Workspace().Root))
	equal(t, "v1", s.sh("git describe --tags --abbrev=0"))
}

// branchOnly fetches no tag, submodule or setting.
type branchOnly struct{ repo.Remote }

func (branchOnly) Fetch(ctx context.Context, m *repo.Mirror, _ repo.Head) (repo.Head, error) {
	var out strings.Builder
	err := errors.Join(m.Git(ctx, nil, nil, "fetch", "--no-tags", m.Source().URL, "main:refs/fetched"), m.Git(ctx, nil, &out, "rev-parse", "refs/fetched"))
	commit := strings.TrimSpace(out.String())
	return repo.Head{Branch: "main", Commit: commit, Local: commit}, err
}
