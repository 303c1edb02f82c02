package main

import (
	"context"
	"slices"
)

// searchNames are declarations of the project and of Lean's library.
var searchNames = []string{"step10_eq", "eq_of_pairwise", "length_append", "mergeSort", "add_comm"}

// leanSearch compares lean_search with the search that the release has, by name.
func (b *bench) leanSearch(ctx context.Context) ([]line, error) {
	ours, release, err := b.leanRivals(ctx)
	if err != nil {
		return nil, err
	}
	search := func(r *leanRival, name string) leanCall {
		if r == release {
			return leanCall{"lean_workspace_symbols", map[string]any{"query": name}, name}
		}
		return leanCall{"lean_search", map[string]any{"query": name}, name}
	}
	first := func(r *leanRival) trial {
		return func() (cost, error) { return r.fromLaunch(ctx, search(r, searchNames[0])) }
	}
	if _, err := first(ours)(); err != nil { // this one indexes
		return nil, err
	}
	cold, err := besideRelease(0.02, "Lean: launch to the first search, once indexed", b.rounds, first(ours), first(release))
	if err != nil {
		return nil, err
	}

	var trials []trial
	for _, r := range []*leanRival{ours, release} {
		c, err := r.launch(ctx)
		if err != nil {
			return nil, err
		}
		defer c.Close()
		names := slices.Clone(searchNames)
		next := func() (cost, error) {
			names = append(names[1:], names[0])
			return c.timed(ctx, search(r, names[0]))
		}
		if _, err := next(); err != nil {
			return nil, err
		}
		trials = append(trials, next)
	}
	warm, err := besideRelease(0.1, "Lean: a warm search", len(searchNames)*b.rounds, trials[0], trials[1])
	return []line{cold, warm}, err
}
