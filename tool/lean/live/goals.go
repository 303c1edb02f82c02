package live

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/lode-agent/lode/tool/lean/internal/brief"
)

const maxGoals = 100

// Goals returns the proof state at a place, without waiting for the rest of
// the file. No goals does not mean proved: only [Server.Sync] says that.
func (s *Server) Goals(ctx context.Context, at At, side Side) (GoalsResult, error) {
	if side != "" && side != Before && side != After {
		return GoalsResult{}, fmt.Errorf("the side is %q or %q, not %.40q", Before, After, side)
	}
	return withRevision(ctx, s, target{At: at}, func(ctx context.Context, r *revision) (GoalsResult, error) {
		s, err := r.siteOf(ctx, at)
		switch {
		case err != nil:
			return GoalsResult{}, err
		case s.term != nil:
			return r.goalOfTerm(ctx, s)
		case at.Declaration != "":
			at.Position = r.text.position(s.given)
		}
		state, err := r.goals(ctx, r.text.beside(at.Position, side))
		if err == nil && at.Declaration == "" {
			state.Expected, err = r.termAt(ctx, at.Position)
		}
		return state, err
	})
}

func (r *revision) goalOfTerm(ctx context.Context, s site) (GoalsResult, error) {
	goal, ok, err := r.sorryTerm(ctx, s.term.Start)
	if ok || err != nil {
		return GoalsResult{Version: r.version, InProof: true, Goals: []Goal{goal}}, err
	}
	// Lean tells only of the smallest term at a position.
	result, err := r.probe(ctx, &trial{site: s}, Probe{Text: "skip"}, r.engines()...)
	return GoalsResult{Version: r.version, InProof: true, Goals: result.Goals}, err
}

// termAt returns nil where there is no term.
func (r *revision) termAt(ctx context.Context, pos Position) (*TermGoal, error) {
	var term *struct {
		Goal  string
		Range Range
	}
	if err := r.ask(ctx, "$/lean/plainTermGoal", r.at(pos), &term); err != nil || term == nil {
		return nil, err
	}
	return &TermGoal{Goal: parseGoal(term.Goal), Range: term.Range}, nil
}

func (r *revision) goals(ctx context.Context, pos Position) (GoalsResult, error) {
	var answer *plainGoals
	err := r.ask(ctx, "$/lean/plainGoal", r.at(pos), &answer)
	return answer.result(r.version), err
}

// plainGoals are printed goals. Nil means that there is no proof state.
type plainGoals struct{ Goals []string }

func (answer *plainGoals) result(version int) GoalsResult {
	result := GoalsResult{Version: version, InProof: answer != nil, Goals: []Goal{}}
	if answer != nil {
		for _, goal := range first(answer.Goals, maxGoals) {
			result.Goals = append(result.Goals, parseGoal(goal))
		}
	}
	return result
}

// tacticLead matches what comes before the last tactic that starts in a line.
var tacticLead = regexp.MustCompile(`^(?:.*(?:\bby\s|;\s|<;>)|\s*(?:\||case\b|next\b).*?=>)?[\s·]*`)

// beside moves pos to where Lean shows that side of the tactic there. Lean does
// not say where a tactic starts, so it is looked for in the line of pos.
func (t text) beside(pos Position, side Side) Position {
	before, after := t.lineAround(pos)
	next, _ := utf8.DecodeRuneInString(after)
	switch {
	case side == Before:
		pos.Character = len(utf16.Encode([]rune(tacticLead.FindString(before))))
	case side == After && strings.TrimSpace(before) == "":
		indent := len(after) - len(strings.TrimLeft(after, " "))
		if next, size := utf8.DecodeRuneInString(after[indent:]); size > 0 {
			pos.Character += indent + utf16.RuneLen(next)
		}
	case side == After && after != "" && !unicode.IsSpace(next):
		pos.Character += utf16.RuneLen(next)
	}
	return pos
}

// parseGoal takes apart a printed goal, in which only a new entry starts at the margin.
func parseGoal(printed string) Goal {
	goal := Goal{Text: clip(printed), Hypotheses: []Hypothesis{}}
	goal.Truncated = goal.Text != printed
	for i, entry := range brief.Entries(goal.Text) {
		if name, ok := strings.CutPrefix(entry, "case "); ok && i == 0 {
			goal.Case = name
		} else if strings.HasPrefix(entry, "⊢") || strings.HasPrefix(entry, "|") { // the latter in conv
			goal.Target = strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(entry, "⊢"), "|"))
		} else if names, typ, ok := strings.Cut(entry, " :"); ok {
			goal.Hypotheses = append(goal.Hypotheses, Hypothesis{Names: strings.Fields(names), Type: strings.TrimSpace(typ)})
		}
	}
	return goal
}

func first[T any](list []T, n int) []T { return list[:min(n, len(list))] }
