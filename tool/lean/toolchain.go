package lean

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/lode-agent/lode/policy/sandbox"
)

var leanVersion = regexp.MustCompile(`\(Lean version (\S+)\)`)

// A toolchain is the Lean that a project's commands get.
type toolchain struct {
	env  []string // for those commands
	note string   // set if it is not the one that the project pins
}

// prepareToolchain has elan install the Lean that the project pins. Without
// elan Lake ignores the pin in silence, so a difference gets a note.
func (p *project) prepareToolchain(ctx context.Context) (toolchain, error) {
	lake, err := p.ws.Box.LookPath("lake")
	if errors.Is(err, exec.ErrNotFound) {
		return toolchain{}, errors.New("lake is not on the PATH: install Lean with elan (https://lean-lang.org/install) or conda-forge's lean4, and add its bin directory to the PATH")
	}
	if err != nil {
		return toolchain{}, err
	}
	pinned := p.pinnedToolchain()
	switch {
	case pinned == "":
		return toolchain{}, nil
	case isElanProxy(lake):
		// elan would take a byte order mark in the file for part of the name.
		return toolchain{env: []string{"ELAN_TOOLCHAIN=" + pinned}}, p.ws.Box.InstallToolchain(ctx, pinned)
	}

	out := sandbox.NewHead(1 << 10)
	if _, err := p.ws.Box.Run(ctx, sandbox.Command{Args: []string{"lake", "--version"}, Stdout: out}); err != nil {
		return toolchain{}, fmt.Errorf("start lake: %w", err)
	}
	found := leanVersion.FindStringSubmatch(out.String())
	if found == nil || found[1] == strings.TrimPrefix(strings.TrimPrefix(pinned, "leanprover/lean4:"), "v") {
		return toolchain{}, nil
	}
	return toolchain{note: fmt.Sprintf("lean-toolchain names %.80s, but this build used Lean %s, as lake does not come from elan.", pinned, found[1])}, nil
}

// isElanProxy reports whether lake lies beside elan, as its proxies do.
func isElanProxy(lake string) bool {
	lake, err := filepath.EvalSymlinks(lake)
	if err != nil {
		return false
	}
	_, err = os.Stat(filepath.Join(filepath.Dir(lake), "elan"))
	return err == nil
}
