// Package proc starts and signals processes for the sandbox's back ends.
package proc

import (
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

// ReapLimit bounds the wait for killed processes, which a stuck disk can hold up.
const ReapLimit = 10 * time.Second

// A Process leads a session of its own, so it has no controlling terminal.
// On Linux it dies with the host, or gets the Pdeathsig that it asked for.
type Process struct {
	*os.Process
	done chan struct{}
	code int
}

// Start starts cmd, whose streams must be files or nil. It gets no other open
// file of the host's than those and its ExtraFiles.
func Start(cmd *exec.Cmd) (*Process, error) { return StartConfined(cmd, nil) }

// StartConfined is [Start] from a thread that confine, unless it is nil, has
// restricted. That thread runs nothing else afterwards.
func StartConfined(cmd *exec.Cmd, confine func()) (*Process, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = new(syscall.SysProcAttr)
	}
	cmd.SysProcAttr.Setsid = true
	dieWithParent(cmd.SysProcAttr)
	// The host may itself have inherited open files. A nil entry closes one.
	for last := lastInheritable(); 2+len(cmd.ExtraFiles) < last; {
		cmd.ExtraFiles = append(cmd.ExtraFiles, nil)
	}

	p := &Process{done: make(chan struct{})}
	started := make(chan error)
	go func() {
		// To the kernel the parent is the thread that forked, and Go ends a thread
		// whenever a goroutine exits locked to it. Keeping this one costs nothing:
		// Wait would occupy a thread anyway.
		runtime.LockOSThread()
		if confine == nil {
			defer runtime.UnlockOSThread()
		} else {
			confine()
		}
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait() // ProcessState says it all
			p.code = exitCode(cmd.ProcessState)
			close(p.done)
		}
	}()
	if err := <-started; err != nil {
		return nil, err
	}
	p.Process = cmd.Process
	return p, nil
}

// lastInheritable returns the host's highest descriptor that would survive an exec.
func lastInheritable() (last int) {
	dir, err := os.Open("/dev/fd")
	if err != nil {
		return 0
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0) // those read before an error still count
	for _, name := range names {
		fd, _ := strconv.Atoi(name)
		flags, _, errno := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), syscall.F_GETFD, 0)
		if errno == 0 && flags&syscall.FD_CLOEXEC == 0 {
			last = max(last, fd)
		}
	}
	return last
}

func exitCode(state *os.ProcessState) int {
	if state == nil {
		return -1
	}
	status, _ := state.Sys().(syscall.WaitStatus)
	return Code(status)
}

// Code returns an exit code as a shell would report it.
func Code(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

// Done is closed when the process has exited.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait returns the exit code as a shell would report it.
func (p *Process) Wait() int {
	<-p.done
	return p.code
}

// SignalGroup signals whatever is left of the process's group.
func (p *Process) SignalGroup(sig syscall.Signal) { _ = syscall.Kill(-p.Pid, sig) }

// GroupIsEmpty reports whether the process's whole group has gone.
func (p *Process) GroupIsEmpty() bool { return syscall.Kill(-p.Pid, 0) != nil }

// Await polls until done reports true or limit has passed. It is for
// processes that are not our children, and so cannot be waited for.
func Await(limit time.Duration, done func() bool) {
	deadline := time.Now().Add(limit)
	for pause := 200 * time.Microsecond; !done() && time.Now().Before(deadline); {
		time.Sleep(pause)
		pause = min(2*pause, 50*time.Millisecond)
	}
}
