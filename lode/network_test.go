package lode_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"strings"
	"testing"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/bwrap"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

func hosts(t *testing.T, patterns ...string) egress.Hosts {
	t.Helper()
	list, err := egress.Parse(patterns...)
	ok(t, err)
	return list
}

// proxied returns a configuration whose tool "get" asks the proxy for a host, from
// the sandbox. Every name leads to the test's own server. The operator lists
// listed.test, and the kit project.test. The model gets each host, a reply apiece.
func proxied(t *testing.T, gets ...string) lode.Config {
	t.Helper()
	sandboxtest.Need(t, "bwrap")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "reached") }))
	t.Cleanup(server.Close)
	backend, err := bwrap.New(t.Context())
	ok(t, err)
	runner, err := sandbox.New(backend, sandbox.Options{Environ: []string{"PATH=" + os.Getenv("PATH")}, Proxy: true, Hosts: hosts(t, "listed.test"), Dialer: egress.Dialer{
		Lookup: func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("203.0.113.1")}, nil
		},
		Connect: func(context.Context, netip.AddrPort) (net.Conn, error) {
			return net.Dial("tcp", server.Listener.Addr().String())
		},
	}})
	ok(t, err)

	const script = `exec 3<>/dev/tcp/127.0.0.1/${http_proxy##*:}; printf 'GET http://%s/ HTTP/1.0\r\n\r\n' $1 >&3; tail -1 <&3`
	kit := lode.Toolkit{Name: "web", Tools: []string{"get"}, Open: func(_ context.Context, env *lode.Env) (*lode.Kit, error) {
		get := lode.NewTool("get", "Get.", func(ctx context.Context, in struct{ Host string }) (string, error) {
			var out strings.Builder
			_, err := env.Workspace.Box.Run(ctx, sandbox.Command{Args: []string{"bash", "-c", script, "bash", in.Host}, Stdout: &out})
			return out.String(), err
		})
		return &lode.Kit{Tools: []lode.Tool{get}, Hosts: func(context.Context) (egress.Hosts, error) { return hosts(t, "project.test"), nil }}, nil
	}}
	var turns []turn
	for _, host := range gets {
		turns = append(turns, uses(fmt.Sprintf(`get {"Host": %q}`, host)))
	}
	return lode.Config{Dir: t.TempDir(), Sandbox: runner, Toolkits: []lode.Toolkit{kit}, Model: plays(turns...)}
}

func TestUnattendedSessionIsRefusedOtherHosts(t *testing.T) {
	s := create(t, open(t, proxied(t, "listed.test", "project.test", "other.test", "other.test")), lode.Spec{Dir: t.TempDir()})
	same(t, run(t, s, "go").Reason, lode.EventFinished)
	eachHas(t, contents(t, s), "reached", "reached", "LODE_SANDBOX_HOSTS=other.test", "LODE_SANDBOX_HOSTS=other.test")
	same(t, strings.Count(outline(t, s), string(lode.EventHostRefused)), 1)
}

func TestHostsOnlyNarrow(t *testing.T) {
	cfg := proxied(t, "listed.test", "project.test", "other.test")
	e := open(t, cfg)
	s := create(t, e, lode.Spec{Dir: t.TempDir(), Hosts: hosts(t, "*.test")})
	ok(t, s.Update(t.Context(), lode.Change{Hosts: hosts(t, "project.test", "other.test")}))
	is(t, s.Update(t.Context(), lode.Change{Hosts: hosts(t, "listed.test")}), lode.ErrInvalid)
	ok(t, e.Close())
	s = resume(t, cfg, s)
	run(t, s, "go")
	eachHas(t, contents(t, s), "leave it out", "reached", "LODE_SANDBOX_HOSTS")

	unconfined, err := sandbox.New(sandbox.None(), sandbox.Options{})
	ok(t, err)
	is(t, errOf(open(t, lode.Config{Sandbox: unconfined}).Create(t.Context(), lode.Spec{Hosts: hosts(t)})), lode.ErrInvalid)
}

func TestACommandWaitsForTheAnswerAboutItsHost(t *testing.T) {
	e := open(t, proxied(t, "once.test", "once.test", "once.test", "session.test", "session.test", "always.test", "always.test"))
	spec := lode.Spec{Dir: t.TempDir(), Attended: true}
	asked := func(s *lode.Session, answers ...string) (hosts []string) {
		q := run(t, s, "go").Question
		for _, text := range answers {
			same(t, status(t, s).State, lode.StateWaiting)
			hosts, q = append(hosts, q.Host), answer(t, s, q, text).Question
		}
		same(t, q, nil)
		return hosts
	}
	s := create(t, e, spec)
	same(t, asked(s, "once", "no: use the mirror", "session", "always"), []string{"once.test", "once.test", "session.test", "always.test"})
	eachHas(t, contents(t, s), "reached", "use the mirror", "use the mirror", "reached", "reached", "reached", "reached")
	same(t, asked(create(t, e, spec), "no", "no"), []string{"once.test", "session.test"})
}

func TestAQuestionAboutAHostEndsWithItsRun(t *testing.T) {
	cfg := proxied(t, "other.test", "other.test")
	e := open(t, cfg)
	s := create(t, e, lode.Spec{Dir: t.TempDir(), Attended: true})
	q := run(t, s, "go").Question
	ok(t, s.Abort(t.Context()))
	await(t, s, lode.EventAborted)
	is(t, s.Answer(t.Context(), q.ID, "once"), lode.ErrConflict)

	same(t, run(t, s, "again").Reason, lode.EventQuestion)
	ok(t, e.Close())
	same(t, status(t, resume(t, cfg, s)).State, lode.StateIdle)
}

func TestNarrowingWithdrawsTheQuestionAboutAHost(t *testing.T) {
	s := create(t, open(t, proxied(t, "other.test")), lode.Spec{Dir: t.TempDir(), Attended: true})
	same(t, run(t, s, "go").Reason, lode.EventQuestion)
	ok(t, s.Update(t.Context(), lode.Change{Hosts: hosts(t)}))
	await(t, s, lode.EventFinished)
	eachHas(t, contents(t, s), "leave it out")
}
