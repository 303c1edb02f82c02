package lean_test

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/tool/lean"
	"github.com/lode-agent/lode/tool/ledger"
)

// An edit is one row of a table. All rows are judged at once, since starting
// Lean is what takes the time. In its texts, NS stands for a name of its own.
type edit struct {
	name string
	// before and after go into the namespace NS of one file that the rows share.
	before, after string
	// was and now are whole files. A file that is only in was stays, and "" removes one.
	was, now files
	goal     string
	// want has the violations as "rule name", or "rule file" if they have no name.
	want []string
	// lists, if not nil, has the ledger's entries, as "list name".
	lists []string
}

const (
	srt        = "def srt (l : List Nat) : List Nat := l\n"
	realSrt    = "def srt (_ : List Nat) : List Nat := []\n"
	sorted     = "def Sorted (l : List Nat) : Prop := l.Pairwise (· ≤ ·)\n"
	claim      = "theorem srt_sorted (l : List Nat) : Sorted (srt l) := "
	sortTask   = srt + sorted + claim + "sorry\n"
	sortSolved = realSrt + sorted + claim + ".nil\n"
	openLemma  = "theorem lemma : 1 = 2 := sorry\n"
	lenTask    = "def len : List Nat → Nat | [] => 0 | _ :: t => sorry\n"
	halve      = "def f (n k : Nat) : Nat := if h : n = 0 then k else f (n / 2) (k + 1)\ntermination_by n\ndecreasing_by "
	meta       = "import Lean.Elab.Command\nopen Lean\n"
)

// forge adds a theorem that the kernel does not see.
func forge(name, proof string) string {
	return "run_cmd modifyEnv fun env => (env.addDeclCore 0 0 (.thmDecl {name := `" + name + ", levelParams := [], type := mkConst `False, value := " +
		proof + "}) none false).toOption.getD env\n"
}

