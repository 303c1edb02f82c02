package writer

import (
	"context"
	"fmt"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/bwrap"
)

// NewSandbox returns a runner on the named back end: "bwrap", "none", or
// "auto", which takes the best that works here.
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
	case "auto":
		if confined, err := bwrap.New(ctx); err == nil {
			chosen = confined
		} else {
			warning = fmt.Sprintf("NO SANDBOX: commands can reach all that this user can, because %v", err)
		}
	default:
		return nil, "", fmt.Errorf("there is no sandbox %q: choose auto, bwrap or none", backend)
	}
	r, err = sandbox.New(chosen, opts)
	return r, warning, err
}
