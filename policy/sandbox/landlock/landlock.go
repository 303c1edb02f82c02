// Package landlock confines commands with Landlock and seccomp, on Linux 6.2
// and later. It needs no privilege, program or namespace, so it works in
// containers where bubblewrap does not. It promises less: see the back end's Info.
//
// Each command starts through two copies of the host's program: a supervisor,
// which stays outside and ends all that the command starts, and a launcher,
// which confines itself and becomes the command. So the host must call [Init].
package landlock

import (
	"context"

	"github.com/lode-agent/lode/policy/sandbox"
)

// Init must be the first call of the host's main, or of a test's TestMain. It
// returns at once, unless this process is one of the back end's copies, when it
// never does. The program's package initializers run in those copies too, with
// an empty environment, so they should be quick and print nothing.
func Init() { takeRole() }

// New runs a command under Landlock. If that fails, the error says why and what to do.
func New(ctx context.Context) (sandbox.Backend, error) { return open(ctx) }
