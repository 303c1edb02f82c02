package githost_test

import (
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/bwrap"
	"github.com/lode-agent/lode/policy/sandbox/landlock"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo/githost"
	"github.com/lode-agent/lode/repo/repotest"
)

func TestMain(m *testing.M) {
	landlock.Init()
	githost.Init()
	if len(os.Args) == 4 && os.Args[1] == beHost {
		serveUntilKilled(os.Args[2], os.Args[3])
		return
	}
	goleak.VerifyTestMain(m)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("want %q in:\n%s", part, got)
		}
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

type host struct {
	*githost.Host
	dir  string
	bare *repotest.Repo
}

func open(t testing.TB, opts githost.Options) *host {
	t.Helper()
	// The name is too long for a socket's address, and would split a list of paths.
	return openAt(t, filepath.Join(t.TempDir(), strings.Repeat("deep é:%", 15)), opts)
}

func openAt(t testing.TB, dir string, opts githost.Options) *host {
	t.Helper()
	if testing.Short() {
		t.Skip("-short leaves out tests that push and fetch through a host")
	}
	sandboxtest.Need(t, "git")
	h, err := githost.Open(t.Context(), dir, opts)
	must(t, err)
	t.Cleanup(func() { must(t, h.Close()) })
	return &host{Host: h, dir: dir, bare: &repotest.Repo{Dir: filepath.Join(dir, "knowledge.git")}}
}

func (h *host) main(t testing.TB) string { return h.bare.Git(t, "rev-parse", "main") }

// shown returns a file of the checkout of main, or "" if there is none.
func (h *host) shown(name string) string {
	text, _ := os.ReadFile(filepath.Join(h.dir, "main", name))
	return string(text)
}

// A session is a clone, and a shell that can reach the host.
type session struct {
	dir, base string
	box       *sandbox.Box
	link      *githost.Link
	env       []string

	mu     sync.Mutex
	pushes []githost.Push
}

// The ways to reach a host. "socket" is a link with no sandbox round it.
const viaBwrap, viaLandlock, viaSocket, viaHTTP = "bwrap", "landlock", "socket", "http"

func (h *host) session(t testing.TB, via, branch string) *session {
	t.Helper()
	return h.client(t, via, branch, false)
}

func (h *host) client(t testing.TB, via, branch string, merge bool) *session {
	t.Helper()
	s := &session{dir: filepath.Join(t.TempDir(), "clone")}
	client := githost.Client{
		Branch: branch, AuthorName: "ada", AuthorEmail: "ada@example.com", Merge: merge,
		OnPush: func(p githost.Push) { s.mu.Lock(); s.pushes = append(s.pushes, p); s.mu.Unlock() },
	}
	var err error
	s.base, err = h.Clone(t.Context(), s.dir, branch, client.AuthorName, client.AuthorEmail)
	must(t, err)

	backend := sandbox.None()
	switch via {
	case viaBwrap:
		sandboxtest.Need(t, via)
		backend, err = bwrap.New(t.Context())
	case viaLandlock:
		sandboxtest.Need(t, via)
		backend, err = landlock.New(t.Context())
	}
	must(t, err)
	mounts := sandbox.Mounts{Dir: s.dir, Scratch: t.TempDir(), Alias: "/workspace"}
	if via == viaHTTP {
		server := httptest.NewServer(h.Handler(client))
		t.Cleanup(server.Close)
		(&repotest.Repo{Dir: s.dir}).Git(t, "remote", "set-url", "origin", server.URL)
	} else {
		s.link, err = h.Attach(client)
		must(t, err)
		mounts.Sockets, mounts.Read, s.env = s.link.Sockets, s.link.Read, s.link.Env
	}
	runner, err := sandbox.New(backend, sandbox.Options{Environ: os.Environ(), Hide: []string{h.dir}})
	must(t, err)
	s.box = runner.Box(mounts)
	return s
}

// try runs a script, in which `add NAME` commits a new file.
func (s *session) try(t testing.TB, script string) (output string, ok bool) {
	t.Helper()
	const add = `add() { echo "$1" >"$1"; git add "$1"; git commit -qm "Add $1"; }; `
	var out strings.Builder
	exit, err := s.box.Run(t.Context(), sandbox.Command{
		Args: []string{"sh", "-ec", add + script}, Env: s.env, Stdout: &out, Stderr: &out, Timeout: 5 * time.Minute,
	})
	if err != nil || exit.TimedOut {
		t.Errorf("%s: %+v, %v\n%s", script, exit, err, &out)
	}
	return strings.TrimSpace(out.String()), err == nil && exit.Code == 0
}

func (s *session) run(t testing.TB, script string) string {
	t.Helper()
	out, ok := s.try(t, script)
	if !ok {
		t.Fatalf("%s failed:\n%s", script, out)
	}
	return out
}

// refused runs a script that ends in a push, which must be refused and recorded with the given words.
func (s *session) refused(t testing.TB, script string, words ...string) githost.Push {
	t.Helper()
	before := len(s.recorded())
	out, ok := s.try(t, script)
	pushes := s.recorded()[before:]
	if ok || len(pushes) != 1 || pushes[0].Accepted {
		t.Fatalf("%s: succeeded %v, with pushes %+v:\n%s", script, ok, pushes, out)
	}
	wantText(t, out, "remote: lode: "+pushes[0].Reason)
	wantText(t, pushes[0].Reason, words...)
	return pushes[0]
}

func (s *session) recorded() []githost.Push {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.pushes)
}

func (s *session) lastPush() githost.Push {
	pushes := s.recorded()
	return pushes[len(pushes)-1]
}
