package sandbox_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

func TestEnvironmentIsBuiltFromNothing(t *testing.T) {
	t.Setenv("IN_THE_PROCESS", "dummy")
	box := unconfined(t, sandbox.Options{
		Environ: []string{"API_KEY=dummy", "HOME=/home/dummy", "EDITOR=dummy", "PAGER=dummy", "https_proxy=dummy", "WANTED=a b"},
		Pass:    []string{"WANTED", "UNSET", "EDITOR", "HOME"},
	})
	if env := sh(t, box, "env"); strings.Contains(env, "dummy") {
		t.Errorf("the host's values got through:\n%s", env)
	}
	equal(t, sh(t, box, `echo "$WANTED,${UNSET-unset},$TZ,$EDITOR,$PAGER"`), "a b,unset,UTC,true,cat")
}

func TestLocaleIsUTF8(t *testing.T) {
	equal(t, sh(t, confined(t, t.TempDir(), sandbox.Options{}), `printf '∀→' | wc -m`), "2")
}

func TestGitNeverWaitsForAPerson(t *testing.T) {
	sandboxtest.Need(t, "git")
	box := confined(t, t.TempDir(), sandbox.Options{Environ: []string{"EDITOR=vim", "GIT_PAGER=less"}})
	equal(t, sh(t, box, `
		git init -q
		git commit --allow-empty || echo refused
		git commit -q --allow-empty -m first
		git -p log --format='%an <%ae>'`), "refused\nlode <lode@typednotes.org>")
}

func TestProxyCredentialsStayWithTheHostUnlessPassed(t *testing.T) {
	for host, want := range map[string]string{
		"http://proxy.test:3128":            "http://proxy.test:3128",
		"http://me:dummy@proxy.test:3128/":  "http://proxy.test:3128/",
		"me:dummy@proxy.test:3128":          "proxy.test:3128",
		"socks5h://me:d@u/m#m%y@proxy.test": "socks5h://proxy.test",
	} {
		opts := sandbox.Options{Network: true, Environ: []string{"https_proxy=" + host, "GOPROXY=" + host + ",direct"}}
		equal(t, sh(t, unconfined(t, opts), `echo "$https_proxy $GOPROXY"`), want+" "+want+",direct")
		opts.Pass = []string{"https_proxy"}
		equal(t, sh(t, unconfined(t, opts), `echo "$https_proxy"`), host)
	}
}

const commitID = "0123456789012345678901234567890123456789"

// serveRefs answers as a git server with one branch does.
func serveRefs(w http.ResponseWriter, r *http.Request) {
	if !strings.HasSuffix(r.URL.Path, "/info/refs") {
		http.NotFound(w, r)
		return
	}
	fmt.Fprintf(w, "%s\trefs/heads/main\n", commitID)
}

func TestHTTPSTrustsTheHostsCertificates(t *testing.T) {
	sandboxtest.Need(t, "git")
	server := httptest.NewTLSServer(http.HandlerFunc(serveRefs))
	defer server.Close()
	root := tree(t, map[string]string{"ca.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))})
	box := confined(t, t.TempDir(), sandbox.Options{Network: true, Environ: []string{"GIT_SSL_CAINFO=" + root + "/ca.pem"}})
	equal(t, sh(t, box, `git ls-remote "$1"`, server.URL), commitID+"\trefs/heads/main")
}

func TestHTTPGoesThroughTheHostsProxy(t *testing.T) {
	sandboxtest.Need(t, "git")
	origin := httptest.NewServer(http.NotFoundHandler())
	defer origin.Close()
	proxy := httptest.NewServer(http.HandlerFunc(serveRefs))
	defer proxy.Close()
	byName := strings.Replace(proxy.URL, "127.0.0.1", "localhost", 1)
	box := confined(t, t.TempDir(), sandbox.Options{Network: true, Environ: []string{"http_proxy=" + byName}})
	equal(t, sh(t, box, `git ls-remote "$1"`, origin.URL), commitID+"\trefs/heads/main")
}

func TestResolverAndSystemCertificatesAreTheHosts(t *testing.T) {
	box := confined(t, t.TempDir(), sandbox.Options{Network: true})
	for _, path := range []string{"/etc/resolv.conf", "/etc/ssl/certs/ca-certificates.crt"} {
		want, _ := os.ReadFile(path) // missing on the host, missing inside
		equal(t, sh(t, box, `cat "$1" || true`, path), strings.TrimSpace(string(want)))
	}
}

func TestInfoAdmitsTheSharedLoopback(t *testing.T) {
	runner, err := sandbox.New(sandbox.None(), sandbox.Options{Network: false})
	must(t, err)
	if info := runner.Info(); !info.Network || !strings.Contains(strings.Join(info.Gaps, " "), "loopback") {
		t.Errorf("none cannot take the network away, but says %+v", info)
	}
}
