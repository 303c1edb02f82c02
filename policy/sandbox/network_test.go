package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/policy/sandbox"
)

// fetcher is a double for a back end. Its commands run in this process, and
// print the status of each argument, a URL that they fetch through the proxy.
type fetcher struct{ opened atomic.Int32 }

func (*fetcher) Info() sandbox.Info    { return sandbox.Info{Backend: "fetcher", Proxy: true} }
func (*fetcher) NetworkGaps() []string { return nil }

func (f *fetcher) OpenNetwork(context.Context, []netip.AddrPort) (sandbox.Network, sandbox.Listeners, error) {
	f.opened.Add(1)
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	return io.NopCloser(nil), sandbox.Listeners{Proxy: l}, err
}

func (*fetcher) Run(_ context.Context, spec *sandbox.Spec) (int, error) {
	var proxy string
	for _, entry := range spec.Env {
		if value, ok := strings.CutPrefix(entry, "http_proxy="); ok {
			proxy = value
		}
	}
	via, _ := url.Parse(proxy)
	client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(via), DisableKeepAlives: true}}
	for _, host := range spec.Args[1:] {
		response, err := client.Get("http://" + host)
		if err != nil {
			return 1, nil
		}
		response.Body.Close()
		fmt.Fprint(spec.Stdout, response.StatusCode, " ")
	}
	return 0, nil
}

// proxied returns a runner that lists listed.test, on an internet with one server.
func proxied(t *testing.T, b sandbox.Backend, environ ...string) *sandbox.Runner {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(server.Close)
	hosts, err := egress.Parse("listed.test", "127.0.0.1")
	must(t, err)
	runner, err := sandbox.New(b, sandbox.Options{Proxy: true, Hosts: hosts, Environ: environ, Dialer: egress.Dialer{
		Private: egress.Of(egress.Target{Host: "10.0.0.2"}),
		Lookup: func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("203.0.113.1")}, nil
		},
		Connect: func(context.Context, netip.AddrPort) (net.Conn, error) {
			return net.Dial("tcp", server.Listener.Addr().String())
		},
	}})
	must(t, err)
	return runner
}

func fetch(t *testing.T, r *sandbox.Runner, hosts ...string) (output string) {
	var out strings.Builder
	_, err := r.Box(sandbox.Mounts{Dir: t.TempDir()}).Run(t.Context(), sandbox.Command{Args: append([]string{"/bin/sh"}, hosts...), Stdout: &out, Stderr: &out})
	if err != nil {
		t.Error(err)
	}
	return out.String()
}

func TestWhoDecidesOnAHost(t *testing.T) {
	type runner = *sandbox.Runner
	same := func(r runner) runner { return r }
	for name, c := range map[string]struct {
		before, after            func(runner) runner // Sharing
		statuses, asked, refused string
	}{
		"the guard":   {same, same, "200 200 403 403 200", "listed.test:80=true yes.test:80=false no.test:80=false 10.0.0.2:80=false", "no.test 10.0.0.1"},
		"public":      {same, runner.Public, "200 200 403 403 200", "listed.test:80=true yes.test:80=true no.test:80=true 10.0.0.2:80=true", "no.test 10.0.0.1"},
		"listed only": {runner.ListedOnly, runner.Public, "200 403 403 403 403", "listed.test:80=true", "yes.test no.test 10.0.0.1 10.0.0.2"},
		"narrowed":    {same, runner.ListedOnly, "200 403 403 403 403", "listed.test:80=true", "yes.test no.test 10.0.0.1 10.0.0.2"},
	} {
		t.Run(name, func(t *testing.T) {
			var asked, refused []string
			var mu sync.Mutex
			shared, closeNetwork := c.before(proxied(t, &fetcher{})).Sharing(sandbox.Guard{
				Allow: func(_ context.Context, target egress.Target, listed bool) error {
					mu.Lock()
					defer mu.Unlock()
					if asked = append(asked, fmt.Sprint(target, "=", listed)); target.Host == "no.test" {
						return errors.New("the user said no")
					}
					return nil
				},
				Refused: func(target egress.Target, _ error) {
					mu.Lock()
					defer mu.Unlock()
					refused = append(refused, target.Host)
				},
			})
			fetch(t, shared) // opens the network that a narrower copy must not use
			statuses, _, _ := strings.Cut(fetch(t, c.after(shared), "listed.test", "yes.test", "no.test", "10.0.0.1", "10.0.0.2"), " \n")
			closeNetwork()
			equal(t, []string{statuses, strings.Join(asked, " "), strings.Join(refused, " ")}, []string{c.statuses, c.asked, c.refused})
		})
	}
}

