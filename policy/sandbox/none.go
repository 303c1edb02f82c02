package sandbox

import (
	"context"
	"os/exec"
	"syscall"

	"github.com/lode-agent/lode/policy/sandbox/internal/proc"
)

// None returns the back end that confines nothing. Commands still get the
// runner's environment, and their process group ends with them.
func None() Backend { return none{} }

type none struct{}

func (none) Info() Info {
	return Info{Backend: "none", Network: true, Gaps: []string{
		"Commands can reach every file and process that the host can, its secrets and other sessions included.",
		"A process that leaves its process group outlives the command, and children outlive a killed host.",
	}}
}

func (none) Run(ctx context.Context, spec *Spec) (int, error) {
	cmd := exec.Command(spec.Args[0], spec.Args[1:]...)
	cmd.Dir, cmd.Env = spec.Dir, spec.Env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = spec.Stdin, spec.Stdout, spec.Stderr
	p, err := proc.Start(cmd)
	if err != nil {
		return 0, err
	}
	select {
	case <-p.Done():
	case <-ctx.Done():
		p.SignalGroup(syscall.SIGTERM)
		proc.Await(spec.Grace, p.GroupIsEmpty)
	}
	p.SignalGroup(syscall.SIGKILL)
	return p.Wait(), nil
}
