package workspace

import (
	"cmp"
	"context"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
)

const maxListed = 1000

type lsArgs struct {
	Path string `json:"path,omitempty" jsonschema_description:"Directory to list, also an ignored one or any that bash can read; the project directory by default."`
}

// Ls returns the tool "ls", which lists the files below a directory that git
// does not ignore. The workspace need not be a git repository.
func Ls(ws *repo.Workspace) tool.Tool {
	const description = "List the files below a directory, recursively. Ignored files, .git and .lake are left out, unless path is in .lake/packages."
	return tool.New("ls", description, func(ctx context.Context, in lsArgs) (string, error) {
		return search(ctx, func(ctx context.Context) (string, error) {
			return reading(ws, cmp.Or(in.Path, "."), func(s source) (string, error) { return ls(ctx, s) })
		})
	}).ReadOnly()
}

func ls(ctx context.Context, s source) (string, error) {
	names, err := s.files(ctx, maxListed)
	if err != nil {
		return "", err
	}
	out := listing{room: maxListed}
	for _, name := range names {
		if !out.add(s.show(name)) {
			break
		}
	}
	return out.result("(no files)", "(listing truncated)"), nil
}
