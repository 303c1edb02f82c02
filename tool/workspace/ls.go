package workspace

import (
	"cmp"
	"context"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
)

const (
	maxListed = 1000
	noFiles   = "(no files)"
)

type lsArgs struct {
	Path string `json:"path,omitempty" jsonschema_description:"Directory to list; the project directory by default."`
}

// Ls returns the tool "ls", which lists the files below a directory that git
// does not ignore. The workspace need not be a git repository, nor have a sandbox.
func Ls(ws *repo.Workspace) tool.Tool { return view{ws: ws}.ls() }

func (v view) ls() tool.Tool {
	description := "List the files below a directory, recursively. Ignored files and .git are left out." + v.reach()
	return v.finish(tool.New("ls", description, func(ctx context.Context, in lsArgs) (string, error) {
		return search(ctx, func(ctx context.Context) (string, error) {
			return reading(v, cmp.Or(in.Path, "."), func(s source) (string, error) {
				names, err := s.files(ctx, maxListed)
				return listFiles(s, names), err
			})
		})
	}))
}

func listFiles(s source, names []string) string {
	out := listing{room: maxListed}
	for _, name := range names {
		if !out.add(s.show(name)) {
			break
		}
	}
	return out.result(noFiles, "(listing truncated)")
}
