package live

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const (
	defaultAutoLimit = 20 * time.Second
	maxHints         = 64
)

// An AutoRequest asks for a proof of one goal.
type AutoRequest struct {
	// At is a sorry, as a tactic or a term, or the first character of another tactic.
	At
	// Limit bounds the search, from when Lean has reached the goal. Zero means
	// 20 seconds. It is cut to fit the context and [Options].Timeout.
	Limit time.Duration
	// Hints name up to 64 lemmas that may help. Those that are unknown at the goal are ignored.
	Hints []string
}

// An AutoOutcome says how a search ended.
type AutoOutcome string

// The outcomes.
const (
	// AutoProved means that the kernel accepted a proof that rests on the standard axioms alone.
	AutoProved AutoOutcome = "proved"
	// AutoRefuted means that the kernel accepted a proof that the goal is false for some values.
	AutoRefuted AutoOutcome = "refuted"
	// AutoOpen means that neither was found.
	AutoOpen AutoOutcome = "open"
)

// An AutoResult is what a search found.
type AutoResult struct {
	Path    string      `json:"path"`
	Version int         `json:"version"`
	Outcome AutoOutcome `json:"outcome"`
	// Script is the proof, laid out to take the place of Range.
	Script string `json:"script,omitempty"`
	// Range is the sorry, with the space before it if Script starts on a new line.
	// At another tactic it is the rest of that tactic's block.
	Range Range `json:"range"`
	// Counterexample gives the values that refute the goal, as in "n = 0, xs = [1]".
	Counterexample string `json:"counterexample,omitempty"`
	// Subgoals are what is left of an open goal once its easy parts are proved.
	Subgoals []string `json:"subgoals,omitempty"`
	// Partial is like Script, with a sorry for each of Subgoals. It is empty if it would be just that.
	Partial string `json:"partial,omitempty"`
}

type autoParams struct {
	TextDocument documentID `json:"textDocument"`
	ID           string     `json:"id"`
	Offset       int        `json:"offset"`
	Milliseconds int64      `json:"milliseconds"`
	Hints        []string   `json:"hints"`
}

// An autoAnswer is about one of the goals at a place. After <;> there are several.
type autoAnswer struct {
	Script, Outline string
	Counterexample  *[]string
	Subgoals        []string
}

// Auto searches for a proof of a goal, or for a counterexample, and changes no
// file. A goal that is no proposition is an error. The first call with a
// toolchain compiles the search. Where it cannot be, a few standard tactics are tried.
func (s *Server) Auto(ctx context.Context, req AutoRequest) (AutoResult, error) {
	switch {
	case req.Limit < 0:
		return AutoResult{}, errors.New("the time limit is negative")
	case len(req.Hints) > maxHints:
		return AutoResult{}, fmt.Errorf("there are %d hints, and the limit is %d", len(req.Hints), maxHints)
	}
	return withRevision(ctx, s, target{At: req.At, needs: autoLibrary}, func(ctx context.Context, r *revision) (AutoResult, error) {
		site, err := r.siteOf(ctx, req.At)
		if err != nil {
			return AutoResult{}, err
		}
		answers, err := r.search(ctx, site, req)
		if err != nil {
			return AutoResult{}, err
		}
		if len(answers) == 0 {
			return AutoResult{}, errNoGoal
		}
		result := summarize(r.text.gapAt(site), answers)
		result.Path, result.Version = r.path, r.version
		return result, nil
	})
}

var errNoGoal = errors.New("there is no goal here: give a sorry, or the first character of a tactic, that Lean reaches without an error")

func (r *revision) search(ctx context.Context, s site, req AutoRequest) ([]autoAnswer, error) {
	offset := r.text.gapAt(s).start
	// The limit is not to be spent on reaching the goal, and no library may be loaded while Lean imports.
	if _, err := r.goals(ctx, r.text.position(offset)); err != nil {
		return nil, err
	}
	loaded, err := r.loadAuto(ctx)
	if err != nil {
		return nil, err
	}
	limit := cmp.Or(req.Limit, defaultAutoLimit)
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, max(0, time.Until(deadline)*19/20))
	}
	if !loaded {
		return r.tryStandardTactics(ctx, s, limit)
	}
	params := autoParams{
		TextDocument: documentID{URI: r.uri, Version: r.version}, ID: rand.Text(),
		Offset: offset, Milliseconds: limit.Milliseconds(), Hints: append([]string{}, req.Hints...),
	}
	bounded, cancel := context.WithTimeout(ctx, limit+abandonGrace)
	defer cancel()
	var answers []autoAnswer
	if err = r.ask(bounded, "$/lode/auto", params, &answers); err != nil && bounded.Err() != nil {
		r.abandon(&trial{id: params.ID})
		if ctx.Err() == nil { // a tactic or a test does not listen
			return []autoAnswer{{}}, nil
		}
	}
	return answers, err
}

// tryStandardTactics is what is left of the search without its library.
func (r *revision) tryStandardTactics(ctx context.Context, s site, limit time.Duration) ([]autoAnswer, error) {
	start, err := r.probe(ctx, &trial{site: s}, Probe{Text: "skip"}, r.engines()...)
	if err != nil || len(start.Goals) == 0 {
		return nil, err
	}
	bounded, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for _, tactic := range []string{"omega", "simp_all", "decide", "grind", "grind +locals"} {
		result, err := r.probe(bounded, &trial{site: s}, Probe{Text: tactic, Verify: true}, r.engines()...)
		if result.Verified {
			return []autoAnswer{{Script: tactic}}, nil
		}
		if bounded.Err() != nil && ctx.Err() == nil {
			break
		}
		if err != nil {
			return nil, err
		}
	}
	return []autoAnswer{{Subgoals: []string{start.Goals[0].Text}}}, nil
}

func summarize(g gap, answers []autoAnswer) AutoResult {
	result := AutoResult{Outcome: AutoOpen, Range: g.file.rangeOf(g.start, g.stop)}
	switch last := answers[len(answers)-1]; {
	case last.Counterexample != nil:
		result.Outcome, result.Counterexample = AutoRefuted, cmp.Or(strings.Join(*last.Counterexample, ", "), "the goal has no variables, and is false")
	case last.Script == "":
		result.Subgoals = last.Subgoals
		if len(answers) == 1 && last.Outline != "" && last.Outline != "sorry" {
			result.Range, result.Partial = g.fill(last.Outline)
		}
	default:
		var scripts []string
		for _, answer := range answers {
			if !slices.Contains(scripts, answer.Script) {
				scripts = append(scripts, answer.Script)
			}
		}
		result.Outcome = AutoProved
		result.Range, result.Script = g.fill(oneOf(scripts))
	}
	return result
}
