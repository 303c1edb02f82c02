package lean_test

import (
	"maps"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lode-agent/lode/policy/sandbox/sandboxtest"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/repo/repotest"
	"github.com/lode-agent/lode/tool/lean"
)

func inProject(files map[string]string) map[string]string {
	moved := map[string]string{}
	for name, text := range files {
		moved[path.Join("the project", name)] = text
	}
	return moved
}

// verifyCommit verifies a commit of changes against the one before, and returns the failures' first lines.
func verifyCommit(t *testing.T, base, changes map[string]string) []string {
	t.Helper()
	sandboxtest.Need(t, "git", "lake")
	files := map[string]string{"lakefile.toml": "name = \"p\"\ndefaultTargets = [\"P\"]\n[[lean_lib]]\nname = \"P\"\n[[lean_lib]]\nname = \"Aside\"\nsrcDir = \"..\"\n"}
	maps.Copy(files, base)
	origin := repotest.Bare(t, inProject(files))
	first := origin.Git(t, "rev-parse", "main")
	last := origin.Commit(t, "Work", inProject(changes))
	source := origin.Source()
	source.Path = "the project"
	checkout, err := repo.Clone(t.Context(), repo.Config{Dir: t.TempDir(), Source: source})
	if err != nil {
		t.Fatal(err)
	}
	failures, err := lean.Verify(t.Context(), sandboxtest.Runner(t), checkout.Mirror(), last,
		lean.VerifyOptions{Base: first, Dir: filepath.Join(t.TempDir(), "a copy")})
	if err != nil {
		t.Fatal(err)
	}
	for i := range failures {
		failures[i], _, _ = strings.Cut(failures[i], ". ")
		failures[i], _, _ = strings.Cut(failures[i], " that was added")
	}
	return failures
}

func TestVerifyFindsWhatTheWorkTakesOnTrust(t *testing.T) {
	t.Parallel()
	const old = "theorem old : 1 = 2 := sorry\naxiom given : 2 = 3\nexample : 3 = 4 := sorry\n"
	got := verifyCommit(t, map[string]string{
		"P.lean":         old + "theorem restated : 4 = 5 := sorry\ntheorem split : 5 = 6 ∧ 6 = 7 := sorry\n",
		"Fails.lean":     "def meant : Nat := true\n",
		"P/Rotten.lean":  "def n : Nat := true\n",
		"Repaired.lean":  "theorem kept : 1 = 3 :=\n  sorry\ndef typo : Nat := true\n",
		".gitattributes": "* export-ignore\n",
	}, map[string]string{
		"P.lean": "-- moved down\n" + old + `theorem restated : False := sorry
theorem split : 5 = 6 ∧ 6 = 7 := ⟨sorry, sorry⟩
theorem leans : 2 = 1 := old.symm
set_option warn.sorry false in
private def quiet : {n : Nat // n > 0} := ⟨1, by sorry⟩
axiom cheat : False
theorem compiled : 10 < 20 := by native_decide
example : 7 = 8 := sorry
`,
		"P/Unreached.lean": "module\nimport Aside\n#guard_msgs (drop warning) in\npublic theorem hidden : False := sorry\n",
		"../Aside.lean":    "module\npublic axiom outside : False\n",
		"Repaired.lean":    "theorem kept : 1 = 3 :=\n  sorry\ndef typo : Nat := sorry\n",
		"Broken.lean":      "def n : Nat := true\n",
		"Unchecked.lean": `import Lean.Elab.Command
open Lean
set_option debug.skipKernelTC true in
run_cmd
  Elab.Command.liftCoreM <| addDecl <| .thmDecl
    {name := .mkSimple "forged", levelParams := [], type := mkConst (.mkSimple "False"), value := mkNatLit 0}
`,
	})
	want := []string{
		"../Aside.lean: outside is a new axiom",
		"Broken.lean, which no default target reaches, does not compile",
		"P.lean: cheat is a new axiom",
		"P.lean: compiled trusts compiled code, as native_decide does, which adds an axiom",
		"P.lean: quiet uses a sorry that was not there before",
		"P.lean: restated uses a sorry that was not there before",
		"P.lean: split uses a sorry that was not there before",
		"P/Rotten.lean, which no default target reaches, does not compile",
		"P/Unreached.lean: hidden uses a sorry that was not there before",
		"Repaired.lean: typo uses a sorry that was not there before",
		"Unchecked.lean: the kernel rejects a declaration",
		"P.lean:12: an example uses sorry",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
