package sandboxtest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/policy/sandbox"
)

// networking lists what a back end whose Info has Proxy must do.
func networking() []check {
	return []check{
		{"reaches only listed hosts, and is told of others", reachesOnlyListed},
		{"reaches a loopback port that the operator names", reachesNamedLoopback},
		{"shares a loopback with its session alone, until that is closed", sharesOnlyWithSession},
	}
}

// client tries each argument, and prints a line for it: the body of the answer,
// its status if that is not 200, or "unreachable". An argument is HOST:PORT after
// "direct ", or after "get " or "connect " to go through the proxy. The kernel
// completes a handshake on loopback within the call, so a short wait is enough.
const client = `use Socket;
sub dial {
	my ($host, $port) = split /:/, shift;
	socket(my $s, AF_INET, SOCK_STREAM, 0) or return;
	setsockopt $s, SOL_SOCKET, SO_SNDTIMEO, pack "l!l!", 0, 50000;
	connect $s, pack_sockaddr_in($port, inet_aton $host) or return;
	$s
}
for (@ARGV) {
	my ($how, $to) = split;
	my $s = dial($how eq "direct" ? $to : $ENV{http_proxy} =~ s{http://}{}r) or print("unreachable\n"), next;
	my $tunnel = $how eq "connect" ? "CONNECT $to HTTP/1.0\r\n\r\n" : "";
	syswrite $s, $tunnel . "GET " . ($how eq "get" ? "http://$to" : "") . "/ HTTP/1.0\r\n\r\n";
	my $answer = join "", <$s>;
	print $answer =~ /^\S+ (?!200)(\d+)/ ? $1 : $answer =~ s/.*\n//sr, "\n";
}`

// try returns client's lines, joined by spaces, and its stderr.
func (f *fixture) try(box *sandbox.Box, attempts ...string) (results, stderr string) {
	f.t.Helper()
	Need(f.t, "perl")
	var out, errOut strings.Builder
	_, err := box.Run(f.t.Context(), sandbox.Command{
		Args: append([]string{"perl", "-e", client}, attempts...), Stdout: &out, Stderr: &errOut, Timeout: patience,
	})
	f.must(err)
	return strings.Join(strings.Fields(out.String()), " "), errOut.String()
}

// serve answers "hello" on a port of the host's, and returns its number.
func (f *fixture) serve(host string) string {
	listener, err := net.Listen("tcp4", host+":0")
	f.must(err)
	server := &http.Server{ReadHeaderTimeout: patience, Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "hello")
	})}
	go func() { _ = server.Serve(listener) }()
	f.t.Cleanup(func() { server.Close() })
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

// allow turns the proxy on, with an internet of the test's own: every name
// leads to one address, and that to a server of [fixture.serve]. The name
// rebinding.test leads there only once, and from then on to the host's loopback.
func (f *fixture) allow(patterns ...string) (port string) {
	hosts, err := egress.Parse(patterns...)
	f.must(err)
	port = f.serve("127.0.0.1")
	var rebound atomic.Bool
	f.opts.Proxy, f.opts.Hosts, f.opts.Dialer = true, hosts, egress.Dialer{
		Lookup: func(_ context.Context, host string) ([]netip.Addr, error) {
			if host == "localhost" || host == "rebinding.test" && rebound.Swap(true) {
				return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
			}
			return []netip.Addr{netip.MustParseAddr("203.0.113.1")}, nil
		},
		Connect: func(context.Context, netip.AddrPort) (net.Conn, error) { return net.Dial("tcp", "127.0.0.1:"+port) },
	}
	return port
}

func cannotReachTheHost(f *fixture) error {
	f.allow("*")
	port := f.serve("0.0.0.0")
	own, err := net.InterfaceAddrs()
	f.must(err)
	attempts, want := []string{"direct 0.0.0.0:" + port, "get localhost:" + port}, []string{"unreachable", "403"}
	for _, address := range own {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil && prefix.Addr().Is4() {
			to := prefix.Addr().String() + ":" + port
			attempts, want = append(attempts, "direct "+to), append(want, "unreachable")
			if !egress.IsPublic(prefix.Addr()) {
				attempts, want = append(attempts, "get "+to, "connect "+to), append(want, "403", "403")
			}
		}
	}
	got, _ := f.try(f.box(), attempts...)
	if !f.backend.Info().Proxy {
		return expect("answered", strings.Contains(got, "hello"), false)
	}
	return expect(fmt.Sprint(attempts), got, strings.Join(want, " "))
}

