package gvisor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/internal/proc"
)

// kernelName is how runsc names the process that is a sandbox's kernel.
const kernelName = "runsc-sandbox"

func (b *backend) Run(ctx context.Context, spec *sandbox.Spec) (int, error) {
	outer, err := b.outerSpec(spec)
	if err != nil {
		return 0, err
	}
	// Bubblewrap would stop the command by signalling all its processes, which are gVisor's own.
	// So its context ends only if it has yet to start them.
	starting, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	keep := context.AfterFunc(ctx, abandon)
	defer keep()
	ended := make(chan struct{})
	var stopping sync.WaitGroup
	defer stopping.Wait()
	defer close(ended)

	outer.Started = func(root int, kill func()) {
		keep()
		if spec.Started != nil {
			spec.Started(root, kill)
		}
		stopping.Go(func() {
			select {
			case <-ctx.Done():
				stop(root, kill, spec.Grace, ended)
			case <-ended:
			}
		})
	}
	return b.outer.Run(starting, outer)
}

// stop sends SIGTERM to the kernel, which hands it to the first process inside.
func stop(root int, kill func(), grace time.Duration, ended <-chan struct{}) {
	if kernel, ok := proc.Find(root, kernelName); ok {
		_ = syscall.Kill(kernel, syscall.SIGTERM)
		select {
		case <-ended:
		case <-time.After(grace):
		}
	}
	kill()
}

// outerSpec returns what bubblewrap is to run: runsc, with all that the command may reach.
func (b *backend) outerSpec(spec *sandbox.Spec) (*sandbox.Spec, error) {
	config, err := containerOf(spec)
	if err != nil {
		return nil, err
	}
	network := "none"
	if spec.Network || spec.OwnNetwork != nil {
		network = "host" // which is bubblewrap's
	}
	outer := *spec
	// The files come in variables, which reach no disk and no list of processes. They go to
	// this /dev/shm, which the command does not see: gVisor gives it a /dev of its own.
	var script strings.Builder
	outer.Env = nil
	for _, file := range []struct{ name, text string }{{"config.json", string(config)}, {"init", initScript(spec)}} {
		for piece := range slices.Chunk([]byte(file.text), maxVariable) {
			fmt.Fprintf(&script, `printf %%s "$P%d" >>/dev/shm/%s && unset P%[1]d && `, len(outer.Env), file.name)
			outer.Env = append(outer.Env, fmt.Sprintf("P%d=%s", len(outer.Env), piece))
		}
	}
	// gVisor makes each descriptor non-blocking as it takes it over. If the two outputs are one open pipe, the
	// command finds the second so too, and its writes fail when the pipe is full. So that is opened anew.
	script.WriteString(`if [ -p /proc/self/fd/2 ] && [ -w /proc/self/fd/2 ]; then exec 2>/proc/self/fd/2; fi && `)
	outer.Args = []string{"/bin/sh", "-c", script.String() + `exec "$@" 4</dev/shm/init`, "sh", b.runsc,
		"--root=/dev/shm/state", "--rootless", "--ignore-cgroups", "--network=" + network,
		"--overlay2=none", "--file-access=shared", "--host-uds=all", "--host-fifo=open",
		// With direct access, gVisor would rename from outside the mounts that keep a hidden path in its place.
		"--directfs=false",
		"run", "--bundle=/dev/shm", "--pass-fd=4:4", "command"}
	outer.Rules = append(slices.Clip(spec.Rules), sandbox.Rule{Path: b.runsc, Access: sandbox.ReadOnly})
	// gVisor keeps its memory in a file, and has threads of its own. It applies these limits inside.
	outer.Limits = sandbox.Limits{Cgroup: spec.Limits.Cgroup}
	return &outer, nil
}

// maxVariable is below the 128 KiB that Linux allows one.
const maxVariable = 100_000
