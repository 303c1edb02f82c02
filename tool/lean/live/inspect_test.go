package live

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lode-agent/lode/tool/internal/tooltest"
)

func TestASnippetNeedsNoFile(t *testing.T) {
	p := warmProject(t)
	p.write("Demo/Lib.lean", "def lib := 4\n")
	run := func(text string) ProbeResult {
		return get(p.RunSnippet(t.Context(), Probe{Text: text, Keep: true}))(t)
	}
	kept := run("-- a remark\nimport Demo.Lib\ndef more := lib + 1\n#eval lib")
	same(t, summary(kept), "ok; 3:0 4")
	same(t, summary(get(p.RunWith(t.Context(), "", kept.Handle, Probe{Text: "example : more = 5 := rfl", Verify: true}))(t)), "ok; verified")
	p.write("Demo/Lib.lean", "def lib := 6\n")
	mentions(t, tooltest.Call(t, ProbeTool(p.Server), `{"text":"import Demo.Lib\n#eval lib"}`).Content, `"success":true`, `"text":"6"`)
	mentions(t, run("import Demo.Absent\n#eval 1"), "Success:false", "Absent")
}

func TestAxiomsProfileAndOutline(t *testing.T) {
	p := warmProject(t)
	path := p.write(scratch, `namespace Inspected
theorem owed : 1 = 1 := sorry
private theorem debtor (p : Prop) : -- a remark
    1 = 1 ∧ (p ∨ ¬p) := ⟨owed, Classical.em p⟩
open Nat in
theorem slow : True ∧ True := by
  constructor
  · sleep 1
    trivial
  · sleep 300
    sleep 1
    trivial
mutual
def even : Nat → Bool
  | _ => true
end
end Inspected
`)
	debtor := get(p.Axioms(t.Context(), "", "debtor"))(t)
	slices.Sort(debtor.Axioms)
	same(t, fmt.Sprint(debtor.Declaration, debtor.Axioms, debtor.Standard, debtor.Open), "Inspected.debtor[Classical.choice Quot.sound propext sorryAx] false [Inspected.owed]")
	mentions(t, p.lsp(`"axioms","path":"Demo/Scratch.lean","declaration":"Nat.add_comm"`), `"axioms":[],"standard":true`)
	_, err := p.Axioms(t.Context(), path, "absent")
	mentions(t, err, "Unknown constant")

	profile := get(p.Profile(t.Context(), "", "Inspected.slow"))(t)
	if i := slices.IndexFunc(profile.Lines, func(l LineCost) bool { return l.Line == 9 }); i < 0 || profile.Lines[i].Milliseconds < 299 || profile.Lines[i].Text != "· sleep 300" {
		t.Errorf("got %+v", profile)
	}

	var got []string
	for _, s := range get(p.DocumentSymbols(t.Context(), path, 0))(t).Symbols[1:] {
		got = append(got, fmt.Sprint(s.Depth, " ", s.Declaration, ": ", s.Signature))
	}
	same(t, got, []string{
		"1 Inspected.owed: theorem owed : 1 = 1", "1 Inspected.debtor: theorem debtor (p : Prop) : 1 = 1 ∧ (p ∨ ¬p)",
		"1 Inspected.slow: theorem slow : True ∧ True", "1 Inspected.even: def even : Nat → Bool",
	})
}

func TestLongGoalsKeepTheirTargetAndGrindItsDetails(t *testing.T) {
	p := warmProject(t)
	var hypotheses strings.Builder
	for i := range 250 {
		fmt.Fprintf(&hypotheses, " (a_hypothesis_with_a_name_that_is_really_long_%d : P %[1]d)", i)
	}
	path := p.write(scratch, "theorem wide (P : Nat → Prop)"+hypotheses.String()+" : P 999 := by\n  skip\n"+
		"theorem ground (a b : Nat) (h : a < b) : a = b := by grind\n")
	goal := get(p.Goals(t.Context(), At{Path: path, Declaration: "wide"}, ""))(t).Goals[0]
	mentions(t, goal, "Target:P 999", "lines are left out …]\n", "Truncated:true")
	mentions(t, get(p.Todo(t.Context(), Span{Path: path, Declaration: "wide"}, TodoOptions{}))(t).Items[0].Goals, "Target:P 999")

	probe := func(more string) string {
		return tooltest.Call(t, ProbeTool(p.Server), `{"path":"Demo/Scratch.lean","declaration":"ground","text":"grind"`+more+`}`).Content
	}
	const diagnostics = `"diagnostics","path":"Demo/Scratch.lean"`
	for answer, full := range map[string]bool{p.lsp(diagnostics): false, probe(""): false, p.lsp(diagnostics + `,"details":true`): true, probe(`,"details":true`): true} {
		mentions(t, answer, "⊢ False")
		same(t, []bool{strings.Contains(answer, "[facts]"), strings.Contains(answer, "with details")}, []bool{full, !full})
	}
}

const printingChild = `#eval do (← IO.Process.spawn { cmd := "sh", args := #["-c", "echo noise"] }).wait` + "\n"

func TestAChildProcessStaysOutOfTheProtocol(t *testing.T) {
	p := warmProject(t)
	path := p.write(scratch, printingChild)
	same(t, p.verdict(path), "0:0 information 0")
	same(t, summary(p.byShadow(spot(path, 0, 0), Probe{Text: printingChild})), "ok; 0:0 0")
}

// The workflow runs this on other versions of Lean, where only the features on stable interfaces must work.
func TestFeatures(t *testing.T) {
	t.Parallel()
	p := warmProject(t)
	tested := strings.Contains(p.lake("--version"), "Lean version 4.33.")
	for _, f := range get(p.Features(t.Context()))(t) {
		if t.Logf("%+v", f); !f.Works && (tested || slices.Contains([]string{"diagnostics", "goals", "probes", "axioms"}, f.Name)) {
			t.Errorf("%s does not work", f.Name)
		}
	}
}
