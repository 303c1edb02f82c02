package lean

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/lode-agent/lode/policy/sandbox"
)

//go:embed verify_audit.lean
var auditSource string

// A gap is one thing that a declaration takes on trust.
type gap struct {
	Kind string // "sorry", "axiom" or "native"
	Name string // of the declaration
	// Statement is a hash of its type, so that an old sorry cannot prove something new.
	Statement string
}

func (g gap) String() string {
	switch g.Kind {
	case "sorry":
		return fmt.Sprintf("%s uses a sorry that was not there before. Prove it.", g.Name)
	case "axiom":
		return fmt.Sprintf("%s is a new axiom. Prove it as a theorem, or remove it.", g.Name)
	default:
		return fmt.Sprintf("%s trusts compiled code, as native_decide does, which adds an axiom. Use decide, or another proof.", g.Name)
	}
}

var gapWord = regexp.MustCompile(`\b(sorry|admit|axiom|native_decide|bv_decide)\b`)

// writtenIn reports whether the declaration stands in old as it does in text.
// It is the evidence that is left when the old file does not compile.
func (g gap) writtenIn(text, old string) (found bool) {
	name := g.Name[strings.LastIndex(g.Name, ".")+1:]
	for command := range commands(text) {
		if declares(command, name) && gapWord.MatchString(command) {
			if found = strings.Contains(old, strings.TrimSpace(command)); !found {
				return false
			}
		}
	}
	return found
}

var commandText = regexp.MustCompile(`.*\n?(?:[ \t|].*\n?|\r?\n)*`)

// commands cuts a file where a line starts in the first column.
func commands(text string) iter.Seq[string] {
	return slices.Values(commandText.FindAllString(text, -1))
}

func commandAt(text string, line int) string {
	for command := range commands(text) {
		if line -= strings.Count(command, "\n"); line <= 0 || !strings.HasSuffix(command, "\n") {
			return strings.TrimSpace(command)
		}
	}
	return ""
}

// declares reports whether the word comes before a command's binders and type.
func declares(command, word string) bool {
	head, _, _ := strings.Cut(command, ":")
	return slices.Contains(strings.FieldsFunc(head, func(r rune) bool { return strings.ContainsRune(" \t\r\n.({[", r) }), word)
}

// audit fills in what the compiled files take on trust. The auditor starts
// outside Lake's environment, where a project's module could pose as Lean's.
func (c *freshCopy) audit(ctx context.Context, files map[string]*leanFile) error {
	compiled := slices.DeleteFunc(slices.Collect(maps.Values(files)), func(f *leanFile) bool { return f.olean == "" })
	if len(compiled) == 0 {
		return nil
	}
	searchPath, err := c.output(ctx, "", "lake", "env", "printenv", "LEAN_PATH")
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(compiled, 200) {
		args := []string{"lean", "--stdin", "--run", "audit.lean", strings.TrimSpace(searchPath)}
		for _, file := range batch {
			args = append(args, file.olean)
		}
		out, err := c.output(ctx, auditSource, args...)
		if err != nil {
			return err
		}
		lines := json.NewDecoder(strings.NewReader(out[max(0, strings.Index(out, `{"`)):])) // after any deprecation warnings
		for _, file := range batch {
			if err := lines.Decode(file); err != nil {
				return fmt.Errorf("read the audit of %s: %w", file.olean, err)
			}
			slices.SortFunc(file.Gaps, func(a, b gap) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind)) })
		}
	}
	return nil
}

func (c *freshCopy) output(ctx context.Context, stdin string, args ...string) (string, error) {
	stdout, stderr := sandbox.NewHead(16<<20), sandbox.NewTail(2<<10)
	exit, err := c.ws.Box.Run(ctx, sandbox.Command{
		Args: args, Dir: c.ws.ProjectDir(), Env: c.lean.env, Stdin: strings.NewReader(stdin), Stdout: stdout, Stderr: stderr,
	})
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("audit the fresh copy: %s ended with status %d: %s%.2000s", args[0], exit.Code, stderr, stdout)
	}
	return stdout.String(), err
}
