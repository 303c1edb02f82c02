//go:build linux && (amd64 || arm64)

package landlock

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/policy/sandbox/internal/seccomp"
)

// newSocket answers, in the supervisor, a command's call of socket.
func (n *network) newSocket(r seccomp.Request) (fd int, err error) {
	socket, err := n.socket()
	if err != nil {
		return 0, err
	}
	return r.Give(socket, seccomp.AnyFD, uint32(r.Args[1]))
}

// connect forwards a connection, or gives the error that a dropped packet would
// not. Nothing is enforced here: the caller can change the address once it is read.
func (n *network) connect(r seccomp.Request) error {
	to, ok := destination(r)
	if listener, forwarded := n.Forward[to]; forwarded {
		return n.replace(r, listener)
	}
	switch {
	case !ok:
		return seccomp.ErrProceed
	case !to.Addr().IsLoopback() && !to.Addr().IsUnspecified():
		return unix.ENETUNREACH
	case isFree(to):
		return unix.ECONNREFUSED
	}
	return seccomp.ErrProceed
}

// replace puts a connection to listener in place of the caller's socket.
func (n *network) replace(r seccomp.Request, listener netip.AddrPort) error {
	info, err := os.ReadFile(fmt.Sprintf("/proc/%d/fdinfo/%d", r.Thread, uint32(r.Args[0])))
	if err != nil {
		return unix.EBADF
	}
	var flags uint32
	_, rest, _ := strings.Cut(string(info), "flags:")
	if _, err := fmt.Sscanf(rest, "%o", &flags); err != nil {
		return err
	}
	socket, err := n.socket()
	if err != nil {
		return err
	}
	if err := unix.Connect(int(socket.Fd()), sockaddr(listener)); err != nil {
		socket.Close()
		return err
	}
	_, err = r.Give(socket, int(int32(r.Args[0])), flags)
	return err
}

// destination reads the argument of connect, if that is an IPv4 address.
func destination(r seccomp.Request) (_ netip.AddrPort, ok bool) {
	var raw [8]byte // the start of a sockaddr_in
	n, _ := unix.ProcessVMReadv(r.Thread, []unix.Iovec{{Base: &raw[0], Len: 8}}, []unix.RemoteIovec{{Base: uintptr(r.Args[1]), Len: 8}}, 0)
	if n != len(raw) || binary.NativeEndian.Uint16(raw[:]) != unix.AF_INET {
		return netip.AddrPort{}, false
	}
	return netip.AddrPortFrom(netip.AddrFrom4([4]byte(raw[4:])), binary.BigEndian.Uint16(raw[2:])), true
}

// isFree reports whether nothing listens at address, by binding it for a moment.
func isFree(address netip.AddrPort) bool {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	return unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1) == nil && unix.Bind(fd, sockaddr(address)) == nil
}

func sockaddr(address netip.AddrPort) unix.Sockaddr {
	return &unix.SockaddrInet4{Addr: address.Addr().As4(), Port: int(address.Port())}
}
