package live

import (
	"fmt"
	"testing"
)

func TestDeclarationsAreFoundByLayout(t *testing.T) {
	const source text = `import A
namespace A.B
open X in
/-- theorem no -/
@[simp, instance] private theorem one.{u} (h : p := by sorry) : let x := 1; x = 1 := sorry -- sorry

noncomputable section S
  instance (priority := low) «my name» : C where
    /-- A field. -/
    f := by have lemma := x.end; admit
end S
mutual
def _root_.two : Nat → Nat
  | _ => sorry
@[simp] def three := 1
end
deriving instance Repr for T
macro "m" : command => ` + "`(theorem no : True := sorry)" + `
end B
class inductive K
example : True := sorry
end A
instance : C := c`
	var got []string
	for _, d := range source.declarations() {
		got = append(got, fmt.Sprintf("%s %v %d", d.name, source.rangeOf(d.start, d.end), len(d.sorries)))
	}
	same(t, got, []string{
		"A.B.one {{3 0} {4 90}} 2", "A.B.«my name» {{7 2} {9 38}} 1", "two {{12 0} {13 14}} 1", "A.B.three {{14 0} {14 22}} 0",
		"A.K {{19 0} {19 17}} 0", " {{20 0} {20 23}} 1", " {{22 0} {22 17}} 0",
	})
}

func TestWorkByName(t *testing.T) {
	p := warmProject(t)
	path := p.write(scratch, `namespace Named
theorem split (n : Nat) : n = n ∧ 0 ≤ n := by
  refine ⟨sorry, ?_⟩
  sorry
theorem Inner.split : 1 = 1 := by
  skip
  rfl
theorem byTerm : 2 = 2 := Eq.refl 2 ▸ rfl
def twice (n : Nat) : Nat := Nat.add n n
`)
	for _, c := range []struct {
		at          At
		goal, proof string
	}{
		{At{Declaration: "Named.split"}, "n = n", "rfl"},
		{At{Declaration: "Named.«split»", Sorry: 2, Path: path}, "0 ≤ n", "omega"},
		{At{Declaration: "Inner.split"}, "1 = 1", "rfl"},
		{At{Declaration: "byTerm"}, "2 = 2", "rfl"},
	} {
		same(t, get(p.Goals(t.Context(), c.at, ""))(t).Goals[0].Target, c.goal)
		result := p.run(c.at, Probe{Text: "skip", Keep: true})
		same(t, []string{result.Path, summary(get(p.RunWith(t.Context(), "", result.Handle, Probe{Text: c.proof}))(t))}, []string{path, "ok"})
	}
	same(t, summary(p.run(At{Declaration: "byTerm"}, Probe{Text: "rfl", Verify: true})), "ok; verified")
	same(t, summary(p.run(At{Declaration: "Named.twice"}, Probe{Text: "#eval twice 2"})), "ok; 0:0 4")
	same(t, summary(p.run(At{Declaration: "byTerm"}, Probe{Text: "#check byTerm"})), "ok; 0:0 Named.byTerm : 2 = 2")
	same(t, summary(p.run(spot(path, 3, 2), Probe{Text: "#check Nat.zero"})), "ok; 0:0 Nat.zero : Nat")
	same(t, get(p.Goals(t.Context(), spot(path, 8, 37), ""))(t).Expected.Text, "n : Nat\n⊢ Nat")
	mentions(t, p.lsp(`"hover","declaration":"Named.twice"`), "(n : Nat) : Nat")
	_, err := p.Goals(t.Context(), At{Declaration: "split"}, "")
	mentions(t, err, "could be Named.split in Demo/Scratch.lean, or Named.Inner.split in")

	var got []string
	for _, item := range get(p.Todo(t.Context(), Span{Declaration: "Named.split"}, TodoOptions{}))(t).Items {
		got = append(got, fmt.Sprintln(item.Declaration, item.DeclarationRange, item.Sorry, item.Term, item.Range, item.Goals[0].Target))
	}
	same(t, got, []string{"Named.split {{1 0} {3 7}} 1 true {{2 10} {2 15}} n = n\n", "Named.split {{1 0} {3 7}} 2 false {{3 2} {3 7}} 0 ≤ n\n"})
}
