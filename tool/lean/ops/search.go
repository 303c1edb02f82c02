package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/lean/live"
	"github.com/lode-agent/lode/tool/lean/search"
)

type findArgs struct {
	Query  string `json:"query,omitempty" validate:"max=8192" jsonschema_description:"Conditions between commas: words or part of a name (mergeSort perm), constants (List.map, List.length), a shape (List.length (_ ++ _) = _; ?a repeats; a leading ⊢ means the conclusion), or \"text\" in the name."`
	Goal   string `json:"goal,omitempty" validate:"max=65536" jsonschema_description:"A goal as Lean prints it, to find lemmas that fit. With declaration, or a position, in its place, Lean also tries them."`
	Limit  int    `json:"limit,omitempty" validate:"min=1,max=50" jsonschema_description:"At most so many results. The default is 10."`
	Source bool   `json:"source,omitempty" jsonschema_description:"Add the source text of each."`
	live.Address
}

func (a findArgs) namesGoal() bool {
	return a.Declaration != "" || a.Sorry != 0 || a.Line != nil || a.Character != nil
}

// Validate checks that there is something to search for, and at most one goal.
func (a findArgs) Validate() error {
	switch {
	case a.namesGoal() && a.Goal != "":
		return errors.New("give either goal, or the declaration or position of one")
	case a.namesGoal():
		return a.Address.Validate()
	case a.Query == "" && a.Goal == "":
		return errors.New("give query, goal, declaration, or path, line and character")
	}
	return nil
}

type findResult struct {
	Results   []foundHit `json:"results"`
	Truncated bool       `json:"truncated"`
	Notes     []string   `json:"notes,omitempty"`
}

type foundHit struct {
	search.Hit
	// Leaves has the first targets that are left after the tactic, if Lean has run it.
	Leaves []string `json:"leaves,omitzero"`
	// Closes reports that none is.
	Closes bool `json:"closes,omitempty"`
}

// Search returns the tool "lean_search". It uses s only for a goal that is named
// by its place. To learn only its name and schema, pass nil for both.
func Search(index *search.Index, s *live.Server) tool.Tool {
	const description = "Find declarations in the project, its dependencies and Lean's library: by name, constants, shape or words of their docs, " +
		"or those that apply to a goal. Quick, and needs no build. Each result has its signature, its place, and the import that it needs " +
		"(in the file at path, if you give one)."
	return op("lean_search", description, func(ctx context.Context, in findArgs) (findResult, error) {
		q := search.Query{Text: in.Query, Goal: in.Goal, From: search.Place{Path: in.Path}, Limit: in.Limit, Source: in.Source}
		if in.namesGoal() {
			return searchAt(ctx, index, s, in.At(), q)
		}
		found, err := index.Search(ctx, q)
		result := findResult{Results: []foundHit{}, Truncated: found.Truncated, Notes: found.Notes}
		for _, hit := range found.Hits {
			result.Results = append(result.Results, foundHit{Hit: hit})
		}
		return result, err
	})
}

// plainGoal has Lean print the goals with no notation, which the index could misread.
const plainGoal = "set_option pp.notation false in set_option pp.fieldNotation false in set_option pp.fullNames true in " +
	"set_option pp.coercions false in trace_state"

// searchAt finds lemmas for the goal at a place, and has Lean try those that are imported there.
func searchAt(ctx context.Context, index *search.Index, s *live.Server, at live.At, q search.Query) (findResult, error) {
	const defaultLimit, extraTrials = 10, 14
	state, err := s.RunAt(ctx, at, live.Probe{Text: plainGoal})
	if err != nil {
		return findResult{}, err
	}
	printed := slices.IndexFunc(state.Messages, func(m live.Message) bool { return strings.Contains(m.Text, "⊢") })
	if !state.Success || !state.InProof || printed < 0 {
		return findResult{}, errors.New("there is no goal at that place: name a declaration that has a sorry, or the first character of a tactic")
	}
	at.Path, at.Version = state.Path, state.Version
	q.Goal, q.From = state.Messages[printed].Text, search.Place{Path: at.Path, Declaration: at.Declaration}
	if at.Declaration == "" {
		q.From.Line = at.Line + 1
	}
	limit := cmp.Or(q.Limit, defaultLimit)
	q.Limit = limit + extraTrials
	found, err := index.Search(ctx, q)
	if err != nil {
		return findResult{}, err
	}
	hits, err := tryAll(ctx, s, at, found.Hits, len(state.Goals)-1)
	slices.SortStableFunc(hits, func(a, b foundHit) int { return a.standing() - b.standing() })
	return findResult{Results: hits[:min(len(hits), limit)], Truncated: found.Truncated || len(hits) > limit, Notes: found.Notes}, err
}

// tryAll runs the hits' tactics on the first goal, which has so many others after
// it, and drops those that fail. What needs an import cannot be run, and is kept.
func tryAll(ctx context.Context, s *live.Server, at live.At, hits []search.Hit, others int) ([]foundHit, error) {
	runnable := func(hit search.Hit) bool { return hit.Import == "" && hit.Tactic != "" }
	var probes []live.Probe
	for _, hit := range hits {
		if runnable(hit) {
			probes = append(probes, live.Probe{Text: hit.Tactic}, live.Probe{Text: withAssumptions(hit.Tactic)})
		}
	}
	outcomes, err := s.RunEach(ctx, at, probes...)
	if err != nil {
		return nil, fmt.Errorf("try the lemmas: %w", err)
	}
	kept := []foundHit{}
	for _, hit := range hits {
		if !runnable(hit) {
			kept = append(kept, foundHit{Hit: hit})
			continue
		}
		outcome, further := outcomes[0], outcomes[1]
		// Unless they finish the goal, hypotheses may have been the wrong guess for a variable.
		if outcomes = outcomes[2:]; further.Success && len(further.Goals) == others && len(outcome.Goals) > others {
			hit.Tactic, outcome = withAssumptions(hit.Tactic), further
		}
		if outcome.Success {
			kept = append(kept, tried(hit, outcome.Goals[:max(len(outcome.Goals)-others, 0)]))
		}
	}
	return kept, nil
}

func withAssumptions(tactic string) string { return "(" + tactic + ") <;> try assumption" }

func tried(hit search.Hit, left []live.Goal) foundHit {
	const maxLeaves, maxTargetRunes = 3, 200
	h := foundHit{Hit: hit, Closes: len(left) == 0}
	for _, goal := range left[:min(len(left), maxLeaves)] {
		h.Leaves = append(h.Leaves, fmt.Sprintf("%.*s", maxTargetRunes, goal.Target))
	}
	return h
}

// standing puts first what closes the goal.
func (h foundHit) standing() int {
	if h.Closes {
		return 0
	}
	return 1
}
