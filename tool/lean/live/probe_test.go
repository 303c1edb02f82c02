package live

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// proofs has a mark ‹name› at each place where the tests probe.
const proofs = `‹top›import Demo.Base
namespace Demo
private def secret := base + 1
macro "cheat" : tactic => ` + "`(tactic| sorry)" + `

/-- Documented. -/
@[simp]
‹doc›theorem le‹name›ss (a b : Nat) (h : a ≤ b) : a < b + 1 := by
‹margin›  ha‹middle›ve mark : 0 = 0 := rfl -- a remark
  ‹less›omega
‹between›
theorem pair (𝓧 : Nat) : 𝓧 + 0 = 𝓧 ∧ True := by ‹inline›constructor; ‹two›rfl; trivial
theorem term : 1 = 1 ∧ 2 = 2 := ⟨by ‹term›sorry, by rfl⟩
theorem both : 1 = 1 ∧ 2 = 2 := by
  constructor <;> ‹each›sorry
theorem sum (xs : List Nat) : xs ++ [] = xs := by
  induction xs with
  | nil => ‹nil›sorry
  | cons x xs ih =>
    ‹cons›simp
theorem open_ : True ∧ 1 = 1 := by
  constructor
  · ‹bullet›trivial
  skip‹unfinished›
theorem down (n : Nat) : 0 ≤ n := by
  cases h : n with
  | zero => simp
  | succ k => ‹recursive›exact Nat.zero_le _
termination_by n
decreasing_by omega
def halve (n : Nat) : Nat := if n = 0 then 0 else halve (n / 2)
decreasing_by ‹decreasing›sorry
theorem dotted : 1 = 1 ∧ 2 = 2 := by
  constructor
  . ‹dot›sorry
  (‹bracket›sorry)
theorem inside (a b : Nat) : a + b = b + a := by
  conv => ‹conv›lhs; rw [Nat.add_comm]
set_option maxHeartbeats 50 in
theorem frugal : True := by
  ‹frugal›trivial
def hidden (n : Nat) : Nat := by
  ‹hidden›skip
  exact n
private theorem mine (n : Nat) : n < n + 1 := by
  ‹private›skip
  omega
mutual
theorem one : 1 = 1 := by ‹mutual›rfl
theorem other : 1 = 1 := one
end
theorem stopped : True := by
  fail
  ‹unreached›trivial
theorem tried : True := by
  try ‹try›skip
  trivial
theorem comm (a b : Nat) : a + b = b + a := ‹whole›sorry
theorem parts (n : Nat) [Inhabited Empty] : n = n ∧ Nonempty Empty := ⟨‹left›sorry,
  ‹right›sorry⟩
theorem nested (n : Nat) : ∀ m, m ≤ m + n := by
  have k : n < n + 1 := ‹have›sorry
  exact fun m => ‹fun›sorry
def count : Nat → Nat
  | 0 => 0
  | n + 1 => ‹arm›sorry
theorem gap : 1 = 1 := id ‹hole›_
section
universe u w
variable {α : Type u} (a : α)
local notation "it" => a
theorem level.{v} (_ : Sort v) : a = a := by ‹level›sorry
end
theorem empty : True := by‹empty›
end Demo
‹end›`

// marked writes a file without its marks, and returns their places.
func (p project) marked(path, source string) map[string]At {
	places := map[string]At{}
	plain, source, _ := strings.Cut(source, "‹")
	for part := range strings.SplitSeq(source, "‹") {
		name, rest, _ := strings.Cut(part, "›")
		places[name] = At{Path: path, Position: text(plain).position(len(plain))}
		plain += rest
	}
	p.write(path, plain)
	return places
}

// summary puts a result in one line, with only the start of each message.
func summary(r ProbeResult) string {
	parts := []string{map[bool]string{true: "ok", false: "failed"}[r.Success]}
	if r.Sorry {
		parts = append(parts, "sorry")
	}
	if r.Verified {
		parts = append(parts, "verified")
	}
	for _, goal := range r.Goals {
		parts = append(parts, "⊢ "+goal.Target)
	}
	for _, m := range r.Messages {
		line, _, _ := strings.Cut(m.Text, "\n")
		if m.Range != nil {
			line = fmt.Sprintf("%d:%d %s", m.Range.Start.Line, m.Range.Start.Character, line)
		}
		parts = append(parts, line)
	}
	return strings.Join(parts, "; ")
}

