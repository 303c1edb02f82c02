package console_test

import (
	"cmp"
	"context"
	"iter"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/console"
	"github.com/lode-agent/lode/lode/httpapi"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/scripted"
)

// A server is the writer's engine, with the API and the console under /agent.
type server struct {
	*httptest.Server
	t      *testing.T
	engine *lode.Engine

	mu       sync.Mutex
	requests []*http.Request
}

type setup struct {
	model provider.Model
	token string
	lun   string
	box   *sandbox.Runner
	tools []lode.Tool
}

func serve(t *testing.T, with setup) *server {
	t.Helper()
	sandboxtest.Need(t, "chromium", "git")
	cfg, err := writer.Config(writer.Settings{
		Dir: t.TempDir(), Sandbox: cmp.Or(with.box, sandboxtest.Runner(t)), Local: true,
		Model: with.model, LunURL: with.lun, Limits: lode.Limits{Steps: 10_000},
	})
	ok(t, err)
	cfg.Tools, cfg.Store = slices.Concat(cfg.Tools, with.tools, []lode.Tool{echo}), lode.NewMemoryStore()
	s := &server{t: t}
	s.engine, err = lode.Open(t.Context(), cfg)
	ok(t, err)

	var opts httpapi.Options
	if with.token != "" {
		opts.Authorize = httpapi.Token(lode.NewSecret(with.token))
	}
	api, mux := httpapi.New(s.engine, opts), http.NewServeMux()
	mux.Handle("/agent/", http.StripPrefix("/agent", api))
	mux.Handle("/agent/console/", http.StripPrefix("/agent/console", console.New(console.Options{})))
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests = append(s.requests, r)
		s.mu.Unlock()
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(func() { api.Drain(); s.Close(); ok(t, s.engine.Close()) })
	return s
}

func (s *server) received(matches func(*http.Request) bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.requests, matches)
}

// outage breaks every connection, and answers nothing until during returns.
func (s *server) outage(during func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.CloseClientConnections()
	during()
}

func (s *server) open(fragment string) *page { return open(s.t, s.URL+"/agent/console/#/"+fragment) }

func (s *server) create(spec lode.Spec) *lode.Session {
	s.t.Helper()
	session, err := s.engine.Create(s.t.Context(), spec)
	ok(s.t, err)
	return session
}

// shown returns the status of the session that the page's address names.
func (s *server) shown(p *page) lode.Status {
	s.t.Helper()
	var id string
	ok(s.t, p.eval(&id, "location.hash.slice(2)"))
	session, err := s.engine.Session(s.t.Context(), id)
	ok(s.t, err)
	status, err := session.Status(s.t.Context())
	ok(s.t, err)
	return status
}

var echo = lode.NewTool("echo", "Repeat a text.", func(_ context.Context, in struct {
	Text string `json:"text"`
}) (string, error) {
	return in.Text, nil
})

func saying(text string, reply scripted.Reply) scripted.Reply {
	reply.Text = text
	return reply
}

// A pacedModel plays a script, but begins each reply with the pieces that the
// test sends it, up to an empty one.
type pacedModel struct {
	*scripted.Model
	pieces chan provider.Delta
}

func (m pacedModel) Stream(ctx context.Context, req *provider.Request) iter.Seq2[provider.Delta, error] {
	return func(yield func(provider.Delta, error) bool) {
		for {
			select {
			case <-ctx.Done():
				yield(provider.Delta{}, ctx.Err())
				return
			case piece := <-m.pieces:
				if piece == (provider.Delta{}) {
					m.Model.Stream(ctx, req)(yield)
					return
				} else if !yield(piece, nil) {
					return
				}
			}
		}
	}
}

// A meteredModel plays a script, and says that each reply took 1,200 tokens.
type meteredModel struct{ *scripted.Model }

func (m meteredModel) Stream(ctx context.Context, req *provider.Request) iter.Seq2[provider.Delta, error] {
	return func(yield func(provider.Delta, error) bool) {
		m.Model.Stream(ctx, req)(func(piece provider.Delta, err error) bool {
			if piece.Reply != nil {
				piece.Reply.Usage = provider.Usage{Input: 1000, Output: 200}
			}
			return yield(piece, err)
		})
	}
}
