package lean

import (
	"context"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
)

// Lake returns the command that starts lake as [Build] does: in the project
// directory, with the project's toolchain. Append arguments, and run it in ws.Box.
func Lake(ctx context.Context, ws *repo.Workspace) (sandbox.Command, error) {
	p, err := openProject(ws)
	if err != nil {
		return sandbox.Command{}, err
	}
	defer p.close()
	lean, err := p.prepareToolchain(ctx)
	return sandbox.Command{Args: []string{"lake"}, Dir: ws.ProjectDir(), Env: lean.env}, err
}
