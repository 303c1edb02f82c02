//go:build linux && (amd64 || arm64)

package landlock

import (
	"bufio"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/internal/proc"
)

// Two pipes join the host to the launcher, which reports its process number,
// reads its plan, and then either reports an error or becomes the command.
const (
	planFD   = 3
	reportFD = 4
)

// The host's orders to a supervisor. The kernel gives the second when the host dies.
const (
	stopGently = syscall.SIGTERM
	stopNow    = syscall.SIGHUP
)

// A plan travels by pipe: as arguments ps would show it, and as the launcher's
// own environment, LD_PRELOAD would act outside.
type plan struct {
	Args, Env     []string
	Dir           string
	ABI           int
	Grants        []grant
	Network, Unix bool // the kinds of socket that may be made
	OwnNetwork    bool // the supervisor makes the TCP sockets
	DelegateModes bool // and changes the modes of files
}

func (b backend) Run(ctx context.Context, spec *sandbox.Spec) (int, error) {
	supervisor, err := b.start(ctx, spec)
	if err != nil {
		return 0, err
	}
	if spec.Started != nil {
		spec.Started(supervisor.Pid, func() { _ = supervisor.Signal(stopNow) })
	}
	select {
	case <-supervisor.Done():
	case <-ctx.Done():
		order(supervisor, stopGently, spec.Grace)
		end(supervisor)
	}
	return supervisor.Wait(), nil
}

// order signals the supervisor, and gives it time to exit.
func order(supervisor *proc.Process, sig syscall.Signal, limit time.Duration) {
	_ = supervisor.Signal(sig) // it may have exited
	select {
	case <-supervisor.Done():
	case <-time.After(limit):
	}
}

func end(supervisor *proc.Process) {
	_ = supervisor.Signal(syscall.SIGCONT) // on an old kernel the command can pause it
	order(supervisor, stopNow, 2*proc.ReapLimit)
	_ = supervisor.Kill()
	supervisor.Wait()
}

// start returns the supervisor once the command is running.
func (b backend) start(ctx context.Context, spec *sandbox.Spec) (*proc.Process, error) {
	grants, err := grantsFor(spec)
	if err != nil {
		return nil, err
	}
	var plans, reports proc.Pipe
	for _, p := range []*proc.Pipe{&plans, &reports} {
		if err := p.Open(); err != nil {
			return nil, err
		}
		defer p.Close()
	}
	cmd := &exec.Cmd{
		Path: self, Args: []string{supervisorName}, Dir: "/", Env: writableVariables(spec.Rules),
		Stdin: spec.Stdin, Stdout: spec.Stdout, Stderr: spec.Stderr,
		ExtraFiles:  []*os.File{plans.R, reports.W},
		SysProcAttr: &syscall.SysProcAttr{Pdeathsig: stopNow},
	}
	if spec.OwnNetwork != nil {
		if err := enter(cmd, spec.OwnNetwork); err != nil {
			return nil, err
		}
	}
	supervisor, err := proc.Start(cmd)
	if err != nil {
		return nil, err
	}
	plans.R.Close()
	reports.W.Close()
	defer context.AfterFunc(ctx, plans.Close)()

	err = instruct(plans.W, bufio.NewReader(reports.R), spec.Limits, plan{
		Args: spec.Args, Env: spec.Env, Dir: spec.Dir, ABI: b.abi, Grants: grants, Network: spec.Network,
		OwnNetwork: spec.OwnNetwork != nil, DelegateModes: !b.unjudgedModes,
		// Where Landlock cannot choose among Unix sockets, it is all or none.
		Unix: b.abi >= abiSockets || len(spec.Sockets) > 0,
	})
	if err != nil {
		plans.Close()
		end(supervisor)
		return nil, err
	}
	return supervisor, nil
}

func instruct(plans io.Writer, reports *bufio.Reader, limits sandbox.Limits, p plan) error {
	line, _ := reports.ReadString('\n') // short of a line, it is no number
	launcher, err := strconv.Atoi(strings.TrimSpace(line))
	if err != nil {
		return errors.New(cmp.Or(line, "the launcher ended without a message"))
	}
	if limits.Processes > 0 {
		limits.Processes += systemThreads()
	}
	if err := proc.Limit(launcher, limits.Processes, limits.FileBytes, limits.Cgroup); err != nil {
		return err
	}
	if err := gob.NewEncoder(plans).Encode(p); err != nil {
		return err
	}
	failure, err := io.ReadAll(reports)
	if len(failure) > 0 {
		return errors.New(string(failure))
	}
	return err
}

// systemThreads is at least what the kernel already holds against a limit on
// processes: outside a user namespace, every thread of the user's.
func systemThreads() int {
	load, _ := os.ReadFile("/proc/loadavg") // such as "0.1 0.2 0.3 2/345 6789"
	_, rest, _ := strings.Cut(string(load), "/")
	count, _, _ := strings.Cut(rest, " ")
	n, _ := strconv.Atoi(count)
	return n
}
