// Package gvisor runs each command on a kernel of its own, gVisor's, on Linux. It is for
// a host that serves strangers: a bug of the host's kernel is then out of a command's direct reach.
//
// gVisor's runsc itself runs under bubblewrap, which gives it the command's files, its
// network and nothing else. So this back end promises all that package bwrap does.
package gvisor

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/bwrap"
	"github.com/lode-agent/lode/policy/sandbox/internal/probe"
)

type backend struct {
	runsc string
	outer sandbox.Backend
	sandbox.Networker
}

// New finds runsc and bwrap on PATH and runs a command in them. If that fails, the
// error says why and what to do. Debian 13's runsc works, and Debian 12's is too old.
func New(ctx context.Context) (sandbox.Backend, error) {
	runsc, err := exec.LookPath("runsc")
	if err == nil {
		runsc, err = filepath.EvalSymlinks(runsc)
	}
	if err != nil {
		return nil, fmt.Errorf("gVisor is missing: install `runsc`, of July 2024 or later (%w)", err)
	}
	outer, err := bwrap.NewNesting(ctx)
	if err != nil {
		return nil, fmt.Errorf("gVisor runs under bubblewrap: %w", err)
	}
	b := &backend{runsc, outer, outer.(sandbox.Networker)}
	ctx, cancel := context.WithTimeout(ctx, probe.Timeout)
	defer cancel()
	if err := probe.Run(ctx, b); ctx.Err() != nil {
		return nil, fmt.Errorf("try gVisor: %w", context.Cause(ctx))
	} else if err != nil {
		return nil, fmt.Errorf("%s does not work here (%w): it must be of July 2024 or later, which Debian 12's is not, "+
			"and be allowed to make a user namespace inside bubblewrap's", runsc, err)
	}
	return b, nil
}

func (b *backend) Info() sandbox.Info {
	info := b.outer.Info()
	info.Backend, info.OwnKernel, info.SeesWrites = "gvisor", true, false
	info.Gaps = append(slices.DeleteFunc(info.Gaps, func(gap string) bool { return strings.Contains(gap, "kernel") }),
		"Commands that have a network use the host kernel's TCP and UDP, through gVisor.",
		"A command's threads count towards its memory, and not as processes.")
	return info
}
