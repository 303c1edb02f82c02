package live

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
)

const (
	maxLocations   = 1000
	maxSymbols     = 1000
	maxCompletions = 100
)

// Hover returns the type and documentation of what is at a position.
func (s *Server) Hover(ctx context.Context, at At) (HoverResult, error) {
	return withRevision(ctx, s, target{At: at}, func(ctx context.Context, r *revision) (HoverResult, error) {
		var answer struct {
			Contents struct{ Value string }
			Range    *Range
		}
		err := r.ask(ctx, "textDocument/hover", r.at(r.namePosition(at)), &answer)
		return HoverResult{Version: r.version, Text: clip(answer.Contents.Value), Range: answer.Range}, err
	})
}

// SignatureHelp returns the parameters still to give, after a space in an application.
func (s *Server) SignatureHelp(ctx context.Context, at At) (SignatureResult, error) {
	return withRevision(ctx, s, target{At: at}, func(ctx context.Context, r *revision) (SignatureResult, error) {
		var answer struct{ Signatures []struct{ Label string } }
		err := r.ask(ctx, "textDocument/signatureHelp", r.at(r.namePosition(at)), &answer)
		result := SignatureResult{Version: r.version, Signatures: []string{}}
		for _, signature := range first(answer.Signatures, maxCompletions) {
			result.Signatures = append(result.Signatures, clip(signature.Label))
		}
		return result, err
	})
}

// A wireLocation is a location or a link.
type wireLocation struct {
	URI, TargetURI              string
	Range, TargetSelectionRange Range
}

func (s *Server) location(w wireLocation) (_ Location, ok bool) {
	file := uriFile(cmp.Or(w.TargetURI, w.URI))
	at := Location{Path: clip(file), Range: cmp.Or(w.TargetSelectionRange, w.Range)}
	if _, inside := s.inRoot(file); inside {
		at.Path = s.inProject(at.Path)
	}
	return at, file != ""
}

func (r *revision) locations(ctx context.Context, method string, params any) (LocationsResult, error) {
	var answer []wireLocation
	err := r.ask(ctx, method, params, &answer)
	result := LocationsResult{Version: r.version, Locations: []Location{}}
	for _, w := range first(answer, maxLocations) {
		if at, ok := r.proc.server.location(w); ok {
			result.Locations = append(result.Locations, at)
		}
	}
	result.Omitted = len(answer) - len(result.Locations)
	return result, err
}

// Definition returns where the name at a position is defined.
func (s *Server) Definition(ctx context.Context, at At) (LocationsResult, error) {
	return withRevision(ctx, s, target{At: at}, func(ctx context.Context, r *revision) (LocationsResult, error) {
		result, err := r.locations(ctx, "textDocument/definition", r.at(r.namePosition(at)))
		if err != nil || len(result.Locations) > 0 {
			return result, err
		}
		// An imported name is looked up in the index, which may still be loading.
		var hover *struct{}
		if err := r.ask(ctx, "textDocument/hover", r.at(r.namePosition(at)), &hover); err != nil || hover == nil {
			return result, err
		}
		if err := r.proc.waitForIndex(ctx); err != nil {
			return result, err
		}
		return r.locations(ctx, "textDocument/definition", r.at(r.namePosition(at)))
	})
}

// References returns the uses of the name at a position. Other files count as
// Lean last saw them: as they were built, or asked about if they are open.
func (s *Server) References(ctx context.Context, at At, withDeclaration bool) (LocationsResult, error) {
	return withRevision(ctx, s, target{At: at}, func(ctx context.Context, r *revision) (LocationsResult, error) {
		if verdict, err := r.wait(ctx); err != nil {
			return LocationsResult{}, err
		} else if verdict.Reason != reasonImports {
			if err := r.waitForIndex(ctx); err != nil {
				return LocationsResult{}, err
			}
		}
		var params struct {
			positionParams
			Context struct {
				IncludeDeclaration bool `json:"includeDeclaration"`
			} `json:"context"`
		}
		params.positionParams, params.Context.IncludeDeclaration = r.at(r.namePosition(at)), withDeclaration
		return r.locations(ctx, "textDocument/references", params)
	})
}

type wireSymbol struct {
	Name     string
	Kind     int
	Range    Range
	Location wireLocation
	Children []wireSymbol
}

// DocumentSymbols returns the outline of a file. The version is as in [At].
func (s *Server) DocumentSymbols(ctx context.Context, path string, version int) (SymbolsResult, error) {
	return withRevision(ctx, s, target{At: At{Path: path, Version: version}}, func(ctx context.Context, r *revision) (SymbolsResult, error) {
		var answer []wireSymbol
		err := r.ask(ctx, "textDocument/documentSymbol", documentParams{TextDocument: r.id()}, &answer)
		result := SymbolsResult{Version: r.version, Symbols: []Symbol{}}
		result.addTree(answer, r.path, 0)
		result.addSignatures(r.source)
		return result, err
	})
}

func (r *SymbolsResult) addTree(symbols []wireSymbol, path string, depth int) {
	for _, w := range symbols {
		r.add(Symbol{Name: clip(w.Name), Kind: w.Kind, Depth: depth, Location: Location{Path: path, Range: w.Range}})
		r.addTree(w.Children, path, depth+1)
	}
}

