//go:build linux && (amd64 || arm64)

package landlock

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/internal/proc"
)

// networkVariable describes a command's network to its supervisor.
const networkVariable = "LODE_SANDBOX_OWN_NETWORK"

// networkFD is, in a supervisor, the claim on the network's TTL, which so lasts
// as long as the command. In a launcher it is a socket to the supervisor.
const networkFD = 5

// enter gives a supervisor its command's network.
func enter(supervisor *exec.Cmd, own sandbox.Network) error {
	n, ok := own.(*network)
	if !ok {
		return errors.New("the network is another back end's")
	}
	description, err := json.Marshal(n)
	supervisor.Env = append(supervisor.Env, networkVariable+"="+string(description))
	supervisor.ExtraFiles = append(supervisor.ExtraFiles, n.claim)
	return err
}

// socketCalls sends a command's calls of socket and connect to the supervisor, and
// refuses what would undo or go round a socket's confinement. Other calls pass on.
func socketCalls() filter {
	const thirdArg, fourthArg = 32, 40
	fail := func(errno unix.Errno) filter { return verdict(unix.SECCOMP_RET_ERRNO | uint32(errno)) }
	refuse, unsupported := fail(unix.EPERM), fail(unix.EOPNOTSUPP)
	// Fast Open would carry data in the SYN, which a listener of the host's would take.
	noFastOpen := func(flags uint32) filter {
		return slices.Concat(load(flags), when(unix.BPF_JSET, unix.MSG_FASTOPEN, unsupported))
	}
	option := func(level uint32, then filter, names ...uint32) filter {
		return slices.Concat(load(secondArg), oneOf(slices.Concat(load(thirdArg), oneOf(then, names...)), level))
	}
	on := func(call uint32, checks ...filter) filter {
		return slices.Concat(oneOf(slices.Concat(checks...), call), load(callNumber))
	}
	return slices.Concat(
		on(unix.SYS_SOCKET, load(firstArg),
			oneOf(fail(unix.EAFNOSUPPORT), unix.AF_INET6),
			oneOf(slices.Concat(
				load(secondArg), mask(socketType), unless(unix.SOCK_STREAM, refuse),
				load(thirdArg), oneOf(verdict(unix.SECCOMP_RET_USER_NOTIF), 0, unix.IPPROTO_TCP),
				fail(unix.EPROTONOSUPPORT)), unix.AF_INET)),
		on(unix.SYS_CONNECT, verdict(unix.SECCOMP_RET_USER_NOTIF)),
		on(unix.SYS_SETSOCKOPT,
			option(unix.IPPROTO_IP, refuse, unix.IP_TTL, unix.IP_MINTTL, unix.IP_OPTIONS),
			option(unix.IPPROTO_TCP, unsupported, unix.TCP_FASTOPEN_CONNECT)),
		on(unix.SYS_SENDTO, noFastOpen(fourthArg)),
		on(unix.SYS_SENDMMSG, noFastOpen(fourthArg)),
		on(unix.SYS_SENDMSG, noFastOpen(thirdArg)),
		// Were the supervisor killed, a listener of the command's own could answer in its place.
		on(unix.SYS_SECCOMP, load(secondArg), when(unix.BPF_JSET, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, refuse)),
	)
}

// delegateSockets applies socketCalls to the calling thread, and hands the supervisor its requests.
func delegateSockets() error {
	// The main filter refuses the calls of other ABIs.
	f := slices.Concat(load(callNumber), socketCalls(), verdict(unix.SECCOMP_RET_ALLOW))
	program := unix.SockFprog{Len: uint16(len(f)), Filter: &f[0]}
	const flags = unix.SECCOMP_FILTER_FLAG_NEW_LISTENER | unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	requests, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, flags, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return errno
	}
	return errors.Join(unix.Sendmsg(networkFD, []byte{0}, unix.UnixRights(int(requests)), nil, 0), unix.Close(int(requests)), unix.Close(networkFD))
}

// offerSockets has the supervisor answer its command's requests, if that has a
// network. It returns the launcher's end of their connection, or nil.
func offerSockets() (*os.File, error) {
	description, ok := os.LookupEnv(networkVariable)
	if !ok {
		return nil, nil
	}
	var s socketServer
	var launcher proc.Pipe
	if err := errors.Join(json.Unmarshal([]byte(description), &s.network), launcher.OpenSockets()); err != nil {
		return nil, err
	}
	go func() {
		if s.requests, _ = launcher.ReceiveFile(); s.requests != nil { // otherwise the launcher reports why
			defer s.requests.Close() // later requests then fail
			for s.answerNext() {
			}
		}
	}()
	return launcher.W, nil
}
