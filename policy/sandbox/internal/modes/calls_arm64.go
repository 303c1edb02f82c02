//go:build linux

package modes

// These calls do not exist here, so they get numbers that none has.
const (
	sysChmod = 1<<32 - 2 - iota
	sysCreat
	sysMknod
	sysOpen
)
