package bwrap

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/internal/proc"
)

// A sandbox is three generations of processes: bubblewrap's monitor outside,
// its init as process 1 inside, and the command. The monitor exits when the
// command does, init dies with the monitor, and the kernel then kills the rest.
type sandboxed struct {
	monitor *proc.Process
	init    int // as the host numbers it
}

const (
	// prologue runs first in the finished sandbox. It tells bubblewrap's failures
	// from the command's, which gets its own stderr only now. And if the host died
	// before init was tied to the monitor, the echo fails and nothing runs.
	prologue = `echo ` + ready + ` >&2 && exec "$@" 2>&3 3>&- 7<&- 8<&-`
	ready    = "ready"
)

func (b *backend) Run(ctx context.Context, spec *sandbox.Spec) (int, error) {
	calls := &supervisor{guardsModes: canFilter && os.Geteuid() == 0, observer: spec.Observer}
	defer calls.close()
	s, err := b.start(ctx, spec, calls)
	if err != nil {
		return 0, err
	}
	if spec.Started != nil {
		spec.Started(s.init, func() { _ = s.monitor.Kill() })
	}
	select {
	case <-s.monitor.Done():
	case <-ctx.Done():
		s.stop(spec.Grace)
	}
	code := s.monitor.Wait()
	proc.Await(proc.ReapLimit, s.empty)
	return code, nil
}

// start returns once the sandbox is built.
func (b *backend) start(ctx context.Context, spec *sandbox.Spec, calls *supervisor) (*sandboxed, error) {
	var options, info, messages, gate proc.Pipe
	for _, p := range []*proc.Pipe{&options, &info, &messages, &gate} {
		if err := p.Open(); err != nil {
			return nil, err
		}
		defer p.Close()
	}
	// The environment travels with the options, through a pipe: as arguments ps
	// would show it, and as bubblewrap's own, LD_PRELOAD would act outside.
	args := []string{"--args", "4", "--info-fd", "5", "--block-fd", "6", "--", "/bin/sh", "-c", prologue, "sandbox"}
	cmd := exec.Command(b.program, slices.Concat(args, spec.Args)...)
	cmd.Dir, cmd.Env = "/", []string{}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = spec.Stdin, spec.Stdout, messages.W
	cmd.ExtraFiles = []*os.File{spec.Stderr, options.R, info.W, gate.R}
	if spec.OwnNetwork != nil {
		if err := b.enter(cmd, spec.OwnNetwork); err != nil {
			return nil, err
		}
	}
	monitor, filterOptions, err := startSupervised(cmd, calls)
	if err != nil {
		return nil, err
	}
	options.R.Close()
	info.W.Close()
	messages.W.Close()

	// Closing the pipes ends the waits below, and makes the prologue fail.
	defer context.AfterFunc(ctx, func() { options.Close(); info.Close(); messages.Close() })()
	// If bubblewrap does not take its options, its message says why.
	_, _ = io.WriteString(options.W, strings.Join(append(b.options(spec), filterOptions...), "\x00")+"\x00")
	options.W.Close()
	var started struct {
		Init int `json:"child-pid"`
	}
	infoErr := json.NewDecoder(info.R).Decode(&started)
	if infoErr == nil && started.Init <= 1 {
		infoErr = errors.New("bwrap did not name its first process")
	}
	s := &sandboxed{monitor: monitor, init: started.Init}
	if infoErr == nil {
		// Only now: set before the user namespace was made, the limit on processes
		// would count all of the user's.
		err = proc.Limit(s.init, spec.Limits.Processes, spec.Limits.FileBytes, spec.Limits.Cgroup)
	}
	if err == nil {
		gate.Close()
		err = cmp.Or(awaitReady(messages.R), infoErr)
	}
	if err != nil {
		messages.Close() // so that nothing runs when the gate opens
		gate.Close()
		monitor.SignalGroup(syscall.SIGKILL)
		monitor.Wait()
		proc.Await(proc.ReapLimit, s.empty)
		return nil, err
	}
	return s, nil
}

// startSupervised starts bubblewrap, under s if that has anything to do, and returns the options that this needs.
func startSupervised(cmd *exec.Cmd, s *supervisor) (monitor *proc.Process, options []string, err error) {
	if !s.guardsModes {
		var enter func()
		if s.observer != nil {
			enter = s.enter
		}
		monitor, err = proc.StartConfined(cmd, enter)
		return monitor, nil, err
	}
	var filter proc.Pipe
	if err := filter.Open(); err != nil {
		return nil, nil, err
	}
	defer filter.Close()
	options = []string{"--seccomp", strconv.Itoa(3 + len(cmd.ExtraFiles))}
	cmd.ExtraFiles = append(cmd.ExtraFiles, filter.R)
	if monitor, err = proc.StartConfined(cmd, s.enter); err == nil {
		_, _ = filter.W.Write(s.filter()) // it fits in the pipe, and bubblewrap refuses an empty one
	}
	return monitor, options, err
}

// awaitReady reads bubblewrap's messages up to the prologue's.
func awaitReady(messages io.Reader) error {
	var said []string
	for lines := bufio.NewScanner(messages); lines.Scan(); {
		if lines.Text() == ready {
			return nil
		}
		said = append(said, lines.Text())
	}
	return errors.New(cmp.Or(strings.Join(said, "; "), "bwrap ended without a message"))
}

// stop gives every process in the sandbox SIGTERM and time to act on it.
func (s *sandboxed) stop(grace time.Duration) {
	// Paused, the monitor cannot end the sandbox as soon as the first process
	// exits, while its children are still cleaning up. Nor can it reap init, whose
	// number therefore stays ours to signal.
	if s.monitor.Signal(syscall.SIGSTOP) != nil {
		return
	}
	// By group, which reaches even a child that is being forked just now. Init's
	// session holds nothing of the host's, and init itself ignores the signal.
	for _, group := range proc.Groups(s.init) {
		_ = syscall.Kill(-group, syscall.SIGTERM)
	}
	proc.Await(grace, s.empty)
	if !s.empty() {
		_ = syscall.Kill(s.init, syscall.SIGKILL)
	}
	_ = s.monitor.Signal(syscall.SIGCONT)
}

// empty reports whether the sandbox has no process left: init is the last to go.
func (s *sandboxed) empty() bool { return proc.Exited(s.init) }
