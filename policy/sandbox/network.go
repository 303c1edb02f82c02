package sandbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"sync"

	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/policy/sandbox/internal/proxy"
)

var errNetworkClosed = errors.New("the network has been closed")

// A servedNetwork is a back end's network with the proxy running on it.
type servedNetwork struct {
	Network
	env    []string // what tells commands of the proxy
	close  func()
	hangUp func()

	mu      sync.Mutex
	running map[*refusals]bool // one for each command
}

func (r *Runner) openNetwork(ctx context.Context) (*servedNetwork, error) {
	o, listed, upstreams := r.outlet, r.listed(), proxy.UpstreamsFrom(r.host)
	targets := forwards(listed, upstreams)
	opened, listeners, err := o.backend.OpenNetwork(ctx, slices.Collect(maps.Keys(targets)))
	if err != nil {
		return nil, fmt.Errorf("open a network: %w", err)
	}
	n := &servedNetwork{Network: opened, running: map[*refusals]bool{}}
	n.env = r.proxyEnv(netip.MustParseAddrPort(listeners.Proxy.Addr().String()))
	o.dialer.Private = o.dialer.Private.With(listed)
	server := proxy.New(proxy.Config{
		Admit: func(ctx context.Context, t egress.Target) error { return o.admit(ctx, t, listed.Matches(t)) },
		Refused: func(t egress.Target, why error) {
			n.tell(t, why)
			if o.guard.Refused != nil {
				o.guard.Refused(t, why)
			}
		},
		Dialer: o.dialer, Upstreams: upstreams,
	})
	server.Serve(listeners.Proxy)
	for address, l := range listeners.Forwarded {
		server.Forward(l, targets[address])
	}
	n.hangUp = server.HangUp
	n.close = sync.OnceFunc(func() { server.Close(); opened.Close() })
	return n, nil
}

// tell gives a refusal to every command that is running: nothing says whose connection it was.
func (n *servedNetwork) tell(t egress.Target, why error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for command := range n.running {
		command.add(t, why)
	}
}

// collect adds refusals to list until stop is called.
func (n *servedNetwork) collect(list *refusals) (stop func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.running[list] = true
	return func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		if delete(n.running, list); len(n.running) == 0 {
			n.hangUp()
		}
	}
}

// sharedNetworks holds what the copies of a runner have opened. A proxy cannot
// tell commands apart, so copies that differ in reach do not share a network.
type sharedNetworks struct {
	mu      sync.Mutex
	byReach map[reach]*servedNetwork
	open    map[*servedNetwork]bool // nil once closed
}

func newSharedNetworks() *sharedNetworks {
	return &sharedNetworks{byReach: map[reach]*servedNetwork{}, open: map[*servedNetwork]bool{}}
}

// acquireNetwork returns the network for one command, which must release it.
func (r *Runner) acquireNetwork(ctx context.Context) (n *servedNetwork, release func(), err error) {
	s := r.outlet.shared
	if s == nil {
		if n, err = r.openNetwork(ctx); err != nil {
			return nil, nil, err
		}
		return n, n.close, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.open == nil {
		return nil, nil, errNetworkClosed
	}
	if n = s.byReach[r.outlet.reach]; n == nil {
		if n, err = r.openNetwork(ctx); err != nil {
			return nil, nil, err
		}
		s.open[n] = true
	}
	if r.outlet.reach == anyPublic {
		return n, func() { s.discard(n) }, nil
	}
	s.byReach[r.outlet.reach] = n
	return n, func() {}, nil
}

func (s *sharedNetworks) discard(n *servedNetwork) {
	n.close()
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, n)
}

func (s *sharedNetworks) close() {
	s.mu.Lock()
	open := s.open
	s.open = nil
	s.mu.Unlock()
	for n := range open {
		n.close()
	}
}

// runProxied runs c on a network with a proxy, and ends its stderr with what was refused meanwhile.
func (b *Box) runProxied(ctx context.Context, c Command) (Exit, error) {
	n, release, err := b.runner.acquireNetwork(ctx)
	if err != nil && ctx.Err() != nil {
		return Exit{Code: -1, Canceled: true}, nil
	} else if err != nil {
		return Exit{}, fmt.Errorf("sandbox: %w", err)
	}
	defer release()
	c.Env = slices.Concat(n.env, c.Env)
	var refused refusals
	refused.watch(&c)
	defer refused.report()
	defer n.collect(&refused)()
	return b.runOn(ctx, c, n.Network)
}
