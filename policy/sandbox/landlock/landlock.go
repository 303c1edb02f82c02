// Package landlock will confine commands with Landlock, on Linux.
package landlock

import (
	"context"
	"errors"

	"github.com/lode-agent/lode/policy/sandbox"
)

// Init must be the first call of the host's main.
func Init() {}

// New reports that the back end is not available yet.
func New(context.Context) (sandbox.Backend, error) {
	return nil, errors.New("the Landlock sandbox is not implemented yet")
}
