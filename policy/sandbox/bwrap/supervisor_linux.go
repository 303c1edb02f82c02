//go:build amd64 || arm64

package bwrap

import (
	"encoding/binary"
	"os"
	"sync"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/internal/modes"
	"github.com/lode-agent/lode/policy/sandbox/internal/seccomp"
	"github.com/lode-agent/lode/policy/sandbox/internal/writes"
)

const canFilter = true

// A supervisor answers those system calls of one command that the host has to see.
// It has two jobs because a process can have only one listener.
type supervisor struct {
	// guardsModes keeps the commands of a root host, which have its user id, from
	// making setuid files and from changing the modes of devices.
	guardsModes bool
	observer    sandbox.Observer // may be nil

	writes   *writes.Tracker // nil without an observer
	listener *os.File
	serving  sync.WaitGroup
}

// enter runs on the thread that starts bubblewrap, which cannot itself give a filter a listener.
func (s *supervisor) enter() {
	if s.observer != nil {
		s.writes = writes.NewTracker(s.observer)
	}
	if modes.CanAnswer() {
		s.listener, _ = seccomp.Listen(s.program()) // without one, filter is stricter
	}
	if s.listener != nil {
		s.serving.Go(func() { seccomp.Serve(s.listener, s.answer) })
	} else if s.writes != nil {
		s.writes.GiveUp()
	}
}

func (s *supervisor) program() seccomp.Filter {
	switch {
	case s.writes == nil:
		return seccomp.Program(modes.Delegated())
	case s.guardsModes:
		return seccomp.Program(modes.Delegated(), writes.Delegated())
	}
	return seccomp.ProgramWith(writes.Foreign(), writes.Delegated())
}

func (s *supervisor) answer(r seccomp.Request) (int, error) {
	if s.writes != nil {
		s.writes.Note(r)
	}
	if s.guardsModes && modes.IsChange(r) {
		return 0, modes.Answer(r, []string{"/"}) // the mounts say what is writable
	}
	return 0, seccomp.ErrProceed
}

// filter returns the rest of what guards modes, for bubblewrap to apply once it has built the sandbox.
func (s *supervisor) filter() []byte {
	program, _ := binary.Append(nil, binary.NativeEndian, seccomp.Program(modes.NoSetID(s.listener != nil))) // its size is fixed
	return program
}

func (s *supervisor) close() {
	s.listener.Close()
	if s.serving.Wait(); s.writes != nil {
		s.writes.Close()
	}
}
