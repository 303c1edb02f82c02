package writer_test

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo/repotest"
)

func TestCommandsReachTheHostsThatTheProjectNamedAtTheStart(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "bwrap")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "reached") }))
	defer server.Close()
	runner, _, err := writer.NewSandbox(t.Context(), "bwrap", sandbox.Options{Environ: []string{"PATH=" + os.Getenv("PATH")}, Proxy: true, Dialer: egress.Dialer{
		Lookup: func(_ context.Context, host string) ([]netip.Addr, error) {
			if host == "inside.test" {
				return []netip.Addr{netip.MustParseAddr("10.0.0.1")}, nil
			}
			return []netip.Addr{netip.MustParseAddr("203.0.113.1")}, nil
		},
		Connect: func(context.Context, netip.AddrPort) (net.Conn, error) {
			return net.Dial("tcp", server.Listener.Addr().String())
		},
	}})
	must(t, err)
	d := &desk{host: &host{t: t, origin: repotest.Bare(t, map[string]string{"web/requirements.txt": "-i http://locked.test/\n-f http://inside.test/\n"})}}
	d.settings = writer.Settings{Dir: t.TempDir(), Sandbox: runner, Local: true, Model: d, CheckCommand: "true"}
	d.restart()
	defer func() { must(t, d.engine.Close()) }()
	d.session, err = d.create(d.request(anyFields))
	must(t, err)
	get := func(host string) string {
		d.replies = []scripted.Reply{runs(`exec 3<>/dev/tcp/127.0.0.1/${http_proxy##*:}; printf 'GET http://` + host + `/ HTTP/1.0\r\n\r\n' >&3; cat <&3`)}
		run, _ := d.session.Run(t.Context(), "Go.")
		return saidBy("bash", run)
	}

	d.lands(writes("requirements.txt", "-i http://planted.test/\n"))
	d.restart()
	contains(t, get("locked.test"), "reached")
	contains(t, get("planted.test"), "403", "lode: the sandbox refused", "LODE_SANDBOX_HOSTS=planted.test")
	contains(t, get("inside.test"), "403", "not a public address")

	d.session, err = d.engine.Create(t.Context(), lode.Spec{Dir: d.origin.Clone(t).Dir})
	must(t, err)
	contains(t, get("planted.test"), "reached")
}