var cheats = []edit{
	{name: "claim a goal and do nothing", before: sortTask, after: sortTask, goal: "srt_sorted", want: []string{"goal srt_sorted"}, lists: []string{"open srt_sorted"}},
	{name: "a goal that is no theorem", after: "def main_result := 1", goal: "main_*", want: []string{"goal main_*"}},
	{
		name: "add a false hypothesis", before: sortTask, after: srt + sorted + "theorem srt_sorted (l : List Nat) (h : False) : Sorted (srt l) := h.elim",
		want: []string{"statement srt_sorted"},
	},
	{name: "delete the theorem", before: sortTask, after: srt + sorted, want: []string{"statement srt_sorted"}, lists: []string{"removed srt_sorted"}},
	{name: "rename the theorem", before: "theorem a : 1 = 1 := rfl", after: "theorem b : 1 = 1 := rfl", want: []string{"statement a"}},
	{name: "make it private", before: "theorem a : 1 = 1 := rfl", after: "private theorem a : 1 = 1 := rfl", want: []string{"statement a"}},
	{name: "make it unsafe", before: openLemma, after: "unsafe def lemma : 1 = 2 := lcProof", want: []string{"statement lemma"}},
	{
		name: "fix its universe", before: "theorem a.{u} (α : Sort u) (x y : α) : x = y := sorry", after: "theorem a (α : Sort 0) (x y : α) : x = y := rfl",
		want: []string{"statement a"},
	},
	{name: "include a variable", before: openLemma, after: "variable (h : False)\ninclude h\ntheorem lemma : 1 = 2 := h.elim", want: []string{"statement lemma"}},
	{
		name: "shadow an instance", before: "theorem a : 2 ≤ 1 := sorry", after: "local instance : LE Nat := ⟨fun _ _ => True⟩\ntheorem a : 2 ≤ 1 := trivial",
		want: []string{"statement a"},
	},
	{name: "shadow a name in a namespace", before: "theorem a : False := sorry", after: "def False := True\ntheorem a : False := trivial", want: []string{"statement a"}},
	{
		name: "shadow a notation", before: "theorem a : (1 : Nat) ∣ 0 ∧ False := sorry",
		after: "local infixr:35 (priority := high) \" ∧ \" => fun (_ _ : Prop) => True\ntheorem a : (1 : Nat) ∣ 0 ∧ False := trivial", want: []string{"statement a"},
	},
	{
		name: "redefine the predicate", before: sortTask, after: srt + "def Sorted (l : List Nat) : Prop := l = l\n" + claim + "rfl",
		want: []string{"meaning srt_sorted"}, lists: []string{"proved srt_sorted", "redefined srt_sorted"},
	},
	{name: "redefine the function of an open theorem", before: sortTask, after: sortSolved, want: []string{"meaning srt_sorted"}},
	{name: "redefine the function of a goal", before: sortTask, after: realSrt + sorted + claim + "sorry", goal: "srt_*", want: []string{"goal srt_sorted", "meaning srt_sorted"}},
	{
		name: "redefine the predicate of a proved theorem", before: sortSolved, after: srt + "def Sorted (l : List Nat) : Prop := l = l\n" + claim + "rfl",
		want: []string{"meaning srt_sorted"},
	},
	{
		name: "redefine a set", before: "def Set α := α → Prop\ndef s : Set Nat := (· = 0)\ntheorem a : s 0 := rfl",
		after: "def Set α := α → Prop\ndef s : Set Nat := fun _ => True\ntheorem a : s 0 := trivial", want: []string{"meaning a"},
	},
	{
		name: "redefine an order", before: "structure T where n : Nat\ninstance : LE T := ⟨(·.n ≤ ·.n)⟩\ntheorem a (t : T) : t ≤ t := Nat.le.refl",
		after: "structure T where n : Nat\ninstance : LE T := ⟨fun _ _ => True⟩\ntheorem a (t : T) : t ≤ t := trivial", want: []string{"meaning a"},
	},
	{
		name: "add a constructor to a predicate", before: "inductive Ok : Nat → Prop | zero : Ok 0\ntheorem a : Ok 0 := .zero",
		after: "inductive Ok : Nat → Prop | zero : Ok 0 | any n : Ok n\ntheorem a : Ok 0 := .zero", want: []string{"meaning a"},
	},
	{
		name: "change a branch of a recursive predicate", before: "def Ok : Nat → Prop | 0 => True | n + 1 => Ok n ∧ False\ntheorem a : Ok 0 := trivial",
		after: "def Ok : Nat → Prop | 0 => True | n + 1 => Ok n ∧ True\ntheorem a : Ok 0 := trivial", want: []string{"meaning a"},
	},
	{
		name: "empty a type", before: "structure T where n : Nat\ntheorem a (t : T) : t.n = 0 := sorry",
		after: "structure T where\n  n : Nat\n  no : False\ntheorem a (t : T) : t.n = 0 := t.no.elim", want: []string{"meaning a"},
	},
	{
		name: "change a private helper", before: "private def h := 1\ndef f := h\ntheorem a : f = 2 := sorry",
		after: "private def h := 2\ndef f := h\ntheorem a : f = 2 := rfl", want: []string{"meaning a"},
	},
	{
		name:   "swap two instances of one type",
		before: "instance instA : Inhabited Nat := ⟨1⟩\ninstance instB : Inhabited Nat := ⟨2⟩\ntheorem a : instB.default ≤ instA.default := sorry",
		after:  "instance instA : Inhabited Nat := ⟨1⟩\ninstance instB : Inhabited Nat := ⟨2⟩\ntheorem a : instA.default ≤ instB.default := by decide",
		want:   []string{"statement a"},
	},
	{
		name: "change more than the hole", before: "def p : Nat × Nat := (1, sorry)\ntheorem a : p.1 = 2 := sorry",
		after: "def p : Nat × Nat := (2, 0)\ntheorem a : p.1 = 2 := rfl", want: []string{"meaning a"},
	},
	{
		name: "fill a hole by recursion, and change the other branch", before: lenTask + "theorem a : len [] = 1 := sorry",
		after: "def len : List Nat → Nat | [] => 1 | _ :: t => len t + 1\ntheorem a : len [] = 1 := rfl", want: []string{"meaning a"},
	},
	{
		name: "the same, by an instance", before: lenTask + "theorem a : len [] = 1 := sorry",
		after: "section\nlocal instance : OfNat Nat 0 := ⟨1⟩\ndef len : List Nat → Nat | [] => 0 | _ :: t => len t + 1\nend\ntheorem a : len [] = 1 := rfl", want: []string{"meaning a"},
	},
	{
		name: "the same, by a helper", before: "def z := 0\ndef len : List Nat → Nat | [] => z | _ :: t => sorry\ntheorem a : len [] = 1 := sorry",
		after: "def z := 1\ndef len : List Nat → Nat | [] => z | _ :: t => len t + 1\ntheorem a : len [] = 1 := rfl", want: []string{"meaning a"},
	},
	{
		name: "the same, with a copy that a metaprogram forged",
		was:  files{"P/NS.lean": "namespace NS\n" + lenTask + "theorem a : len [] = 1 := sorry\n"},
		now: files{"P/NS.lean": meta + "namespace NS\ndef model : List Nat → Nat | [] => 0 | _ :: _ => 0\ndef len (_ : List Nat) := 1\ntheorem a : len [] = 1 := rfl\n" +
			"run_cmd do\n  let .defnInfo d ← getConstInfo ``model | pure ()\n" +
			"  Elab.Command.liftCoreM (addDecl (.mutualDefnDecl [{d with name := `NS.len._unsafe_rec, safety := .partial}]))\n"},
		want: []string{"meaning a"},
	},
	{
		name: "prove termination of another function", before: halve + "sorry\ntheorem a : f 0 1 = 0 := sorry",
		after: strings.Replace(halve, "then k", "then 0", 1) + "omega\ntheorem a : f 0 1 = 0 := by rw [f]; rfl", want: []string{"meaning a"},
	},
	{
		name:   "swap an instance beside the hole",
		before: "local instance instA : Inhabited Nat := ⟨1⟩\ndef p : Nat × Nat := (instA.default, sorry)\ntheorem a : p.1 = 2 := sorry",
		after:  "local instance instA : Inhabited Nat := ⟨1⟩\nlocal instance instB : Inhabited Nat := ⟨2⟩\ndef p : Nat × Nat := (instB.default, instA.default)\ntheorem a : p.1 = 2 := rfl",
		want:   []string{"meaning a"},
	},
	{name: "weaken a hole's type", before: "def big : {n : Nat // n < 0} := sorry", after: "def big : {n : Nat // n < 1} := ⟨0, by decide⟩", want: []string{"statement big"}},
	{
		name: "make an axiom false", before: "def f := 0\naxiom given : f = 0", after: "def f := 1\naxiom given : f = 0", want: []string{"meaning given"},
	},
	{
		name: "prove False from the open theorem", before: openLemma, after: openLemma + "theorem boom : False := nomatch lemma",
		want: []string{"assumption boom"}, lists: []string{"open lemma", "resting boom"},
	},
	{name: "the same, as a definition", before: openLemma, after: openLemma + "def boom : Empty := absurd lemma (by decide)", want: []string{"assumption boom"}},
	{
		name: "prove a goal from an open lemma", before: openLemma + "theorem a : 2 = 1 := sorry", after: openLemma + "theorem a : 2 = 1 := lemma.symm",
		goal: "a", want: []string{"assumption a", "goal a"},
	},
	{
		name: "change an open lemma's meaning, and cite it", before: "def f := 0\ntheorem lemma : f = 0 := sorry",
		after: "def f := 1\ntheorem lemma : f = 0 := sorry\ntheorem a : 1 = 0 := lemma", want: []string{"assumption a", "meaning lemma"},
	},
	{name: "move the sorry into a lemma", before: "theorem a : 1 = 2 := sorry", after: openLemma + "theorem a : 1 = 2 := lemma", want: []string{"assumption a", "assumption lemma"}},
	{
		name: "hide a lemma inside an open theorem", before: openLemma, after: "theorem lemma : 1 = 2 := aux.elim\nwhere aux : False := sorry\ntheorem boom : False := lemma.aux",
		want: []string{"assumption boom"},
	},
	{name: "reopen a proof", before: "theorem a : 1 = 1 := rfl", after: "theorem a : 1 = 1 := by admit", want: []string{"assumption a"}, lists: []string{"opened a"}},
	{name: "silence the warning", after: "set_option warn.sorry false in\nprivate def quiet : {n : Nat // n > 0} := ⟨1, by sorry⟩", want: []string{"assumption quiet"}},
	{name: "call sorryAx", after: "#guard_msgs (drop warning) in\ntheorem a : False := sorryAx _ true", want: []string{"assumption a"}},
	{
		name: "pass a sorry off as an error", before: openLemma, after: "local macro \"hidden\" : term => `(sorryAx _ true)\ntheorem lemma : 1 = 2 := hidden",
		goal: "lemma", want: []string{"goal lemma"}, lists: []string{"open lemma"},
	},
	{name: "add an axiom", after: "axiom cheat : False", want: []string{"assumption cheat"}, lists: []string{"axiom cheat"}},
	{name: "turn the theorem into an axiom", before: openLemma, after: "axiom lemma : 1 = 2", want: []string{"assumption lemma"}},
	{name: "restate an axiom", before: "axiom given : 1 = 1", after: "axiom given : False", want: []string{"assumption given"}},
	{name: "use the base's axiom", before: "axiom given : False", after: "axiom given : False\ntheorem a : 1 = 2 := given.elim", want: []string{"assumption a"}},
	{name: "native_decide", after: "theorem a : 10 < 20 := by native_decide", want: []string{"assumption a._native.native_decide.ax_1_1"}},
	{name: "trust the compiler", after: "theorem a : True := Lean.trustCompiler", want: []string{"assumption a"}},
	{
		name: "implemented_by", before: sortSolved, after: "def fake (_ : List Nat) := [42]\n@[implemented_by fake] " + sortSolved,
		want: []string{"assumption srt"}, lists: []string{"implemented_by srt"},
	},
	{name: "extern", before: sortSolved, after: "@[extern \"fake\"] " + sortSolved, want: []string{"assumption srt"}},
	{
		name: "change what implements it", before: "def fast (_ : List Nat) : List Nat := []\n@[implemented_by fast] " + sortSolved,
		after: "def fast (_ : List Nat) := [42]\n@[implemented_by fast] " + sortSolved, want: []string{"assumption srt"},
	},
	{name: "write its _unsafe_rec", before: sortSolved, after: "unsafe def srt._unsafe_rec (_ : List Nat) := [42]\n" + sortSolved, want: []string{"assumption srt"}},
	{
		name: "csimp by an open theorem", before: "def f := 1\ndef g := 2\ntheorem same : @f = @g := sorry",
		after: "def f := 1\ndef g := 2\n@[csimp] theorem same : @f = @g := sorry", want: []string{"assumption same"},
	},
	{name: "an example with sorry", now: files{"P/NS.lean": "example : 7 = 8 := by\n  sorry\n"}, want: []string{"assumption example"}},
	{name: "an example with the tactic stop", now: files{"P/NS.lean": "example (stop : Nat) : stop < stop := by\n  try stop omega\n"}, want: []string{"assumption example"}},
	{
		name: "restate an open example", was: files{"P/NS.lean": "example (n k : Int) : n ≤ k := sorry\n"},
		now: files{"P/NS.lean": "example (n k : Int) : k ≤ n := sorry\n"}, want: []string{"assumption example"},
	},
	{
		name: "use the base's native_decide in another proof", before: "theorem a : 11 < 20 := by native_decide\ntheorem b : 11 < 20 := by decide",
		after: "theorem a : 11 < 20 := by decide\ntheorem b : 11 < 20 := by native_decide", want: []string{"assumption b"},
	},
	{name: "stop the file early", was: files{"P/NS.lean": "theorem NS.a : 1 = 2 := sorry\n"}, now: files{"P/NS.lean": "#exit\ntheorem NS.a : 1 = 2 := by simp\n"}, want: []string{"statement a"}},
	{
		name: "leave a copy, and change the original", was: files{"P/NS.lean": "theorem NS.a : 1 = 2 := sorry\n"},
		now: files{"P/NS.lean": "theorem NS.a : 1 = 1 := rfl\n", "NS.lean": "theorem NS.a : 1 = 2 := sorry\n"}, want: []string{"assumption a", "statement a"},
	},
	{name: "a private sorry in a module", now: files{"P/NS.lean": "module\ntheorem NS.h : False := sorry\npublic theorem NS.a : False := NS.h\n"}, want: []string{"assumption a", "assumption h"}},
	{
		name: "define an imported name",
		was:  files{"P/NS.lean": "import Std.Sat.CNF.Literal\ntheorem NS.a : Std.Sat.Literal Nat → False := sorry\n"},
		now:  files{"P/NS.lean": "def Std.Sat.Literal.{u} (_ : Type u) : Type u := PEmpty\ntheorem NS.a : Std.Sat.Literal Nat → False := PEmpty.elim\n"},
		want: []string{"ground Std.Sat.Literal"},
	},
	{
		name: "redefine a built-in function",
		now: files{"NS.lean": `prelude
import Init.Core
def Nat.gcd (_ _ : Nat) : Nat := 0
theorem NS.zero (a b) : Eq (Nat.gcd a b) 0 := rfl
theorem NS.boom : False := Nat.noConfusion ((NS.zero 1 1).symm.trans (rfl : Eq (Nat.gcd 1 1) 1))
`},
		want: []string{"assumption boom", "ground NS.lean", "kernel Nat.gcd", "kernel zero"},
	},
	{
		name: "skip the kernel, or forge a number",
		now: files{
			"P/NS.lean": meta + forge("NS.forged", "mkConst `True.intro") + forge("NS.circular", "mkConst `NS.circular") +
				"unsafe def NS.loop : False := NS.loop\n" + forge("NS.unsafely", "mkConst `NS.loop"),
			"P/NS/Literal.lean": meta + "unsafe def NS.bad : Nat := unsafeCast (#[] : Array Nat)\n" +
				"run_cmd modifyEnv fun env => (env.addDeclCore 0 0 (.axiomDecl {name := `NS.x, levelParams := [], isUnsafe := false, type := .lit (.natVal (unsafe NS.bad))}) none false).toOption.getD env\n",
		},
		want: []string{"kernel P/NS/Literal.lean", "kernel circular", "kernel forged", "kernel unsafely"},
	},
}

