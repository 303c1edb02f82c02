package live

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/lode-agent/lode/tool"
)

const maxToolResult = 50_000

type lspArgs struct {
	Operation   string `json:"operation" validate:"oneof=diagnostics hover definition completion goals references signature_help document_symbols workspace_symbols todo code_actions"`
	Path        string `json:"path,omitempty" jsonschema_description:"A .lean file, relative to the project directory. Not for workspace_symbols."`
	Line        *int   `json:"line,omitempty" validate:"min=0,max=1048576" jsonschema_description:"Counted from 0, so one less than read shows. Not for diagnostics, todo or the symbols."`
	Character   *int   `json:"character,omitempty" validate:"min=0,max=1048576" jsonschema_description:"Counted from 0, in UTF-16 units: a letter such as 𝓧 counts twice. Goes with line."`
	Declaration string `json:"declaration,omitempty" validate:"max=1024" jsonschema_description:"The name of a theorem or definition, in place of path, line and character. For goals, todo, hover and references."`
	Sorry       int    `json:"sorry,omitempty" validate:"min=1" jsonschema_description:"For goals: which sorry of the declaration, from 1. The first by default."`
	Query       string `json:"query,omitempty" validate:"max=256" jsonschema_description:"Part of a name. For workspace_symbols only."`
}

// Validate checks that the arguments are exactly those of the operation.
func (a lspArgs) Validate() error {
	search, positional := a.Operation == "workspace_symbols", lspOperations[a.Operation].positional
	named := a.Declaration != ""
	switch {
	case named && !positional && a.Operation != "todo":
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
		"completion, signature_help, code_actions (edits that Lean proposes). By name: workspace_symbols. " +
		"All positions, given or returned, count from 0."
	return tool.New("lsp", description, func(ctx context.Context, in lspArgs) (tool.Result, error) {
		return s.answer("lsp", in.Path, func() (any, error) { return s.query(ctx, in) }), nil
	}).Strict().With(tool.RunsCode)
}

func (s *Server) query(ctx context.Context, in lspArgs) (any, error) {
	address := Address{Declaration: in.Declaration, Sorry: in.Sorry, Path: in.Path, Line: in.Line, Character: in.Character}
	q := lspQuery{Server: s, at: address.At(), name: in.Query}
	var err error
	if q.at.Path, err = s.pathOf(ctx, q.at); err != nil {
		return nil, err
	}
	result, err := lspOperations[in.Operation].answer(q, ctx)
	return struct {
		Operation        string `json:"operation"`
		Path             string `json:"path,omitempty"`
		PositionEncoding string `json:"positionEncoding"`
		Result           any    `json:"result"`
	}{in.Operation, q.at.Path, "utf-16", result}, err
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
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false) // Lean is full of < and >
	err = encoder.Encode(result)
	content := bytes.TrimSpace(out.Bytes())
	if len(content) > maxToolResult {
		return nil, errors.New("result byte budget exceeded")
	}
	return content, err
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
