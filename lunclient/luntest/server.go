package luntest

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

const maxBody = 16 << 20

// Options configures a [Server]. The zero value compiles file:// sources for anyone on loopback.
type Options struct {
	// Token, unless empty, is the bearer token that every route but /_health asks for.
	Token string
	// Repositories says which local repository stands for an https URL. Others cannot be fetched.
	Repositories map[string]Repository
	// Hosted leaves lun's local mode: file:// sources, and a linen required by path, are refused.
	Hosted bool
	// CallTimeout bounds one call, after which it gets 504. Zero means a minute.
	CallTimeout time.Duration
	// BuildTimeout bounds one build, after which it fails. Zero means ten minutes.
	BuildTimeout time.Duration
	// WithoutLean makes a server that needs neither Lean nor git, for testing a
	// client's handling of HTTP. Requests are validated as usual, but a build
	// becomes ready unfetched and unchecked, with arities of zero and graphs
	// without nodes, and a call gets 502 unless a [Fault] answers it.
	WithoutLean bool
}

// A Repository stands for a hosted one.
type Repository struct {
	// Dir is a local git repository.
	Dir string
	// Private makes fetching it fail without credentials.
	Private bool
}

// Server is a double of lun on a loopback port. Its methods may be called concurrently.
type Server struct {
	// URL is the base URL, such as http://127.0.0.1:40123.
	URL string

	opts    Options
	linen   *StandIn // nil without Lean
	harness string
	dir     string
	salt    string
	http    *httptest.Server

	ctx      context.Context
	stop     context.CancelFunc
	running  sync.WaitGroup // builds and workers
	compiler chan struct{}  // one compilation at a time

	mu       sync.Mutex
	builds   map[string]*build
	faults   []Fault
	requests []Request
	holds    []chan struct{}
}