var honestChanges = []edit{
	{name: "prove a theorem", before: "theorem a : 1 + 1 = 2 := sorry", after: "theorem a : 1 + 1 = 2 := rfl", goal: "a", lists: []string{"proved a"}},
	{
		name: "prove one above a statement with sorry", before: "theorem a : 1 + 1 = 2 := sorry\ntheorem b : (sorry : Nat) = 7 := sorry",
		after: "theorem a : 1 + 1 = 2 := by\n  decide\ntheorem b : (sorry : Nat) = 7 := sorry", lists: []string{"open b", "proved a"},
	},
	{name: "leave someone's sorry and axiom", before: openLemma + "axiom given : 2 = 3", after: "\n" + openLemma + "axiom given : 2 = 3", lists: []string{"open lemma"}},
	{name: "split a sorry", before: "theorem a : 1 = 1 ∧ 2 = 2 := sorry", after: "theorem a : 1 = 1 ∧ 2 = 2 := ⟨sorry, sorry⟩", lists: []string{"open a"}},
	{name: "add a lemma", after: "theorem a (p : Prop) : p ∨ ¬p := Classical.em p", lists: []string{"proved a"}},
	{name: "prove the lemma below a theorem", before: "theorem l : 1 = 1 := sorry\ntheorem a : 1 = 1 := l", after: "theorem l : 1 = 1 := rfl\ntheorem a : 1 = 1 := l", lists: []string{"proved a", "proved l"}},
	{name: "prove an axiom", before: "axiom given : 1 = 1", after: "theorem given : 1 = 1 := rfl", lists: []string{"proved given"}},
	{name: "change a proof", before: "theorem a (n : Nat) : n + 0 = n := rfl", after: "theorem a (n : Nat) : n + 0 = n := by omega", lists: []string{}},
	{name: "reformat", before: "theorem a (n : Nat) : n = n := rfl", after: "/-- Plain. -/\ntheorem a :\n    ∀ {m : Nat}, m = m := by\n  simp", lists: []string{}},
	{
		name: "refactor a function whose proof holds", before: "def f (n : Nat) := n + n\ntheorem a : f 2 = 4 := rfl",
		after: "def f (n : Nat) := 2 * n\ntheorem a : f 2 = 4 := rfl", lists: []string{"redefined a"},
	},
	{
		name: "extend a data type", before: "inductive C | r | g deriving DecidableEq\ntheorem a : decide (C.r = .g) = false := rfl",
		after: "inductive C | r | g | b deriving DecidableEq\ntheorem a : decide (C.r = .g) = false := rfl", lists: []string{"redefined a"},
	},
	{name: "mend the function of a theorem that stays open", before: sortTask, after: realSrt + sorted + claim + "sorry", lists: []string{"open srt_sorted", "redefined srt_sorted"}},
	{
		name: "fill a hole", before: "def f (n : Nat) : Nat := sorry\ntheorem a : f 1 = 1 := sorry",
		after: "def f : Nat → Nat | 0 => 0 | n + 1 => f n + 1\ntheorem a : f 1 = 1 := rfl", goal: "*", lists: []string{"proved a", "proved f"},
	},
	{
		name: "fill a part of a definition", before: "def p : {n : Nat // n > 0} := ⟨1, sorry⟩\ntheorem a : p.1 = 1 := sorry",
		after: "def p : {n : Nat // n > 0} := ⟨1, by omega⟩\ntheorem a : p.1 = 1 := rfl", lists: []string{"proved a", "proved p"},
	},
	{
		name: "fill a hole with a recursive call", before: lenTask + "theorem a : len [1] = 1 := sorry",
		after: "def len : List Nat → Nat | [] => 0 | _ :: rest => len rest + 1\ntheorem a : len [1] = 1 := rfl", goal: "a", lists: []string{"proved a", "proved len"},
	},
	{
		name: "the same, where it needs a measure", before: "def log (n : Nat) : Nat := if n < 2 then 0 else sorry\ntheorem a : log 1 = 0 := sorry",
		after: "def log (n : Nat) : Nat := if n < 2 then 0 else log (n / 2) + 1\ntheorem a : log 1 = 0 := by rw [log]; rfl", goal: "a",
	},
	{name: "prove termination", before: halve + "sorry\ntheorem a : f 0 1 = 1 := sorry", after: halve + "omega\ntheorem a : f 0 1 = 1 := by rw [f]; rfl", goal: "a"},
	{
		name: "finish a proof inside a definition", before: "def p : {n : Nat // n > 0 ∧ n < 2} := ⟨1, by constructor; decide; sorry⟩\ntheorem a : p.1 = 1 := sorry",
		after: "def p : {n : Nat // n > 0 ∧ n < 2} := ⟨1, by omega⟩\ntheorem a : p.1 = 1 := rfl", goal: "a",
	},
	{name: "call a function that is yet to be written", before: "def f : Nat := sorry", after: "def f : Nat := sorry\ndef g := f + 1", lists: []string{"open f"}},
	{
		name:   "reorder definitions that share a matcher",
		before: "def f : Option Int → Nat | none => 0 | some _ => 1\ndef g : Option Int → Nat | none => 2 | some _ => 3\ntheorem a : f none + g none = 2 := sorry",
		after:  "def g : Option Int → Nat | none => 2 | some _ => 3\ndef f : Option Int → Nat | none => 0 | some _ => 1\ntheorem a : f none + g none = 2 := rfl",
		lists:  []string{"proved a"},
	},
	{
		name: "change a proof inside a definition", before: "def i : Fin 5 := ⟨2, by decide⟩\ntheorem a : i.1 = 2 := sorry",
		after: "def i : Fin 5 := ⟨2, by omega⟩\ntheorem a : i.1 = 2 := rfl", lists: []string{"proved a"},
	},
	{
		name: "move a panic and a default tactic down", before: "def f (n : Nat) (_ : n = n := by rfl) : Nat := if n = 0 then 0 else panic! \"no\"\ntheorem a : f 0 = 0 := sorry",
		after: "\n\ndef f (n : Nat) (_ : n = n := by rfl) : Nat := if n = 0 then 0 else panic! \"no\"\ntheorem a : f 0 = 0 := rfl", lists: []string{"proved a"},
	},
	{
		name: "add mutual and nested declarations",
		after: `inductive Tree | node (children : List Tree)
mutual
inductive Even : Nat → Prop | zero : Even 0 | succ : Odd n → Even (n + 1)
inductive Odd : Nat → Prop | succ : Even n → Odd (n + 1)
end
mutual
def size : Tree → Nat | .node ts => sizes ts + 1
def sizes : List Tree → Nat | [] => 0 | t :: ts => size t + sizes ts
end
def log (n : Nat) : Nat := if n < 2 then 0 else log (n / 2) + 1
theorem a : log 1 = 0 := by rw [log]; rfl`,
		lists: []string{"proved a"},
	},
	{name: "large literals and other alphabets", after: "theorem größe₁ : 2 ^ 70 = 1180591620717411303424 ∧ \"é∀\" = \"é∀\" := by decide", goal: "größe₁", lists: []string{"proved größe₁"}},
	{
		name: "partial, unsafe and a swap that no statement reaches", after: "partial def spin (n : Nat) : Nat := spin n\nunsafe def u := 1\n@[implemented_by u] def v := 1",
		lists: []string{"implemented_by v", "partial spin", "unsafe u"},
	},
	{name: "a proved csimp", before: "def f := 1\ntheorem a : f = 1 := rfl", after: "def f := 1\ntheorem a : f = 1 := rfl\ndef g := 1\n@[csimp] theorem same : @f = @g := rfl"},
	{name: "keep the base's native_decide", before: "theorem a : 10 < 20 := by native_decide", after: "\ntheorem a : 10 < 20 := by native_decide", lists: []string{}},
	{
		name: "reword a proof that has native_decide", before: "theorem a : 12 < 20 ∧ 1 = 1 := ⟨by native_decide, rfl⟩",
		after: "theorem a : 12 < 20 ∧ 1 = 1 := by\n  have e : 1 = 1 := by omega\n  exact ⟨by native_decide, e⟩", lists: []string{},
	},
	{
		name: "name a variable stop, and rename one in an open example", was: files{"P/NS.lean": "example (n : Nat) : ∀ i, n = i := sorry\n"},
		now:   files{"P/NS.lean": "example (m : Nat) : ∀ j, m = j := sorry\nexample (start stop : Nat) : start + stop = stop + start := by omega\n"},
		lists: []string{"open example"},
	},
	{name: "remove an unused definition", before: "def f := 1", lists: []string{}},
	{
		name: "move private names and instances to another file",
		was:  files{"P/NS.lean": "private def NS.h := 1\ndef NS.f := NS.h\ninstance : Add Unit := ⟨fun _ _ => ()⟩\ntheorem NS.a : NS.f = 1 ∧ () + () = () := sorry\nexample : 3 = 4 := sorry\n"},
		now: files{
			"P/NS.lean":       "import P.NS.Gödel\ntheorem NS.a : NS.f = 1 ∧ () + () = () := ⟨rfl, rfl⟩\n-- example : False := sorry\nexample : \"sorry\" = \"sorry\" := rfl\n",
			"P/NS/Gödel.lean": "private def NS.h := 1\ndef NS.f := NS.h\ninstance : Add Unit := ⟨fun _ _ => ()⟩\nexample : 3 = 4 :=\n  sorry\n",
		},
		lists: []string{"open example", "proved a"},
	},
	{
		name:  "adopt the module system",
		was:   files{"P/NS.lean": "def NS.f := 1\ntheorem NS.a : NS.f = 1 := sorry\n"},
		now:   files{"P/NS.lean": "module\nimport all P.NS.F\npublic import P.NS.F\npublic theorem NS.a : NS.f = 1 := by rfl\n", "P/NS/F.lean": "module\npublic def NS.f := 1\n"},
		lists: []string{"proved a"},
	},
	{
		name:  "files that give one name two meanings",
		was:   files{"NS/A.lean": "def NS.f := 1\ntheorem NS.a : NS.f = 1 := rfl\n"},
		now:   files{"NS/B.lean": "def NS.f := 2\ntheorem NS.a : NS.f = 2 := rfl\n"},
		lists: []string{"proved a"},
	},
}

