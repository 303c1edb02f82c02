package policytest

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"

	"pgregory.net/rapid"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/provider"
	"github.com/lode-agent/lode/provider/scripted"
)

const (
	connectTool = "connect"
	// knownKey is that of a message which every session has had.
	knownKey = "first"
)

// A subject is the real engine, with the writer's toolkits, a store on disk and the sandbox's proxy.
type subject struct {
	*rapid.T
	cfg      lode.Config
	engine   *lode.Engine
	sessions []string
	calls    []*heldCall // by the number of their witness

	permitted chan struct{} // has a value for each call that gets a witness
	dialed    chan struct{} // has a value for each connection that the proxy allowed
}

// A heldCall has been permitted. A hook holds it before its witness is spent.
type heldCall struct {
	spend chan struct{}
	ran   chan bool
	end   context.CancelFunc
	ended chan struct{}
}

type heldKey struct{}

func (s *subject) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func startSubject(t *rapid.T, backend sandbox.Backend, dir string, from scenario) *subject {
	config := from.Config
	s := &subject{T: t, permitted: make(chan struct{}), dialed: make(chan struct{}, 1)}
	runner, err := sandbox.New(backend, sandbox.Options{
		Environ: []string{"PATH=/usr/bin:/bin"}, Proxy: true, Hosts: hostsOf(config.Hosts), Dialer: egress.Dialer{
			Lookup: func(context.Context, string) ([]netip.Addr, error) {
				return []netip.Addr{netip.MustParseAddr("203.0.113.1")}, nil
			},
			Connect: func(context.Context, netip.AddrPort) (net.Conn, error) {
				s.dialed <- struct{}{}
				return nil, errors.New("nothing is there")
			},
		},
	})
	s.must(err)
	state, err := os.MkdirTemp(dir, "state")
	s.must(err)
	s.cfg, err = writer.Config(writer.Settings{Dir: state, Sandbox: runner, Model: connecting{scripted.New()}})
	s.must(err)
	s.cfg.Allow, s.cfg.Agents, s.cfg.Hooks.Tool = config.Tools, nil, s.hold
	for i, tools := range agents {
		s.cfg.Agents = append(s.cfg.Agents, lode.Agent{Name: strconv.Itoa(i), Allow: tools})
	}
	for _, name := range toolNames {
		s.cfg.Tools = append(s.cfg.Tools, lode.NewTool(name, "Run.", func(context.Context, struct{}) (string, error) { return "ran", nil }).ReadOnly())
	}
	s.cfg.Toolkits = append(s.cfg.Toolkits, connectingToolkit(dir))
	s.open()

	c := s.changeOf(from.Limits)
	for _, owner := range from.Owners {
		session, err := s.engine.Tenant("owner"+strconv.Itoa(owner)).Create(s.Context(), lode.Spec{Allow: c.Allow, Hosts: c.Hosts, Fields: c.Fields, Attended: true})
		s.must(err)
		s.adopt(session)
	}
	return s
}

func (s *subject) open() {
	var err error
	s.engine, err = lode.Open(s.Context(), s.cfg)
	s.must(err)
}

func (s *subject) close() {
	for _, call := range s.calls {
		call.end()
		<-call.ended
	}
	s.must(s.engine.Close())
}

func (s *subject) adopt(session *lode.Session) {
	_, err := session.Send(s.Context(), lode.Message{Text: "Hello.", Key: knownKey})
	s.must(err)
	_, err = session.Wait(s.Context())
	s.must(err)
	s.sessions = append(s.sessions, session.ID())
}

func (s *subject) session(i int) *lode.Session {
	session, err := s.engine.Session(s.Context(), s.sessions[i])
	s.must(err)
	return session
}

func (s *subject) changeOf(l limits) lode.Change {
	c := lode.Change{Allow: l.Tools, Hosts: hostsOf(l.Hosts)}
	if l.Bounds != nil {
		execution, err := json.Marshal(l.Bounds.real())
		s.must(err)
		c.Fields = lode.Fields{"execution": execution}
	}
	return c
}

func (s *subject) play(kind string, args arguments) outcome {
	ctx, session := s.Context(), s.session(args.Session)
	var err error
	switch kind {
	case "change":
		err = session.Update(ctx, s.changeOf(args.Change))
	case "retry":
		_, err = session.Send(ctx, lode.Message{Text: "Hello.", Key: knownKey, Change: s.changeOf(args.Change)})
	case "switchAgent":
		s.must(session.Update(ctx, lode.Change{Agent: strconv.Itoa(slices.IndexFunc(agents, args.Agent.Equal))}))
	case "fork":
		fork, err := session.Fork(ctx, 0) // from before every narrowing
		s.must(err)
		s.adopt(fork)
	case "restart":
		s.close()
		s.open()
	case "connect":
		return s.connect(session, args.Target.real(), args.Answer)
	case "revoke":
		grants, err := session.Grants(ctx)
		s.must(err)
		for _, g := range grants {
			if g.Host == strings.Join(args.Host, ".") {
				s.must(session.Revoke(ctx, g.ID))
			}
		}
	case "permit":
		return s.permit(session, args.Tool)
	case "spend":
		return s.spend(args.Witness)
	}
	if errors.Is(err, lode.ErrInvalid) {
		return refused
	}
	s.must(err)
	return accepted
}

