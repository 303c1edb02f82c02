package client

import (
	"context"
	"net/http"

	"github.com/lode-agent/lode/lode"
)

// Undo puts back the files that the last run changed. It is not retried. With
// nothing to undo the error is a [lode.ErrConflict].
func (s *Session) Undo(ctx context.Context) (lode.UndoReport, error) {
	return call[lode.UndoReport](ctx, s.c, request{method: http.MethodPost, path: s.path("/undo")})
}

// Redo reverses the latest undo. It is not retried.
func (s *Session) Redo(ctx context.Context) (lode.UndoReport, error) {
	return call[lode.UndoReport](ctx, s.c, request{method: http.MethodPost, path: s.path("/redo")})
}
