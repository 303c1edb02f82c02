package hub_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/httpapi"
	"github.com/lode-agent/lode/lode/hub"
	"github.com/lode-agent/lode/lode/hub/api"
	"github.com/lode-agent/lode/lode/hub/client"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/repo/repotest"
)

// withAgents mounts /v0 beside the hub, as an embedder would.
func (s *site) withAgents(cfg lode.Config) *lode.Engine {
	s.Helper()
	cfg.Toolkits = append(cfg.Toolkits, s.hub.Toolkit())
	engine, err := lode.Open(s.Context(), cfg)
	must(s, err)
	agents := httpapi.New(engine, httpapi.Options{Authorize: s.hub.Authorize, AllowLocal: true})
	s.mux.Handle("/hub/v0/", http.StripPrefix("/hub", agents))
	s.Cleanup(func() { agents.Drain(); must(s, engine.Close()) })
	return engine
}

func (u *user) id() string {
	me, err := u.Me(u.site.Context())
	must(u.site, err)
	return me.UserID
}

func runnerWith(t *testing.T, backend string, opts sandbox.Options) *sandbox.Runner {
	t.Helper()
	sandboxtest.Need(t, "git", backend)
	opts.Environ = []string{"PATH=" + os.Getenv("PATH")}
	r, _, err := writer.NewSandbox(t.Context(), backend, opts)
	must(t, err)
	return r
}

func TestSessionsOfBothKindsAreCountedTogether(t *testing.T) {
	t.Parallel()
	s := open(t, hub.Options{Limits: hub.Limits{UserSessions: 3, Sessions: 4}})
	engine, ctx := s.withAgents(lode.Config{Model: scripted.New(scripted.Say("One."), scripted.Say("Two."))}), t.Context()
	ada, bo := s.user("ada"), s.user("bo")
	adas := engine.Tenant(ada.id())
	first, err := adas.Create(ctx, lode.Spec{Key: "first"})
	must(t, err)
	must(t, errOf(first.Run(ctx, "Go.")))
	ada.open()

	var racing sync.WaitGroup
	made := make(chan *lode.Session, 8)
	for range 4 {
		for _, create := range []func() (*lode.Session, error){
			func() (*lode.Session, error) { return adas.Create(ctx, lode.Spec{}) },
			func() (*lode.Session, error) { return first.Fork(ctx, 0) },
		} {
			racing.Go(func() {
				if session, err := create(); err == nil {
					made <- session
				}
			})
		}
	}
	racing.Wait()
	equal(t, "the sessions that won the last place", len(made), 1)
	refused(t, errOf(ada.CreateSession(ctx, api.NewSession{})), api.Invalid, "3 live sessions")
	status, reply := ada.request("POST", "/v0/sessions", `{"source": {"url": "lode://hub", "branch": "main"}}`)
	contains(t, fmt.Sprint(status, reply), "429", "3 live sessions")
	must(t, errOf(adas.Create(ctx, lode.Spec{Key: "first"}))) // a retry
	must(t, errOf(engine.Create(ctx, lode.Spec{})))           // the operator's
	_, reply = ada.request("GET", "/v0/sessions", "")
	equal(t, "the stored sessions", len(parse[struct{ Sessions []struct{} }](t, reply).Sessions), 2)

	bo.open()
	contains(t, fmt.Sprint(errOf(engine.Tenant(bo.id()).Create(ctx, lode.Spec{}))), "the hub has 4")
	must(t, (<-made).Delete(ctx))
	must(t, errOf(adas.Create(ctx, lode.Spec{})))

	// Idle ones give up their places, and need one to run again.
	must(t, s.hub.SweepAt(time.Now().Add(25*time.Hour)))
	var last *lode.Session
	for range 3 {
		last, err = adas.Create(ctx, lode.Spec{})
		must(t, err)
	}
	contains(t, fmt.Sprint(errOf(first.Run(ctx, "Again."))), "3 live sessions")
	must(t, last.Delete(ctx))
	must(t, errOf(first.Run(ctx, "Again.")))
}

