package git

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/lode-agent/lode/policy/egress"
)

// A tunnel is a proxy for one command. It sees every https connection that git
// makes, whether for the URL that git was given, a redirect or an alternate.
type tunnel struct {
	dialer        egress.Dialer
	authorization string // since anything on the machine can reach the port

	mu      sync.Mutex
	failure error
}

// OutputThrough is [Command.Output] with every https connection made by dialer,
// and no plain http. If git fails for want of a connection, the error is the dialer's.
func (c Command) OutputThrough(ctx context.Context, dialer egress.Dialer) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	login := "lode:" + rand.Text()
	t := &tunnel{dialer: dialer, authorization: "Basic " + base64.StdEncoding.EncodeToString([]byte(login))}
	ctx, cancel := context.WithCancel(ctx)
	server := &http.Server{Handler: t, ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return ctx }}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) }) // git reports a proxy that is not there
	defer serving.Wait()
	defer server.Close()
	defer cancel()

	address := listener.Addr().String()
	proxy := "http://" + login + "@" + address
	c.Env = append(c.Env, "https_proxy="+proxy, "HTTPS_PROXY="+proxy, "http_proxy="+proxy, "no_proxy=", "NO_PROXY=")
	// The empty helper drops the user's own, which would store the password.
	c.Config = append(c.Config, "http.proxyAuthMethod=basic", "credential.http://"+address+".helper=")
	out, err := c.Output(ctx)
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, failed := errors.AsType[*Error](err); failed && t.failure != nil {
		err = t.failure
	}
	return out, err
}

func (t *tunnel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Proxy-Authorization")), []byte(t.authorization)) != 1 {
		w.Header().Set("Proxy-Authenticate", "Basic")
		w.WriteHeader(http.StatusProxyAuthRequired)
		return
	}
	far, err := t.dial(r)
	if err != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.failure = err
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer near.Close()
	hangUp := func() { _, _ = near.Close(), far.Close() }
	defer context.AfterFunc(r.Context(), hangUp)()
	if _, err := io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n"); err != nil {
		return
	}
	// TLS has its own end of data, so either side's end can close both.
	var sending sync.WaitGroup
	sending.Go(func() { _, _ = io.Copy(far, buffered); hangUp() })
	_, _ = io.Copy(near, far)
	hangUp()
	sending.Wait()
}

func (t *tunnel) dial(r *http.Request) (net.Conn, error) {
	if r.Method != http.MethodConnect {
		return nil, errors.New("the server led git to a URL that is not https")
	}
	return t.dialer.DialContext(r.Context(), "tcp", r.Host)
}
