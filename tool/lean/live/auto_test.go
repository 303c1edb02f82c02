package live

import (
	"slices"
	"strings"
	"testing"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
)

const autoGoals = `def total : Nat → Nat
  | 0 => 0
  | n + 1 => total n + (n + 1)
theorem byInduction (n : Nat) : 2 * total n = n * (n + 1) := by sorry
theorem asTerm (n : Nat) : n ≤ total n := sorry
theorem inTerm (a b : Nat) (h : a < b) : a ≠ b ∧ True := ⟨sorry, trivial⟩
theorem eachCase (n : Nat) : total n = 0 → n = 0 := by
  cases n <;> sorry
theorem firstOfTwo (xs : List α) : xs.reverse.length = xs.length ∧ True := by
  constructor
  sorry
  trivial
def absent (a : Array Nat) (i : Nat) : Bool := if i < a.size then (if a[i]! = 0 then false else absent a (i + 1)) else true
theorem byInvariant (a : Array Nat) : absent a 0 = true → ∀ k, k < a.size → a[k]! ≠ 0 := by sorry
def backwards : List α → List α
  | [] => []
  | x :: xs => backwards xs ++ [x]
theorem byImport (a b c : Nat) (h : a.Coprime b) : a ∣ c * b → a ∣ c := sorry
opaque odd : { n : Nat // n % 2 = 1 } := ⟨1, rfl⟩
private theorem odd_ne (n : Nat) : odd.val ≠ 2 * n := by have := odd.property; omega
theorem byPrivate (k : Nat) : odd.val ≠ 2 * (k * k) := sorry
theorem byLemma (xs : List α) : backwards (backwards xs) = xs := by sorry
`

func TestAutoScriptsTakeThePlaceOfTheirSorries(t *testing.T) {
	t.Parallel()
	p := warmProject(t)
	source := text("variable {α : Type}\n" + autoGoals)
	path := p.write("Demo/AutoProved.lean", string(source))
	filled := source
	for _, d := range slices.Backward(source.declarations()) {
		if len(d.sorries) == 0 {
			continue
		}
		result := get(p.Auto(t.Context(), AutoRequest{At: At{Path: path, Declaration: d.name}, Limit: patient, Hints: []string{"no_such_lemma", "] sorry"}}))(t)
		if result.Outcome != AutoProved {
			t.Errorf("%s: %+v", d.name, result)
		}
		filled = filled[:get(source.offset(result.Range.Start))(t)] + text(result.Script) + filled[get(source.offset(result.Range.End))(t):]
	}
	if got := p.verdict(p.write(path, string(filled))); got != "" {
		t.Errorf("%s\nin:\n%s", got, filled)
	}
}

func TestAutoRefutesOrSaysWhatIsLeft(t *testing.T) {
	t.Parallel()
	p := warmProject(t)
	path := p.write("Demo/AutoOpen.lean", `inductive Tree | leaf | node (left right : Tree)
def Tree.size : Tree → Nat
  | .leaf => 0
  | .node l r => l.size + r.size + 1
opaque hidden : Nat → Prop
@[simp] theorem assumed (n : Nat) : hidden n := sorry
theorem number (n : Nat) (h : 2 < n) : n * n ≠ 9 := by sorry
theorem tree (t : Tree) : t.size = 0 := by sorry
theorem index (a : Array Nat) (i : Nat) : a[i]! = 0 := by sorry
theorem closed : 1 = 2 := sorry
theorem circular (n : Nat) : n = n ∧ hidden n := by sorry
def data : Nat := sorry
`)
	auto := func(name string) (AutoResult, error) {
		return p.Auto(t.Context(), AutoRequest{At: At{Path: path, Declaration: name}, Limit: patient})
	}
	for name, want := range map[string]string{
		"number": "n = 3", "tree": "t = Tree.leaf.node Tree.leaf", "index": "a = #[1], i = 0", "closed": "the goal has no variables, and is false",
	} {
		result := get(auto(name))(t)
		same(t, [2]string{string(result.Outcome), result.Counterexample}, [2]string{"refuted", want})
	}
	open := get(auto("circular"))(t)
	same(t, open.Outcome, AutoOpen)
	same(t, open.Partial, "\n  refine ⟨?_, ?_⟩\n  · rfl\n  · sorry")
	same(t, open.Subgoals, []string{"n : Nat\n⊢ hidden n"})

	_, err := auto("data")
	mentions(t, err, "not a proposition")
	_, err = p.Auto(t.Context(), AutoRequest{At: spot(path, 0, 0)})
	mentions(t, err, "no goal here")
}

func TestAutoWithoutThePluginTriesStandardTactics(t *testing.T) {
	t.Parallel()
	sandboxtest.Need(t, "lake")
	p := newProject(t, sandboxtest.Runner(t), Options{})
	path := p.write("A.lean", "theorem a (n : Nat) : n < n + 1 := sorry\n")
	same(t, get(p.Auto(t.Context(), AutoRequest{At: At{Path: path, Declaration: "a"}, Limit: patient}))(t).Script, "by omega")
}

func TestScriptsAreLaidOutForTheirPlace(t *testing.T) {
	for _, c := range []struct{ before, tactics, after, want string }{
		{"by\n  · ", "a\nb", " -- c", "by\n  · a\n    b -- c"},
		{"theorem t : p := by ", "a b", "", "theorem t : p := by a b"},
		{"theorem t : p := by ", "a\nb", "\nend", "theorem t : p := by\n  a\n  b\nend"},
		{"  · have h : p := ", "a\nb", "\n    c", "  · have h : p := by\n      a\n      b\n    c"},
		{"{ x := ", "a", "\n  y := 1 }", "{ x := (by a)\n  y := 1 }"},
		{"⟨", "a", ", x⟩", "⟨by a, x⟩"},
		{"⟨", "a b", ", x⟩", "⟨(by a b), x⟩"},
		{"  | 0 => ", "a", "\n  | 1 => x", "  | 0 => by a\n  | 1 => x"},
		{"f ", "a\nb", " x", "f (by a\n      b) x"},
		{"by c <;> ", "a\nb", "", "by c <;> (a\n          b)"},
		{"by c; ", "a", "; d", "by c; a; d"},
	} {
		file := text(c.before + "sorry" + c.after)
		at, script := gap{file, len(c.before), len(c.before) + len("sorry"), !strings.Contains(c.before, "by")}.fill(c.tactics)
		same(t, string(file[:get(file.offset(at.Start))(t)])+script+c.after, c.want)
	}
}
