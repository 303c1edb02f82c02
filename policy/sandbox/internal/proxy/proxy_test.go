package proxy

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/lode-agent/lode/policy/egress"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func listen(t testing.TB) *net.TCPListener {
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	t.Cleanup(func() { l.Close() })
	return l
}

// A world is a proxy with a resolver of its own, whose every connection goes to one function.
type world struct {
	*Server
	address string
	asked   chan struct{} // closed once Admit waits
	mu      sync.Mutex
	events  []string
}

func (w *world) note(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.events = append(w.events, fmt.Sprintf(format, args...))
}

func (w *world) noted() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return strings.Join(w.events, "; ")
}

func newWorld(t *testing.T, env map[string]string, serve func(net.Conn)) *world {
	far, near := listen(t), listen(t)
	go func() {
		for conn, err := far.Accept(); err == nil; conn, err = far.Accept() {
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	names := map[string][]string{
		"public.test": {"203.0.113.1"}, "private.test": {"10.0.0.1"}, "mixed.test": {"10.0.0.1", "203.0.113.1"},
		"upstream.test": {"10.0.0.9"}, "alias.test": {"10.0.0.9"},
	}
	w := &world{address: near.Addr().String(), asked: make(chan struct{})}
	w.Server = New(Config{
		Admit: func(ctx context.Context, t egress.Target) error {
			switch t.Host {
			case "unlisted.test":
				return errors.New("not listed")
			case "question.test":
				close(w.asked)
				<-ctx.Done()
			}
			return ctx.Err()
		},
		Refused:   func(t egress.Target, _ error) { w.note("refuse %s", t) },
		Upstreams: UpstreamsFrom(env),
		Dialer: egress.Dialer{
			Private: egress.Of(egress.Target{Host: "alias.test"}, egress.Target{Host: "upstream.test"}),
			Lookup: func(_ context.Context, host string) (found []netip.Addr, err error) {
				if host != "upstream.test" {
					w.note("resolve %s", host)
				}
				for _, text := range names[host] {
					found = append(found, netip.MustParseAddr(text))
				}
				if found == nil {
					err = errors.New("no such host")
				}
				return found, err
			},
			Connect: func(_ context.Context, to netip.AddrPort) (net.Conn, error) {
				w.note("dial %s", to)
				return net.Dial("tcp", far.Addr().String())
			},
		},
	})
	w.Serve(near)
	t.Cleanup(w.Close)
	return w
}

func (w *world) send(t *testing.T, text string) *net.TCPConn {
	conn, err := net.Dial("tcp", w.address)
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	_, err = io.WriteString(conn, text)
	must(t, err)
	return conn.(*net.TCPConn)
}

// head reads up to an empty line, and joins the lines with "|".
func head(r io.Reader) string {
	var lines []string
	for scanner := bufio.NewScanner(byteReader{r}); scanner.Scan() && scanner.Text() != ""; {
		lines = append(lines, scanner.Text())
	}
	return strings.Join(lines, "|")
}

func TestRoutes(t *testing.T) {
	upstream := map[string]string{"ALL_PROXY": "upstream.test:3128", "no_proxy": "direct.test,public.test:81"}
	for _, c := range []struct {
		env                     map[string]string
		request, status, events string
	}{
		{nil, "CONNECT PUBLIC.test.:443", "200", "resolve public.test; dial 203.0.113.1:443"},
		{nil, "GET http://mixed.test/", "200", "resolve mixed.test; dial 203.0.113.1:80"},
		{nil, "CONNECT unlisted.test:443", "403", "refuse unlisted.test:443"},
		{nil, "GET http://private.test/", "403", "resolve private.test; refuse private.test:80"},
		{nil, "CONNECT [::ffff:10.0.0.1]:443", "403", "refuse 10.0.0.1:443"},
		{nil, "CONNECT a.localhost:443", "403", "refuse a.localhost:443"},
		{nil, "CONNECT missing.test:443", "502", "resolve missing.test"},
		{nil, "CONNECT public.test", "400", ""},
		{nil, "GET /", "400", ""},
		{nil, "GET ftp://public.test:21/", "400", ""},
		{upstream, "CONNECT missing.test:443", "200", "resolve missing.test; dial 10.0.0.9:3128"},
		{upstream, "GET http://public.test/", "200", "resolve public.test; dial 10.0.0.9:3128"},
		{upstream, "GET http://public.test:81/", "200", "resolve public.test; dial 203.0.113.1:81"},
		{upstream, "CONNECT mixed.test:443", "403", "resolve mixed.test; refuse mixed.test:443"},
		{upstream, "CONNECT 0x7f000001:443", "403", "refuse 0x7f000001:443"},
		{upstream, "CONNECT upstream.test:3128", "403", "refuse upstream.test:3128"},
		{upstream, "CONNECT alias.test:3128", "403", "resolve alias.test; refuse alias.test:3128"},
		{upstream, "TRACE http://public.test/", "405", ""},
		{map[string]string{"https_proxy": "socks4://upstream.test"}, "CONNECT public.test:443", "502", ""},
	} {
		w := newWorld(t, c.env, func(conn net.Conn) {
			head(conn)
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
		})
		status := strings.Fields(head(w.send(t, c.request+" HTTP/1.0\r\n\r\n")))[1]
		equal(t, []string{c.request, status, w.noted()}, []string{c.request, c.status, c.events})
	}
}

func TestEachRequestIsJudgedAndNamesTheHostOfItsURL(t *testing.T) {
	w := newWorld(t, nil, func(conn net.Conn) {
		got := head(conn)
		fmt.Fprintf(conn, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", len(got), got)
	})
	answers := bufio.NewReader(w.send(t, "GET http://public.test/a%2Fb?c;d HTTP/1.1\r\nHost: unlisted.test\r\nX-Forwarded-For: x\r\n\r\n"+
		"GET http://unlisted.test/ HTTP/1.1\r\nHost: public.test\r\n\r\n"))
	for _, want := range []string{"GET /a%2Fb?c;d HTTP/1.1|Host: public.test", "lode: the sandbox refused a connection to unlisted.test:80: not listed\n"} {
		answer, err := http.ReadResponse(answers, nil)
		must(t, err)
		body, err := io.ReadAll(answer.Body)
		must(t, errors.Join(err, answer.Body.Close()))
		equal(t, string(body), want)
	}
}

// echoAtEnd answers only once the other side has finished.
func echoAtEnd(conn net.Conn) {
	got, _ := io.ReadAll(conn)
	_, _ = conn.Write(got)
}

func TestTunnels(t *testing.T) {
	for upstream, greet := range map[string]func(net.Conn){
		"": func(conn net.Conn) { _, _ = io.WriteString(conn, "banner ") },
		"http://user:p@ss%21@upstream.test/": func(conn net.Conn) {
			if strings.HasSuffix(head(conn), "|Proxy-Authorization: Basic dXNlcjpwQHNzIQ==") {
				_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\nbanner ")
			}
		},
		"socks5://upstream.test": func(conn net.Conn) {
			const want = "\x05\x01\x00" + "\x05\x01\x00\x03\x0bpublic.test\x01\xbb"
			_, _ = io.WriteString(conn, "\x05\x00")
			if got, _ := io.ReadAll(io.LimitReader(conn, int64(len(want)))); string(got) == want {
				_, _ = io.WriteString(conn, "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00banner ")
			}
		},
	} {
		w := newWorld(t, map[string]string{"https_proxy": upstream}, func(conn net.Conn) { greet(conn); echoAtEnd(conn) })
		conn := w.send(t, "CONNECT public.test:443 HTTP/1.0\r\n\r\nearly ")
		equal(t, head(conn), "HTTP/1.1 200 Connection established")
		_, _ = io.WriteString(conn, "late")
		must(t, conn.CloseWrite())
		got, err := io.ReadAll(conn)
		must(t, err)
		equal(t, string(got), "banner early late")
	}
}

func TestAQuestionEndsWhenItsClientLeaves(t *testing.T) {
	w := newWorld(t, nil, echoAtEnd)
	conn := w.send(t, "CONNECT question.test:443 HTTP/1.0\r\n\r\n")
	<-w.asked
	must(t, conn.CloseWrite())
	head(conn)
	equal(t, w.noted(), "")
}

func TestCloseEndsTunnels(t *testing.T) {
	w := newWorld(t, nil, echoAtEnd)
	conn := w.send(t, "CONNECT public.test:443 HTTP/1.0\r\n\r\n")
	head(conn)
	w.Close()
	_, err := io.ReadAll(conn)
	must(t, err)
}

func TestHangUpEndsTunnelsAndTakesNewOnes(t *testing.T) {
	w := newWorld(t, nil, echoAtEnd)
	for range 2 {
		conn := w.send(t, "CONNECT public.test:443 HTTP/1.0\r\n\r\n")
		head(conn)
		w.HangUp()
		_, err := io.ReadAll(conn)
		must(t, err)
	}
}
