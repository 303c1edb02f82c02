package console_test

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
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

// A server is the writer's engine, with the API and the console under /agent, behind a proxy.
type server struct {
	*proxy
	t       *testing.T
	url     string
	config  lode.Config
	options httpapi.Options
	engine  *lode.Engine
	revoked sync.Map // of users' names
}

type setup struct {
	model    provider.Model
	users    bool // each has the token NAME-token, and root is an admin
	lun      string
	box      *sandbox.Runner
	tools    []lode.Tool
	toolkits []lode.Toolkit
}

func serve(t *testing.T, with setup) *server {
	t.Helper()
	sandboxtest.Need(t, program(), "git")
	cfg, err := writer.Config(writer.Settings{
		Dir: t.TempDir(), Sandbox: cmp.Or(with.box, sandboxtest.Runner(t)), Local: true,
		Model: with.model, LunURL: with.lun, Limits: lode.Limits{Steps: 10_000},
	})
	ok(t, err)
	cfg.Tools, cfg.Store = slices.Concat(cfg.Tools, with.tools, []lode.Tool{echo, hold}), lode.NewMemoryStore()
	cfg.Toolkits = append(cfg.Toolkits, with.toolkits...)
	s := &server{proxy: new(proxy), t: t, config: cfg}
	front := listen(t, s.proxy)
	s.url = front.URL
	if with.users {
		s.options = httpapi.Options{Authorize: s.authorize, AllowLocal: true, OwnerNames: ownerNames}
		s.url = strings.Replace(s.url, "127.0.0.1", plainHost, 1)
	}
	s.start()
	t.Cleanup(func() { front.CloseClientConnections(); front.Close(); ok(t, s.engine.Close()) })
	return s
}

// ports have been used. The browser keeps its storage by origin, so no test may get an earlier one's.
var ports sync.Map

func listen(t *testing.T, handler http.Handler) *httptest.Server {
	for {
		front := httptest.NewUnstartedServer(handler)
		if _, used := ports.LoadOrStore(front.Listener.Addr().String(), true); !used {
			front.Config.BaseContext = func(net.Listener) context.Context { return t.Context() } // which ends frozen requests
			front.Start()
			return front
		}
		front.Close()
	}
}

func (s *server) start() {
	var err error
	s.engine, err = lode.Open(s.t.Context(), s.config)
	ok(s.t, err)
	mux := http.NewServeMux()
	mux.Handle("/agent/", http.StripPrefix("/agent", httpapi.New(s.engine, s.options)))
	mux.Handle("/agent/console/", http.StripPrefix("/agent/console", console.New(console.Options{})))
	s.backend.Store(mux)
}

func (s *server) authorize(r *http.Request) (httpapi.Caller, error) {
	name, isToken := strings.CutSuffix(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), "-token")
	if _, revoked := s.revoked.Load(name); revoked || !isToken {
		return httpapi.Caller{}, errors.New("no such token")
	}
	if strings.Contains(r.RequestURI+r.Referer(), "-token") {
		s.t.Error("a token was in a URL")
	}
	return httpapi.Caller{Owner: name, Admin: name == "root"}, nil
}

func ownerNames(context.Context) (map[string]string, error) {
	return map[string]string{"ann": "Ann Lee"}, nil
}

func (s *server) open(fragment string) *page { return open(s.t, s.url+"/agent/console/#/"+fragment) }

func (s *server) create(spec lode.Spec) *lode.Session { return s.createFor("", spec) }

func (s *server) createFor(owner string, spec lode.Spec) *lode.Session {
	s.t.Helper()
	session, err := s.engine.Tenant(owner).Create(s.t.Context(), spec)
	ok(s.t, err)
	return session
}

// shown returns the session that the page's address names.
func (s *server) shown(p *page) *lode.Session {
	s.t.Helper()
	var id string
	ok(s.t, p.eval(&id, "location.hash.slice(2)"))
	session, err := s.engine.Session(s.t.Context(), id)
	ok(s.t, err)
	return session
}

func (s *server) status(session *lode.Session) lode.Status {
	s.t.Helper()
	status, err := session.Status(s.t.Context())
	ok(s.t, err)
	return status
}

// said returns the messages that a session has taken, whether it has read them or not.
func (s *server) said(session *lode.Session) (texts []string) {
	s.t.Helper()
	log, err := session.Log(s.t.Context(), lode.LogQuery{})
	ok(s.t, err)
	for _, entry := range log.Entries {
		if entry.Type == lode.EntryUser {
			texts = append(texts, entry.Text)
		}
	}
	for _, queued := range s.status(session).Queue {
		texts = append(texts, queued.Text)
	}
	return texts
}

func (s *server) sessions() (count int) {
	for _, err := range s.engine.List(s.t.Context()) {
		ok(s.t, err)
		count++
	}
	return count
}

// write changes a file of a session's checkout, as a background job could.
func (s *server) write(session *lode.Session, name, content string) {
	s.t.Helper()
	path := filepath.Join(s.status(session).Dir, name)
	ok(s.t, cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)))
}

var hold = lode.NewTool("hold", "Wait until the run ends.", func(ctx context.Context, _ struct{}) (string, error) {
	<-ctx.Done()
	return "", ctx.Err()
})

var echo = lode.NewTool("echo", "Repeat a text.", func(_ context.Context, in struct {
	Text string `json:"text"`
}) (string, error) {
	return in.Text, nil
})

// together is one reply with the calls of several.
func together(replies ...scripted.Reply) (all scripted.Reply) {
	for _, reply := range replies {
		all.Calls = append(all.Calls, reply.Calls...)
	}
	return all
}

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
