package proxy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/policy/egress"
)

// A refusal is the error of a connection that was not allowed, as opposed to one that failed.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

var errUpstream = errors.New("it is the host's own proxy, which commands may not use directly")

// A route is the way to a target that has been admitted.
type route struct {
	upstream *url.URL // nil for a direct connection
	// dial connects to the upstream, or else to an address that was judged.
	dial func(context.Context) (net.Conn, error)
}

type routeKey struct{}

func routeIn(ctx context.Context) route {
	way, _ := ctx.Value(routeKey{}).(route) // relay sets it on every request
	return way
}

// open judges t, and returns a stream to it.
func (s *Server) open(ctx context.Context, t egress.Target) (net.Conn, error) {
	way, err := s.judge(ctx, t, "https")
	switch {
	case err != nil:
		return nil, err
	case way.upstream != nil:
		return way.through(ctx, t)
	}
	return way.dial(ctx)
}

// judge returns the route to t, and reports a refusal. Every connection and request comes through here.
func (s *Server) judge(ctx context.Context, t egress.Target, scheme string) (route, error) {
	way, err := s.route(ctx, t, scheme)
	if refused := (refusal{}); errors.As(err, &refused) && ctx.Err() == nil {
		s.Refused(t, refused.error)
	}
	return way, err
}

func (s *Server) route(ctx context.Context, t egress.Target, scheme string) (route, error) {
	named := s.Dialer.Private.Names(t)
	switch {
	case slices.Contains(s.Upstreams.targets(), t):
		return route{}, refusal{errUpstream}
	case !named && plainlyPrivate(t.Host):
		return route{}, refusePrivate(t)
	}
	if err := s.Admit(ctx, t); err != nil {
		return route{}, refusal{err}
	}
	upstream, err := s.Upstreams.choose(t, scheme)
	if err != nil {
		return route{}, err
	}
	found, err := s.trusting(t).Resolve(ctx, t)
	if err != nil && upstream == nil { // behind a proxy, often only the proxy can resolve names
		return route{}, err
	}
	allowed := slices.DeleteFunc(slices.Clone(found), func(a netip.Addr) bool { return !named && !egress.IsPublic(a) })
	switch {
	// An upstream is given the name, and may choose any of its addresses.
	case len(allowed) < len(found) && (len(allowed) == 0 || upstream != nil):
		return route{}, refusePrivate(t)
	case s.isUpstream(ctx, allowed, t.Port):
		return route{}, refusal{errUpstream}
	case upstream != nil:
		return route{upstream.url, dialFunc(s.trusting(upstream.target), upstream.target)}, nil
	}
	pinned := s.Dialer
	pinned.Lookup = func(context.Context, string) ([]netip.Addr, error) { return allowed, nil }
	return route{dial: dialFunc(pinned, t)}, nil
}

func refusePrivate(t egress.Target) refusal {
	return refusal{fmt.Errorf("%s is %w; the operator can allow it by naming %s in LODE_SANDBOX_HOSTS", t.Host, egress.ErrPrivate, t)}
}

func dialFunc(d egress.Dialer, t egress.Target) func(context.Context) (net.Conn, error) {
	return func(ctx context.Context) (net.Conn, error) { return d.DialContext(ctx, "tcp", t.String()) }
}

// trusting returns a dialer for which t may lead to any address.
func (s *Server) trusting(t egress.Target) egress.Dialer {
	d := s.Dialer
	d.Private = egress.Of(t)
	return d
}

// isUpstream reports whether one of addrs is an upstream's, under another name.
func (s *Server) isUpstream(ctx context.Context, addrs []netip.Addr, port uint16) bool {
	local := func(a netip.Addr) bool { return a.IsLoopback() || a.IsUnspecified() }
	return slices.ContainsFunc(s.Upstreams.targets(), func(upstream egress.Target) bool {
		if upstream.Port != port {
			return false
		}
		own, _ := s.trusting(upstream).Resolve(ctx, upstream) // with no address it cannot be reached
		return slices.ContainsFunc(own, func(a netip.Addr) bool {
			return slices.Contains(addrs, a) || local(a) && slices.ContainsFunc(addrs, local)
		})
	})
}

// numeric matches what C libraries, and so upstreams, read as an address: 127.1, 0x7f000001.
var numeric = regexp.MustCompile(`(^|\.)([0-9]+|0x[0-9a-f]*)$`)

// plainlyPrivate reports whether host can be refused without a lookup.
func plainlyPrivate(host string) bool {
	if addr, err := netip.ParseAddr(host); err == nil {
		return !egress.IsPublic(addr)
	}
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || numeric.MatchString(host)
}