func (s *subject) view(o outcome) view {
	v := view{Outcome: o}
	for i := range s.sessions {
		session, one := s.session(i), sessionView{Tools: []string{}}
		tools, err := session.Tools(s.Context())
		s.must(err)
		for _, t := range tools {
			if slices.Contains(toolNames, t.Name()) {
				one.Tools = append(one.Tools, t.Name())
			}
		}
		status, err := session.Status(s.Context())
		s.must(err)
		if status.Hosts != nil {
			hosts, err := egress.Parse(status.Hosts...)
			s.must(err)
			one.Hosts = []target{}
			for _, t := range hosts.Targets() {
				one.Hosts = append(one.Hosts, targetOf(t))
			}
		}
		v.Sessions = append(v.Sessions, one)
	}
	return v
}

func (s *subject) permit(session *lode.Session, tool string) outcome {
	ctx, end := context.WithCancel(s.Context())
	call := &heldCall{spend: make(chan struct{}), ran: make(chan bool), end: end, ended: make(chan struct{})}
	go func() {
		defer close(call.ended)
		_, _ = session.Call(context.WithValue(ctx, heldKey{}, call), tool, []byte("{}"))
	}()
	select {
	case <-s.permitted:
		s.calls = append(s.calls, call)
		return accepted
	case <-call.ended:
		end()
		return refused
	}
}

// hold is a hook that breaks its contract: it tries to run the tool as often as it is told.
func (s *subject) hold(ctx context.Context, _ provider.Call, next func(context.Context) lode.ToolResult) (lode.ToolResult, error) {
	call, ok := ctx.Value(heldKey{}).(*heldCall)
	if !ok {
		return next(ctx), nil
	}
	s.permitted <- struct{}{}
	for {
		select {
		case <-call.spend:
			call.ran <- next(ctx).Content == "ran"
		case <-ctx.Done():
			return lode.ToolResult{}, ctx.Err()
		}
	}
}

func (s *subject) spend(witness int) outcome {
	if witness >= len(s.calls) {
		return refused
	}
	call := s.calls[witness]
	select {
	case call.spend <- struct{}{}:
		if <-call.ran {
			return accepted
		}
	case <-call.ended:
	}
	return refused
}

func (s *subject) connect(session *lode.Session, to egress.Target, answer string) outcome {
	result, err := session.Run(s.Context(), "http://"+to.String())
	s.must(err)
	q := result.Question
	if q != nil {
		s.must(session.Answer(s.Context(), q.ID, answer))
		_, err = session.Wait(s.Context())
		s.must(err)
	}
	dialed := len(s.dialed) > 0
	if dialed {
		<-s.dialed
	}
	switch {
	case q != nil && dialed == (answer == "no"):
		s.Fatalf("after the answer %q, whether %s was dialed is %t", answer, to, dialed)
	case q == nil && dialed:
		return accepted
	case q == nil:
		return refused
	}
	return asked
}

// connecting is a model that has a command get any URL that it is told.
type connecting struct{ provider.Model }

func (m connecting) Stream(ctx context.Context, req *provider.Request) iter.Seq2[provider.Delta, error] {
	reply := scripted.Say("Done.")
	if said := req.Messages[len(req.Messages)-1].Text; strings.HasPrefix(said, "http://") {
		reply = scripted.Use(connectTool, connectArgs{said})
	}
	return scripted.New(reply).Stream(ctx, &provider.Request{})
}

type connectArgs struct{ URL string }

func connectingToolkit(dir string) lode.Toolkit {
	const script = `exec 3<>/dev/tcp/127.0.0.1/${http_proxy##*:}; printf 'GET %s/ HTTP/1.0\r\n\r\n' "$1" >&3; read -r <&3`
	return lode.Toolkit{Name: "connect", Tools: []string{connectTool}, Open: func(_ context.Context, env *lode.Env) (*lode.Kit, error) {
		work, err := os.MkdirTemp(dir, "work")
		connect := lode.NewTool(connectTool, "Connect.", func(ctx context.Context, in connectArgs) (string, error) {
			_, err := env.Sandbox.Box(sandbox.Mounts{Dir: work}).Run(ctx, sandbox.Command{Args: []string{"bash", "-c", script, "bash", in.URL}})
			return "", err
		})
		return &lode.Kit{Tools: []lode.Tool{connect}}, err
	}}
}
