package ops

import (
	"context"

	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/lean/live"
)

type goalsArgs struct {
	live.Address
	version
	Mode live.Side `json:"mode,omitempty" validate:"omitempty,oneof=before after" jsonschema_description:"The state before or after the tactic there. By default: before it at its first character, else after."`
}

type referencesArgs struct {
	place
	IncludeDeclaration bool `json:"include_declaration,omitempty" jsonschema_description:"List the declaration too."`
}

type completionArgs struct {
	place
	Limit int `json:"limit,omitempty" validate:"min=1,max=100" jsonschema_description:"At most so many names. The default is 100."`
}

type searchArgs struct {
	Query string `json:"query" validate:"required,max=256" jsonschema_description:"Part of a name."`
}

func queryTools(s *live.Server) []tool.Tool {
	return []tool.Tool{
		op("lean_goals", "Show the goals at a declaration's sorry or at a position, and the type expected of a term there. "+
			"No goals does not mean proved: only a sync says that.",
			func(ctx context.Context, in goalsArgs) (live.GoalsResult, error) {
				at := in.At()
				at.Version = in.Version
				return s.Goals(ctx, at, in.Mode)
			}),
		op("lean_hover", "Show the type and documentation of what is at a position.",
			func(ctx context.Context, in place) (live.HoverResult, error) { return s.Hover(ctx, in.at()) }),
		op("lean_signature_help", "Show the parameters that an application still lacks. Ask after a space in it.",
			func(ctx context.Context, in place) (live.SignatureResult, error) {
				return s.SignatureHelp(ctx, in.at())
			}),
		op("lean_definition", "Find where the name at a position is defined.",
			func(ctx context.Context, in place) (live.LocationsResult, error) { return s.Definition(ctx, in.at()) }),
		op("lean_references", "Find the uses of the name at a position. Files that are not open count as last built.",
			func(ctx context.Context, in referencesArgs) (live.LocationsResult, error) {
				return s.References(ctx, in.at(), in.IncludeDeclaration)
			}),
		op("lean_completion", "List the names that could stand at a position, with their types.",
			func(ctx context.Context, in completionArgs) (live.CompletionResult, error) {
				return s.Completion(ctx, in.at(), in.Limit)
			}),
		op("lean_document_symbols", "Outline a file, with each declaration's full name and signature.",
			func(ctx context.Context, in revision) (live.SymbolsResult, error) {
				return s.DocumentSymbols(ctx, in.Path, in.Version)
			}),
		op("lean_workspace_symbols", "Find declarations by name. Files that are not open count as last built.",
			func(ctx context.Context, in searchArgs) (live.SymbolsResult, error) {
				return s.WorkspaceSymbols(ctx, in.Query)
			}),
	}
}
