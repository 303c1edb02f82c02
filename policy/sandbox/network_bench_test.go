package sandbox_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/bwrap"
	"github.com/lode-agent/lode/policy/sandbox/landlock"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

// A bench times commands on one back end.
type bench struct {
	*testing.B
	backend sandbox.Backend
	mounts  sandbox.Mounts
}

func benchEachBackEnd(b *testing.B, run func(bench)) {
	b.Helper()
	for name, open := range map[string]func(context.Context) (sandbox.Backend, error){"bwrap": bwrap.New, "landlock": landlock.New} {
		b.Run(name, func(b *testing.B) {
			sandboxtest.Need(b, name)
			backend, err := open(b.Context())
			if err != nil {
				b.Fatal(err)
			}
			run(bench{b, backend, sandbox.Mounts{Dir: b.TempDir(), Scratch: b.TempDir()}})
		})
	}
}

func (b bench) runner(opts sandbox.Options) *sandbox.Runner {
	runner, err := sandbox.New(b.backend, opts)
	if err != nil {
		b.Fatal(err)
	}
	shared, closeNetwork := runner.Sharing(sandbox.Guard{})
	b.Cleanup(closeNetwork)
	return shared
}

func (b bench) time(r *sandbox.Runner, args ...string) time.Duration {
	var stderr strings.Builder
	start := time.Now()
	if exit, err := r.Box(b.mounts).Run(b.Context(), sandbox.Command{Args: args, Stderr: &stderr}); err != nil || exit.Code != 0 {
		b.Fatal(exit, err, &stderr)
	}
	return time.Since(start)
}

func medianMS(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}

// BenchmarkStart runs true with no network, on a shared one, and on a new one, by turns.
func BenchmarkStart(b *testing.B) {
	benchEachBackEnd(b, func(b bench) {
		offline, shared := b.runner(sandbox.Options{}), b.runner(sandbox.Options{Proxy: true})
		b.time(shared, "true")
		var none, later, first []time.Duration
		for b.Loop() {
			none = append(none, b.time(offline, "true"))
			later = append(later, b.time(shared, "true"))
			first = append(first, b.time(shared.Public(), "true"))
		}
		b.ReportMetric(medianMS(none), "none-ms")
		b.ReportMetric(medianMS(later)-medianMS(none), "shared-extra-ms")
		b.ReportMetric(medianMS(first)-medianMS(none), "first-extra-ms")
		b.ReportMetric(medianMS(later)/medianMS(none), "shared/none")
	})
}

// BenchmarkDownload has curl fetch 256 MiB from a server on loopback, on the
// host's network and through the proxy, by turns. The server sends as fast as it
// can, or as a link of 2 Gbit/s would let it.
func BenchmarkDownload(b *testing.B) {
	sandboxtest.Need(b, "curl")
	const chunks = 256
	chunk := make([]byte, 1<<20)
	for name, c := range map[string]struct {
		start    func(http.Handler) *httptest.Server
		perChunk time.Duration
	}{
		"http": {httptest.NewServer, 0}, "https": {httptest.NewTLSServer, 0},
		"http-paced": {httptest.NewServer, 4 * time.Millisecond}, "https-paced": {httptest.NewTLSServer, 4 * time.Millisecond},
	} {
		server := c.start(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", strconv.Itoa(chunks*len(chunk)))
			start := time.Now()
			for i := range chunks {
				time.Sleep(time.Until(start.Add(time.Duration(i) * c.perChunk)))
				_, _ = w.Write(chunk)
			}
		}))
		defer server.Close()
		b.Run(name, func(b *testing.B) {
			benchEachBackEnd(b, func(b bench) {
				curl := []string{"curl", "--silent", "--show-error", "--fail", "--insecure"}
				online := b.runner(sandbox.Options{Network: true})
				shared := b.runner(sandbox.Options{Proxy: true, Hosts: egress.Of(egress.Target{Host: "127.0.0.1"})})
				var direct, proxied time.Duration
				for b.Loop() {
					direct += b.time(online, append(curl, server.URL)...)
					proxied += b.time(shared, append(curl, "--noproxy", "", server.URL)...)
				}
				b.ReportMetric(chunks*float64(b.N)/direct.Seconds(), "direct-MiB/s")
				b.ReportMetric(float64(direct)/float64(proxied), "proxied/direct")
			})
		})
	}
}
