package prove

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/provider/scripted"
	"github.com/lode-agent/lode/tool/lean/live"
)

// answering is a double of the search. It has a script for some declarations, or "false" to refute one.
func answering(scripts map[string]string) func(*live.Server, context.Context, live.AutoRequest) (live.AutoResult, error) {
	return func(_ *live.Server, _ context.Context, req live.AutoRequest) (live.AutoResult, error) {
		content, err := os.ReadFile(req.Path)
		offset, _ := live.OffsetOf(string(content), req.Position)
		for _, d := range live.Declarations(string(content)) {
			switch script := scripts[d.Name]; {
			case offset < d.Start || offset >= d.End || script == "":
			case script == "false":
				return live.AutoResult{Outcome: live.AutoRefuted, Counterexample: "n = 0"}, err
			default:
				return live.AutoResult{Outcome: live.AutoProved, Script: script, Range: live.Range{Start: req.Position}}, err
			}
		}
		return live.AutoResult{Outcome: live.AutoOpen}, err
	}
}

func outcomes(r *Report) (lines []string) {
	for _, g := range r.Goals {
		lines = append(lines, fmt.Sprintf("%s:%d %s %s: %s%s", g.File, g.Line, g.Name, g.Status, g.By, g.Reason))
	}
	return lines
}

func TestOnLean(t *testing.T) {
	sandboxtest.Need(t, "lake")
	// A file in the place of the plugins spares their compilation.
	base := Options{StateDir: lay(t, map[string]string{"lean/plugins": ""}), Sandbox: sandboxtest.Runner(t), grace: time.Hour}

	t.Run("automation, then the model", func(t *testing.T) {
		const source = `def size : Nat := sorry
theorem wrong (n : Nat) : 0 < n := by sorry
theorem hard (n : Nat) : n ≤ n * n := by
  sorry
theorem leans : 3 ≤ 3 * 3 := sorry
open Nat in
example : succ 0 = 1 := sorry
def halve (n : Nat) : Nat := if n = 0 then 0 else halve (n / 2)
decreasing_by sorry
theorem broken : nonsense 1 := sorry`
		const help = "theorem help (n : Nat) : n ≤ n * n := Nat.le_mul_self n\n"
		const restates = "variable (h : False)\n" // the example, of which the judge knows nothing
		raw := func(text string) string { return bom + strings.ReplaceAll(text, "\n", "\r\n") }
		files := map[string]string{
			"lakefile.toml": "name = \"A\"\ndefaultTargets = [\"A\"]\n[[lean_lib]]\nname = \"A\"\n", "A.lean": raw(source), ".git/index": "untouched",
		}
		edit := func(old, next string) scripted.Reply {
			return scripted.Use("edit", map[string]string{"path": "A.lean", "old": old, "new": next})
		}
		opts, stop := base, scripted.Say("Done.")
		opts.Dir, opts.Attempts = lay(t, files), 1
		opts.auto = answering(map[string]string{"size": "1", "wrong": "false", "leans": "hard 3", "": "rfl", "halve": "omega"})
		opts.Model = scripted.New(
			edit("n ≤ n * n := by\n  sorry", "True := by\n  trivial"), stop,
			edit("theorem hard (n : Nat) : True := by\n  trivial", restates+help+"theorem hard (n : Nat) : n ≤ n * n := by\n  exact help n"), stop,
			edit(restates, ""), stop,
		)
		var asked []string
		opts.Progress = func(s Step) {
			if s.Kind == Asking {
				asked = append(asked, s.Goal.Name)
			}
		}
		report, err := Run(t.Context(), opts)
		must(t, err)
		got := outcomes(report)
		got[6], _, _ = strings.Cut(got[6], "error: ")
		if diff := cmp.Diff([]string{
			"A.lean:1 size open: a sorry in it stands for a value, and not for a proof",
			"A.lean:2 wrong refuted: what the sorry on line 2 stands for is false",
			"A.lean:4 hard proved: model",
			"A.lean:6 leans proved: automation",
			"A.lean:8 example proved: automation",
			"A.lean:9 halve proved: automation",
			"A.lean:11 broken open: it has an ",
			"hard",
		}, append(got, asked...)); diff != "" {
			t.Error(diff)
		}
		want := maps.Clone(files)
		want["A.lean"] = raw(strings.NewReplacer(
			"theorem hard", help+"theorem hard", "  sorry", "  exact help n", "3 := sorry", "3 := hard 3",
			"= 1 := sorry", "= 1 := rfl", "_by sorry", "_by omega",
		).Replace(source))
		if diff := cmp.Diff(want, contents(t, opts.Dir)); diff != "" {
			t.Error(diff)
		}
	})

	t.Run("an interruption keeps what was found", func(t *testing.T) {
		const source = "theorem a : True := sorry\ntheorem b : True := sorry\n"
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		opts := base
		opts.Dir, opts.auto = lay(t, map[string]string{"a b.lean": source}), answering(map[string]string{"a": "trivial"})
		opts.Progress = func(s Step) {
			if s.Kind == Searching && s.Goal.Name == "b" {
				interrupt()
			}
		}
		report, err := Run(ctx, opts)
		if !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		if diff := cmp.Diff([]string{"a b.lean:1 a proved: automation", "a b.lean:2 b open: the search was interrupted"}, outcomes(report)); diff != "" {
			t.Error(diff)
		}
		if diff := cmp.Diff(map[string]string{"a b.lean": strings.Replace(source, "sorry", "trivial", 1)}, contents(t, opts.Dir)); diff != "" {
			t.Error(diff)
		}
	})
}
