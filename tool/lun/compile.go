package lun

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lode-agent/lode/lunclient"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/tool/lean"
)

//go:embed LodeCheck.lean
var checkerSource []byte

var (
	leanString  = strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	syntaxError = regexp.MustCompile(`^not one Lean term: text:(\d+):(\d+): `)
	unknownName = regexp.MustCompile(`(?i)unknown (identifier|constant)`)
)

// A finding is one line from LodeCheck.lean: a diagnostic, a function's effects or a graph's nodes.
type finding struct {
	lunclient.Diagnostic
	Effects []string
	Nodes   []node
}

// A node is an input if Args is nil.
type node struct {
	Name string
	Args []int
}

func fromLake(d lean.Diagnostic) lunclient.Diagnostic {
	return lunclient.Diagnostic{Scope: "project", Severity: string(d.Severity), Message: d.Message, File: d.File, Line: d.Line, Column: d.Column}
}

func (c *checker) compile(ctx context.Context, m *lunclient.Manifest, opts lean.Options) error {
	lake, err := lean.Lake(ctx, c.ws)
	if err != nil {
		return err
	}
	built, complete, err := c.buildModules(ctx, lake, m, opts)
	if err != nil || len(built) == 0 {
		return err
	}
	findings, err := c.elaborate(ctx, lake, m, built)
	if err != nil {
		return err
	}
	for _, f := range findings {
		switch {
		case f.Severity == "" && f.Scope == "function":
			c.checkEffects(f.Name, f.Effects)
		case f.Severity == "":
			if i := slices.IndexFunc(m.Graphs, func(g lunclient.Graph) bool { return g.Name == f.Name }); i >= 0 {
				c.checkWiring(m.Graphs[i], f.Nodes)
			}
		case f.Scope == "graph" && !complete && unknownName.MatchString(f.Message):
			c.about("warning", f.Scope, f.Name, "it cannot be checked in full until every module builds")
		default:
			c.found = append(c.found, located(f.Diagnostic))
		}
	}
	return nil
}

// located moves a syntax error's position out of its text.
func located(d lunclient.Diagnostic) lunclient.Diagnostic {
	if at := syntaxError.FindStringSubmatch(d.Message); at != nil {
		d.Line, _ = strconv.Atoi(at[1])
		d.Column, _ = strconv.Atoi(at[2])
		d.Message = "not one Lean term: " + strings.TrimSpace(d.Message[len(at[0]):])
	}
	return d
}

// buildModules builds what lun would, which the default targets may not reach.
func (c *checker) buildModules(ctx context.Context, lake sandbox.Command, m *lunclient.Manifest, opts lean.Options) (built []string, complete bool, err error) {
	var modules, targets []string
	for _, f := range m.Functions {
		if !slices.Contains(modules, f.Module) {
			modules, targets = append(modules, f.Module), append(targets, "+"+f.Module)
		}
	}
	opts.Changed = nil
	report, err := lean.Build(ctx, c.ws, opts, targets...)
	if err != nil || report.Outcome == lean.Succeeded {
		return modules, true, err
	}
	for _, d := range report.Diagnostics {
		if d.Severity == lean.Error {
			c.found = append(c.found, fromLake(d))
		}
	}
	for i, module := range modules {
		// One unknown target stops Lake before it builds any, so each is asked for alone.
		lake.Args = []string{"lake", "build", targets[i]}
		if exit, err := c.ws.Box.Run(ctx, lake); err == nil && exit.Code == 0 {
			built = append(built, module)
		}
	}
	for _, f := range m.Functions {
		if !slices.Contains(built, f.Module) {
			c.about("error", "function", f.Name, "its module %s does not build, or is in no lean_lib", f.Module)
		}
	}
	return built, false, nil
}

