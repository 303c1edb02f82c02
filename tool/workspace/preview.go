package workspace

import (
	"context"
	"errors"

	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
)

var errNoDiff = errors.New("the change cannot be shown as a diff")

func previewWrite(ws *repo.Workspace) func(context.Context, writeArgs) (tool.FileChange, error) {
	return func(_ context.Context, in writeArgs) (tool.FileChange, error) {
		return preview(ws, in.Path, func(string) (string, error) { return in.Content, nil })
	}
}

func previewEdit(ws *repo.Workspace) func(context.Context, editArgs) (tool.FileChange, error) {
	return func(ctx context.Context, in editArgs) (tool.FileChange, error) {
		return preview(ws, in.Path, func(before string) (string, error) {
			after, _, err := substituteAll(ctx, before, in.replacements())
			return after, err
		})
	}
}

// preview shows what rewrite makes of a file's text, which is empty if there is no file.
func preview(ws *repo.Workspace, path string, rewrite func(before string) (string, error)) (tool.FileChange, error) {
	return at(ws, path, func(p place) (change tool.FileChange, err error) {
		if err := p.checkWritable(); err != nil {
			return change, err
		}
		change.Path = p.real
		change.Old, err = p.load()
		if change.Created = errors.Is(err, errMissing); err != nil && !change.Created {
			return change, err
		}
		if change.New, err = rewrite(change.Old); err != nil {
			return change, err
		}
		name := p.show(p.real) // the user must see where a link leads
		if change.Diff = unifiedDiff(name, !change.Created, change.Old, change.New); change.Diff == undiffed(name) {
			return change, errNoDiff
		}
		return change, nil
	})
}
