package hub_test

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/hub"
	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/lode/hub/client"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/landlock"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo/githost"
)

func TestMain(m *testing.M) {
	landlock.Init()
	githost.Init()
	goleak.VerifyTestMain(m)
}

const operatorToken = "the-operators-token"

// A site is a hub under a prefix, on real git and a real sandbox.
type site struct {
	testing.TB
	opts     hub.Options
	hub      *hub.Hub
	mux      *http.ServeMux
	server   *httptest.Server
	url      string
	operator *user
}

func runner(t testing.TB, backend string) *sandbox.Runner {
	t.Helper()
	sandboxtest.Need(t, "git", backend)
	r, _, err := writer.NewSandbox(t.Context(), backend, sandbox.Options{Environ: os.Environ()})
	must(t, err)
	return r
}

func open(t testing.TB, opts hub.Options) *site {
	t.Helper()
	if opts.Sandbox == nil {
		opts.Sandbox = runner(t, "bwrap")
	}
	if opts.Dir == "" {
		opts.Dir = filepath.Join(t.TempDir(), "a hub?")
	}
	opts.Token = lode.NewSecret(operatorToken)
	s := &site{TB: t, opts: opts}
	var err error
	s.hub, err = hub.Open(t.Context(), opts)
	must(t, err)
	s.mux = http.NewServeMux()
	s.mux.Handle("/", http.StripPrefix("/hub", s.hub))
	s.server = httptest.NewServer(s.mux)
	s.url = s.server.URL + "/hub"
	t.Cleanup(s.stop)
	s.operator = s.login(operatorToken)
	return s
}

func (s *site) stop() {
	s.hub.Drain()
	s.server.Close()
	must(s, s.hub.Close())
}

// withFileTools gives a hub the writer's tools.
func withFileTools(t testing.TB, opts hub.Options) hub.Options {
	t.Helper()
	cfg, err := writer.Config(writer.Settings{Sandbox: opts.Sandbox})
	must(t, err)
	opts.Toolkits, opts.Allow = cfg.Toolkits, lode.Allow("exec", "read", "write", "lsp")
	return opts
}

type user struct {
	*client.Client
	site  *site
	token string
}

func (s *site) login(token string) *user {
	c, err := client.New(s.url, client.Options{Token: lode.NewSecret(token), HTTPClient: s.server.Client()})
	must(s, err)
	return &user{c, s, token}
}

func (s *site) user(name string) *user { return s.add(api.NewUser{Name: name}) }

func (s *site) add(want api.NewUser) *user {
	s.Helper()
	_, err := s.operator.CreateUser(s.Context(), want)
	must(s, err)
	token, err := s.operator.CreateUserToken(s.Context(), want.Name, api.NewToken{Label: "laptop"})
	must(s, err)
	return s.login(token.Secret)
}

// request sends headers given as names and values in turn.
func (u *user) request(method, path, body string, headers ...string) (status int, reply string) {
	t := u.site
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, t.url+path, strings.NewReader(body))
	must(t, err)
	if u.token != "" {
		req.Header.Set("Authorization", "Bearer "+u.token)
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := t.server.Client().Do(req)
	must(t, err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	must(t, err)
	return resp.StatusCode, string(text)
}

type shell struct {
	*user
	id string
}

func (u *user) open() shell {
	u.site.Helper()
	s, err := u.CreateSession(u.site.Context(), api.NewSession{})
	must(u.site, err)
	return shell{u, s.ID}
}

func (s shell) try(command string) api.ExecResult {
	s.site.Helper()
	result, err := s.Exec(s.site.Context(), s.id, api.Exec{Command: command})
	must(s.site, err)
	return result
}

// run returns the output of a command that must succeed.
func (s shell) run(command string) string {
	s.site.Helper()
	result := s.try(command)
	if result.ExitCode != 0 {
		s.site.Fatalf("%s: %+v", command, result)
	}
	return strings.TrimSpace(result.Stdout)
}

func (s shell) log() (events []api.Event) {
	s.site.Helper()
	for e, err := range s.Log(s.site.Context(), s.id) {
		must(s.site, err)
		events = append(events, e)
	}
	return events
}

func (s shell) last() api.Event {
	s.site.Helper()
	events := s.log()
	return events[len(events)-1]
}

func (s shell) state() api.State {
	s.site.Helper()
	session, err := s.Session(s.site.Context(), s.id)
	must(s.site, err)
	return session.State
}

// block starts a command that runs until it is stopped, and yields its error.
func (s shell) block() <-chan error {
	s.site.Helper()
	r, w := io.Pipe()
	ended := make(chan error, 1)
	go func() {
		_, err := s.Run(s.site.Context(), s.id, api.Exec{Command: "echo; sleep 600", TimeoutMS: 600_000}, client.Streams{Stdout: w})
		w.CloseWithError(err)
		ended <- err
	}()
	_, err := r.Read(make([]byte, 1))
	must(s.site, err)
	return ended
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func contains(t testing.TB, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}

func refused(t testing.TB, err error, code api.Code, says string) {
	t.Helper()
	if e, ok := errors.AsType[*api.Error](err); !ok || e.Code != code || !strings.Contains(e.Message, says) {
		t.Errorf("got %#v, want code %d and %q", err, code, says)
	}
}

func errOf[T any](_ T, err error) error { return err }

func parse[T any](t testing.TB, text string) (value T) {
	t.Helper()
	must(t, json.Unmarshal([]byte(text), &value))
	return value
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// holding lists the files below dir that hold text.
func holding(t testing.TB, dir, text string) (files []string) {
	t.Helper()
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if data, _ := os.ReadFile(path); strings.Contains(string(data), text) {
				files = append(files, path)
			}
		}
		return err
	}))
	return files
}
