//go:build linux && (amd64 || arm64)

package landlock

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The kernel's seccomp_notif, seccomp_notif_addfd and seccomp_notif_resp.
type (
	request struct {
		id              uint64
		pid, _, call, _ uint32
		_               uint64
		args            [6]uint64
	}
	addition struct {
		id                                 uint64
		flags, source, target, targetFlags uint32
	}
	response struct {
		id       uint64
		value    int64
		negErrno int32
		flags    uint32
	}
)

// errProceed leaves a call to the kernel.
var errProceed = errors.New("proceed")

// A socketServer answers, in the supervisor, a command's calls of socket and connect.
type socketServer struct {
	network
	requests *os.File
}

// answerNext waits for a call and answers it. It reports whether more can come.
func (s *socketServer) answerNext() bool {
	ready := []unix.PollFd{{Fd: int32(s.requests.Fd()), Events: unix.POLLIN}}
	if _, err := unix.Poll(ready, -1); err != nil || ready[0].Revents&unix.POLLIN == 0 {
		return errors.Is(err, unix.EINTR)
	}
	var r request
	if _, err := ioctl(s.requests, unix.SECCOMP_IOCTL_NOTIF_RECV, &r); err != nil {
		return errors.Is(err, unix.ENOENT) // the caller was interrupted
	}
	var result int
	var err error
	if r.call == unix.SYS_CONNECT {
		err = s.connect(r)
	} else {
		result, err = s.newSocket(r)
	}
	answer := response{id: r.id, value: int64(result)}
	if errno := unix.EIO; errors.Is(err, errProceed) {
		answer.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
	} else if err != nil {
		errors.As(err, &errno)
		answer.negErrno = -int32(errno)
	}
	_, _ = ioctl(s.requests, unix.SECCOMP_IOCTL_NOTIF_SEND, &answer) // the caller may have been killed
	return true
}

func (s *socketServer) newSocket(r request) (fd int, err error) {
	socket, err := s.socket()
	if err != nil {
		return 0, err
	}
	return s.give(socket, uint32(r.args[1]), addition{id: r.id})
}

// give puts a socket in the caller's table, with the flags O_NONBLOCK and
// O_CLOEXEC if asked. Our copy is closed before the caller goes on, so that its
// own close frees the port at once.
func (s *socketServer) give(socket *os.File, flags uint32, a addition) (fd int, err error) {
	defer socket.Close()
	a.source, a.targetFlags = uint32(socket.Fd()), flags&unix.O_CLOEXEC
	if err := unix.SetNonblock(int(a.source), flags&unix.O_NONBLOCK != 0); err != nil {
		return 0, err
	}
	return ioctl(s.requests, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &a)
}

// connect forwards a connection, or gives the error that a dropped packet would
// not. Nothing is enforced here: the caller can change the address once it is read.
func (s *socketServer) connect(r request) error {
	to, ok := r.address()
	if listener, forwarded := s.Forward[to]; forwarded {
		return s.replace(r, listener)
	}
	switch {
	case !ok:
		return errProceed
	case !to.Addr().IsLoopback() && !to.Addr().IsUnspecified():
		return unix.ENETUNREACH
	case isFree(to):
		return unix.ECONNREFUSED
	}
	return errProceed
}

// replace puts a connection to listener in place of the caller's socket.
func (s *socketServer) replace(r request, listener netip.AddrPort) error {
	info, err := os.ReadFile(fmt.Sprintf("/proc/%d/fdinfo/%d", r.pid, uint32(r.args[0])))
	if err != nil {
		return unix.EBADF
	}
	var flags uint32
	_, rest, _ := strings.Cut(string(info), "flags:")
	if _, err := fmt.Sscanf(rest, "%o", &flags); err != nil {
		return err
	}
	socket, err := s.socket()
	if err != nil {
		return err
	}
	if err := unix.Connect(int(socket.Fd()), sockaddr(listener)); err != nil {
		socket.Close()
		return err
	}
	_, err = s.give(socket, flags, addition{id: r.id, flags: unix.SECCOMP_ADDFD_FLAG_SETFD, target: uint32(r.args[0])})
	return err
}

// address reads the argument of connect, if that is an IPv4 address.
func (r request) address() (_ netip.AddrPort, ok bool) {
	var raw [8]byte // the start of a sockaddr_in
	n, _ := unix.ProcessVMReadv(int(r.pid), []unix.Iovec{{Base: &raw[0], Len: 8}}, []unix.RemoteIovec{{Base: uintptr(r.args[1]), Len: 8}}, 0)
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

func ioctl[T request | addition | response](file *os.File, operation uintptr, arg *T) (int, error) {
	for {
		result, _, errno := unix.Syscall(unix.SYS_IOCTL, file.Fd(), operation, uintptr(unsafe.Pointer(arg)))
		if errno == 0 {
			return int(result), nil
		} else if errno != unix.EINTR {
			return 0, errno
		}
	}
}
