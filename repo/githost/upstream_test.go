package githost_test

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo/githost"
	"github.com/lode-agent/lode/repo/repotest"
)

func file(name string) map[string]string { return map[string]string{name: name + "\n"} }

func following(truth *repotest.Repo) githost.Options {
	return githost.Options{Upstream: githost.Upstream{URL: truth.Dir}}
}

func (h *host) wantLast(t *testing.T, reason, outcome string) {
	t.Helper()
	if a := h.Attempts()[0]; a.Reason != reason || a.Outcome != outcome || a.OK != (a.Error == nil) {
		text, _ := json.Marshal(a)
		t.Errorf("the last attempt is %s, want %s, %s", text, reason, outcome)
	}
}

func (h *host) wantLevel(t *testing.T, truth *repotest.Repo) {
	t.Helper()
	status := h.Upstream()
	if ours, theirs := h.main(t), truth.Git(t, "rev-parse", "main"); ours != theirs || status.Diverged || status.LastError != nil || status.ConsecutiveFailures != 0 {
		text, _ := json.Marshal(status)
		t.Errorf("main is %s here and %s upstream: %s", ours, theirs, text)
	}
}

func TestWithoutAnUpstream(t *testing.T) {
	t.Parallel()
	h := open(t, githost.Options{})
	got, err := json.Marshal([]any{h.Sync(t.Context()), h.Attempts()})
	must(t, err)
	wantText(t, string(got), `[{"configured":false,"url":null,"last_attempt_at":null,"last_success_at":null,"last_error":null,"consecutive_failures":0,"diverged":false},[]]`)
}

func TestTheHostFollowsItsUpstream(t *testing.T) {
	t.Parallel()
	truth := repotest.Bare(t, file("a"))
	h := open(t, following(truth))
	h.wantLast(t, "boot", "adopted")

	truth.Commit(t, "B", file("b"))
	s := h.session(t, viaSocket, "session/a")
	h.wantLast(t, "session", "fast-forwarded")
	if h.shown("a")+h.shown("b")+h.shown("index.md") != "a\nb\n" {
		t.Error("the checkout is not the upstream's")
	}

	truth.Commit(t, "C", file("c"))
	s.refused(t, "add one; git push", "main has moved")
	truth.Commit(t, "D", file("d"))
	wantText(t, s.run(t, "git pull -q; test -f d; git push"), "landed")
	h.wantLast(t, "landing", "pushed")
	h.wantLevel(t, truth)
	if out := s.run(t, "git ls-remote"); strings.Contains(out, "refs/upstream") {
		t.Errorf("the host's own refs show:\n%s", out)
	}

	must(t, h.Close())
	h = openAt(t, h.dir, githost.Options{Upstream: githost.Upstream{URL: truth.Dir, Every: 200 * time.Millisecond}})
	truth.Commit(t, "E", file("e"))
	eventually(t, "a sweep finds the commit", func() bool { return h.shown("e") != "" })
}

func TestAnEmptyOrLaggingUpstreamIsFilled(t *testing.T) {
	t.Parallel()
	truth := repotest.Bare(t, file("a"))
	truth.Git(t, "update-ref", "-d", "refs/heads/main")
	h := open(t, following(truth))
	h.wantLast(t, "boot", "pushed")
	wantText(t, truth.Git(t, "ls-tree", "main"), "index.md")

	alone := openAt(t, h.dir, githost.Options{})
	alone.session(t, viaSocket, "session/a").run(t, "add one; git push")
	h.Sync(t.Context())
	h.wantLast(t, "manual", "pushed")
	h.wantLevel(t, truth)
}

func TestARewoundUpstreamIsReportedAndLeftAlone(t *testing.T) {
	t.Parallel()
	truth := repotest.Bare(t, file("a"))
	h := open(t, following(truth))
	s := h.session(t, viaSocket, "session/a")
	s.run(t, "add leak; git push")
	truth.Git(t, "update-ref", "refs/heads/main", s.base)

	s.refused(t, "add two; git push", "operator", "rewound")
	restored := t.TempDir() // what the upstream once had is remembered in a backup too
	must(t, githost.Backup(t.Context(), h.dir, restored))
	h = openAt(t, restored, following(truth))
	h.wantLast(t, "boot", "rewound")
	if !h.Upstream().Diverged || truth.Git(t, "rev-parse", "main") != s.base || h.shown("leak") == "" {
		t.Errorf("something was forced: %+v", h.Upstream())
	}

	h.bare.Git(t, "update-ref", "refs/heads/main", "refs/upstream/fetched") // as documented
	h.Sync(t.Context())
	h.wantLevel(t, truth)
	if h.shown("leak") != "" {
		t.Error("the checkout still has the dropped commit")
	}
}

