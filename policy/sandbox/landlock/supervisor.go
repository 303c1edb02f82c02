//go:build linux && (amd64 || arm64)

package landlock

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/lode-agent/lode/policy/sandbox/internal/proc"
)

// A supervisor adopts every orphan below it, so having no child means that
// nothing of the command is left.
type supervisor struct {
	command int
	code    int
	exited  bool
}

// supervise runs the command, ends what it leaves, and returns its exit code.
func supervise() int {
	runtime.LockOSThread() // the command dies with the thread that started it
	deaths, orders := make(chan os.Signal, 1), make(chan os.Signal, 2)
	signal.Notify(deaths, syscall.SIGCHLD)
	signal.Notify(orders, stopGently, stopNow)
	command, err := startLauncher()
	if err != nil {
		return fail(fmt.Errorf("start the launcher: %w", err))
	}
	s := supervisor{command: command, code: 128 + int(syscall.SIGKILL)}
	// Once asked to stop, children may go on cleaning up after the command has gone.
	for stopping := false; !s.reap(); {
		if s.exited && !stopping {
			return s.kill()
		}
		select {
		case <-deaths:
		case order := <-orders:
			if order == stopNow {
				return s.kill()
			}
			stopping = true
			signalAll(syscall.SIGTERM)
		}
	}
	return s.code
}

func startLauncher() (pid int, err error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return 0, err
	}
	socket, err := answerDelegated()
	if err != nil {
		return 0, err
	}
	defer socket.Close()
	pid, err = syscall.ForkExec(self, []string{launcherName}, &syscall.ProcAttr{
		Files: []uintptr{0, 1, 2, planFD, reportFD, socket.Fd()},
		Sys:   &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL},
	})
	if err == nil {
		err = errors.Join(syscall.Close(planFD), syscall.Close(reportFD))
	}
	return pid, err
}

// reap collects the children that have exited, and reports whether none is left.
func (s *supervisor) reap() bool {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG|syscall.WALL, nil)
		if pid <= 0 {
			return errors.Is(err, syscall.ECHILD)
		}
		if pid == s.command && !s.exited {
			s.code, s.exited = proc.Code(status), true
		}
	}
}

// kill goes on until nothing is left, since processes can fork while it looks.
func (s *supervisor) kill() int {
	if !s.exited { // most are in its group, and a loop that forks could outrun the search for them
		_ = syscall.Kill(-s.command, syscall.SIGKILL)
	}
	for deadline := time.Now().Add(proc.ReapLimit); !s.reap() && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		signalAll(syscall.SIGKILL)
	}
	return s.code
}

// signalAll signals by group, which reaches even a child that is being forked.
// The command has its own session, so its groups hold nothing of the host's.
func signalAll(sig syscall.Signal) {
	for _, group := range proc.Groups(os.Getpid()) {
		if group != os.Getpid() {
			_ = syscall.Kill(-group, sig)
		}
	}
}
