package ops

import (
	"context"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/lean"
)

type buildArgs struct {
	Targets []string `json:"targets,omitempty" jsonschema_description:"Lake targets: libraries, executables, modules or .lean files. The default targets if left out."`
}

type buildResult struct {
	OK       bool         `json:"ok"` // it built, perhaps with a sorry
	Outcome  lean.Outcome `json:"outcome"`
	Errors   int          `json:"errors"`
	Warnings int          `json:"warnings"`
	Sorries  int          `json:"sorries"`
	Axioms   int          `json:"axioms"`
	Report   string       `json:"report"`
}

// Build returns the tool "lean_build", which calls [lean.Build].
func Build(ws *repo.Workspace, opts lean.Options) tool.Tool {
	const description = "Build the project with Lake, and list its errors and warnings, every sorry and axiom included. " +
		"Unlike lean_sync it covers the files that import the one that you changed. Its lines count from 1."
	return op("lean_build", description, func(ctx context.Context, in buildArgs) (buildResult, error) {
		r, err := lean.Build(ctx, ws, opts, in.Targets...)
		if err != nil {
			return buildResult{}, err
		}
		return buildResult{r.Outcome == lean.Succeeded, r.Outcome, r.Errors, r.Warnings, r.Sorries, r.Axioms, r.String()}, nil
	})
}
