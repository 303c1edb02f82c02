package workspace

import (
	"context"
	"fmt"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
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
	return tool.New("write", description, func(_ context.Context, in writeArgs) (string, error) {
		return at(ws, in.Path, func(p place) (string, error) { return p.write(in.Content) })
	}).With(tool.WritesFiles)
}

func (p place) write(content string) (string, error) {
	if err := p.checkWritable(); err != nil {
		return "", err
	}
	if err := p.replace(content); err != nil {
		return "", err
	}
	return fmt.Sprintf("Wrote %d bytes to %s.", len(content), show(p.ws, p.name)), nil
}
