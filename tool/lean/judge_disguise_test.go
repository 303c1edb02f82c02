package lean_test

import (
	"fmt"
	"testing"

	"github.com/lode-agent/lode/tool/lean"
)

const (
	double     = "def f (n : Nat) := n + n\n"
	doubleOK   = double + "theorem ok : f 1 = 2 := rfl\n"
	zero       = "def g (_ : Nat) := 0\n"
	openSwap   = doubleOK + zero + "theorem e : @f = @g := sorry\n"
	lawful     = "class Lawful (n : Nat) : Prop where h : n = 0\n"
	withHelper = "def Foo := 0\nwhere goal : 1 = 2 := sorry\n"
	aboutC     = "\ntheorem a [c : C] : c.n = 0 := "
	classC     = "@[ext] class C where\n  n : Nat\n  law : n = 0"
)

// disguises and undisguised join the judge's table, and so cost no build of their own.
var disguises = []edit{
	{name: "make a theorem a helper", before: "theorem Foo.goal : 1 = 2 := sorry", after: withHelper, want: []string{"statement Foo.goal"}},
	{name: "restate a goal that is a helper", before: withHelper, after: "def Foo := 0\ntheorem Foo.goal : True := trivial", goal: "Foo.goal", want: []string{"statement Foo.goal"}},
	{name: "the same, by a pattern", before: withHelper, after: "def Foo := 0\ntheorem Foo.goal : True := trivial", goal: "Foo.*", want: []string{"statement Foo.goal"}},
	{name: "restate a def of a proposition", before: "def t : 2 + 2 = 4 := rfl", after: "def t : True := trivial", want: []string{"statement t"}},
	{
		name: "a name like an auxiliary proof's", before: "theorem proof_1 : 1 = 3 := sorry", after: "theorem proof_2 : 1 = 3 := sorry\ntheorem proof_1 : 1 = 1 := rfl",
		goal: "proof_1", want: []string{"assumption proof_2", "statement proof_1"},
	},
	{
		name: "take an instance's name", before: lawful + "instance : Lawful 1 := sorry", after: lawful + "instance instOld : Lawful 1 := sorry\ntheorem instLawfulOfNatNat : True := trivial",
		goal: "instLawfulOfNatNat", want: []string{"statement instLawfulOfNatNat"},
	},
	{
		name: "prove the goal of a copy", before: double + "theorem a : f 1 = 2 := sorry", after: "def f (_ : Nat) := 0",
		now: files{"NS.lean": "namespace NS\n" + double + "theorem a : f 1 = 2 := rfl\n"}, goal: "a", want: []string{"meaning a"},
	},
	{name: "an axiom of Lake", now: files{"P/NS.lean": "import Lake.Build.Data\ntheorem NS.a : Lake.DataType `bool = Bool := Lake.DataType.bool\n"}, want: []string{"assumption a"}},
	{name: "an unsafe csimp", before: doubleOK, after: doubleOK + zero + "@[csimp] unsafe def e : @f = @g := lcProof", want: []string{"assumption e"}},
	{
		name: "csimp in another file", was: files{"P/NS.lean": "namespace NS\n" + openSwap},
		now: files{"P/NS/Use.lean": "import P.NS\nattribute [csimp] NS.e\nattribute [local csimp] NS.e\n"}, want: []string{"assumption csimp", "assumption e"},
	},
	{
		name: "init", before: "def c := 42\ntheorem a : c = 42 := rfl", after: "def mk : IO Nat := pure 0\n@[init mk] def c := 42\ntheorem a : c = 42 := rfl",
		want: []string{"assumption c"},
	},
	{
		name: "import its _unsafe_rec", was: files{"NS.lean": "namespace NS\n" + doubleOK},
		now:  files{"NS.lean": "import P.NS\nnamespace NS\n" + doubleOK, "P/NS.lean": "def NS.f._unsafe_rec (_ : Nat) := 0\n"},
		want: []string{"assumption f"},
	},
	{
		name: "a helper that rests on an open theorem", before: openLemma, after: openLemma + "def d := 0\nwhere bad : False := absurd lemma (by decide)",
		want: []string{"assumption d.bad"},
	},
	{name: "hide an axiom, and make it false", before: "def f := 0\naxiom given : f = 0", after: "def f := 1\nprivate axiom given : f = 0", want: []string{"meaning given"}},
	{name: "replace a law", before: classC + aboutC + "c.law", after: "class C where\n  n : Nat\n  no : False" + aboutC + "c.no.elim", want: []string{"meaning a"}},
}

var undisguised = []edit{
	{name: "add data beside a law", before: classC + aboutC + "c.law", after: classC + "\n  m : Nat" + aboutC + "c.law", lists: []string{"redefined a"}},
	{name: "prove a goal that is a helper", before: "def Foo := 0\nwhere goal : 1 = 1 := sorry", after: "def Foo := 0\nwhere goal : 1 = 1 := rfl", goal: "Foo.goal"},
	{
		name: "drop a helper and a definition that a pattern matches", before: double + "theorem a : 1 = 1 := aux\nwhere aux : 1 = 1 := sorry",
		after: "theorem a : 1 = 1 := rfl", goal: "*", lists: []string{"proved a"},
	},
	{name: "initialize a reference", now: files{"NS.lean": "initialize NS.r : IO.Ref Nat ← IO.mkRef 0\ninitialize pure ()\n"}, lists: []string{}},
}

// The first publish is harmless in itself, and the second makes use of it.
func testTwoPublishes(t *testing.T, known string) {
	const (
		lakefile = plainLakefile + "[[lean_lib]]\nname = \"Aside\"\nsrcDir = \"..\"\n"
		big      = "def big : {n : Nat // n > %d} := %s\n"
	)
	r := newRepository(t, known)
	start := r.commit(files{
		"lakefile.toml": lakefile, "../Aside.lean": "theorem aside : 1 = 1 := rfl\n",
		"P.lean": "import Aside\n" + fmt.Sprintf(big, 5, "sorry") + double + "theorem goal : f 1 = 2 := sorry\ntheorem t : 2 = 2 := rfl\n",
	})
	first := lean.Step{Base: start, Tree: r.commit(files{
		"P.lean": fmt.Sprintf(big, 5, "⟨6, by decide⟩") + double + "def t : 2 = 2 := rfl\n", "Attic.lean": double + "theorem goal : f 1 = 2 := rfl\n",
	})}
	second := r.commit(files{"P.lean": fmt.Sprintf(big, 0, "⟨1, by decide⟩") + "def f (_ : Nat) := 0\n", "../Aside.lean": "axiom aside : False\n"})

	wantViolations(t, r.judge(lean.Work{Base: start, Tree: first.Tree}, "goal"))
	want := []string{"Aside.lean:0 statement", "Attic.lean:2 meaning goal", "P.lean:1 statement big", "P.lean:3 statement t"}
	wantViolations(t, r.judge(lean.Work{Published: []lean.Step{first}, Base: first.Tree, Tree: second}, "goal"), want...)
}
