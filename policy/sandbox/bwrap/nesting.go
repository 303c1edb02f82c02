package bwrap

import (
	"context"

	"github.com/lode-agent/lode/policy/sandbox"
)

// NewNesting is [New] for running a sandbox of another kind, as package gvisor does.
// Commands may make user namespaces, which opens much of the kernel to them.
func NewNesting(ctx context.Context) (sandbox.Backend, error) {
	plain, err := New(ctx)
	if err != nil {
		return nil, err
	}
	plain.(*backend).nesting = true
	return plain, nil
}

// sealProc leaves /proc writable only where a user namespace has to be set up through it.
func (b *backend) sealProc() []string {
	if b.nesting {
		return nil
	}
	return []string{"--remount-ro", "/proc"}
}
