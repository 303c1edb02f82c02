// Package proxy is the way out of a sandbox's network: an HTTP proxy that
// judges every connection and every request.
package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync"
	"time"

	"github.com/lode-agent/lode/policy/egress"
)

const (
	maxConnections = 512 // further ones wait
	maxHeaderBytes = 64 << 10
	headerTimeout  = 30 * time.Second
	idleTimeout    = 90 * time.Second
)

// Config says where connections may go, and how they get there.
type Config struct {
	// Admit is asked before a name is resolved. Its error is a refusal.
	Admit func(context.Context, egress.Target) error
	// Refused is told of each refusal, before the client is.
	Refused   func(egress.Target, error)
	Dialer    egress.Dialer
	Upstreams Upstreams
}

// A Server serves the listeners of one network.
type Server struct {
	Config
	ctx       context.Context
	cancel    context.CancelFunc
	slots     chan struct{}
	transport *http.Transport
	buffers   buffers
	serving   sync.WaitGroup
	handling  sync.RWMutex // each request holds it to read, so that Close can wait for them

	mu        sync.Mutex
	connected context.Context
	hangUp    context.CancelFunc
}

// New returns a server with no listener yet.
func New(c Config) *Server {
	ctx, cancel := context.WithCancel(context.Background())
	return &Server{Config: c, ctx: ctx, cancel: cancel, slots: make(chan struct{}, maxConnections), transport: &http.Transport{
		Proxy:               func(r *http.Request) (*url.URL, error) { return routeIn(r.Context()).upstream, nil },
		DialContext:         func(ctx context.Context, _, _ string) (net.Conn, error) { return routeIn(ctx).dial(ctx) },
		DisableCompression:  true,
		TLSHandshakeTimeout: headerTimeout,
		IdleConnTimeout:     idleTimeout,
		MaxIdleConns:        64,
		MaxIdleConnsPerHost: 16,
	}}
}

// Serve answers proxy requests on l, until Close closes it.
func (s *Server) Serve(l *net.TCPListener) {
	server := &http.Server{
		Handler:           http.HandlerFunc(s.handle),
		BaseContext:       func(net.Listener) context.Context { return s.ctx },
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          silent(),
	}
	s.serving.Go(func() { _ = server.Serve(s.bound(l)) }) // it ends when l is closed
}

// Forward joins each connection on l to t, until Close closes it.
func (s *Server) Forward(l *net.TCPListener, t egress.Target) {
	s.serving.Go(func() {
		for l := s.bound(l); s.ctx.Err() == nil; {
			client, err := l.Accept()
			if err != nil {
				time.Sleep(time.Millisecond) // the host may be out of descriptors
				continue
			}
			s.serving.Go(func() {
				defer client.Close()
				if server, err := s.open(s.ctx, t); err == nil {
					s.join(client, server)
				}
			})
		}
	})
}

// Close ends the listeners and every connection, and waits for them.
func (s *Server) Close() {
	s.cancel()
	s.serving.Wait()
	s.handling.Lock()
	defer s.handling.Unlock()
	s.transport.CloseIdleConnections()
}

func (s *Server) handle(w http.ResponseWriter, r *http.Request) {
	s.handling.RLock()
	defer s.handling.RUnlock()
	t, err := egress.TargetOf(r.URL)
	switch {
	case s.ctx.Err() != nil:
		fail(w, t, net.ErrClosed)
	case r.URL.Host == "":
		http.Error(w, "lode: this is the sandbox's proxy: send CONNECT, or a request with a whole URL", http.StatusBadRequest)
	case err != nil:
		http.Error(w, "lode: "+err.Error(), http.StatusBadRequest)
	case r.Method == http.MethodConnect && t.Port != 0:
		s.tunnel(w, r, t)
	case r.Method == http.MethodTrace: // an upstream would echo its credentials
		http.Error(w, "lode: the sandbox's proxy does not pass on TRACE", http.StatusMethodNotAllowed)
	case r.URL.Scheme == "http" || r.URL.Scheme == "https":
		s.relay(w, r, t)
	default:
		http.Error(w, "lode: the sandbox's proxy needs an http or https URL, or CONNECT with a port", http.StatusBadRequest)
	}
}

// tunnel answers CONNECT.
func (s *Server) tunnel(w http.ResponseWriter, r *http.Request, t egress.Target) {
	server, err := s.open(r.Context(), t)
	if err != nil {
		fail(w, t, err)
		return
	}
	defer server.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	if _, err := io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}
	if _, err := io.CopyN(server, buffered, int64(buffered.Reader.Buffered())); err == nil {
		s.join(client, server)
	}
}

// relay passes on one request. net/http has already made its Host that of its URL.
func (s *Server) relay(w http.ResponseWriter, r *http.Request, t egress.Target) {
	way, err := s.judge(r.Context(), t, r.URL.Scheme)
	if err != nil {
		fail(w, t, err)
		return
	}
	relay := httputil.ReverseProxy{
		// Rewrite would otherwise drop the parts of a query that Go does not parse.
		Rewrite:      func(p *httputil.ProxyRequest) { p.Out.URL.RawQuery = p.In.URL.RawQuery },
		Transport:    s.transport,
		BufferPool:   &s.buffers,
		ErrorLog:     silent(),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) { fail(w, t, err) },
	}
	relay.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), routeKey{}, way)))
}

func fail(w http.ResponseWriter, t egress.Target, err error) {
	if errors.As(err, new(refusal)) {
		http.Error(w, Notice(t, err), http.StatusForbidden)
	} else {
		http.Error(w, fmt.Sprintf("lode: the sandbox's proxy could not reach %s: %v", t, err), http.StatusBadGateway)
	}
}

// Notice is the line that tells a command's reader of a refusal.
func Notice(t egress.Target, why error) string {
	return fmt.Sprintf("lode: the sandbox refused a connection to %s: %v", t, why)
}

// buffers are larger than ReverseProxy's own, which saves most of a download's system calls.
type buffers struct{ pool sync.Pool }

func (b *buffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[]byte); ok {
		return *buffer
	}
	return make([]byte, 256<<10)
}

func (b *buffers) Put(buffer []byte) { b.pool.Put(&buffer) }

func silent() *log.Logger { return log.New(io.Discard, "", 0) }
