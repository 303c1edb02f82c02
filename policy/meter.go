package policy

import "context"

// A Meter is asked before credits are spent, and refuses with an error.
// A negative amount gives back credits that were not spent after all.
type Meter func(credits int64) error

type meterKey struct{}

// WithMeter returns a context under which [Charge] asks m.
func WithMeter(ctx context.Context, m Meter) context.Context {
	return context.WithValue(ctx, meterKey{}, m)
}

// Charge asks the context's meter, if it has one. Code that is about to spend
// credits calls it first, and spends nothing if it fails.
func Charge(ctx context.Context, credits int64) error {
	if m, ok := ctx.Value(meterKey{}).(Meter); ok && credits != 0 {
		return m(credits)
	}
	return nil
}
