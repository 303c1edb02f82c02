// Package probe finds out whether a back end works, by using it.
package probe

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/lode-agent/lode/policy/sandbox"
)

// Timeout bounds a probe.
const Timeout = 30 * time.Second

// Run runs a shell on b.
func Run(ctx context.Context, b sandbox.Backend) error { return run(ctx, b, sandbox.Options{}) }

// RunProxied runs a shell on b, in a network of its own.
func RunProxied(ctx context.Context, b sandbox.Backend) error {
	return run(ctx, b, sandbox.Options{Proxy: true})
}

func run(ctx context.Context, b sandbox.Backend, opts sandbox.Options) error {
	runner, err := sandbox.New(b, opts)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "lode-probe-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	box := runner.Box(sandbox.Mounts{Dir: dir, Scratch: dir})
	said := sandbox.NewHead(200)
	exit, err := box.Run(ctx, sandbox.Command{Args: []string{"/bin/sh", "-c", ":"}, Stderr: said})
	switch {
	case exit.Canceled:
		return context.Cause(ctx)
	case exit.Code != 0:
		return fmt.Errorf("/bin/sh exited with %d in it: %q", exit.Code, said)
	}
	return err
}
