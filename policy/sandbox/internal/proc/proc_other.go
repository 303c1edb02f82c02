//go:build !linux

package proc

import (
	"errors"
	"syscall"
)

func dieWithParent(*syscall.SysProcAttr) {}

// Limit works only on Linux.
func Limit(int, int, int64, string) error { return errors.ErrUnsupported }
