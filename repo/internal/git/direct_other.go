//go:build !linux

package git

import "syscall"

func (Command) diesWithHost(*syscall.SysProcAttr) bool { return false }