// corpus gives the start of each summary. The engines word a syntax error differently.
var corpus = []struct{ at, text, want string }{
	{"decreasing", "omega", "ok."},
	{"dot", "skip", "ok; ⊢ 1 = 1."},
	{"bracket", "skip", "ok; ⊢ 2 = 2."},
	{"less", "omega", "ok."},
	{"less", "exact Nat.lt_succ_of_le h", "ok."},
	{"less", "exact less a b h", "ok."},
	{"less", "apply Nat.lt_succ_of_le\r\nhave k := mark\r\n", "ok; ⊢ a ≤ b."},
	{"less", "  have k : a ≤ b := by\n    exact h\n  skip -- done", "ok; ⊢ a < b + 1."},
	{"less", "skip\nhave 𝓧 := 1; exact nope", "failed; 1:20 Unknown identifier `nope`."},
	{"less", "rfl", "failed; 0:0 Tactic `rfl` failed"},
	{"less", "have : 1 = 2 := by skip", "failed; 0:16 unsolved goals."},
	{"less", "have := (1 : Bool)", "failed; 0:9 failed to synthesize"},
	{"less", "trace \"seen\"", "ok; ⊢ a < b + 1; 0:0 seen."},
	{"less", "have : secret = 2 := by decide", "ok; ⊢ a < b + 1."},
	{"less", "sorry", "ok; sorry."},
	{"less", "have : False := sorry", "ok; sorry; ⊢ a < b + 1."},
	{"less", "cheat", "ok; sorry."},
	{"less", "omega -- not sorry", "ok."},
	{"less", "omega; omega", "failed; 0:7 No goals"},
	{"less", "exact (h", "syntax"},
	{"less", "omega <;>", "syntax"},
	{"less", "omega /- open", "syntax"},
	{"less", "nonsense", "syntax"},
	{"margin", "exact mark", "failed; 0:6 Unknown identifier `mark`."},
	{"margin", "omega", "ok."},
	{"margin", "match a with\n| 0 => grind\n| n + 1 => omega", "ok."},
	{"hidden", "have : n < n + 2 := by omega\nexact n", "ok."},
	{"private", "have : 10 * 10 = 100 := by decide +kernel\nomega", "ok."},
	{"nil", "simp?", "ok; 0:0 Try this"},
	{"middle", "revert mark", "ok; ⊢ 0 = 0 → a < b + 1."},
	{"inline", "refine ⟨?_, ?_⟩", "ok; ⊢ 𝓧 + 0 = 𝓧; ⊢ True."},
	{"two", "· simp\n· skip\n  trivial", "ok."},
	{"term", "rfl", "ok."},
	{"each", "show _ = _", "ok; ⊢ 1 = 1; ⊢ 2 = 2."},
	{"nil", "rfl", "ok."},
	{"cons", "rw [List.cons_append]", "ok; ⊢ x :: (xs ++ []) = x :: xs."},
	{"bullet", "skip", "ok; ⊢ True."},
	{"unfinished", "rfl", "ok."},
	{"conv", "rhs", "ok; ⊢ b + a."},
	{"mutual", "rfl", "ok."},
	{"empty", "trivial", "ok."},
	{"whole", "omega", "ok."},
	{"whole", "by omega", "ok."},
	{"less", " by\n  skip\n  exact nope", "failed; 2:8 Unknown identifier `nope`."},
	{"whole", "induction a", "ok; ⊢ 0 + b = b + 0; ⊢ n✝ + 1 + b = b + (n✝ + 1)."},
	{"whole", "#eval secret", "ok; 0:0 2."},
	{"hole", "rfl", "ok."},
	{"left", "skip", "ok; ⊢ n = n."},
	{"right", "exact ⟨default⟩", "ok."},
	{"have", "skip", "ok; ⊢ n < n + 1."},
	{"fun", "clear k\nomega", "ok."},
	{"arm", "exact count n", "ok."},
	{"level", "exact @rfl.{u+1} α a", "ok."},
	{"level", "have := PUnit.unit.{max v w}\nshow it = it", "ok; ⊢ "},

	{"top", "#eval base", "ok; 0:0 1."},
	{"doc", "#check less", "failed; 0:7 Unknown identifier `less`."},
	{"name", "#eval secret", "ok; 0:0 2."},
	{"between", "example := less 1 1", "ok."},
	{"between", "def x := 3\n#eval IO.println x", "ok; 1:0 3."},
	{"between", "theorem slow : 1 = 2 := by omega", "failed; 0:27 omega could not prove"},
	{"between", "theorem lazy : 1 = 2 := by cheat", "ok; sorry; 0:8 declaration uses `sorry`."},
	{"between", "def f (x : α) := x", "failed; 0:11 Unknown identifier `α`."},
	{"between", "omega", "syntax"},
	{"end", "#eval Demo.secret", "ok; 0:0 2."},
}

