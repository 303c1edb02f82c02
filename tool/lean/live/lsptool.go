package live

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/lean/internal/brief"
)

const maxToolResult = 50_000

type lspArgs struct {
	Operation   string `json:"operation" validate:"oneof=diagnostics hover definition completion goals references signature_help document_symbols workspace_symbols todo code_actions axioms profile"`
	Path        string `json:"path,omitempty" jsonschema_description:"A .lean file, relative to the project directory. Not for workspace_symbols."`
	Line        *int   `json:"line,omitempty" validate:"min=0,max=1048576" jsonschema_description:"Counted from 0, so one less than read shows. Not for diagnostics, todo or the symbols."`
	Character   *int   `json:"character,omitempty" validate:"min=0,max=1048576" jsonschema_description:"Counted from 0, in UTF-16 units: a letter such as 𝓧 counts twice. Goes with line."`
	Declaration string `json:"declaration,omitempty" validate:"max=1024" jsonschema_description:"The name of a theorem or definition, in place of path, line and character. For goals, todo, hover, references, axioms and profile."`
	Sorry       int    `json:"sorry,omitempty" validate:"min=1" jsonschema_description:"For goals: which sorry of the declaration, from 1. The first by default."`
	Details     bool   `json:"details,omitempty" jsonschema_description:"For diagnostics: also show the long state that a failed grind prints."`
	Query       string `json:"query,omitempty" validate:"max=256" jsonschema_description:"Part of a name. For workspace_symbols only."`
}

// Validate checks that the arguments are exactly those of the operation.
func (a lspArgs) Validate() error {
	search, positional := a.Operation == "workspace_symbols", lspOperations[a.Operation].positional
	named, byName := a.Declaration != "", a.Operation == "axioms" || a.Operation == "profile"
	switch {
	case byName && !named:
		return fmt.Errorf("%s needs declaration", a.Operation)
	case named && !positional && !byName && a.Operation != "todo":
		return fmt.Errorf("%s takes no declaration", a.Operation)
	case named && (a.Line != nil || a.Character != nil):
		return errors.New("give either declaration, or line and character")
	case a.Sorry != 0 && (!named || a.Operation != "goals"):
		return errors.New("sorry is for goals, with declaration")
	case positional && !named && (a.Line == nil || a.Character == nil):
		return fmt.Errorf("%s needs line and character, or declaration", a.Operation)
	case !positional && (a.Line != nil || a.Character != nil):
		return fmt.Errorf("%s takes no line or character", a.Operation)
	case search && (a.Query == "" || a.Path != ""):
		return errors.New("workspace_symbols needs query, and takes no path")
	case !search && a.Query != "":
		return fmt.Errorf("%s takes no query", a.Operation)
	case !search && !plainPath(a.Path) && (!named || a.Path != ""):
		return errPathRule
	}
	return nil
}

var (
	errPathRule = errors.New(`path must name a .lean file from the project directory, in at most 1024 bytes, ` +
		`with no empty, ".", "..", ".git" or ".lake" component and none of \ : % ? #`)
	oddPath = regexp.MustCompile(`[\x00-\x1f\x7f\\:%?#]|(^|/)(|\.|\.\.|\.git|\.lake)/|(^|/)\.lean$`)
)

func plainPath(path string) bool {
	return len(path) <= 1024 && strings.HasSuffix(path, ".lean") && !oddPath.MatchString(path)
}

// LSP returns the tool "lsp", which puts one query to s and answers in JSON.
// It is not marked read-only: checking a file builds its imports, and runs its code.
func LSP(s *Server) tool.Tool {
	const description = "Ask the running Lean server about a file as it is on disk; much faster than check. " +
		"For a whole file: diagnostics, document_symbols, and todo (each sorry, hole and unfinished proof, with its goals). " +
		"At a position or a declaration: goals (before a tactic at its first character, after it elsewhere), hover, definition, references, " +
		"completion, signature_help, code_actions (edits that Lean proposes). " +
		"For a declaration: axioms, and profile (where its check spends the time). By part of a name: workspace_symbols. " +
		"All positions, given or returned, count from 0."
	return tool.New("lsp", description, func(ctx context.Context, in lspArgs) (tool.Result, error) {
		return s.answer("lsp", in.Path, func() (any, error) { return s.query(ctx, in) }), nil
	}).Strict().With(tool.RunsCode | tool.ReportsWrites)
}

func (s *Server) query(ctx context.Context, in lspArgs) (any, error) {
	address := Address{Declaration: in.Declaration, Sorry: in.Sorry, Path: in.Path, Line: in.Line, Character: in.Character}
	q := lspQuery{Server: s, at: address.At(), name: in.Query, details: in.Details}
	var err error
	if q.at.Path, err = s.pathOf(ctx, q.at); err != nil {
		return nil, err
	}
	result, err := lspOperations[in.Operation].answer(q, ctx)
	answer := lspAnswer{Operation: in.Operation, Path: q.at.Path, PositionEncoding: "utf-16", Result: result}
	if list, ok := result.(diagnosticList); ok {
		answer.Result = list.entries
		if list.long {
			answer.Counts = &list.counts
		}
	}
	if found, ok := result.(places); ok && in.Operation == "definition" && found.Omitted > 0 {
		answer.Note = "It is defined in the toolchain or a fetched package. Give its name to lean_search, with source: true, for its signature, place and text."
	}
	return answer, err
}

type lspAnswer struct {
	Operation        string  `json:"operation"`
	Path             string  `json:"path,omitempty"`
	PositionEncoding string  `json:"positionEncoding"`
	Result           any     `json:"result"`
	Counts           *Counts `json:"counts,omitempty"` // of diagnostics that may not all be listed
	Note             string  `json:"note,omitempty"`
}

// answer does the work of a tool on a path, which may be empty, and puts its outcome in JSON.
func (s *Server) answer(name, path string, work func() (any, error)) tool.Result {
	content, err := s.encode(path, work)
	switch {
	case errors.Is(err, context.Canceled):
		return tool.Errorf("%s: aborted", name)
	case err != nil:
		return tool.Errorf("%s: %s", name, s.unroot(err.Error()))
	}
	return tool.Result{Content: string(content), Structured: content}
}

func (s *Server) encode(path string, work func() (any, error)) ([]byte, error) {
	if path != "" {
		file, err := s.resolve(path)
		if err != nil {
			return nil, err
		}
		if path, _ := s.inRoot(file); !plainPath(path) {
			return nil, fmt.Errorf("with links resolved, %w", errPathRule)
		}
	}
	result, err := work()
	if err != nil {
		return nil, err
	}
	return brief.JSON(result, maxToolResult)
}

// unroot makes the paths in a text relative, so that it does not show where the workspace is.
func (s *Server) unroot(text string) string {
	for _, dir := range []string{s.ws.ProjectDir(), s.ws.Root} {
		if len(dir) > 1 {
			text = strings.NewReplacer(fileURI(dir)+"/", "", dir+"/", "", dir, ".").Replace(text)
		}
	}
	return text
}
