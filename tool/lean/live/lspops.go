package live

import (
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
)

// maxListed keeps the tool's lists of places within its byte budget.
const maxListed = 150

// An lspQuery answers one call of the tool "lsp", in the shapes that it promises.
type lspQuery struct {
	*Server
	at      At
	name    string
	details bool
}

var lspOperations = map[string]struct {
	positional bool
	answer     func(lspQuery, context.Context) (any, error)
}{
	"diagnostics":       {false, lspQuery.diagnostics},
	"document_symbols":  {false, lspQuery.documentSymbols},
	"workspace_symbols": {false, lspQuery.workspaceSymbols},
	"todo":              {false, lspQuery.todo},
	"axioms":            {false, lspQuery.axioms},
	"profile":           {false, lspQuery.profile},
	"hover":             {true, lspQuery.hover},
	"goals":             {true, lspQuery.goals},
	"completion":        {true, lspQuery.completion},
	"definition":        {true, lspQuery.definition},
	"references":        {true, lspQuery.references},
	"signature_help":    {true, lspQuery.signatureHelp},
	"code_actions":      {true, lspQuery.codeActions},
}

type listedDiagnostic struct {
	Range    Range  `json:"range"`
	Severity int    `json:"severity"`
	Message  string `json:"message"`
}

type diagnosticList struct {
	entries []listedDiagnostic
	counts  Counts
	long    bool // so errors come first
}

func (q lspQuery) diagnostics(ctx context.Context) (any, error) {
	verdict, err := q.Sync(ctx, q.at.Path)
	list := diagnosticList{entries: []listedDiagnostic{}, counts: verdict.Counts}
	for _, d := range verdict.Diagnostics {
		if q.details {
			d.Message = d.InFull()
		}
		list.entries = append(list.entries, listedDiagnostic{d.Range, slices.Index(severities, d.Severity) + 1, q.unroot(d.Message)})
	}
	if !verdict.Ready && verdict.Counts.Errors == 0 {
		list.entries = append(list.entries, listedDiagnostic{Severity: 1, Message: verdict.Reason})
	}
	if whole, _ := json.Marshal(list.entries); len(whole) > maxToolResult/2 { // they always encode
		list.long = true
		slices.SortStableFunc(list.entries, func(a, b listedDiagnostic) int { return a.Severity - b.Severity })
	}
	return list, err
}

func (q lspQuery) axioms(ctx context.Context) (any, error) {
	return q.Axioms(ctx, q.at.Path, q.at.Declaration)
}

func (q lspQuery) profile(ctx context.Context) (any, error) {
	return q.Profile(ctx, q.at.Path, q.at.Declaration)
}

func (q lspQuery) hover(ctx context.Context) (any, error) {
	hover, err := q.Hover(ctx, q.at)
	if hover.Text == "" {
		return nil, err
	}
	return struct {
		Text  string `json:"text"`
		Range *Range `json:"range"`
	}{q.unroot(hover.Text), hover.Range}, err
}

func (q lspQuery) goals(ctx context.Context) (any, error) {
	state, err := q.Goals(ctx, q.at, "")
	if !state.InProof && state.Expected == nil {
		return nil, err
	}
	goals, rendered, expected := q.printed(state.Goals), "no goals", ""
	if state.Expected != nil {
		expected = q.unroot(state.Expected.Target)
	}
	if !state.InProof {
		rendered = "expected type:\n```lean\n" + q.unroot(state.Expected.Text) + "\n```"
	}
	if len(goals) > 0 {
		rendered = clip("```lean\n" + strings.Join(goals, "\n```\n---\n```lean\n") + "\n```")
	}
	return struct {
		Rendered string   `json:"rendered"`
		Goals    []string `json:"goals"`
		Expected string   `json:"expected,omitempty"`
	}{rendered, goals, expected}, err
}

func (q lspQuery) printed(goals []Goal) []string {
	texts := []string{}
	for _, goal := range goals {
		texts = append(texts, q.unroot(goal.Text))
	}
	return texts
}

func (q lspQuery) completion(ctx context.Context) (any, error) {
	type item struct {
		Label  string  `json:"label"`
		Detail *string `json:"detail"`
		Kind   *int    `json:"kind"`
	}
	found, err := q.Completion(ctx, q.at, 0)
	items := []item{}
	for _, c := range found.Items {
		items = append(items, item{c.Label, orNull(q.unroot(c.Detail)), orNull(c.Kind)})
	}
	return struct {
		IsIncomplete bool   `json:"isIncomplete"`
		Items        []item `json:"items"`
		Truncated    bool   `json:"truncated"`
	}{found.Incomplete, items, found.Truncated}, err
}

