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
	switch elan := isElanProxy(lake); {
	case elan && pinned == "":
		return toolchain{}, p.checkDefaultToolchain(ctx)
	case pinned == "":
		return toolchain{}, nil
	case elan:
		// elan would take a byte order mark in the file for part of the name.
		return toolchain{env: []string{"ELAN_TOOLCHAIN=" + pinned}}, p.ws.Box.InstallToolchain(ctx, pinned)
	}

	version, err := p.version(ctx)
	if version == "" || version == strings.TrimPrefix(strings.TrimPrefix(pinned, "leanprover/lean4:"), "v") {
		return toolchain{}, err
	}
	return toolchain{note: fmt.Sprintf("lean-toolchain names %.80s, but this build used Lean %s, as lake does not come from elan.", pinned, version)}, nil
}

// checkDefaultToolchain stands in for elan's own complaint, which would pass
// for a failed build and whose advice a command cannot follow.
func (p *project) checkDefaultToolchain(ctx context.Context) error {
	if version, err := p.version(ctx); version != "" || err != nil {
		return err
	}
	return errors.New("the project has no lean-toolchain file, and elan has no default toolchain that runs: write that file, naming a release such as leanprover/lean4:v4.33.0")
}

// version returns the version of Lean that lake reports, or "".
func (p *project) version(ctx context.Context) (string, error) {
	out := sandbox.NewHead(1 << 10)
	if _, err := p.ws.Box.Run(ctx, sandbox.Command{Args: []string{"lake", "--version"}, Dir: p.ws.ProjectDir(), Stdout: out}); err != nil {
		return "", fmt.Errorf("start lake: %w", err)
	}
	if found := leanVersion.FindStringSubmatch(out.String()); found != nil {
		return found[1], nil
	}
	return "", nil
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
