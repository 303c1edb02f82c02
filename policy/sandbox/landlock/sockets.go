//go:build linux && (amd64 || arm64)

package landlock

import (
	"encoding/json"
	"errors"
	"os/exec"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/internal/seccomp"
)

// networkVariable describes a command's network to its supervisor.
const networkVariable = "LODE_SANDBOX_OWN_NETWORK"

// enter gives a supervisor its command's network.
func enter(supervisor *exec.Cmd, own sandbox.Network) error {
	n, ok := own.(*network)
	if !ok {
		return errors.New("the network is another back end's")
	}
	description, err := json.Marshal(n)
	supervisor.Env = append(supervisor.Env, networkVariable+"="+string(description))
	supervisor.ExtraFiles = append(supervisor.ExtraFiles, n.claim) // so the claim on the TTL lasts as long as the command
	return err
}

// socketCalls sends a command's calls of socket and connect to the supervisor, and
// refuses what would undo or go round a socket's confinement. Other calls pass on.
func socketCalls() seccomp.Filter {
	refuse, unsupported := seccomp.Fail(unix.EPERM), seccomp.Fail(unix.EOPNOTSUPP)
	// Fast Open would carry data in the SYN, which a listener of the host's would take.
	noFastOpen := func(flags uint32) seccomp.Filter {
		return slices.Concat(seccomp.Arg(flags), seccomp.When(unix.BPF_JSET, unix.MSG_FASTOPEN, unsupported))
	}
	option := func(level uint32, then seccomp.Filter, names ...uint32) seccomp.Filter {
		return slices.Concat(seccomp.Arg(1), seccomp.OneOf(slices.Concat(seccomp.Arg(2), seccomp.OneOf(then, names...)), level))
	}
	return slices.Concat(
		seccomp.On(unix.SYS_SOCKET, seccomp.Arg(0),
			seccomp.OneOf(seccomp.Fail(unix.EAFNOSUPPORT), unix.AF_INET6),
			seccomp.OneOf(slices.Concat(
				seccomp.Arg(1), seccomp.Mask(socketType), seccomp.Unless(unix.SOCK_STREAM, refuse),
				seccomp.Arg(2), seccomp.OneOf(seccomp.Delegate(), 0, unix.IPPROTO_TCP),
				seccomp.Fail(unix.EPROTONOSUPPORT)), unix.AF_INET)),
		seccomp.On(unix.SYS_CONNECT, seccomp.Delegate()),
		seccomp.On(unix.SYS_SETSOCKOPT,
			option(unix.IPPROTO_IP, refuse, unix.IP_TTL, unix.IP_MINTTL, unix.IP_OPTIONS),
			option(unix.IPPROTO_TCP, unsupported, unix.TCP_FASTOPEN_CONNECT)),
		seccomp.On(unix.SYS_SENDTO, noFastOpen(3)),
		seccomp.On(unix.SYS_SENDMMSG, noFastOpen(3)),
		seccomp.On(unix.SYS_SENDMSG, noFastOpen(2)),
		// Were the supervisor killed, a listener of the command's own could answer in its place.
		seccomp.On(unix.SYS_SECCOMP, seccomp.Arg(1), seccomp.When(unix.BPF_JSET, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, seccomp.Fail(unix.EINVAL))),
	)
}