// addSignatures also adds the declarations that Lean's outline lacks: those of a mutual block, and Mathlib's lemmas.
func (r *SymbolsResult) addSignatures(src source) {
	const declarationKind = 6
	for _, d := range first(src.text.declarations(), maxSymbols) {
		keyword := src.text.rangeOf(d.keyword, d.keyword)
		i := slices.IndexFunc(r.Symbols, func(s Symbol) bool { return s.Kind == declarationKind && s.Range.touches(keyword) })
		if i < 0 && len(r.Symbols) == maxSymbols {
			r.Truncated = true
			continue
		}
		if i < 0 {
			missing := Symbol{Name: src.text.nameAt(d.nameAt), Kind: declarationKind, Location: Location{Path: src.path, Range: src.text.rangeOf(d.start, d.end)}}
			for i = 0; i < len(r.Symbols) && r.Symbols[i].Range.Start.compare(keyword.Start) < 0; i++ {
				if r.Symbols[i].Range.touches(keyword) {
					missing.Depth++
				}
			}
			r.Symbols = slices.Insert(r.Symbols, i, missing)
		}
		signature := src.text[d.keyword:cmp.Or(d.body, d.end)].onOneLine()
		r.Symbols[i].Declaration, r.Symbols[i].Signature = d.name, abridge(signature)
	}
}

func (r *SymbolsResult) add(symbol Symbol) {
	if r.Truncated = len(r.Symbols) == maxSymbols; !r.Truncated {
		r.Symbols = append(r.Symbols, symbol)
	}
}

// WorkspaceSymbols returns the declarations whose names are like query, best
// first. Files count as in [Server.References].
func (s *Server) WorkspaceSymbols(ctx context.Context, query string) (SymbolsResult, error) {
	ctx, leave := s.enter(ctx)
	defer leave()
	answer, err := s.search(ctx, query)
	for attempt := 1; errors.Is(err, errSuperseded) && attempt < maxAttempts; attempt++ {
		answer, err = s.search(ctx, query)
	}
	if err != nil {
		return SymbolsResult{}, incomplete(err)
	}
	result := SymbolsResult{Symbols: []Symbol{}, Note: "Modules that are not built were not searched. lean_search covers them, and gives signatures and source."}
	for _, w := range answer {
		if at, ok := s.location(w.Location); ok {
			result.add(Symbol{Name: clip(w.Name), Kind: w.Kind, Location: at})
		}
	}
	return result, nil
}

func (s *Server) search(ctx context.Context, query string) (answer []wireSymbol, _ error) {
	p, err := s.process(ctx, s.ws)
	if err != nil {
		return nil, err
	}
	if err := p.waitForIndex(ctx); err != nil {
		return nil, err
	}
	err = p.call(ctx, "workspace/symbol", struct {
		Query string `json:"query"`
	}{query}, &answer)
	return answer, err
}

var typedName = regexp.MustCompile(`[A-Za-z0-9_.']*$`)

// Completion returns up to limit names for a position, with their types.
// Zero means 100, which is also the most.
func (s *Server) Completion(ctx context.Context, at At, limit int) (CompletionResult, error) {
	if limit <= 0 || limit > maxCompletions {
		limit = maxCompletions
	}
	return withRevision(ctx, s, target{At: at}, func(ctx context.Context, r *revision) (CompletionResult, error) {
		var answer struct {
			IsIncomplete bool
			Items        []json.RawMessage
		}
		if err := r.ask(ctx, "textDocument/completion", r.at(r.namePosition(at)), &answer); err != nil {
			return CompletionResult{}, err
		}
		before, _ := r.text.lineAround(r.namePosition(at))
		result := CompletionResult{Version: r.version, Items: []CompletionItem{}, Incomplete: answer.IsIncomplete, Truncated: len(answer.Items) > limit}
		for _, c := range first(rank(answer.Items, typedName.FindString(before)), limit) {
			if c.Detail == "" {
				_ = r.call(ctx, "completionItem/resolve", c.raw, &c.CompletionItem) // the name alone is still of use
			}
			result.Items = append(result.Items, CompletionItem{Label: clip(c.Label), Detail: clip(c.Detail), Kind: c.Kind})
		}
		return result, context.Cause(ctx)
	})
}

type completion struct {
	CompletionItem
	raw json.RawMessage
}

// rank puts first the items that continue what was typed, then those that
// continue its last component. Lean's own order is arbitrary.
func rank(items []json.RawMessage, typed string) []completion {
	var whole, last, rest []completion
	for _, raw := range items {
		c := completion{raw: raw}
		switch {
		case json.Unmarshal(raw, &c.CompletionItem) != nil:
		case strings.HasPrefix(c.Label, typed):
			whole = append(whole, c)
		case strings.HasPrefix(c.Label, typed[strings.LastIndexByte(typed, '.')+1:]):
			last = append(last, c)
		default:
			rest = append(rest, c)
		}
	}
	return slices.Concat(whole, last, rest)
}
