package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/http/httpproxy"
	socks "golang.org/x/net/proxy"

	"github.com/lode-agent/lode/policy/egress"
)

// Upstreams are the proxies that the host itself must use. The zero value has none.
type Upstreams struct {
	// settings is a function so that printing an Upstreams shows no password.
	settings func(scheme string) (*upstream, error)
	applies  func(*url.URL) (*url.URL, error) // nil for a host in no_proxy
}

type upstream struct {
	url    *url.URL
	target egress.Target
}

// UpstreamsFrom reads http_proxy, https_proxy, all_proxy and no_proxy, in either case.
func UpstreamsFrom(env map[string]string) Upstreams {
	get := func(name string) string { return cmp.Or(env[name], env[strings.ToUpper(name)]) }
	return Upstreams{
		settings: func(scheme string) (*upstream, error) {
			for _, name := range []string{scheme + "_proxy", "all_proxy"} {
				if value := get(name); value != "" {
					return parseUpstream(name, value)
				}
			}
			return nil, nil
		},
		// httpproxy ignores a setting that it cannot parse, so it gets only the exceptions.
		applies: (&httpproxy.Config{HTTPProxy: "upstream", NoProxy: get("no_proxy")}).ProxyFunc(),
	}
}

// parseUpstream accepts what curl does: no scheme, and a password that is not escaped.
func parseUpstream(name, value string) (*upstream, error) {
	scheme, rest, ok := strings.Cut(value, "://")
	if !ok {
		scheme, rest = "http", value
	}
	u := &url.URL{Scheme: strings.ToLower(scheme)}
	if at := strings.LastIndex(rest, "@"); at >= 0 {
		user, password, _ := strings.Cut(rest[:at], ":")
		u.User, rest = url.UserPassword(unescape(user), unescape(password)), rest[at+1:]
	}
	host, _, _ := strings.Cut(rest, "/")
	t, err := egress.ParseTarget(host)
	port := map[string]uint16{"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}[u.Scheme]
	if err != nil || port == 0 {
		return nil, fmt.Errorf("the host's %s is not the URL of an http, https or socks5 proxy", name) // not quoted: it may hold a password
	}
	t.Port = cmp.Or(t.Port, port)
	u.Host = t.String()
	return &upstream{u, t}, nil
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// choose returns the upstream for t, or nil.
func (u Upstreams) choose(t egress.Target, scheme string) (*upstream, error) {
	if u.settings == nil {
		return nil, nil
	}
	if via, err := u.applies(&url.URL{Scheme: "http", Host: t.String()}); via == nil {
		return nil, err
	}
	return u.settings(scheme)
}

func (u Upstreams) targets() (targets []egress.Target) {
	if u.settings == nil {
		return nil
	}
	for _, scheme := range []string{"http", "https", "all"} {
		if via, _ := u.settings(scheme); via != nil {
			targets = append(targets, via.target)
		}
	}
	return targets
}

// HasPort reports whether an upstream listens on this port.
func (u Upstreams) HasPort(port uint16) bool {
	return slices.ContainsFunc(u.targets(), func(t egress.Target) bool { return t.Port == port })
}

// through asks the route's upstream for a stream to t.
func (r route) through(ctx context.Context, t egress.Target) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*headerTimeout)
	defer cancel()
	raw, err := r.dial(ctx)
	if err != nil {
		return nil, fmt.Errorf("the host's proxy: %w", err)
	}
	stop := context.AfterFunc(ctx, func() { raw.Close() })
	stream := raw
	switch r.upstream.Scheme {
	case "https":
		stream = tls.Client(raw, &tls.Config{ServerName: r.upstream.Hostname()})
		fallthrough
	case "http":
		err = askConnect(stream, r.upstream.User, t)
	default:
		err = askSOCKS(stream, r.upstream, t)
	}
	if !stop() || err != nil {
		raw.Close()
		return nil, fmt.Errorf("the host's proxy: %w", cmp.Or(ctx.Err(), err))
	}
	return stream, nil
}

func askConnect(stream net.Conn, user *url.Userinfo, t egress.Target) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: t.String()}, Host: t.String(), Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(stream); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReader(byteReader{io.LimitReader(stream, maxHeaderBytes)}), request) //nolint:bodyclose // the body is the stream
	if err == nil && response.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return err
}

// A byteReader keeps a buffer from reading past a header, into the stream that follows.
type byteReader struct{ io.Reader }

func (r byteReader) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), 1)]) }

func askSOCKS(stream net.Conn, upstream *url.URL, t egress.Target) error {
	dialer, err := socks.FromURL(upstream, dialed{stream})
	if err == nil {
		_, err = dialer.Dial("tcp", t.String())
	}
	return err
}

// dialed is a dialer that has its connection already.
type dialed struct{ conn net.Conn }

func (d dialed) Dial(string, string) (net.Conn, error) { return d.conn, nil }
