package tool

import (
	"context"
	"io"
)

type outputKey struct{}

// WithOutput returns a context whose [Output] is w.
func WithOutput(ctx context.Context, w io.Writer) context.Context {
	return context.WithValue(ctx, outputKey{}, w)
}

// Output returns where a call can show its progress to people who watch. The
// model does not read it. It is safe for concurrent use, and never blocks or fails.
func Output(ctx context.Context) io.Writer {
	if w, ok := ctx.Value(outputKey{}).(io.Writer); ok {
		return w
	}
	return io.Discard
}
