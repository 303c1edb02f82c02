package ops

import (
	"context"

	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/lean/live"
)

type declarationArgs struct {
	Declaration string `json:"declaration" validate:"required,max=1024" jsonschema_description:"The name of a theorem or definition."`
	Path        string `json:"path,omitempty" validate:"max=4096" jsonschema_description:"Its .lean file, if the name is not enough."`
}

func declarationTools(s *live.Server) []tool.Tool {
	return []tool.Tool{
		op("lean_axioms", "List the axioms that a declaration rests on, and the unproved declarations that it cites. "+
			"standard means no sorry and no axiom but Lean's three.",
			func(ctx context.Context, in declarationArgs) (live.AxiomsResult, error) {
				return s.Axioms(ctx, in.Path, in.Declaration)
			}),
		op("lean_profile", "Show where the check of a slow declaration spends its time, by line.",
			func(ctx context.Context, in declarationArgs) (live.ProfileResult, error) {
				return s.Profile(ctx, in.Path, in.Declaration)
			}),
	}
}
