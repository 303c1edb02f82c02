package sandbox

// An Observer hears which files commands set out to change, so that their work can be told
// from what others do meanwhile. A command that tries to can mislead it, so it must protect nothing.
// Its methods are called concurrently.
type Observer interface {
	// Writing is called before a command may create, change or remove what is at path, which is
	// absolute and has no link in its directory. The command waits for it. Done, unless nil,
	// is called once that is over and the file is closed. Nil means that the path is of no interest.
	Writing(path string) (done func())
	// Changing is called if the sandbox cannot tell: the command may change any file until done.
	Changing() (done func())
}

// Observed returns a copy of b that tells o of its commands' writes. Nil tells nobody.
func (b *Box) Observed(o Observer) *Box {
	if b == nil {
		return nil
	}
	c := *b
	c.observer = o
	return &c
}

// seesWrites leaves out a box with an alias, where a file has a path that the host does not know.
func (b *Box) seesWrites() bool {
	return b.observer != nil && b.mounts.Alias == "" && b.runner.backend.Info().SeesWrites
}
