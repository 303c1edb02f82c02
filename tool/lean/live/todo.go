package live

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

const maxTodo = 200

var todoKinds = []TodoKind{TodoSorry, TodoHole, TodoDiagnostic, TodoCodeAction, TodoIncompleteProof}

// Todo checks the file, and lists what is unfinished in a span of it. A theorem
// that only relies on an unfinished one is not listed.
func (s *Server) Todo(ctx context.Context, span Span, opts TodoOptions) (TodoResult, error) {
	for _, kind := range opts.Kinds {
		if !slices.Contains(todoKinds, kind) {
			return TodoResult{}, fmt.Errorf("the kinds are %q, not %.40q", todoKinds, kind)
		}
	}
	if len(opts.Kinds) == 0 {
		opts.Kinds = todoKinds
	}
	return withRevision(ctx, s, span.target(), func(ctx context.Context, r *revision) (TodoResult, error) {
		where, err := span.within(r.source)
		if err != nil {
			return TodoResult{}, err
		}
		return r.todo(ctx, where, opts)
	})
}

func (r *revision) todo(ctx context.Context, where Range, opts TodoOptions) (TodoResult, error) {
	verdict, err := r.wait(ctx)
	if err != nil {
		return TodoResult{}, err
	}
	if verdict.Reason == reasonImports { // whatever was asked for, all is left to do
		return TodoResult{Path: r.path, Version: r.version, Items: diagnosticItems(verdict.Diagnostics, nil)}, nil
	}
	sorries := r.text.sorries(where)
	items := slices.Concat(sorries, diagnosticItems(verdict.Diagnostics, sorries))
	items = slices.DeleteFunc(items, func(item TodoItem) bool { return !item.Range.touches(where) })
	if slices.Contains(opts.Kinds, TodoCodeAction) {
		if items, err = r.withActions(ctx, items); err != nil {
			return TodoResult{}, err
		}
	}
	items = slices.DeleteFunc(items, func(item TodoItem) bool { return !slices.Contains(opts.Kinds, item.Kind) })
	slices.SortStableFunc(items, func(a, b TodoItem) int { return a.Range.Start.compare(b.Range.Start) })

	result := TodoResult{Path: r.path, Version: r.version, Items: []TodoItem{}, Truncated: len(items) > maxTodo}
	declarations := r.text.declarations()
	for _, item := range first(items, maxTodo) {
		r.text.attribute(&item, declarations)
		if item.Kind == TodoSorry {
			if err := r.addGoals(ctx, &item); err != nil {
				return TodoResult{}, err
			}
		}
		if opts.Suggest && len(item.Goals) > 0 {
			item.Suggestion = suggest(item.Goals[0])
		}
		result.Items = append(result.Items, item)
	}
	return result, nil
}

// sorries finds the word itself. Lean's warning marks only the declaration, once.
func (t text) sorries(where Range) (items []TodoItem) {
	from, _ := t.offset(Position{Line: where.Start.Line}) // the range has been checked
	for offset, word := range words(string(t)) {
		if offset >= from && isSorry(word) {
			at := t.rangeOf(offset, offset+len(word))
			if items = append(items, TodoItem{Kind: TodoSorry, Range: at, ProbeAt: at.Start}); len(items) > maxDiagnostics {
				break
			}
		}
	}
	return items
}

func diagnosticItems(diagnostics []Diagnostic, sorries []TodoItem) []TodoItem {
	items := []TodoItem{}
	for i, d := range diagnostics {
		item := TodoItem{Kind: TodoDiagnostic, Range: d.Range, ProbeAt: d.Range.Start, Severity: d.Severity, Message: d.Message}
		switch {
		case d.IsSorry() && spelledOut(d, diagnostics[i+1:], sorries):
			continue
		case d.IsSorry(): // it comes from a macro
			item.Kind = TodoSorry
		case d.Unsolved:
			item.Kind, item.ProbeAt, item.Goals = TodoIncompleteProof, d.Range.End, goalsAfter(d.Message, "unsolved goals\n")
		case strings.HasPrefix(d.Message, "don't know how to synthesize placeholder"):
			item.Kind, item.Goals = TodoHole, goalsAfter(d.Message, "context:\n")
		}
		items = append(items, item)
	}
	return items
}

// spelledOut reports whether one of sorries lies between the warning and the next such.
func spelledOut(warning Diagnostic, later []Diagnostic, sorries []TodoItem) bool {
	next := slices.IndexFunc(later, Diagnostic.IsSorry)
	return slices.ContainsFunc(sorries, func(item TodoItem) bool {
		return item.ProbeAt.compare(warning.Range.Start) >= 0 && (next < 0 || item.ProbeAt.compare(later[next].Range.Start) < 0)
	})
}

func goalsAfter(message, heading string) (goals []Goal) {
	_, printed, _ := strings.Cut(message, heading)
	for part := range strings.SplitSeq(printed, "\n\n") {
		if goal := parseGoal(part); goal.Target != "" {
			goals = append(goals, goal)
		}
	}
	return goals
}

// attribute names the declaration that an item is in.
func (t text) attribute(item *TodoItem, declarations []declaration) {
	offset, err := t.offset(item.Range.Start)
	i := slices.IndexFunc(declarations, func(d declaration) bool { return d.start <= offset && offset <= d.end })
	if err != nil || i < 0 {
		return
	}
	d := declarations[i]
	item.Declaration, item.DeclarationRange = d.name, t.rangeOf(d.start, d.end)
	if item.Kind == TodoSorry {
		item.Sorry = slices.Index(d.sorries, offset) + 1
	}
}

// addGoals finds the type that a sorry must have, or the goals before it.
func (r *revision) addGoals(ctx context.Context, item *TodoItem) error {
	offset, _ := r.text.offset(item.ProbeAt) // at worst it is that of no sorry
	goal, term, err := r.sorryTerm(ctx, offset)
	if term || err != nil {
		item.Term, item.Goals = true, []Goal{goal}
		return err
	}
	state, err := r.goals(ctx, item.ProbeAt)
	item.Goals = state.Goals
	return err
}

// withActions adds the code actions at each diagnostic, each only once.
func (r *revision) withActions(ctx context.Context, items []TodoItem) ([]TodoItem, error) {
	seen := map[string]bool{}
	for _, item := range first(items, maxTodo) {
		if item.Message == "" {
			continue
		}
		actions, err := r.actions(ctx, item.Range)
		if err != nil {
			return nil, err
		}
		for _, action := range actions {
			if key := fmt.Sprint(action.Title, action.Edits, string(action.Data)); !seen[key] {
				seen[key] = true
				items = append(items, TodoItem{Kind: TodoCodeAction, Range: item.Range, ProbeAt: item.ProbeAt, Message: action.Title, Action: &action})
			}
		}
	}
	return items, nil
}

func suggest(goal Goal) string {
	switch {
	case slices.ContainsFunc(goal.Hypotheses, func(h Hypothesis) bool { return h.Type == goal.Target }):
		return "assumption"
	case strings.HasPrefix(goal.Target, "∀"):
		return "intros"
	}
	return "grind"
}
