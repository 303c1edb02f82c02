package repo_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
)

// bystander is a server on the loopback that counts its connections.
func bystander(t *testing.T) (address string, reached *atomic.Int32) {
	reached = new(atomic.Int32)
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			reached.Add(1)
		}
	}
	server.Start()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String(), reached
}

// doubleInternet gives every name a public address, or the loopback once rebound
// is set. Whatever the address, it connects to the same port of the loopback.
func doubleInternet(rebound *atomic.Bool) egress.Dialer {
	loopback := netip.MustParseAddr("127.0.0.1")
	return egress.Dialer{
		Lookup: func(context.Context, string) ([]netip.Addr, error) {
			if rebound.Load() {
				return []netip.Addr{loopback}, nil
			}
			return []netip.Addr{netip.MustParseAddr("203.0.113.7")}, nil
		},
		Connect: func(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "tcp", netip.AddrPortFrom(loopback, to.Port()).String())
		},
	}
}

// named returns a test server's URL with the name in its certificate.
func named(location string) string { return strings.Replace(location, "127.0.0.1", "example.com", 1) }

func TestAnUntrustedSourceIsJudgedAtEachConnection(t *testing.T) {
	t.Parallel()
	origin, home := repotest.Bare(t, files{"a": "1\n"}), t.TempDir()
	src, ca := serveHTTPS(t, origin)
	writeAll(t, home, files{".gitconfig": "[credential]\nhelper=store\n"})
	var rebound atomic.Bool
	opts := repo.GitOptions{Token: secret(token), CAFile: ca, UntrustedSource: true, Dialer: doubleInternet(&rebound)}
	wantLine(t, cloneError(t, src, repo.Git(opts)), egress.ErrPrivate, "LODE_ALLOW_HOSTS")

	s := start(t, repo.Source{URL: named(src.URL)}, repo.Git(opts))
	s.write(files{"a": "2\n"})
	s.publish()
	rebound.Store(true)
	s.write(files{"a": "3\n"})
	_, err := s.Publish(t.Context(), "More")
	wantLine(t, err, egress.ErrPrivate)
	equal(t, files{"a": "2\n"}, committed(t, origin, "main"))

	opts.Dialer.Private, opts.Environ = egress.Of(egress.Target{Host: "127.0.0.1"}), []string{"HOME=" + home}
	start(t, src, repo.Git(opts))
	src.URL = strings.Replace(src.URL, "origin", "typo", 1)
	opts.Token = nil // so that the user's helper is in force
	wantLine(t, cloneError(t, src, repo.Git(opts)), repo.ErrAccessDenied)
	equal(t, "", readAll(t, home)[".git-credentials"])
}

func TestARedirectIsJudgedToo(t *testing.T) {
	t.Parallel()
	src, ca := serveHTTPS(t, repotest.Bare(t, files{"a": "1\n"}))
	private, reached := bystander(t)
	moves := map[string]string{"public": named(src.URL), "private": "https://" + private + "/a.git", "plain": "http://" + private + "/a.git"}
	mover := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, rest, _ := strings.Cut(r.URL.RequestURI()[1:], ".git")
		http.Redirect(w, r, moves[name]+rest, http.StatusFound)
	}))
	defer mover.Close()
	remote := repo.Git(repo.GitOptions{CAFile: ca, UntrustedSource: true, Dialer: doubleInternet(new(atomic.Bool)), Environ: []string{"no_proxy=127.0.0.1"}})
	clone := func(name string) error { return cloneError(t, repo.Source{URL: named(mover.URL) + "/" + name}, remote) }
	wantLine(t, clone("public"), repo.ErrAccessDenied) // it arrived, without a token
	wantLine(t, clone("private"), egress.ErrPrivate)
	wantLine(t, clone("plain"), nil, "not https")
	equal(t, 0, reached.Load())
}

func TestAUsersSubmodulesStayOffThePrivateNetwork(t *testing.T) {
	t.Parallel()
	origin, lib := repotest.Bare(t, files{"a": "1\n"}), repotest.Bare(t, files{"f": "1\n"})
	private, reached := bystander(t)
	proxy, proxied := bystander(t)
	commit := lib.Git(t, "rev-parse", "main")
	pin(t, origin, module{"https", "https://" + private + "/a.git", commit}, module{"ssh", "ssh://git@" + private + "/a.git", commit},
		module{"public", "https://example.com:" + (&url.URL{Host: proxy}).Port() + "/a.git", commit})
	for _, environ := range [][]string{{}, {"https_proxy=http://" + proxy}} {
		before := proxied.Load()
		s := start(t, origin.Source(), repo.Git(repo.GitOptions{Environ: environ, Dialer: doubleInternet(new(atomic.Bool))}))
		refused := map[string]bool{}
		for _, m := range s.Workspace().Submodules() {
			refused[m.Path] = strings.Contains(m.Missing, "LODE_ALLOW_HOSTS")
		}
		equal(t, map[string]bool{"https": true, "ssh": true, "public": false}, refused)
		equal(t, true, proxied.Load() > before)
	}
	equal(t, 0, reached.Load())
}
