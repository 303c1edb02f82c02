package egress

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"time"
)

// ErrPrivate means that a host leads to an address that is not public, and
// that [Dialer.Private] does not name it.
var ErrPrivate = errors.New("not a public address")

// attemptDelay is how long one address has before the next is tried beside it (RFC 8305).
const attemptDelay = 250 * time.Millisecond

// A Dialer connects to public addresses only. Its zero value is ready to use.
type Dialer struct {
	// Private names the hosts that may lead to any address. Only the operator's
	// own settings belong here. The pattern "*" counts for nothing.
	Private Hosts
	// Lookup resolves a name. Nil means the system's resolver.
	Lookup func(ctx context.Context, host string) ([]netip.Addr, error)
	// Connect opens a TCP connection. Nil means a [net.Dialer].
	Connect func(ctx context.Context, address netip.AddrPort) (net.Conn, error)
}

// Resolve returns the addresses at which t may be reached. Connect to these, not
// to the name, which may resolve otherwise the next time.
func (d Dialer) Resolve(ctx context.Context, t Target) ([]netip.Addr, error) {
	found, err := d.lookup(ctx, t.Host)
	if err != nil {
		return nil, err
	}
	var allowed []netip.Addr
	for _, addr := range found {
		if addr = addr.Unmap(); IsPublic(addr) || d.Private.Names(t) {
			allowed = append(allowed, addr)
		}
	}
	if len(allowed) == 0 {
		return nil, fmt.Errorf("%s is %w", t.Host, ErrPrivate)
	}
	return allowed, nil
}

func (d Dialer) lookup(ctx context.Context, host string) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, nil
	} else if d.Lookup != nil {
		return d.Lookup(ctx, host)
	}
	return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
}

// DialContext connects over TCP to "host:port". It fits [net/http.Transport].
func (d Dialer) DialContext(ctx context.Context, _, address string) (net.Conn, error) {
	t, err := ParseTarget(address)
	if err != nil {
		return nil, err
	}
	addrs, err := d.Resolve(ctx, t)
	if err != nil {
		return nil, err
	}
	return d.firstToConnect(ctx, addrs, t.Port)
}

// firstToConnect overlaps its attempts, so that an address which drops packets
// does not hold up one that works.
func (d Dialer) firstToConnect(ctx context.Context, addrs []netip.Addr, port uint16) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var errs []error
	connected, failed := make(chan net.Conn), make(chan error, len(addrs))
	for started := 0; len(errs) < len(addrs); {
		var next <-chan time.Time
		if started < len(addrs) {
			address := netip.AddrPortFrom(addrs[started], port)
			started, next = started+1, time.After(attemptDelay)
			go func() {
				conn, err := d.connect(ctx, address)
				if err != nil {
					failed <- err
					return
				}
				select {
				case connected <- conn:
				case <-ctx.Done():
					conn.Close()
					failed <- ctx.Err()
				}
			}()
		}
		select {
		case conn := <-connected:
			return conn, nil
		case err := <-failed:
			errs = append(errs, err)
		case <-next:
		}
	}
	return nil, errs[0]
}

func (d Dialer) connect(ctx context.Context, address netip.AddrPort) (net.Conn, error) {
	if d.Connect != nil {
		return d.Connect(ctx, address)
	}
	return (&net.Dialer{Timeout: 30 * time.Second}).DialContext(ctx, "tcp", address.String())
}

// reserved are the ranges, beyond those that netip knows, that lead to no host
// on the internet. Clouds keep their metadata services in several.
var reserved = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),
	netip.MustParsePrefix("100.64.0.0/10"),    // carriers' and overlay networks
	netip.MustParsePrefix("168.63.129.16/32"), // Azure's platform services
	netip.MustParsePrefix("192.0.0.0/24"),
	netip.MustParsePrefix("198.18.0.0/15"),
	netip.MustParsePrefix("240.0.0.0/4"),
	netip.MustParsePrefix("2001::/32"), // Teredo and 6to4 carry any IPv4 address
	netip.MustParsePrefix("2002::/16"),
}

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
)

// IsPublic reports whether addr is on the internet: not loopback, private,
// link-local, multicast or reserved.
func IsPublic(addr netip.Addr) bool {
	if addr = addr.Unmap(); nat64.Contains(addr) {
		addr = netip.AddrFrom4([4]byte(addr.AsSlice()[12:]))
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && (addr.Is4() || globalIPv6.Contains(addr)) &&
		!slices.ContainsFunc(reserved, func(p netip.Prefix) bool { return p.Contains(addr) })
}
