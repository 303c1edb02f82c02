package writer

import (
	"context"
	"errors"
	"fmt"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/bwrap"
	"github.com/lode-agent/lode/policy/sandbox/gvisor"
	"github.com/lode-agent/lode/policy/sandbox/landlock"
)

// ErrNoSandbox means that "auto" found no back end that works here.
var ErrNoSandbox = errors.New("no sandbox works here, and commands would reach all that this user can")

// NewSandbox returns a runner on the named back end: "bwrap", "landlock", "gvisor",
// "none", or "auto", which takes the first that works here of bwrap and landlock, or else
// fails with [ErrNoSandbox]. Landlock works only in a program that calls [landlock.Init].
//
// The warning is for the user. It says that commands have no network, if
// opts asks for the proxy and the back end cannot enforce it.
func NewSandbox(ctx context.Context, backend string, opts sandbox.Options) (r *sandbox.Runner, warning string, err error) {
	chosen := sandbox.None()
	switch backend {
	case "none":
	case "bwrap":
		chosen, err = bwrap.New(ctx)
	case "landlock":
		chosen, err = landlock.New(ctx)
	case "gvisor":
		chosen, err = gvisor.New(ctx)
	case "auto":
		if chosen, err = bestSandbox(ctx); err != nil && ctx.Err() == nil {
			err = fmt.Errorf("%w: set LODE_SANDBOX=none to accept that (%w)", ErrNoSandbox, err)
		}
	default:
		err = fmt.Errorf("there is no sandbox %q: choose auto, bwrap, landlock, gvisor or none", backend)
	}
	if err != nil {
		return nil, "", err
	}
	r, err = sandbox.New(chosen, opts)
	if info := r.Info(); err == nil && opts.Proxy && !info.Proxy && !info.Network {
		warning = "commands have no network, since " + info.Backend + " cannot keep them to the proxy here: lode-cli doctor says why"
	}
	return r, warning, err
}

func bestSandbox(ctx context.Context) (sandbox.Backend, error) {
	backend, noBwrap := bwrap.New(ctx)
	if noBwrap == nil {
		return backend, nil
	}
	backend, noLandlock := landlock.New(ctx)
	if noLandlock != nil {
		return nil, fmt.Errorf("%w; and %w", noBwrap, noLandlock)
	}
	return backend, nil
}
