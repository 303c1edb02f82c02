// Package ops makes one tool of each operation of a [live.Server].
//
// The names start with "lean_". Each answers with one JSON object, as its text
// and as its structured result. That Lean rejects a text is an ordinary result;
// a bad position, an old version or a crash is an error.
//
// Only the tools that open no file are marked read-only: Lean builds the
// imports of a file that it opens, and runs its code.
package ops

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/lean/internal/brief"
	"github.com/lode-agent/lode/tool/lean/live"
)

// Tools returns every operation on s, which is the server of ws. To learn only
// their names and schemas, pass nil for both.
func Tools(ws *repo.Workspace, s *live.Server) []tool.Tool {
	return slices.Concat(fileTools(s), probeTools(s), queryTools(s), actionTools(s), declarationTools(s), serverTools(ws, s))
}

// seldomNeeded are the tools that another covers, or that an agent rarely has use for.
var seldomNeeded = []string{
	"lean_update", "lean_refresh", "lean_save", "lean_run_at", "lean_run_with", "lean_release",
	"lean_signature_help", "lean_completion", "lean_workspace_symbols", "lean_code_actions", "lean_code_action_resolve",
	"lean_drop_workspace", "lean_open_files", "lean_stats", "lean_version",
}

// Advertised reports whether a tool is worth its place in a model's context by default.
func Advertised(name string) bool { return !slices.Contains(seldomNeeded, name) }

// op makes a tool that refuses unknown arguments, and answers in JSON.
func op[In, Out any](name, description string, run func(context.Context, In) (Out, error)) tool.Tool {
	return tool.New(name, description, func(ctx context.Context, in In) (tool.Result, error) {
		out, err := run(ctx, in)
		if err != nil {
			return tool.Result{}, err
		}
		content, err := brief.JSON(out, tool.MaxContent)
		if err != nil {
			return tool.Result{}, err
		}
		return tool.Result{Content: string(content), Structured: content}, nil
	}).Strict().With(tool.RunsCode | tool.ReportsWrites)
}

func encode[T any](value T) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false) // Lean is full of < and >
	if err := encoder.Encode(value); err != nil {
		return nil, fmt.Errorf("encode the result: %w", err)
	}
	return bytes.TrimSpace(out.Bytes()), nil
}

type file struct {
	Path string `json:"path" validate:"required,max=4096" jsonschema_description:"A .lean file: from the project directory, or absolute."`
}

type revision struct {
	file
	version
}

type version struct {
	Version int `json:"version,omitempty" validate:"min=0" jsonschema_description:"From an earlier result. If the file has changed since, the call is refused."`
}

type position struct {
	Line      int `json:"line" validate:"min=0" jsonschema_description:"Counted from 0."`
	Character int `json:"character" validate:"min=0" jsonschema_description:"Counted from 0, in UTF-16 units."`
}

type place struct {
	revision
	position
}

func (p place) at() live.At {
	return live.At{Path: p.Path, Version: p.Version, Position: live.Position(p.position)}
}