func TestAUsersAgentSessionHasTheHubsLimitsNetworkAndAudit(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"bwrap", "landlock"} {
		t.Run(backend, func(t *testing.T) {
			t.Parallel()
			online, ctx := runnerWith(t, backend, sandbox.Options{Network: true}), t.Context()
			s := open(t, hub.Options{Sandbox: online, Limits: hub.Limits{Processes: 1 << 20, FileBytes: 1 << 20, DiskBytes: 2 << 20}})
			cfg, err := writer.Config(writer.Settings{Dir: t.TempDir(), Sandbox: online, Local: true, CheckCommand: "true", Model: scripted.New()})
			must(t, err)
			engine, ada, source := s.withAgents(cfg), s.user("ada"), repotest.Bare(t, map[string]string{"a": ""}).Source()
			_, reply := ada.request("POST", "/v0/sessions", fmt.Sprintf(`{"source": {"url": %q, "branch": "main"}}`, source.URL))
			adas, err := engine.Session(ctx, parse[struct{ ID string }](t, reply).ID)
			must(t, err)
			operators, err := engine.Create(ctx, lode.Spec{Dir: t.TempDir()})
			must(t, err)
			bash := func(session *lode.Session, command string) string {
				result, err := session.Call(ctx, "bash", fmt.Appendf(nil, `{"command": %q}`, command))
				must(t, err)
				return result.Content
			}

			probe := fmt.Sprintf("bash -c '(: </dev/tcp/127.0.0.1/%d) 2>/dev/null && echo -n online || echo -n offline; ulimit -f'",
				netip.MustParseAddrPort(s.server.Listener.Addr().String()).Port())
			contains(t, bash(operators, probe), "online")
			contains(t, bash(adas, probe), "offline1024")
			equal(t, "a hub session's probe", ada.open().run(probe), "offline1024")

			log := shell{ada, adas.ID()}.log()
			equal(t, "the audit", []string{string(log[0].Op), log[0].Source, log[0].IP, log[1].Command, log[1].UserID},
				[]string{"create", source.URL, "127.0.0.1", "bash", ada.id()})
			contains(t, log[1].Stdin+log[1].Stdout, "ulimit", "offline1024")
			status, _ := s.user("bo").request("GET", "/sessions/"+adas.ID()+"/log", "")
			equal(t, "another user's look at it", status, 403)

			bash(adas, "for n in 1 2 3; do head -c 1000000 /dev/zero > big$n; done")
			eventually(t, "it is found to be over its quota", func() bool { return strings.Contains(bash(adas, "true"), "disk quota") })
			contains(t, bash(adas, "rm big1; true"), "disk quota")
			bash(adas, "rm big*")
			contains(t, bash(adas, "echo mended"), "mended")
			must(t, adas.Delete(ctx))
			equal(t, "the last event", shell{ada, adas.ID()}.last().Op, api.OpClose)
		})
	}
}

func TestUsersGetOnlyTheNetworkThatTheOperatorChose(t *testing.T) {
	t.Parallel()
	listed := egress.Of(egress.Target{Host: "listed.example"})
	shared, proxied := runnerWith(t, "bwrap", sandbox.Options{Network: true}), runnerWith(t, "bwrap", sandbox.Options{Proxy: true, Hosts: listed})
	for network, want := range map[hub.Network][2]bool{hub.NoNetwork: {}, hub.ListedHosts: {false, true}, hub.HostNetwork: {true, true}} {
		confine := open(t, hub.Options{Sandbox: proxied, Network: network}).hub.Toolkit().Sandbox
		fromShared, err := confine(lode.Identity{Owner: "ada"}, shared)
		must(t, err)
		fromProxied, err := confine(lode.Identity{Owner: "ada"}, proxied)
		must(t, err)
		equal(t, fmt.Sprint("the host's network and the proxy under ", network), [2]bool{fromShared.Info().Network, fromProxied.Info().Proxy}, want)
		equal(t, "the default size of a file", fromShared.Limits().FileBytes, 1<<30)
	}
}

func TestAHubRefusesAnUnsafeRunner(t *testing.T) {
	t.Parallel()
	offline, online := runnerWith(t, "bwrap", sandbox.Options{}), runnerWith(t, "bwrap", sandbox.Options{Network: true})
	opts := hub.Options{Sandbox: offline, UserHeader: "X-User", Proxies: []netip.Prefix{netip.MustParsePrefix("127.0.0.2/32")}}
	confine := open(t, opts).hub.Toolkit().Sandbox
	contains(t, fmt.Sprint(errOf(confine(lode.Identity{}, online))), "includes this machine")
	opts.Dir, opts.Sandbox = t.TempDir(), online
	contains(t, fmt.Sprint(errOf(hub.Open(t.Context(), opts))), "includes this machine")

	unconfined, err := sandbox.New(sandbox.None(), sandbox.Options{})
	must(t, err)
	contains(t, fmt.Sprint(errOf(confine(lode.Identity{Owner: "ada"}, unconfined))), "needs a sandbox")
}

