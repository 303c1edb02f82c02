// Package usable says why a tool could never work on a workspace, for Tool.Broken.
package usable

import (
	"errors"
	"fmt"
	"os"

	"github.com/lode-agent/lode/repo"
)

// ForFiles returns an error unless ws is a directory that exists.
func ForFiles(ws *repo.Workspace) error {
	if ws == nil {
		return errors.New("its workspace is nil, as that of a session with no Source or Dir is")
	}
	info, err := os.Stat(ws.Root)
	if err != nil {
		return fmt.Errorf("its directory %q cannot be used: %w", ws.Root, errors.Unwrap(err))
	} else if !info.IsDir() {
		return fmt.Errorf("%q is not a directory", ws.Root)
	}
	return nil
}

// ForCommands is [ForFiles] that also needs a sandbox.
func ForCommands(ws *repo.Workspace) error {
	if err := ForFiles(ws); err != nil {
		return err
	}
	return ws.Box.Err()
}