// elaborate runs the checker. The manifest reaches Lean as one string literal,
// and each text in it is parsed as a term, so none can be a command.
func (c *checker) elaborate(ctx context.Context, lake sandbox.Command, m *lunclient.Manifest, modules []string) ([]finding, error) {
	manifest, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	var source strings.Builder
	for _, module := range modules {
		fmt.Fprintf(&source, "import «%s»\n", strings.ReplaceAll(module, ".", "».«"))
	}
	fmt.Fprintf(&source, "import LodeCheck\n#lode_check \"%s\"\n", leanString.Replace(string(manifest)))

	dir := fmt.Sprintf(".lake/lode/%.8x", sha256.Sum256(checkerSource))
	lake.Args = []string{"lake", "env", "lean", "--stdin"}
	lake.Env = append(slices.Clip(lake.Env), "LEAN_PATH="+filepath.Join(c.ws.ProjectDir(), dir))
	// The compiled checker is kept, but may be from another version of Lean.
	for kept := c.has(dir + "/LodeCheck.olean"); ; kept = false {
		if !kept {
			if err := c.install(ctx, lake, dir); err != nil {
				return nil, err
			}
		}
		out := sandbox.NewHead(8 << 20)
		lake.Stdin, lake.Stdout, lake.Stderr = strings.NewReader(source.String()), out, out
		if _, err := c.ws.Box.Run(ctx, lake); err != nil {
			return nil, err
		}
		if findings, done := readFindings(out.String()); done {
			return findings, nil
		}
		if !kept {
			return nil, fmt.Errorf("the checks did not finish: %s", cut(strings.TrimSpace(out.String()), 2000))
		}
	}
}

func (c *checker) install(ctx context.Context, lake sandbox.Command, dir string) error {
	if err := c.root.MkdirAll(c.path(dir), 0o755); err != nil {
		return err
	}
	out := sandbox.NewHead(2000)
	lake.Args = []string{"lake", "env", "lean", "--stdin", "-o", dir + "/LodeCheck.olean"}
	lake.Stdin, lake.Stdout, lake.Stderr = strings.NewReader(string(checkerSource)), out, out
	exit, err := c.ws.Box.Run(ctx, lake)
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("the checker does not compile with this project's Lean: %s", out)
	}
	return err
}

func readFindings(output string) (findings []finding, done bool) {
	for line := range strings.Lines(output) {
		var f finding
		if text, ok := strings.CutPrefix(line, "lode-check "); !ok || json.Unmarshal([]byte(text), &f) != nil {
			continue
		}
		if f.Scope == "done" {
			return findings, true
		}
		findings = append(findings, f)
	}
	return nil, false
}

func (c *checker) checkEffects(function string, effects []string) {
	for _, effect := range effects {
		if c.bounds != nil && !slices.Contains(c.bounds.Policy.Effects, effect) {
			c.about("warning", "function", function, "the caller does not grant %s, so a call that performs it is denied", effect)
		}
	}
}

func (c *checker) checkWiring(g lunclient.Graph, nodes []node) {
	inputs, applied := map[string]bool{}, map[string][][]string{}
	for i, n := range nodes {
		if n.Args == nil {
			if inputs[n.Name] {
				c.about("error", "graph", g.Name, "the input %s is declared twice", n.Name)
			}
			inputs[n.Name] = true
			continue
		}
		var arguments []string
		for _, id := range n.Args {
			if id >= 0 && id < i {
				arguments = append(arguments, nodes[id].Name)
			}
		}
		applied[n.Name] = append(applied[n.Name], arguments)
	}
	for _, name := range slices.Sorted(maps.Keys(g.InputTypes)) {
		if !inputs[name] {
			c.about("error", "graph", g.Name, "the input %s is pinned, but the program has no such input", name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(g.Dependencies)) {
		if uses := applied[name]; len(uses) != 1 || !slices.Equal(uses[0], g.Dependencies[name]) {
			c.about("error", "graph", g.Name, "%s is pinned to one application, to %v, but the program's applications of it are %v", name, g.Dependencies[name], uses)
		}
	}
}
