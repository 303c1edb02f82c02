package tool

import "context"

// An Origin identifies a call. A tool can use it to find its tenant's data,
// or as an idempotency key.
type Origin struct {
	Session string
	Call    string
}

type originKey struct{}

// WithOrigin returns a context that carries origin.
func WithOrigin(ctx context.Context, origin Origin) context.Context {
	return context.WithValue(ctx, originKey{}, origin)
}

// OriginOf returns the origin that ctx carries, or the zero Origin.
func OriginOf(ctx context.Context) Origin {
	origin, _ := ctx.Value(originKey{}).(Origin)
	return origin
}