func orNull[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}

func (q lspQuery) definition(ctx context.Context) (any, error) {
	found, err := q.Definition(ctx, q.at)
	return q.places(found), err
}

func (q lspQuery) references(ctx context.Context) (any, error) {
	found, err := q.References(ctx, q.at, true)
	return q.places(found), err
}

type place struct {
	Path string `json:"path"` // from the workspace's root
	// ProjectPath is what other calls take, where that differs.
	ProjectPath string `json:"projectPath,omitempty"`
	Range       Range  `json:"range"`
}

type places struct {
	Locations []place `json:"locations"`
	Omitted   int     `json:"omitted"`
}

// places keeps the locations that are the repository's own files.
func (q lspQuery) places(found LocationsResult) places {
	result := places{Locations: []place{}, Omitted: found.Omitted}
	for _, at := range found.Locations {
		file, err := q.resolve(at.Path)
		path, _ := q.inRoot(file)
		if err != nil || !plainPath(path) || len(result.Locations) == maxListed {
			result.Omitted++
			continue
		}
		p := place{Path: path, Range: at.Range}
		if q.ws.ProjectDir() != q.ws.Root {
			p.ProjectPath = q.inProject(file)
		}
		result.Locations = append(result.Locations, p)
	}
	return result
}

func (q lspQuery) signatureHelp(ctx context.Context) (any, error) {
	help, err := q.SignatureHelp(ctx, q.at)
	return help.Signatures, err
}

func (q lspQuery) documentSymbols(ctx context.Context) (any, error) {
	found, err := q.DocumentSymbols(ctx, q.at.Path, 0)
	return symbolList(found), err
}

func (q lspQuery) workspaceSymbols(ctx context.Context) (any, error) {
	found, err := q.WorkspaceSymbols(ctx, q.name)
	return symbolList(found), err
}

func symbolList(found SymbolsResult) SymbolsResult {
	list := SymbolsResult{Symbols: first(found.Symbols, maxListed), Truncated: found.Truncated || len(found.Symbols) > maxListed, Note: found.Note}
	for i, symbol := range list.Symbols {
		if filepath.IsAbs(symbol.Path) { // in the toolchain, where no tool can read
			list.Symbols[i].Location = Location{}
		}
	}
	return list
}

func (q lspQuery) todo(ctx context.Context) (any, error) {
	const maxItems = 50
	type item struct {
		Kind        TodoKind `json:"kind"`
		Range       Range    `json:"range"`
		ProbeAt     Position `json:"probeAt"`
		Message     string   `json:"message,omitempty"`
		Goals       []string `json:"goals,omitempty"`
		Declaration string   `json:"declaration,omitempty"`
		Sorry       int      `json:"sorry,omitempty"`
		Term        bool     `json:"term,omitempty"`
	}
	found, err := q.Todo(ctx, Span{Path: q.at.Path, Declaration: q.at.Declaration}, TodoOptions{Kinds: []TodoKind{TodoSorry, TodoHole, TodoDiagnostic, TodoIncompleteProof}})
	items, size := []item{}, 0
	for _, t := range first(found.Items, maxItems) {
		next := item{t.Kind, t.Range, t.ProbeAt, q.unroot(t.Message), nil, t.Declaration, t.Sorry, t.Term}
		if next.Message == "" { // a message shows the goals itself
			next.Goals = q.printed(t.Goals)
		}
		if size += len(next.Message) + len(strings.Join(next.Goals, "")); size > maxToolResult/2 && len(items) > 0 {
			break
		}
		items = append(items, next)
	}
	return struct {
		Items     []item `json:"items"`
		Truncated bool   `json:"truncated"`
	}{items, found.Truncated || len(items) < len(found.Items)}, err
}

func (q lspQuery) codeActions(ctx context.Context) (any, error) {
	found, err := q.CodeActions(ctx, Span{Path: q.at.Path, Declaration: q.at.Declaration, Range: Range{Start: q.at.Position, End: q.at.Position}})
	for i, action := range found.Actions {
		if action, err = q.ResolveCodeAction(ctx, q.at.Path, found.Version, action); err != nil {
			return nil, err
		}
		action.Data = nil
		found.Actions[i] = action
	}
	return found.Actions, err
}
