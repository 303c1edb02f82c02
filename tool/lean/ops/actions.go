package ops

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/lean/live"
)

type spanArgs struct {
	Path        string `json:"path,omitempty" validate:"max=4096" jsonschema_description:"A .lean file: from the project directory, or absolute. Optional with declaration."`
	Declaration string `json:"declaration,omitempty" validate:"max=1024" jsonschema_description:"The name of a theorem or definition, in place of range."`
	version
	Range struct {
		Start position `json:"start"`
		End   position `json:"end"`
	} `json:"range,omitzero" jsonschema_description:"A part of the file: {start, end}, each {line, character}. All of it by default."`
}

// Validate checks that the arguments name one part of one file.
func (a spanArgs) Validate() error {
	switch {
	case a.Path == "" && a.Declaration == "":
		return errors.New("give path or declaration")
	case a.Declaration != "" && a.span().Range != live.Range{}:
		return errors.New("give either declaration or range")
	}
	return nil
}

func (a spanArgs) span() live.Span {
	return live.Span{
		Path: a.Path, Version: a.Version, Declaration: a.Declaration,
		Range: live.Range{Start: live.Position(a.Range.Start), End: live.Position(a.Range.End)},
	}
}

type todoArgs struct {
	spanArgs
	Kinds   []live.TodoKind `json:"kinds,omitempty" validate:"dive,oneof=sorry hole diagnostic code_action incomplete_proof" jsonschema_description:"Which to list: sorry, hole, diagnostic, code_action, incomplete_proof. All by default."`
	Suggest bool            `json:"suggest,omitempty" jsonschema_description:"Add to each item a tactic to try first, which has not been run."`
}

type resolveArgs struct {
	file
	Version int `json:"version" validate:"min=1" jsonschema_description:"Of the result in which the action came."`
	Action  struct {
		Title string          `json:"title"`
		Kind  string          `json:"kind,omitempty"`
		Edits []live.Edit     `json:"edits,omitempty"`
		Data  json.RawMessage `json:"data,omitempty"`
	} `json:"action" jsonschema_description:"The action, unchanged."`
}

func actionTools(s *live.Server) []tool.Tool {
	return []tool.Tool{
		op("lean_todo", "List what is unfinished in a file or a declaration, each item with its goals and where to probe.",
			func(ctx context.Context, in todoArgs) (live.TodoResult, error) {
				return s.Todo(ctx, in.span(), live.TodoOptions{Kinds: in.Kinds, Suggest: in.Suggest})
			}),
		op("lean_code_actions", `List the edits that Lean proposes, such as those of "Try this". You apply them.`,
			func(ctx context.Context, in spanArgs) (live.CodeActionsResult, error) {
				return s.CodeActions(ctx, in.span())
			}),
		op("lean_code_action_resolve", "Get the edits of a code action that came without any. You apply them.",
			func(ctx context.Context, in resolveArgs) (live.CodeAction, error) {
				return s.ResolveCodeAction(ctx, in.Path, in.Version, live.CodeAction(in.Action))
			}),
	}
}
