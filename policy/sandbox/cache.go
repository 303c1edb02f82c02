package sandbox

import "context"

// A Cache gives commands the results of work that was done elsewhere, such as
// compiled dependencies. Its methods are called concurrently.
type Cache interface {
	// Seed is called before each command that is not Offline, and may add to its
	// HOME. Earlier commands have written there, and some may still be running.
	Seed(ctx context.Context, home string, args []string)
	// Paths lists what commands may read, as in Mounts.Read.
	Paths() []string
}

// WithCache returns a copy of r whose commands have c, which may be nil, in place of any earlier cache.
func (r *Runner) WithCache(c Cache) *Runner {
	if r == nil {
		return nil
	}
	with := *r
	with.cache = c
	return &with
}

func (r *Runner) cachePaths() []string {
	if r.cache == nil {
		return nil
	}
	return r.cache.Paths()
}
