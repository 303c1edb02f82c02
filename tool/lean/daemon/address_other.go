//go:build !linux

package daemon

func (d socketDir) shortName() string { return d.Name() }