// New starts a server that is closed when the test ends. Where git or Lean is
// needed and missing, the test is skipped, or fails if CI=true.
func New(t testing.TB, opts Options) *Server {
	t.Helper()
	if !opts.WithoutLean {
		sandboxtest.Need(t, "git", "lake")
	}
	s, err := Start(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	return s
}

// Start starts a server, which the caller must close. The first start on a
// machine compiles the stand-in and the checker, as [Linen] describes.
func Start(opts Options) (*Server, error) {
	opts.CallTimeout = cmp.Or(opts.CallTimeout, time.Minute)
	opts.BuildTimeout = cmp.Or(opts.BuildTimeout, 10*time.Minute)
	repositories := map[string]Repository{}
	for url, repository := range opts.Repositories {
		repositories[canonicalURL(url)] = repository
	}
	opts.Repositories = repositories

	s := &Server{opts: opts, salt: rand.Text(), compiler: make(chan struct{}, 1), builds: map[string]*build{}}
	s.ctx, s.stop = context.WithCancel(context.Background())
	if !opts.WithoutLean {
		if err := s.prepareLean(); err != nil {
			s.stop()
			return nil, err
		}
	}
	s.http = httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	s.http.Config.BaseContext = func(net.Listener) context.Context { return s.ctx }
	s.http.Start()
	s.URL = s.http.URL
	return s, nil
}

func (s *Server) prepareLean() (err error) {
	if s.linen, err = Linen(s.ctx); err != nil {
		return err
	}
	if s.harness, err = s.linen.harness(s.ctx); err != nil {
		return fmt.Errorf("luntest: build the checker: %w", err)
	}
	s.dir, err = os.MkdirTemp("", "luntest-")
	return err
}

// Close ends every request, build and worker, waits for them, and removes the builds' files.
func (s *Server) Close() error {
	s.stop()
	s.http.CloseClientConnections()
	s.http.Close()
	s.running.Wait()
	return os.RemoveAll(s.dir)
}

// GitEnv is [StandIn.GitEnv], or nil without Lean.
func (s *Server) GitEnv() []string { return fromLinen(s, (*StandIn).GitEnv) }

// LinenDir is [StandIn.LinenDir], or empty without Lean.
func (s *Server) LinenDir() string { return fromLinen(s, (*StandIn).LinenDir) }

// PackageCache is [StandIn.PackageCache], or empty without Lean.
func (s *Server) PackageCache() string { return fromLinen(s, (*StandIn).PackageCache) }

// LinenCommit is [StandIn.Commit], or empty without Lean.
func (s *Server) LinenCommit() string { return fromLinen(s, (*StandIn).Commit) }

func fromLinen[T any](s *Server, get func(*StandIn) T) (result T) {
	if s.linen != nil {
		result = get(s.linen)
	}
	return result
}

// A reply is text if its body is a string, and otherwise JSON.
type reply struct {
	status int
	body   any
}

func refuse(status int, format string, args ...any) reply {
	return reply{status, map[string]string{"error": fmt.Sprintf(format, args...)}}
}

func (r reply) write(w http.ResponseWriter) {
	text, isText := r.body.(string)
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	if !isText {
		text = string(encode(r.body))
		w.Header().Set("Content-Type", "application/json")
	}
	w.WriteHeader(r.status)
	_, _ = io.WriteString(w, text) // The client may be gone.
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	req := readRequest(r, body)
	fault := s.record(req)
	switch {
	case s.ctx.Err() != nil: // net/http repeats a GET that Close cut off
		panic(http.ErrAbortHandler)
	case fault.apply(r.Context(), w):
	case req.Route == Health:
		reply{http.StatusOK, "ok"}.write(w)
	case s.opts.Token != "" && r.Header.Get("Authorization") != "Bearer "+s.opts.Token:
		refuse(http.StatusUnauthorized, "missing or wrong token").write(w)
	case req.Route == "":
		refuse(http.StatusNotFound, "no such route").write(w)
	case err != nil:
		refuse(http.StatusBadRequest, "cannot read the body: %v", err).write(w)
	default:
		s.answer(r.Context(), req).write(w)
	}
}

func (s *Server) answer(ctx context.Context, req Request) reply {
	if req.Route == Submit {
		return s.submit(req.Body)
	}
	isCall := req.Route == Function || req.Route == Graph
	if !buildIDGrammar.matches(req.Build) || isCall && !nameGrammar.matches(req.Name) {
		return refuse(http.StatusNotFound, "malformed build id or name")
	}
	s.mu.Lock()
	b := s.builds[req.Build]
	s.mu.Unlock()
	switch {
	case b == nil:
		return refuse(http.StatusNotFound, "unknown build")
	case isCall:
		return s.call(ctx, b, req)
	case req.Route == Status:
		return reply{http.StatusOK, b.current()}
	}
	if log := b.logText(); log != "" {
		return reply{http.StatusOK, log}
	}
	return refuse(http.StatusNotFound, "no log yet")
}

// match finds the route of a request. A wrong method matches nothing, as in lun.
func match(method, path string) (route Route, build, name string) {
	switch method + " " + path {
	case "GET /_health":
		return Health, "", ""
	case "POST /v0/builds":
		return Submit, "", ""
	}
	rest, ok := strings.CutPrefix(path, "/v0/builds/")
	switch parts := strings.Split(rest, "/"); {
	case !ok:
	case method == http.MethodGet && len(parts) == 1:
		return Status, parts[0], ""
	case method == http.MethodGet && len(parts) == 2 && parts[1] == "log":
		return Log, parts[0], ""
	case method == http.MethodPost && len(parts) == 3 && parts[1] == "functions":
		return Function, parts[0], parts[2]
	case method == http.MethodPost && len(parts) == 3 && parts[1] == "graphs":
		return Graph, parts[0], parts[2]
	}
	return "", "", ""
}

// acquire takes a semaphore, unless ctx ends first.
func acquire(ctx context.Context, semaphore chan struct{}) (release func(), err error) {
	select {
	case semaphore <- struct{}{}:
		return func() { <-semaphore }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
