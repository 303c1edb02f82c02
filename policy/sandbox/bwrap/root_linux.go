//go:build amd64 || arm64

package bwrap

import (
	"encoding/binary"
	"os"
	"sync"

	"github.com/lode-agent/lode/policy/sandbox/internal/modes"
	"github.com/lode-agent/lode/policy/sandbox/internal/seccomp"
)

const canGuardModes = true

// A modeGuard keeps the commands of a root host, which have its user id, from
// making setuid files and from changing the modes of devices.
type modeGuard struct {
	listener *os.File
	serving  sync.WaitGroup
}

// enter runs on the thread that starts bubblewrap, which cannot itself give a filter a listener.
func (g *modeGuard) enter() {
	if !modes.CanAnswer() {
		return
	}
	if g.listener, _ = seccomp.Listen(seccomp.Program(modes.Delegated())); g.listener != nil { // if not, filter is stricter
		g.serving.Go(func() {
			seccomp.Serve(g.listener, func(r seccomp.Request) (int, error) {
				return 0, modes.Answer(r, []string{"/"}) // the mounts say what is writable
			})
		})
	}
}

// filter returns the rest, for bubblewrap to apply once it has built the sandbox.
func (g *modeGuard) filter() []byte {
	program, _ := binary.Append(nil, binary.NativeEndian, seccomp.Program(modes.NoSetID(g.listener != nil))) // its size is fixed
	return program
}

func (g *modeGuard) close() {
	g.listener.Close()
	g.serving.Wait()
}
