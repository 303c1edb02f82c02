//go:build !linux

package bwrap

import (
	"context"
	"errors"
	"net/netip"

	"github.com/lode-agent/lode/policy/sandbox"
)

func (b *backend) OpenNetwork(context.Context, []netip.AddrPort) (sandbox.Network, sandbox.Listeners, error) {
	return nil, sandbox.Listeners{}, errors.ErrUnsupported
}