func (p project) proofs() map[string]At {
	if !exists(p.absolute("Demo/Base.lean")) { // writing it again would restart the workers
		p.write("Demo/Base.lean", "def base := 1\n")
	}
	return p.marked(proofsFile, proofs)
}

// byShadow is RunAt without the plugin.
func (p project) byShadow(at At, probe Probe) ProbeResult {
	p.t.Helper()
	return get(p.tryShadow(at, probe))(p.t)
}

func (p project) tryShadow(at At, probe Probe) (ProbeResult, error) {
	return withRevision(p.t.Context(), p.Server, target{At: at}, func(ctx context.Context, r *revision) (ProbeResult, error) {
		site, err := r.siteFor(ctx, at, probe.isCommand())
		if err != nil {
			return ProbeResult{}, err
		}
		return r.probe(ctx, &trial{site: site}, probe, &r.doc.shadow)
	})
}

func TestTheShadowNeverPassesATextThatDidNotRun(t *testing.T) {
	p := warmProject(t)
	at := p.proofs()
	for _, place := range []string{"unreached", "try"} {
		if result, err := p.tryShadow(at[place], Probe{Text: "fail"}); !errors.Is(err, errSite) {
			t.Errorf("%s: got %+v, %v", place, result, err)
		}
	}
}

func TestPluginAndShadowAgree(t *testing.T) {
	p := warmProject(t)
	at := p.proofs()
	for _, c := range corpus {
		t.Run(c.at+" "+c.text, func(t *testing.T) {
			p := project{p.Server, t}
			plugin := get(p.RunAt(t.Context(), at[c.at], Probe{Text: c.text}))(t)
			shadow := p.byShadow(at[c.at], Probe{Text: c.text})
			if declines := c.at == "each" || c.at == "conv"; (plugin.Engine == EnginePlugin) == declines {
				t.Errorf("the engine was %s", plugin.Engine)
			}
			if c.want == "syntax" {
				same(t, []bool{plugin.Success, shadow.Success}, []bool{false, false})
				return
			}
			if got := summary(plugin) + "."; !strings.HasPrefix(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
			plugin.Engine = EngineShadow
			same(t, plugin, shadow)
		})
	}
}

func TestTheFirstProbeBuildsThePluginAndChecksTheFileOnce(t *testing.T) {
	p := warmProject(t)
	same(t, []any{warm.first.Engine, warm.first.Version, summary(warm.first)}, []any{EnginePlugin, 1, "ok; 0:0 1"})
	same(t, string(get(os.ReadFile(p.absolute("first checks")))(t)), "x")
	mentions(t, warm.notices, "Kind:compiling")
}

func TestVerifyChecksTheWholeDeclaration(t *testing.T) {
	p := warmProject(t)
	at := p.proofs()
	for _, c := range []struct{ at, text, want string }{
		{"less", "  have k := h\n  exact Nat.lt_succ_of_le k", "ok; verified."},
		{"less", "exact less a b h", "failed; fail to show termination"},
		{"less", "skip", "failed; unsolved goals."},
		{"less", "cheat", "ok; sorry; declaration uses `sorry`"},
		{"less", "set_option warn.sorry false in sorry", "ok; sorry"},
		{"margin", "omega", "ok; verified."},
		{"two", "rfl\ntrivial", "ok; verified."},
		{"term", "rfl", "ok; verified."},
		{"nil", "rfl", "ok; verified."},
		{"whole", "skip\nomega", "ok; verified."},
		{"whole", "by skip\n   omega", "ok; verified."},
		{"left", "rfl", "ok; sorry; declaration uses `sorry`."},
		{"cons", "simp", "ok; sorry; declaration uses `sorry`."},
		{"bullet", "trivial", "failed; unsolved goals."},
		{"unfinished", "rfl", "ok; verified."},
		{"recursive", "exact Nat.le_succ_of_le (down k)", "ok; verified."},
		{"recursive", "exact down (k + 1)", "failed; omega could not prove"},
		{"empty", "skip\ntrivial", "ok; verified."},
		{"less", "set_option warn.sorry false in cheat", "ok; sorry"},
		{"between", "theorem loop : False := loop", "failed; 0:8 fail to show termination"},
	} {
		if got := summary(get(p.RunAt(t.Context(), at[c.at], Probe{Text: c.text, Verify: true}))(t)) + "."; !strings.HasPrefix(got, c.want) {
			t.Errorf("%q: got %q", c, got)
		}
	}
}

func TestVerifiedMeansNothingIsAssumed(t *testing.T) {
	p := warmProject(t)
	at := p.marked(scratch, `theorem same : 1 = 1 := rfl
namespace A.B
set_option warn.sorry false in
theorem unproved : 1 = 1 := sorry
axiom assumed : 1 = 1
section
protected theorem same.{u} (_ : Sort u) : 1 = 1 := by ‹protected›rfl
end
@[simp] private theorem «my own» : 1 = 1 := by ‹private›rfl
example : 1 = 1 := by ‹example›rfl
instance (priority := low) : Inhabited (1 = 1) := ⟨by ‹instance›rfl⟩
mutual
theorem one : 1 = 1 := by rfl
theorem two : 1 = 1 := by ‹mutual›rfl
end
macro "claim" : command => `+"`(example := assumed)"+`
‹commands›`)
	for _, c := range []struct{ at, text, want string }{
		{"protected", "exact Classical.byContradiction (by simp)", "true []"},
		{"protected", "exact unproved", "false [A.B.unproved sorryAx]"},
		{"private", "exact assumed", "false [A.B.assumed]"},
		{"example", "rfl", "true []"},
		{"example", "native_decide", "false [A.B.example._native.native_decide.ax_1"},
		{"instance", "rfl", "true []"},
		{"instance", "exact assumed", "false [A.B.assumed]"},
		{"mutual", "exact unproved.symm", "false [A.B.unproved sorryAx]"},
		{"commands", "namespace C\nstructure S where\n  n : Nat\nderiving instance Repr for S\ntheorem t : 1 = 1 := rfl\nend C", "true []"},
		{"commands", "example := assumed\ntheorem t : 1 = 1 := rfl", "false [A.B.assumed]"},
		{"commands", "axiom mine : False", "false [A.B.mine]"},
		{"commands", "axiom propext : False\nexample := propext", "false [A.B.propext]"},
		{"commands", "claim", "false []"},
	} {
		probe := Probe{Text: c.text, Verify: true}
		for _, result := range []ProbeResult{p.run(at[c.at], probe), p.byShadow(at[c.at], probe)} {
			if got := fmt.Sprint(result.Verified, result.RestsOn); !result.Success || !strings.HasPrefix(got, c.want) {
				t.Errorf("%s, %q, %s: got %s: %s", c.at, c.text, result.Engine, got, summary(result))
			}
		}
	}
}

func TestAProbeLeavesNoTrace(t *testing.T) {
	p := warmProject(t)
	at := p.proofs()["between"]
	verdict, file := get(p.Sync(t.Context(), at.Path))(t), statOf(p.absolute(at.Path))
	for name, run := range map[string]func(At, Probe) ProbeResult{"plugin": p.run, "shadow": p.byShadow} {
		count := fmt.Sprintf("def ghost := 1\n#eval do (← IO.FS.Handle.mk %q .append).putStr \"ran \"", name)
		same(t, []string{summary(run(at, Probe{Text: count, Keep: true})), summary(run(at, Probe{Text: count}))}, []string{"ok", "ok"})
		same(t, summary(run(at, Probe{Text: "#check ghost"})), "failed; 0:7 Unknown identifier `ghost`")
		same(t, string(get(os.ReadFile(p.absolute(name)))(t)), "ran ran ")
	}
	same(t, get(p.Sync(t.Context(), at.Path))(t), verdict)
	same(t, statOf(p.absolute(at.Path)) == file, true)
}

func (p project) run(at At, probe Probe) ProbeResult {
	p.t.Helper()
	return get(p.RunAt(p.t.Context(), at, probe))(p.t)
}

func TestRunawayProbesEnd(t *testing.T) {
	t.Parallel()
	p := warmProject(t)
	frugal, busy := p.proofs()["frugal"], Probe{Text: "iterate 100000 (first | exact 1 | skip)"}
	mentions(t, p.run(frugal, busy), "Success:false", "maximum number of heartbeats (50)", "Engine:plugin")
	mentions(t, p.byShadow(frugal, busy), "Success:false", "maximum number of heartbeats (50)")

	interrupt := func(at At, gate, endless string) {
		ctx, cancel := context.WithCancel(t.Context())
		failed := make(chan error)
		go func() {
			_, err := p.RunAt(ctx, at, Probe{Text: endless})
			failed <- err
		}()
		p.reaches(gate)
		time.Sleep(100 * time.Millisecond) // for the loop to begin
		cancel()
		same(t, errors.Is(<-failed, context.Canceled), true)
	}
	top, at := p.proofs()["top"], spot(p.write("Demo/Runaway.lean", ""), 0, 0)
	kept := p.run(top, Probe{Text: "def kept := 1", Keep: true}).Handle
	interrupt(top, "heeds", "#eval IO.FS.writeFile \"heeds.waiting\" \"\"\nset_option maxHeartbeats 0 in example : True := by repeat skip")
	interrupt(at, "deaf", gated("deaf"))
	eventually(t, "the worker of the probe that does not listen is ended", func() bool {
		return !strings.Contains(fmt.Sprint(get(p.OpenFiles(t.Context()))(t)), at.Path) && !strings.Contains(fmt.Sprint(processesIn(p.ws.Root)), at.Path)
	})
	same(t, summary(get(p.RunWith(t.Context(), top.Path, kept, Probe{Text: "#eval kept"}))(t)), "ok; 0:0 1")

	_, err := p.RunAt(t.Context(), at, Probe{Text: "#eval (IO.Process.forceExit 9 : IO Unit)"})
	same(t, errors.Is(err, ErrCrashed), true)
	same(t, summary(p.run(at, Probe{Text: "#eval 2"})), "ok; 0:0 2")
}

func TestCommandsAreFoundByLayout(t *testing.T) {
	for _, source := range []string{
		"/- c -/ module\npublic import A\n‹›/-- d\ndef no -/\n@[simp]\nprivate\ndef a := \"\ndef\"\n-- c\n‹›#eval a\n‹›",
		"‹›open A in\ndef f : N → N\n| 0 => 0\ntermination_by n\n‹›inductive T\nderiving Repr\n‹›deriving instance Repr for T‹›",
		"‹›namespace A\n  ‹›/-- d -/\n  theorem a : P := by\n    default\n  ‹›private theorem b : Q := q\n‹›end A\n‹›",
		"‹›theorem a :\nP :=\nsorry\n‹›def b := -- c\n#[1]\n‹›#eval b\n‹›theorem c : P := by\nintro h\nexact h\n‹›open A\n‹›custom x\n‹›",
		"‹›theorem a : P := f\nsorry\n‹›@[simp] axiom b : Q\n‹›theorem c : P := by\n‹›variable (x : X)\n‹›",
		"‹›mutual\ndef a := b\ndef b := a\nend\n‹›structure S where\n  /-- d -/\n  private x : Nat\n‹›",
	} {
		plain, got := text(strings.ReplaceAll(source, "‹›", "")), ""
		at, _ := plain.commandAround(0)
		for got = string(plain[:at]); at < len(plain); {
			_, end := plain.commandAround(at)
			got, at = got+"‹›"+string(plain[at:end]), end
		}
		same(t, got+"‹›", source)
	}
}
