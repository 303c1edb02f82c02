// Package search finds declarations in a Lean project, its dependencies and its
// toolchain: by name, by the constants that they mention, by shape, by the words
// of their docstrings, or by a goal that they fit.
//
// An [Index] reads compiled modules itself, once for each revision, and starts
// no Lean. A module that is not built, or was edited since, is read from its
// source. Each search first looks whether any file has changed.
package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/lode-agent/lode/repo"
)

const defaultLimit = 10

// ErrClosed is the error of every search after [Index.Close].
var ErrClosed = errors.New("the search index is closed")

// Options say where an [Index] is kept. Commands must not be able to write in
// either directory. With an empty one, or a full disk, that part is kept in memory.
type Options struct {
	// Shared keeps the indexes of toolchains, in which no project has a part.
	Shared string
	// Private keeps those of projects with their dependencies, each by its path.
	Private string
}

// An Index searches one workspace. It is safe for concurrent use.
type Index struct {
	ws   *repo.Workspace
	opts Options
	life context.Context // ends with Close
	end  context.CancelCauseFunc

	turn      chan struct{} // holds a token while the rest is in use
	toolchain *store
	project   *store
	catalog   *catalog // nil if it must be made anew
	survey    *survey  // of the files from which catalog was made
	// asked is where Lean last said that its toolchain is, and what the project pinned then.
	asked struct{ dir, pinned string }
}

// New returns the index of ws. It reads nothing before the first search.
func New(ws *repo.Workspace, opts Options) *Index {
	x := &Index{ws: ws, opts: opts, turn: make(chan struct{}, 1)}
	x.life, x.end = context.WithCancelCause(context.Background())
	return x
}

// Close fails the searches in flight, and releases the index's files.
func (x *Index) Close() error {
	x.end(ErrClosed)
	x.turn <- struct{}{}
	defer func() { <-x.turn }()
	x.toolchain.close()
	x.project.close()
	x.catalog, x.toolchain, x.project = nil, nil, nil
	return nil
}

// A Query needs Text, Goal or both.
type Query struct {
	// Text has conditions between commas, all of which must hold:
	//
	//	eq_of_pairwise            words: each in the name, the statement or the docstring
	//	"append"                  a part of the name
	//	List.map, List.length     constants in the statement
	//	List.length (_ ++ _) = _  a shape in the statement; ?a is the same term each time
	//	⊢ _ < _ * _               the shape of the conclusion
	Text string
	// Goal is a goal as Lean prints it, or only its target. Results must fit it.
	Goal string
	// From is where the results are to be used, if that is known.
	From Place
	// Imported leaves out what From's file would need another import for.
	Imported bool
	// Limit is the most results to return. Zero means 10.
	Limit int
	// Source asks for the text of each result.
	Source bool
}

// A Place is in a file. What Lean could not know there is left out of the
// results: what comes later in the file, and what imports it.
type Place struct {
	// Path is from the project directory, or absolute.
	Path string
	// Line counts from 1. Zero means the start of Declaration, or without one the file's end.
	Line int
	// Declaration is a name in the file, or its last components.
	Declaration string
}

// A Result lists declarations, the best first.
type Result struct {
	Hits []Hit `json:"results"`
	// Truncated reports that there are more.
	Truncated bool `json:"truncated"`
	// Notes say what was not searched, or only in its source, and how a query was loosened.
	Notes []string `json:"notes,omitempty"`
}

// A Hit is a declaration.
type Hit struct {
	Name string `json:"name"`
	// Kind is theorem, def, axiom, opaque, inductive, constructor or recursor.
	Kind string `json:"kind"`
	// Signature is the name with its parameters and type.
	Signature string `json:"signature"`
	Module    string `json:"module"`
	// Import is the line to add to a file's header, or "" if none is needed.
	Import string `json:"import"`
	// Path is that of the source: from the project directory, or absolute if it is elsewhere.
	Path string `json:"path"`
	// Line is that of the name, from 0. It is nil for what Lean generated.
	Line *int `json:"line,omitempty"`
	// Doc is the start of the docstring.
	Doc        string `json:"doc,omitempty"`
	Private    bool   `json:"private,omitempty"`
	Deprecated bool   `json:"deprecated,omitempty"`
	// Unbuilt reports that it was read from source text, which Lean may not accept.
	Unbuilt bool `json:"unbuilt,omitempty"`
	// Tactic uses the declaration on the query's goal. Lean has not run it.
	Tactic string `json:"tactic,omitempty"`
	Source string `json:"source,omitempty"`
}

// Search answers a query. The first call indexes what has not been indexed before.
func (x *Index) Search(ctx context.Context, q Query) (Result, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(x.life, func() { cancel(ErrClosed) })()
	select {
	case x.turn <- struct{}{}:
		defer func() { <-x.turn }()
	case <-ctx.Done():
		return Result{}, context.Cause(ctx)
	}
	if err := cmp.Or(context.Cause(x.life), context.Cause(ctx)); err != nil {
		return Result{}, err
	}
	if x.catalog == nil || x.survey.changed() {
		if err := x.refresh(ctx); err != nil {
			return Result{}, fmt.Errorf("index the project: %w", err)
		}
	}
	return x.answer(ctx, q)
}

func (x *Index) answer(ctx context.Context, q Query) (Result, error) {
	p, err := x.catalog.plan(q)
	if err != nil {
		return Result{}, err
	}
	if p.viewpoint, err = x.catalog.viewpoint(x.ws.ProjectDir(), q); err != nil {
		return Result{}, err
	}
	limit := cmp.Or(max(q.Limit, 0), defaultLimit)
	found, err := p.find(ctx, limit+1)
	for len(found) == 0 && err == nil && p.loosen() {
		found, err = p.find(ctx, limit+1)
	}
	result := Result{Hits: []Hit{}, Truncated: len(found) > limit, Notes: slices.Concat(p.notes, x.catalog.notes)}
	found = found[:min(len(found), limit)]
	for _, c := range found {
		result.Hits = append(result.Hits, p.hit(c, x.ws.ProjectDir()))
	}
	if err == nil && q.Source {
		err = x.addSources(&result, found)
	}
	return result, err
}

// refresh brings the catalog up to date with the files.
func (x *Index) refresh(ctx context.Context) error {
	x.catalog = nil
	files, err := x.ws.Box.Files()
	if err != nil {
		return err
	}
	s := &survey{disk: disk{files}, root: x.ws.ProjectDir(), earlier: x.survey}
	core, err := x.openToolchain(ctx, s.disk, &s.watch)
	if err != nil {
		return err
	}
	s.salt = x.toolchain.key
	if err := s.run(ctx); err != nil {
		return err
	}
	x.survey = s
	if x.project == nil {
		x.project = newStore(x.opts.Private, x.ws.ProjectDir())
	}
	shelves, err := x.project.sync(ctx, s.disk, s.units(), core)
	if err == nil {
		x.catalog = newCatalog(slices.Concat(core, shelves))
		x.catalog.notes = slices.Concat(s.notes, x.catalog.unbuiltNotes())
	}
	return err
}
