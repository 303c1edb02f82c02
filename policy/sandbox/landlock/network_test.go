//go:build linux && (amd64 || arm64)

package landlock

import (
	"fmt"
	"net"
	"net/netip"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

// Each attempt is on a new TCP socket, S. $to is a listener of the test's.
func TestACommandCannotUndoItsSocketsConfinement(t *testing.T) {
	b := newest(t)
	sandboxtest.Need(t, "perl")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	option := func(level, name int, value string) string {
		return fmt.Sprintf(`setsockopt S, %d, %d, %s`, level, name, value)
	}
	attempts := map[string]unix.Errno{
		`socket T, AF_INET, SOCK_DGRAM, 0`:                                                                                                unix.EPERM,
		`socket T, AF_INET6, SOCK_STREAM, 0`:                                                                                              unix.EAFNOSUPPORT,
		fmt.Sprint(`socket T, AF_INET, SOCK_STREAM, `, unix.IPPROTO_MPTCP):                                                                unix.EPROTONOSUPPORT,
		option(unix.SOL_SOCKET, unix.SO_BINDTODEVICE, `""`):                                                                               unix.EPERM,
		option(unix.IPPROTO_IP, unix.IP_MINTTL, "0"):                                                                                      unix.EPERM,
		option(unix.IPPROTO_IP, unix.IP_TTL, "64"):                                                                                        unix.EPERM,
		option(unix.IPPROTO_IP, unix.IP_OPTIONS, `""`):                                                                                    unix.EPERM,
		option(unix.IPPROTO_TCP, unix.TCP_FASTOPEN_CONNECT, "1"):                                                                          unix.EOPNOTSUPP,
		option(unix.IPPROTO_TCP, unix.TCP_NODELAY, "1"):                                                                                   0,
		fmt.Sprintf(`send S, "x", %d, $to`, unix.MSG_FASTOPEN|unix.MSG_DONTWAIT):                                                          unix.EOPNOTSUPP,
		fmt.Sprintf(`syscall(%d, fileno S, 0, %d) >= 0`, unix.SYS_SENDMSG, unix.MSG_FASTOPEN):                                             unix.EOPNOTSUPP,
		fmt.Sprintf(`syscall(%d, fileno S, 0, 1, %d) >= 0`, unix.SYS_SENDMMSG, unix.MSG_FASTOPEN):                                         unix.EOPNOTSUPP,
		fmt.Sprintf(`syscall(%d, %d, %d, 0) >= 0`, unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER): unix.EINVAL,
		`bind S, pack_sockaddr_in(0, INADDR_LOOPBACK) and $free = getsockname S and close S and socket T, AF_INET, SOCK_STREAM, 0 and connect T, $free`: unix.ECONNREFUSED,
		// The flags of the call are kept.
		fmt.Sprintf(`syscall(%d, syscall(%d, AF_INET, %d, 0), %d) & %d`, unix.SYS_FCNTL, unix.SYS_SOCKET, unix.SOCK_STREAM|unix.SOCK_NONBLOCK, unix.F_GETFL, unix.O_NONBLOCK): 0,
		fmt.Sprintf(`syscall(%d, syscall(%d, AF_INET, %d, 0), %d) == 1`, unix.SYS_FCNTL, unix.SYS_SOCKET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, unix.F_GETFD):                   0,
	}
	script := fmt.Sprintf(`$to = pack_sockaddr_in(%d, INADDR_LOOPBACK);
		for (@ARGV) { socket S, AF_INET, SOCK_STREAM, 0 or die $!; print eval() ? 0 : $! + 0 || -1, " $_\n" }`,
		netip.MustParseAddrPort(listener.Addr().String()).Port())
	args, want := []string{"perl", "-MSocket", "-e", script}, ""
	for attempt, errno := range attempts {
		args, want = append(args, attempt), want+fmt.Sprintln(int(errno), attempt)
	}
	var got strings.Builder
	_, err = box(t, b, t.TempDir(), sandbox.Options{Proxy: true}).Run(t.Context(), sandbox.Command{Args: args, Stdout: &got, Stderr: &got})
	must(t, err)
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Errorf("error numbers (-want +got):\n%s", diff)
	}
}
