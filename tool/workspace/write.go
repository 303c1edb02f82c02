package workspace

import (
	"context"
	"errors"
	"fmt"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/internal/usable"
)

type writeArgs struct {
	Path    string `json:"path" validate:"required" jsonschema_description:"File, relative to the project directory."`
	Content string `json:"content" jsonschema_description:"The whole content of the file."`
}

// Write returns the tool "write", which creates or replaces a file. A write
// that fails leaves the file as it was.
func Write(ws *repo.Workspace) tool.Tool {
	const description = "Create or overwrite a file with exactly this content, creating its directories. " +
		"To change part of a file, use edit."
	write := tool.New("write", description, func(_ context.Context, in writeArgs) (tool.Result, error) {
		return at(ws, in.Path, func(p place) (tool.Result, error) { return p.write(in.Content) })
	})
	return tool.WithPreview(write, previewWrite(ws)).With(tool.WritesFiles | tool.ReportsWrites).Broken(usable.ForFiles(ws))
}

func (p place) write(content string) (tool.Result, error) {
	if err := p.checkWritable(); err != nil {
		return tool.Result{}, err
	}
	written, err := p.ws.Guard.Overwriting(p.real)
	if err != nil {
		return tool.Result{}, err
	}
	before, unread := p.load()
	if err := p.replace(content); err != nil {
		return tool.Result{}, err
	}
	written(content)
	name := show(p.ws, p.name)
	result := tool.Result{Content: fmt.Sprintf("Wrote %d bytes to %s.", len(content), name)}
	if unread == nil || errors.Is(unread, errMissing) {
		result.Diff = unifiedDiff(name, unread == nil, before, content)
	} else {
		result.Diff = undiffed(name)
	}
	return result, nil
}