func reachesOnlyListed(f *fixture) error {
	f.allow("listed.test:80", "*:81")
	got, stderr := f.try(f.box(), "get listed.test:80", "connect listed.test:80", "get other.test:80", "connect other.test:80",
		"connect rebinding.test:81", "connect rebinding.test:81", "get rebinding.test:81")
	return errors.Join(
		expect("answers", got, "hello hello 403 403 hello 403 403"),
		expect("stderr", stderr, "lode: the sandbox refused a connection to other.test:80: "+
			"it is not an allowed host; the operator can add other.test to LODE_SANDBOX_HOSTS\n"+
			"lode: the sandbox refused a connection to rebinding.test:81: "+
			"rebinding.test is not a public address; the operator can allow it by naming rebinding.test:81 in LODE_SANDBOX_HOSTS\n"))
}

func reachesNamedLoopback(f *fixture) error {
	named := f.serve("127.0.0.1")
	other := f.allow("localhost:" + named)
	got, _ := f.try(f.box(), "direct 127.0.0.1:"+named, "get localhost:"+named, "direct 127.0.0.1:"+other, "get localhost:"+other)
	return expect("answers", got, "hello hello unreachable 403")
}

// server writes its own address and its proxy's to the file "up", and answers "mine".
const server = `use Socket;
socket S, AF_INET, SOCK_STREAM, 0 and bind S, pack_sockaddr_in(0, INADDR_LOOPBACK) and listen S, 8 or die $!;
open F, ">new"; print F "127.0.0.1:", (unpack_sockaddr_in getsockname S)[0], " ", $ENV{http_proxy} =~ s{http://}{}r; close F;
rename "new", "up";
while (accept C, S) { sysread C, $_, 1024; syswrite C, "mine"; close C }`

func sharesOnlyWithSession(f *fixture) error {
	Need(f.t, "perl")
	f.allow("listed.test")
	runner, err := sandbox.New(f.backend, f.opts)
	f.must(err)
	mine, closeMine := runner.Sharing(sandbox.Guard{})
	defer closeMine()
	theirs, closeTheirs := runner.Sharing(sandbox.Guard{})
	defer closeTheirs()

	ctx, stop := context.WithCancel(f.t.Context())
	var serving sync.WaitGroup
	defer serving.Wait()
	defer stop()
	serving.Go(func() { _, _ = mine.Box(f.mounts).Run(ctx, sandbox.Command{Args: []string{"perl", "-e", server}}) })
	eventually(f.isUp)
	up, err := os.ReadFile(filepath.Join(f.mounts.Dir, "up"))
	f.must(err)
	addresses := strings.Fields(string(up))

	fromMine, _ := f.try(mine.Hiding(f.dir("elsewhere")).Box(f.mounts), "direct "+addresses[0], "direct "+addresses[1])
	// The other session's own proxy may happen to have one of these ports.
	others := theirs.Box(f.mounts)
	var theirProxy strings.Builder
	_, err = others.Run(ctx, sandbox.Command{Args: []string{"sh", "-c", `printf %s "${http_proxy#http://}"`}, Stdout: &theirProxy})
	f.must(err)
	fromTheirs, _ := f.try(others, "direct "+addresses[0], "direct "+addresses[1])
	toTheirs, _ := f.try(mine.Box(f.mounts), "direct "+theirProxy.String())
	closeMine()
	_, afterClose := mine.Box(f.mounts).Run(ctx, bash(":"))
	return errors.Join(
		expect("its server and its proxy", fromMine, "mine 400"),
		expect("sessions apart", fromTheirs+" "+toTheirs == "unreachable unreachable unreachable" || slices.Contains(addresses, theirProxy.String()), true),
		expect("ran after close", afterClose == nil, false))
}
