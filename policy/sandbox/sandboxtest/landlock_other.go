//go:build !linux

package sandboxtest

import "errors"

func kernelHasLandlock() error { return errors.ErrUnsupported }
