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
	"github.com/lode-agent/lode/tool/lean/live"
)

// Tools returns every operation on s, which is the server of ws. To learn only
// their names and schemas, pass nil for both.
func Tools(ws *repo.Workspace, s *live.Server) []tool.Tool {
	return slices.Concat(fileTools(s), probeTools(s), queryTools(s), actionTools(s), serverTools(ws, s))
}

// op makes a tool that refuses unknown arguments, and answers in JSON.
func op[In, Out any](name, description string, run func(context.Context, In) (Out, error)) tool.Tool {
	return tool.New(name, description, func(ctx context.Context, in In) (tool.Result, error) {
		out, err := run(ctx, in)
		if err != nil {
			return tool.Result{}, err
		}
		content, err := encode(out)
		if len(content) > tool.MaxContent { // cut short, it would not be JSON
			return tool.Errorf("the result has %d bytes, and the limit is %d: ask about less", len(content), tool.MaxContent), nil
		}
		return tool.Result{Content: string(content), Structured: content}, err
	}).Strict().With(tool.RunsCode)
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
