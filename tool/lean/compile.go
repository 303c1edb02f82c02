package lean

import (
	"cmp"
	"context"

	"github.com/lode-agent/lode/repo"
)

// Compile checks one file that no target reaches, after building its imports.
// The file is a slash path from the project directory, as in [Report].Unbuilt.
func Compile(ctx context.Context, ws *repo.Workspace, opts Options, file string) (*Report, error) {
	p, err := openProject(ws)
	if err != nil {
		return nil, err
	}
	defer p.close()
	ctx, cancel := context.WithTimeout(ctx, opts.timeout())
	defer cancel()
	pkg := cmp.Or(p.owner(p.path(file)), p)
	lean, err := pkg.prepareToolchain(ctx)
	if err != nil {
		return nil, err
	}
	messages, lake := newLogParser(nil), newLogParser(nil)
	messages.leanDir = ws.ProjectDir()
	exit, err := pkg.lake(ctx, lean, messages, lake, []string{"lean", "./" + pkg.relative(p.path(file))})
	return newReport(exit, messages, lake), err
}
