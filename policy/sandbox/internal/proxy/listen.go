package proxy

import (
	"net"
	"net/netip"
	"os"
	"syscall"
)

// Listen returns a listener on a TCP socket that a back end has prepared. The caller still closes socket.
func Listen(socket *os.File, address netip.AddrPort) (*net.TCPListener, error) {
	var at syscall.Sockaddr = &syscall.SockaddrInet6{Addr: address.Addr().As16(), Port: int(address.Port())}
	if address.Addr().Is4() {
		at = &syscall.SockaddrInet4{Addr: address.Addr().As4(), Port: int(address.Port())}
	}
	if err := syscall.Bind(int(socket.Fd()), at); err != nil {
		return nil, err
	}
	if err := syscall.Listen(int(socket.Fd()), 2*maxConnections); err != nil {
		return nil, err
	}
	l, err := net.FileListener(socket)
	tcp, _ := l.(*net.TCPListener)
	return tcp, err
}
