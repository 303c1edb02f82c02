package writer

import (
	"context"
	"fmt"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/bwrap"
	"github.com/lode-agent/lode/policy/sandbox/landlock"
)

// NewSandbox returns a runner on the named back end: "bwrap", "landlock",
// "none", or "auto", which takes the first of those that works here. Landlock
// works only in a program that calls [landlock.Init].
//
// If auto finds no confinement, commands run without any and the warning says
// so. Show it to the user, or refuse to go on.
func NewSandbox(ctx context.Context, backend string, opts sandbox.Options) (r *sandbox.Runner, warning string, err error) {
	chosen := sandbox.None()
	switch backend {
	case "none":
	case "bwrap":
		if chosen, err = bwrap.New(ctx); err != nil {
			return nil, "", err
		}
	case "landlock":
		if chosen, err = landlock.New(ctx); err != nil {
			return nil, "", err
		}
	case "auto":
		if confined, err := bestSandbox(ctx); err == nil {
			chosen = confined
		} else if ctx.Err() != nil {
			return nil, "", err
		} else {
			warning = fmt.Sprintf("NO SANDBOX: commands can reach all that this user can, because %v", err)
		}
	default:
		return nil, "", fmt.Errorf("there is no sandbox %q: choose auto, bwrap, landlock or none", backend)
	}
	r, err = sandbox.New(chosen, opts)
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
