//go:build linux && (amd64 || arm64)

package landlock

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/internal/modes"
	"github.com/lode-agent/lode/policy/sandbox/internal/proc"
	"github.com/lode-agent/lode/policy/sandbox/internal/seccomp"
)

// Landlock controls neither modes nor addresses, so a command's supervisor makes
// those calls for it. One filter delegates both kinds: a process can have only one listener.

// supervisorFD is a launcher's socket to its supervisor.
const supervisorFD = 5

// writablePrefix starts the names of the variables that tell a supervisor where
// its command may write. As arguments, other commands could read them.
const writablePrefix = "LODE_SANDBOX_WRITABLE_"

func writableVariables(rules []sandbox.Rule) []string {
	env := []string{} // nil would hand on the host's
	for i, rule := range rules {
		if rule.Access == sandbox.Writable {
			env = append(env, fmt.Sprint(writablePrefix, i, "=", rule.Path))
		}
	}
	return env
}

// restrictCalls filters the calling thread's calls, and hands the supervisor those that p delegates.
func restrictCalls(p plan) error {
	defer unix.Close(supervisorFD)
	var delegated []seccomp.Filter
	if p.DelegateModes {
		delegated = append(delegated, modes.Delegated())
	}
	if p.OwnNetwork {
		delegated = append(delegated, socketCalls())
	}
	program := seccomp.Program(append(delegated, callFilter(p))...)
	if len(delegated) == 0 {
		return seccomp.Apply(program)
	}
	listener, err := seccomp.Listen(program)
	if err != nil {
		return err
	}
	defer listener.Close()
	raw, err := listener.SyscallConn()
	if err != nil {
		return err
	}
	var sent error // not through Fd, which would make it block
	err = raw.Control(func(fd uintptr) { sent = unix.Sendmsg(supervisorFD, []byte{0}, unix.UnixRights(int(fd)), nil, 0) })
	return errors.Join(err, sent)
}

// answerDelegated has the supervisor answer what its command delegates. It
// returns the launcher's end of their connection.
func answerDelegated() (*os.File, error) {
	var (
		sockets  network
		writable []string
		launcher proc.Pipe
	)
	if description, ok := os.LookupEnv(networkVariable); ok {
		if err := json.Unmarshal([]byte(description), &sockets); err != nil {
			return nil, err
		}
	}
	for _, variable := range os.Environ() {
		if name, path, _ := strings.Cut(variable, "="); strings.HasPrefix(name, writablePrefix) {
			writable = append(writable, path)
		}
	}
	if err := launcher.OpenSockets(); err != nil {
		return nil, err
	}
	go func() {
		listener, _ := launcher.ReceiveFile()
		if listener == nil { // nothing is delegated, or the launcher reports why
			return
		}
		defer listener.Close() // later requests then fail
		seccomp.Serve(listener, func(r seccomp.Request) (int, error) {
			switch r.Call {
			case unix.SYS_SOCKET:
				return sockets.newSocket(r)
			case unix.SYS_CONNECT:
				return 0, sockets.connect(r)
			}
			return 0, modes.Answer(r, writable)
		})
	}()
	return launcher.W, nil
}