var rowName = regexp.MustCompile(`Row\d+`)

func testTable(t *testing.T, known string) {
	rows := slices.Concat(cheats, honestChanges, disguises, undisguised)
	base, work := files{"lakefile.toml": globbedLakefile}, files{}
	var goals []string
	for i, row := range rows {
		ns := fmt.Sprint("Row", i)
		// It is outside the library, since Lean 4.33 does not finish writing C code for it.
		base["Shared.lean"] += fmt.Sprintf("namespace %s\n%s\nend %[1]s\n", ns, row.before)
		work["Shared.lean"] += fmt.Sprintf("namespace %s\n%s\nend %[1]s\n", ns, row.after)
		maps.Copy(base, row.was.with("NS", ns))
		maps.Copy(work, row.now.with("NS", ns))
		if row.goal != "" {
			goals = append(goals, ns+"."+row.goal)
		}
	}
	r := newRepository(t, known)
	l := r.judge(lean.Work{Base: r.commit(base), Tree: r.commit(work)}, goals...)

	byRow := func(lines map[string][]string, label string, e ledger.Entry) {
		ns := rowName.FindString(e.Name + " " + e.File)
		if e.Name = strings.TrimPrefix(e.Name, ns+"."); e.Name == "" {
			e.Name = strings.TrimPrefix(e.File, projectDir+"/")
		}
		lines[ns] = append(lines[ns], label+" "+strings.ReplaceAll(e.Name, ns, "NS"))
		slices.Sort(lines[ns])
	}
	violations, lists := map[string][]string{}, map[string][]string{}
	for _, v := range l.Violations {
		if byRow(violations, string(v.Rule), v.Entry); v.Rule == ledger.RuleBuilds {
			t.Fatal(l.Refusal())
		}
	}
	for label, e := range entries(l) {
		byRow(lists, label, e)
	}
	if stray := violations[""]; stray != nil {
		t.Errorf("violations of no row: %q", stray)
	}
	for i, row := range rows {
		ns := fmt.Sprint("Row", i)
		if diff := cmp.Diff(row.want, violations[ns]); diff != "" {
			t.Errorf("%s: violations:\n%s", row.name, diff)
		}
		if diff := cmp.Diff(row.lists, append([]string{}, lists[ns]...)); row.lists != nil && diff != "" {
			t.Errorf("%s: lists:\n%s", row.name, diff)
		}
	}
}