func TestRefusalsAreBoundedAndBelongToTheCommandsThatRan(t *testing.T) {
	shared, closeNetwork := proxied(t, &fetcher{}).Sharing(sandbox.Guard{})
	defer closeNetwork()
	var hosts []string
	for i := range 30 {
		hosts = append(hosts, fmt.Sprint("host", i/2, ".test"))
	}
	out := fetch(t, shared, hosts...)
	equal(t, strings.Count(out, "\nlode: the sandbox refused a connection to host"), 10)
	equal(t, strings.HasSuffix(out, "other hosts too\n"), true)
	equal(t, fetch(t, shared, "listed.test"), "200 ")
}

func TestNetworksAreOpenedOnlyWhenNeeded(t *testing.T) {
	var b fetcher
	shared, closeNetwork := proxied(t, &b).Sharing(sandbox.Guard{})
	defer closeNetwork()
	_, err := shared.Box(sandbox.Mounts{Dir: t.TempDir()}).Run(t.Context(), sandbox.Command{Args: []string{"/bin/sh"}, Offline: true})
	must(t, err)
	fetch(t, shared.Offline())
	equal(t, b.opened.Load(), 0)
	fetch(t, shared)
	fetch(t, shared.Hiding("/nowhere"))
	equal(t, b.opened.Load(), 1)
	fetch(t, shared.Public())
	equal(t, b.opened.Load(), 2)
}

func TestClosingEndsAQuestion(t *testing.T) {
	asked := make(chan struct{})
	shared, closeNetwork := proxied(t, &fetcher{}).Sharing(sandbox.Guard{Allow: func(ctx context.Context, _ egress.Target, _ bool) error {
		close(asked)
		<-ctx.Done()
		return ctx.Err()
	}})
	var command sync.WaitGroup
	command.Go(func() { fetch(t, shared.Public(), "other.test") })
	<-asked
	closeNetwork()
	command.Wait()
}

func TestProxyInfo(t *testing.T) {
	_, err := sandbox.New(&fetcher{}, sandbox.Options{Network: true, Proxy: true})
	equal(t, strings.Contains(fmt.Sprint(err), "not both"), true)

	describe := func(r *sandbox.Runner) [3]bool {
		info := r.Info()
		return [3]bool{info.Network, info.Proxy, strings.Contains(strings.Join(info.Gaps, ""), "Commands have no network")}
	}
	equal(t, describe(proxied(t, &fetcher{})), [3]bool{false, true, false})
	equal(t, describe(proxied(t, &fetcher{}).Offline()), [3]bool{false, false, false})
	equal(t, describe(proxied(t, struct{ sandbox.Backend }{&fetcher{}})), [3]bool{false, false, true})
	unconfined := proxied(t, sandbox.None(), "https_proxy=proxy.test")
	equal(t, describe(unconfined), [3]bool{true, false, false})
	equal(t, sh(t, unconfined.Box(sandbox.Mounts{Dir: t.TempDir()}), `echo $https_proxy`), "proxy.test")
}

func TestProxyVariablesAndNothingLeftAfterClose(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a finalizer would hide a file left open
	onEachBackEnd(t, func(t *testing.T, b sandbox.Backend) {
		runner := proxied(t, b, "HTTPS_PROXY=user:dummy@upstream.test:3128", "no_proxy=.test")
		openFiles := func() int {
			files, err := os.ReadDir("/proc/self/fd")
			must(t, err)
			return len(files)
		}
		before := openFiles()
		defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
		shared, closeNetwork := runner.Sharing(sandbox.Guard{})
		for _, r := range []*sandbox.Runner{runner, shared} {
			got := sh(t, r.Box(sandbox.Mounts{Dir: t.TempDir()}), `echo "${HTTPS_PROXY%:*} ${all_proxy%:*} $no_proxy" $(ls /proc/self/fd)`)
			equal(t, got, "http://127.0.0.1 http://127.0.0.1 localhost,::1 0 1 2 3")
		}
		closeNetwork()
		equal(t, openFiles() <= before, true)
	})
}