func TestDivergence(t *testing.T) {
	t.Parallel()
	truth := repotest.Bare(t, file("a"))
	h := open(t, following(truth))
	s := h.session(t, viaSocket, "session/a")
	openAt(t, h.dir, githost.Options{}).session(t, viaSocket, "session/b").run(t, "add ours; git push")
	theirs := truth.Commit(t, "Theirs", file("theirs"))

	s.refused(t, "git pull -q; add one; git push", "have diverged")
	if status := h.Sync(t.Context()); !status.Diverged || status.ConsecutiveFailures != 3 || truth.Git(t, "rev-parse", "main") != theirs {
		t.Errorf("got %+v", status)
	}

	operator := truth.Clone(t)
	operator.Git(t, "pull", "--quiet", "--no-rebase", h.bare.Dir, "main")
	operator.Git(t, "push", "--quiet")
	s.run(t, "git pull -q; git push")
	h.wantLevel(t, truth)
}

func TestUpstreamOverHTTPS(t *testing.T) {
	t.Parallel()
	const token = "tok-$'4f9 a"
	truth := repotest.Bare(t, file("a"))
	git, err := exec.LookPath("git")
	must(t, err)
	backend := &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Stderr: t.Output(),
		Env: []string{"GIT_PROJECT_ROOT=" + filepath.Dir(truth.Dir), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=lode"},
	}
	var down atomic.Bool
	var onPush atomic.Pointer[http.HandlerFunc] // takes the place of the next push
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch user, password, _ := r.BasicAuth(); {
		case user != "bot" || password != token:
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			http.Error(w, "who?", http.StatusUnauthorized)
		case down.Load():
			http.Error(w, "down, even for "+password, http.StatusServiceUnavailable)
		case strings.HasSuffix(r.URL.Path, "/git-receive-pack") && onPush.Load() != nil:
			(*onPush.Swap(nil))(w, r)
		default:
			backend.ServeHTTP(w, r)
		}
	}))
	defer server.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o644))
	log := sandbox.NewHead(1 << 20)
	opts := githost.Options{
		Upstream: githost.Upstream{URL: server.URL + "/origin.git", Username: "bot", Token: policy.NewSecret(token), CAFile: ca},
		Logger:   slog.New(slog.NewTextHandler(log, nil)),
	}

	dir := t.TempDir()
	down.Store(true)
	_, openErr := githost.Open(t.Context(), dir, opts)
	wantText(t, fmt.Sprint(openErr), "a new repository needs its upstream", "[redacted]")
	down.Store(false)
	h := openAt(t, dir, opts)
	s := h.session(t, viaSocket, "session/a")

	down.Store(true)
	s.refused(t, "git fetch; add one; git push", "nothing landed", "503")
	h.wantLast(t, "landing", "failed")
	down.Store(false)

	onPush.Store(new(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })))
	s.refused(t, "git push", "nothing landed", "403")
	if h.main(t) != s.base {
		t.Error("main moved without the upstream")
	}

	onPush.Store(new(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { // another pusher wins the race
		truth.Commit(t, "Theirs", file("b"))
		backend.ServeHTTP(w, r)
	})))
	s.refused(t, "git push", "main has moved")

	onPush.Store(new(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { // the reply is lost
		backend.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusBadGateway)
	})))
	wantText(t, s.run(t, "git pull -q; git push"), "landed on main")
	h.wantLevel(t, truth)
	wantText(t, h.shown("one"), "one")

	all, err := json.Marshal([]any{h.Upstream(), h.Attempts(), s.recorded(), log.String(), openErr.Error()})
	must(t, err)
	if strings.Contains(string(all), "4f9 a") {
		t.Errorf("the token shows: %s", all)
	}
	wantInNoFile(t, dir, token)
}

func TestBadOptions(t *testing.T) {
	t.Parallel()
	unused := httptest.NewTLSServer(http.NotFoundHandler())
	defer unused.Close()
	for want, opts := range map[string]githost.Options{
		"give the token separately": {Upstream: githost.Upstream{URL: "https://me:hunter2@" + unused.Listener.Addr().String() + "/a"}},
		"control character":         {Upstream: githost.Upstream{URL: unused.URL + "/a", Token: policy.NewSecret("hunter2\n")}},
		"between refreshes":         {Upstream: githost.Upstream{URL: t.TempDir(), Every: -1}},
		"limit on a push":           {MaxPushBytes: -1},
	} {
		_, err := githost.Open(t.Context(), t.TempDir(), opts)
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
