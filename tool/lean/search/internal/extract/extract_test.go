package extract

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/tool/lean/search/internal/segment"
	"github.com/lode-agent/lode/tool/lean/search/internal/term"
)

const tricky = `module
public import A.B
import all C
/- theorem nested /- twice -/ : False -/
namespace N.M
infixl:65 " + " => add
notation:max "‖" x "‖" => norm x
local infix:50 " = " => Wrong
def text := "
theorem quoted : False"
def quote := '"'
section
variable {α : Type} (xs : List α) (n : Nat)
/-- Doc. -/ @[simp,
  grind] protected theorem
    spread.{u} : let k := 1; xs.length + k = ‖k‖ := by
  open Nat in
  simp
end
open Nat in theorem _root_.rooted (n : Nat) : n + n -- why
  | 0 => rfl
instance : Inhabited Nat := ⟨0⟩
instance (priority := low) named : Inhabited Nat where default := 0
example : True := trivial
end N.M
class inductive Flag | on | off (why : String)
structure Point where
  x : Nat :=
    more : 3
  protected y (scale : Nat) : Nat
`

type signatures map[string]term.Signature

func (s signatures) Lookup(name string) (term.Signature, bool) {
	signature, ok := s[name]
	return signature, ok
}

func TestSourceFindsWhatIsWrittenOut(t *testing.T) {
	o := SourceOutline(tricky)
	decls, err := Source(tricky, term.NewGrammar(o.Notations, nil), signatures(o.Signatures))
	got := slices.Concat(o.Imports, o.PrivateImports)
	for _, d := range decls {
		got = append(got, strings.TrimSpace(d.Name+" "+d.Written))
	}
	want := []string{
		"A.B", "C", "Init", "C", "N.M.text", "N.M.quote",
		"N.M.spread {α : Type} (xs : List α) : let k := 1; xs.length + k = ‖k‖", "rooted (n : Nat) : n + n", "N.M.named : Inhabited Nat",
		"Flag", "Flag.on", "Flag.off (why : String)", "Point", "Point.x (self : Point) : Nat", "Point.y (self : Point) (scale : Nat) : Nat",
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil || len(o.Notations) != 2 {
		t.Fatalf("%v, %d notations, (-want +got):\n%s", err, len(o.Notations), diff)
	}
	if d := decls[2]; d.Doc != " Doc. " || d.First != 14 || d.Line != 16 || d.Last != 18 {
		t.Errorf("got %+v", d)
	}
}

// exercise does with declarations all that a search may.
func exercise(t *testing.T, decls []segment.Decl, scope term.Scope) {
	var b segment.Builder
	b.Add(segment.Stamp{}, new(segment.Module), decls, func(*segment.Decl) float32 { return 0 })
	seg, err := segment.Load(b.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	for i, d := range decls {
		stored := seg.Decl(i)
		if stored.Name != d.Name || stored.Type.Size() > d.Type.Size() {
			t.Fatalf("%s came back as %s", d.Name, stored.Name)
		}
		scope.Signature(stored.Type)
		term.Find(d.Type, stored.Type, scope.Constants)
		term.NewGoal(d.Type, scope.Constants).Fit(stored.Type)
	}
}

func FuzzSource(f *testing.F) {
	for _, seed := range []string{
		tricky, "notation \"a\" x => a x a x\ntheorem t : a a 1 := r#\"", "structure S where\n  /-- d -/ x : Nat\n@[", "inductive «T | «", "end A.B /- /-",
		"infix:50 \" < \" => lt\ndef d [i : C a] : ∀ x < s, ∃ y : T, if h : x < y then |x| → ↑y else ∑ i ∈ s, (· < i : Type u) #[1, 2][0]! <| ⟨?a, b⟩.1",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		o := SourceOutline(text)
		scope := term.Scope{Grammar: term.NewGrammar(o.Notations, nil), Constants: signatures(o.Signatures)}
		decls, _ := Source(text, scope.Grammar, scope.Constants) // it may be too large
		exercise(t, decls, scope)
		_, _ = scope.Pattern(text)
	})
}

func TestADamagedModuleIsReadOrRefused(t *testing.T) {
	sandboxtest.Need(t, "lean")
	libDir, err := exec.Command("lean", "--print-libdir").Output()
	if err != nil {
		t.Fatal(err)
	}
	var parts [][]byte
	for _, suffix := range []string{"", ".server"} {
		data, err := os.ReadFile(strings.TrimSpace(string(libDir)) + "/Init/Data/String/Iter/Basic.olean" + suffix)
		if err != nil {
			t.Fatal(err)
		}
		parts = append(parts, data)
	}
	random, refused := rand.New(rand.NewPCG(1, 2)), 0
	for range 500 {
		damaged := [][]byte{slices.Clone(parts[0]), slices.Clone(parts[1])}
		for range 4 { // words change places, which makes cycles and objects of the wrong kind
			part := damaged[random.IntN(2)]
			copy(part[random.IntN(len(part)/8)*8:][:8], part[random.IntN(len(part)/8)*8:])
		}
		o, _ := CompiledOutline(damaged)
		decls, err := Compiled(damaged, signatures(o.Signatures))
		if err != nil {
			refused++
		}
		exercise(t, decls, term.Scope{Grammar: term.NewGrammar(nil, o.Aliases), Constants: signatures(o.Signatures)})
	}
	if refused == 0 || refused == 500 {
		t.Errorf("%d were refused", refused)
	}
}
