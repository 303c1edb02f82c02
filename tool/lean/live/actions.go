package live

import (
	"context"
	"encoding/json"
	"errors"
)

const (
	maxActions    = 50
	maxActionData = 16 << 10
)

type wireAction struct {
	Title string          `json:"title"`
	Kind  string          `json:"kind,omitempty"`
	Data  json.RawMessage `json:"data,omitempty"`
	Edit  struct {
		DocumentChanges []struct {
			TextDocument documentID
			Edits        []struct {
				Range   Range
				NewText string
			}
		}
	} `json:"edit,omitzero"`
}

// action refuses what it could only cut, since part of an edit is a wrong edit.
func (s *Server) action(w wireAction) (_ CodeAction, ok bool) {
	action := CodeAction{Title: clip(w.Title), Kind: clip(w.Kind), Data: w.Data}
	size := 0
	for _, change := range w.Edit.DocumentChanges {
		for _, edit := range change.Edits {
			at, ok := s.location(wireLocation{URI: change.TextDocument.URI, Range: edit.Range})
			if size += len(at.Path) + len(edit.NewText); !ok || size > maxFileBytes {
				return CodeAction{}, false
			}
			action.Edits = append(action.Edits, Edit{Location: at, NewText: edit.NewText})
		}
	}
	if len(action.Edits) > 0 {
		action.Data = nil
	}
	return action, len(action.Data) <= maxActionData
}

func (sp Span) target() target {
	return target{At: At{Path: sp.Path, Version: sp.Version, Position: sp.Range.Start, Declaration: sp.Declaration}, end: sp.Range.End}
}

func (sp Span) within(src source) (Range, error) {
	switch t := src.text; {
	case sp.Declaration != "":
		d, err := src.declared(sp.Declaration)
		return t.rangeOf(d.start, d.end), err
	case sp.Range == Range{}:
		return Range{End: t.position(len(t))}, nil
	case sp.Range.Start.compare(sp.Range.End) > 0:
		return Range{}, errors.New("the range ends before it starts")
	}
	return sp.Range, nil
}

// CodeActions returns the changes that Lean proposes in a span, such as those of "Try this".
func (s *Server) CodeActions(ctx context.Context, span Span) (CodeActionsResult, error) {
	return withRevision(ctx, s, span.target(), func(ctx context.Context, r *revision) (CodeActionsResult, error) {
		where, err := span.within(r.source)
		if err != nil {
			return CodeActionsResult{}, err
		}
		if _, err := r.wait(ctx); err != nil {
			return CodeActionsResult{}, err
		}
		actions, err := r.actions(ctx, where)
		return CodeActionsResult{Version: r.version, Actions: actions}, err
	})
}

func (r *revision) actions(ctx context.Context, where Range) ([]CodeAction, error) {
	var answer []wireAction
	err := r.ask(ctx, "textDocument/codeAction", struct {
		TextDocument documentID      `json:"textDocument"`
		Range        Range           `json:"range"`
		Context      json.RawMessage `json:"context"`
	}{r.id(), where, json.RawMessage(`{"diagnostics":[]}`)}, &answer)
	actions := []CodeAction{}
	for _, w := range first(answer, maxActions) {
		if action, ok := r.proc.server.action(w); ok {
			actions = append(actions, action)
		}
	}
	return actions, err
}

// ResolveCodeAction returns the action with its edits. The version is that of
// the result in which the action came.
func (s *Server) ResolveCodeAction(ctx context.Context, path string, version int, action CodeAction) (CodeAction, error) {
	return withRevision(ctx, s, target{At: At{Path: path, Version: version}}, func(ctx context.Context, r *revision) (CodeAction, error) {
		if len(action.Edits) > 0 {
			return action, nil
		}
		// Lean goes by the file that the data names, which must be the one just checked.
		var data struct{ Params documentParams }
		if json.Unmarshal(action.Data, &data) != nil || uriFile(data.Params.TextDocument.URI) != r.file {
			return CodeAction{}, errors.New("the action's data is not that of an action in this file")
		}
		var answer wireAction
		if err := r.ask(ctx, "codeAction/resolve", wireAction{Title: action.Title, Kind: action.Kind, Data: action.Data}, &answer); err != nil {
			return CodeAction{}, err
		}
		resolved, ok := s.action(answer)
		if !ok {
			return CodeAction{}, errors.New("the action's edit is too large, or names no file")
		}
		return resolved, nil
	})
}
