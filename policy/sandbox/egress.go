package sandbox

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"strings"

	"github.com/lode-agent/lode/policy/egress"
	"github.com/lode-agent/lode/policy/sandbox/internal/proxy"
)

// A Guard decides which hosts commands reach through the proxy. Its functions
// may be nil, and are called concurrently.
type Guard struct {
	// Allow is asked for each connection or request, before any name is resolved.
	// listed says that Options.Hosts or a toolchain's registry matches t. A nil
	// error admits it, and any other is the text of the refusal. Allow may block
	// until ctx ends, which it does when the client leaves or the network is
	// closed. If Allow is nil, only listed hosts are admitted.
	//
	// It cannot admit a private address that the operator has not named.
	Allow func(ctx context.Context, t egress.Target, listed bool) error
	// Refused is told of every refusal, whether or not Allow made it.
	Refused func(t egress.Target, why error)
}

// A reach says which hosts count as listed, and whether a guard can add any.
type reach int

const (
	guarded reach = iota
	anyPublic
	listedOnly
)

// An outlet is a runner's policy for its proxy. The zero value has no proxy.
type outlet struct {
	backend Networker
	gaps    []string
	hosts   egress.Hosts
	dialer  egress.Dialer
	reach   reach
	guard   Guard
	shared  *sharedNetworks // nil unless Sharing made it
}

func newOutlet(b Backend, opts Options) outlet {
	if !opts.Proxy {
		return outlet{}
	}
	networker, ok := b.(Networker)
	switch {
	case !ok:
		return outlet{gaps: []string{"Commands have no network: the back end " + b.Info().Backend + " cannot give them one of their own."}}
	case !b.Info().Proxy:
		return outlet{gaps: networker.NetworkGaps()}
	}
	return outlet{backend: networker, gaps: networker.NetworkGaps(), hosts: opts.Hosts, dialer: opts.Dialer}
}

// proxied reports whether commands have a network of their own, with a proxy.
func (r *Runner) proxied() bool { return r.outlet.backend != nil }

// online reports whether commands have any network.
func (r *Runner) online() bool { return r.network || r.proxied() }

// Sharing returns a copy of r whose commands share one network, so that they
// reach each other's loopback ports, and whose proxy asks g in place of any
// earlier guard. Copies of the copy share it too. The first command opens it,
// and closeNetwork ends it with all its connections. Without [Info].Proxy it
// changes nothing.
func (r *Runner) Sharing(g Guard) (shared *Runner, closeNetwork func()) {
	if r == nil || !r.proxied() {
		return r, func() {}
	}
	c := *r
	c.outlet.guard, c.outlet.shared = g, newSharedNetworks()
	return &c, c.outlet.shared.close
}

// Public returns a copy of r for which every public host is listed. Each of its
// commands has a network to itself. It is for steps that hold nothing to leak.
// After [Runner.ListedOnly], or without [Info].Proxy, it changes nothing.
func (r *Runner) Public() *Runner {
	if r == nil || r.outlet.reach == listedOnly {
		return r
	}
	return r.reaching(anyPublic)
}

// ListedOnly returns a copy of r for which no [Guard] is asked about a host that
// is not listed. A guard can still refuse one that is.
func (r *Runner) ListedOnly() *Runner { return r.reaching(listedOnly) }

// Hosts returns those that every command may reach through the proxy. R may be nil.
func (r *Runner) Hosts() egress.Hosts {
	if r == nil || !r.proxied() {
		return egress.Of()
	}
	return r.listed()
}

func (r *Runner) reaching(to reach) *Runner {
	if r == nil || !r.proxied() {
		return r
	}
	c := *r
	c.outlet.reach = to
	return &c
}

// listed returns the hosts that the operator's own settings name.
func (r *Runner) listed() egress.Hosts { return r.outlet.hosts.With(egress.Of(r.registries()...)) }

func (o outlet) admit(ctx context.Context, t egress.Target, listed bool) error {
	listed = listed || o.reach == anyPublic
	switch {
	case o.guard.Allow != nil && (listed || o.reach != listedOnly):
		return o.guard.Allow(ctx, t, listed)
	case listed:
		return nil
	}
	return errors.New("it is not an allowed host; the operator can add " + t.Host + " to LODE_SANDBOX_HOSTS")
}

// forwards returns the loopback addresses that listed names with a port. Many
// programs use no proxy for loopback, so these must work inside as they are.
func forwards(listed egress.Hosts, upstreams proxy.Upstreams) map[netip.AddrPort]egress.Target {
	found := map[netip.AddrPort]egress.Target{}
	for _, t := range listed.Targets() {
		if t.Port == 0 || upstreams.HasPort(t.Port) {
			continue
		}
		if addr, err := netip.ParseAddr(t.Host); err == nil && addr.IsLoopback() {
			found[netip.AddrPortFrom(addr, t.Port)] = t
		} else if t.Host == "localhost" {
			found[netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), t.Port)] = t
			found[netip.AddrPortFrom(netip.IPv6Loopback(), t.Port)] = t
		}
	}
	return found
}

// proxyEnv returns the variables that send one command to the proxy at address.
func (r *Runner) proxyEnv(address netip.AddrPort) (env []string) {
	listed := r.listed()
	// A loopback host that is named with no port means the host's, at any port.
	own := slices.DeleteFunc([]string{"localhost", "127.0.0.1", "::1"}, func(host string) bool {
		return listed.Names(egress.Target{Host: host})
	})
	for _, name := range proxyVariables() {
		value := "http://" + address.String()
		if strings.EqualFold(name, "no_proxy") {
			value = strings.Join(own, ",")
		}
		env = append(env, name+"="+value)
	}
	return env
}
