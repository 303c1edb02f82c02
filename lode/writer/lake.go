package writer

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/lode-agent/lode/lode"
)

// CheckLake reports whether the session could build its project, so that a
// caller can say so before it spends tokens. A project without a lakefile
// needs no Lake, nor does a session without the tool "check" or with a command for it.
func (s Settings) CheckLake(session lode.Status) error {
	if session.Fields[commandField] != nil {
		return nil
	}
	has := func(name string) bool {
		_, err := os.Lstat(filepath.Join(session.Dir, filepath.FromSlash(session.Source.Path+session.Path), name))
		return err == nil
	}
	if session.Dir == "" || !slices.Contains(session.Tools, "check") || !has("lakefile.toml") && !has("lakefile.lean") {
		return nil
	}
	if _, err := s.Sandbox.LookPath("lake"); err != nil {
		return errors.New("this is a Lean project, and lake is not on the PATH: " +
			"install Lean with elan (https://lean-lang.org/install), and add its bin directory to the PATH")
	}
	return nil
}