func TestAnAgentsCallsWaitTheirTurnAndEndWithItsUser(t *testing.T) {
	t.Parallel()
	var started atomic.Int32
	hold := lode.NewTool("hold", "Wait.", func(ctx context.Context, _ struct{}) (string, error) {
		started.Add(1)
		<-ctx.Done()
		return "", ctx.Err()
	})
	other := lode.NewTool("other", "Do nothing.", func(context.Context, struct{}) (string, error) { return "", nil })
	s, ctx := open(t, hub.Options{Allow: lode.Allow("hold"), Limits: hub.Limits{Calls: 1}}), t.Context()
	engine, ada := s.withAgents(lode.Config{Tools: []lode.Tool{hold, other}, Model: scripted.New(scripted.Use("hold", "{}"))}), s.user("ada")
	session, err := engine.Tenant(ada.id()).Create(ctx, lode.Spec{})
	must(t, err)
	result, err := session.Call(ctx, "other", []byte("{}"))
	must(t, err)
	contains(t, result.Content, "do not have the tool other")

	ended := make(chan error)
	go func() { ended <- errOf(session.Run(ctx, "Go.")) }()
	eventually(t, "the call starts", func() bool { return started.Load() == 1 })
	brief, cancel := context.WithTimeout(ctx, 200*time.Millisecond)
	defer cancel()
	_, _ = session.Call(brief, "hold", []byte("{}"))
	equal(t, "the calls that started", started.Load(), 1)

	must(t, errOf(s.operator.RemoveUser(ctx, "ada")))
	contains(t, fmt.Sprint(<-ended), "has been removed")
}

func TestLosingRightsEndsWhatIsOpen(t *testing.T) {
	t.Parallel()
	s, ctx := open(t, hub.Options{}), t.Context()
	engine, ada, admin := s.withAgents(lode.Config{}), s.user("ada"), s.add(api.NewUser{Name: "root", Admin: true})
	own := ada.open()
	agent, err := engine.Tenant(ada.id()).Create(ctx, lode.Spec{})
	must(t, err)
	token, err := ada.CreateToken(ctx, api.NewToken{Label: "lost"})
	must(t, err)
	lost := shell{s.login(token.Secret), own.id}

	events := httptest.NewRequestWithContext(ctx, http.MethodGet, s.url+"/v0/sessions/"+agent.ID()+"/events", nil)
	events.RequestURI, events.Header = "", http.Header{"Authorization": {"Bearer " + token.Secret}}
	stream, err := s.server.Client().Do(events)
	must(t, err)
	defer stream.Body.Close()
	streamed, borrowed := lost.block(), shell{admin, own.id}.block()
	stubborn, viaMCP := make(chan error), make(chan string)
	go func() {
		stubborn <- errOf(lost.Run(ctx, own.id, api.Exec{Command: "trap '' TERM; touch a; sleep 600"}, client.Streams{}))
	}()
	go func() {
		_, reply := lost.request("POST", "/mcp", `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "lore_shell", "arguments":
			{"session_id": "`+own.id+`", "command": "echo private; touch b; sleep 600"}}}`, "Content-Type", "application/json", "Accept", "application/json, text/event-stream")
		viaMCP <- reply
	}()
	fetch, err := new(net.Dialer).DialContext(ctx, "tcp", s.server.Listener.Addr().String())
	must(t, err)
	defer fetch.Close()
	fmt.Fprintf(fetch, "POST /hub/git/knowledge.git/git-upload-pack HTTP/1.1\r\nHost: hub\r\nAuthorization: Bearer %s\r\n"+
		"Content-Type: application/x-git-upload-pack-request\r\nContent-Length: 99\r\n\r\n", token.Secret) // and no body
	own.run("until [ -e a -a -e b ]; do sleep 0.02; done")

	must(t, errOf(ada.RevokeToken(ctx, token.ID)))
	beside, err := hub.OpenAccounts(ctx, s.opts.Dir) // as another process would
	must(t, err)
	defer beside.Close()
	must(t, beside.SetAdmin(ctx, "root", false))

	refused(t, <-streamed, api.Unauthorized, "no longer valid")
	refused(t, <-stubborn, api.Unauthorized, "no longer valid")
	refused(t, <-borrowed, api.Unauthorized, "no longer an admin")
	equal(t, "MCP's reply has the output", strings.Contains(<-viaMCP, "private"), false)
	must(t, fetch.SetReadDeadline(time.Now().Add(time.Minute)))
	if _, err := io.ReadAll(fetch); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("git's request is still open")
	}
	rest, err := io.ReadAll(stream.Body)
	must(t, err)
	contains(t, string(rest), "no longer valid")
}
