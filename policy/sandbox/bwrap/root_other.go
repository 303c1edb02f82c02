//go:build !linux || !(amd64 || arm64)

package bwrap

const canGuardModes = false

type modeGuard struct{}

func (*modeGuard) enter()         {}
func (*modeGuard) filter() []byte { return nil }
func (*modeGuard) close()         {}
