//go:build linux && (amd64 || arm64)

package landlock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/internal/proxy"
)

// A network is a set of TCP sockets on the host's loopback that connect only to
// each other. There is no namespace to be had, and Landlock's own rules know
// ports but not addresses. So commands get their sockets from the supervisor,
// and each of them:
//
//   - is bound to the loopback device, so nothing that it sends leaves the machine;
//   - sends packets with the network's own time to live, which is above the host's;
//   - drops packets with a lower one (IP_MINTTL).
//
// A handshake needs a packet each way, so it completes only within a network.
// There is no IPv6, since bind can move such a socket to another device.
type network struct {
	TTL int
	// Forward gives, for an address of the host's, that of the listener in its place.
	Forward map[netip.AddrPort]netip.AddrPort

	claim *os.File // no other network has the TTL while a copy of this is open
}

func (n *network) Close() error { return n.claim.Close() }

func (b backend) NetworkGaps() []string {
	if b.noNetwork != nil {
		return []string{"Commands have no network: " + b.noNetwork.Error() + "."}
	}
	return []string{
		"A command's loopback has only TCP over IPv4, and shares its port numbers with the host's.",
		"A program outside the sandbox that raises its packets' time to live can connect with commands and use their proxy.",
	}
}

func (b backend) OpenNetwork(_ context.Context, forward []netip.AddrPort) (sandbox.Network, sandbox.Listeners, error) {
	n := &network{Forward: map[netip.AddrPort]netip.AddrPort{}}
	if err := n.claimTTL(); err != nil {
		return nil, sandbox.Listeners{}, err
	}
	listeners := sandbox.Listeners{Forwarded: map[netip.AddrPort]*net.TCPListener{}}
	for _, address := range forward {
		// If this fails, so does the proxy's.
		if l, err := n.listen(); err == nil {
			listeners.Forwarded[address], n.Forward[address] = l, netip.MustParseAddrPort(l.Addr().String())
		}
	}
	var err error
	if listeners.Proxy, err = n.listen(); err != nil {
		for _, l := range listeners.Forwarded {
			l.Close()
		}
		n.Close()
		return nil, sandbox.Listeners{}, fmt.Errorf("listen for the proxy: %w", err)
	}
	return n, listeners, nil
}

func (n *network) listen() (*net.TCPListener, error) {
	socket, err := n.socket()
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	return proxy.Listen(socket, netip.MustParseAddrPort("127.0.0.1:0"))
}

// claimTTL takes a time to live by binding an abstract socket. Those names have
// the same scope as the loopback device, and are freed when a process dies.
func (n *network) claimTTL() error {
	hosts, err := hostTTL()
	if err != nil {
		return err
	}
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	n.claim = os.NewFile(uintptr(fd), "claim")
	for n.TTL = 255; n.TTL > hosts; n.TTL-- {
		if err := unix.Bind(fd, &unix.SockaddrUnix{Name: fmt.Sprint("@lode-sandbox-network-", n.TTL)}); err == nil {
			return nil
		} else if !errors.Is(err, unix.EADDRINUSE) {
			return errors.Join(err, n.Close())
		}
	}
	n.Close()
	return fmt.Errorf("the Landlock sandbox can keep %d networks apart on this machine, and all are in use: close some sessions, or use bubblewrap", 255-hosts)
}

// hostTTL returns the time to live of the host's packets, usually 64.
func hostTTL() (int, error) {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(fd)
	return unix.GetsockoptInt(fd, unix.IPPROTO_IP, unix.IP_TTL)
}

// socket makes one of the network's sockets. Those that it accepts inherit its options.
func (n *network) socket() (*os.File, error) {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(
		unix.BindToDevice(fd, "lo"), // it takes CAP_NET_RAW to undo
		unix.SetsockoptInt(fd, unix.IPPROTO_IP, unix.IP_TTL, n.TTL),
		unix.SetsockoptInt(fd, unix.IPPROTO_IP, unix.IP_MINTTL, n.TTL),
		// A connection whose answer is dropped then fails in seconds, not minutes.
		unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_SYNCNT, 1),
		// Above 60 seconds, a closed socket acknowledges its peer's close itself, and so with its TTL.
		unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_LINGER2, 120),
	); err != nil {
		unix.Close(fd)
		return nil, err
	}
	return os.NewFile(uintptr(fd), "socket"), nil
}
