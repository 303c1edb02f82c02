package proc

import "os"

// A Pipe holds both ends of a pipe.
type Pipe struct{ R, W *os.File }

// Open makes the pipe.
func (p *Pipe) Open() (err error) {
	p.R, p.W, err = os.Pipe()
	return err
}

// Close closes whichever ends are still open.
func (p *Pipe) Close() {
	p.R.Close()
	p.W.Close()
}
