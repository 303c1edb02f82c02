package console_test

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
)

// A proxy stands between the browser and the server, and can spoil the API's exchanges in one way at a time.
type proxy struct {
	backend atomic.Pointer[http.ServeMux]
	fault   atomic.Pointer[fault]
}

type fault struct {
	part  string // of the method and path of the requests that it spoils
	spoil func(w http.ResponseWriter, r *http.Request, backend http.Handler)
	hits  atomic.Int64
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	route, isAPI := strings.CutPrefix(r.URL.Path, "/agent/v0")
	if f := p.fault.Load(); f != nil && isAPI && strings.Contains(r.Method+" "+route, f.part) {
		f.hits.Add(1)
		f.spoil(w, r, p.backend.Load())
	} else {
		p.backend.Load().ServeHTTP(w, r)
	}
}

// dropReplies lets requests take effect, and then breaks their connections.
func (p *proxy) dropReplies(part string) {
	p.fault.Store(&fault{part: part, spoil: func(_ http.ResponseWriter, r *http.Request, backend http.Handler) {
		backend.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	}})
}

// freeze keeps requests' connections open and silent for good, even after heal.
func (p *proxy) freeze(part string) {
	p.fault.Store(&fault{part: part, spoil: func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		_, _ = io.Copy(io.Discard, r.Body) // or the browser's leaving would go unnoticed
		<-r.Context().Done()
	}})
}

// rewrite edits replies, to give the page what would be dear to bring about.
func (p *proxy) rewrite(part string, edit func(body string) string) {
	p.fault.Store(&fault{part: part, spoil: func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
		reply := httptest.NewRecorder()
		backend.ServeHTTP(reply, r)
		maps.Copy(w.Header(), reply.Header())
		w.Header().Del("Content-Length")
		w.WriteHeader(reply.Code)
		_, _ = io.WriteString(w, edit(reply.Body.String()))
	}})
}

func (p *proxy) refuse(part string, status int, body string) {
	p.fault.Store(&fault{part: part, spoil: func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { http.Error(w, body, status) }})
}

func (p *proxy) heal() { p.fault.Store(nil) }

// hasSpoiled is for [page.until].
func (p *proxy) hasSpoiled() (problem string) {
	if p.fault.Load().hits.Load() == 0 {
		return "no request has met the fault"
	}
	return ""
}
