//go:build !linux || !(amd64 || arm64)

package landlock

import (
	"context"
	"errors"

	"github.com/lode-agent/lode/policy/sandbox"
)

func takeRole() {}

func open(context.Context) (sandbox.Backend, error) {
	return nil, errors.New("the Landlock sandbox needs Linux on amd64 or arm64: choose another sandbox")
}
