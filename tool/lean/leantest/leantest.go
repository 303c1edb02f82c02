// Package leantest writes Lean projects for tests and benchmarks.
// It serves lode's own, and may change in any release.
package leantest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	links    = 10
	theorems = 150
)

// LongProject writes into dir a Lake project that needs no network, and whose
// longest file takes seconds to check. Nothing is built.
//
//	Bench/Chain01.lean … Chain10.lean   each imports the one before
//	Bench/Long.lean                     150 theorems over Chain10
//	Bench/Use.lean                      imports Long
//	Bench/Meta.lean                     imports all of Lean
//	Bench.lean, Main.lean               the library's root, and an executable
//
// The first and last theorems of Long.lean are edit_start and edit_end. The
// proof of each is the line "have mark : 0 = 0 := rfl", whose numbers an edit
// can change, and then the line "omega", where a probe can go.
func LongProject(dir string) error {
	files := map[string]string{
		".gitignore":         "/.lake\n",
		"lean-toolchain":     "leanprover/lean4:v4.33.0\n",
		"lakefile.toml":      lakefile,
		"lake-manifest.json": `{"version": "1.1.0", "name": "bench", "lakeDir": ".lake", "packagesDir": ".lake/packages", "packages": []}` + "\n",
		"Bench.lean":         "import Bench.Meta\nimport Bench.Use\n",
		"Main.lean":          "import Bench.Chain10\n\ndef main : IO Unit := IO.println (step10 0)\n",
		"Bench/Meta.lean":    "import Lean\nimport Bench.Chain01\n\ndef stepName : Lean.Name := ``step01\n",
		"Bench/Use.lean":     "import Bench.Long\n\ntheorem use_long (n : Nat) : n < n + 1 := edit_end n n (Nat.le_refl n)\n",
		"Bench/Long.lean":    long(),
	}
	for n := 1; n <= links; n++ {
		files[fmt.Sprintf("Bench/Chain%02d.lean", n)] = link(n)
	}
	if err := os.MkdirAll(filepath.Join(dir, "Bench"), 0o750); err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

const lakefile = `name = "bench"
defaultTargets = ["Bench"]

[[lean_lib]]
name = "Bench"

[[lean_exe]]
name = "bench"
root = "Main"
`

func link(n int) string {
	if n == 1 {
		return "def step01 (n : Nat) : Nat := n + 1\n\ntheorem step01_eq (n : Nat) : step01 n = n + 1 := rfl\n"
	}
	return fmt.Sprintf(`import Bench.Chain%02[2]d

def step%02[1]d (n : Nat) : Nat := step%02[2]d n + 1

theorem step%02[1]d_eq (n : Nat) : step%02[1]d n = n + %[1]d := by
  simp only [step%02[1]d, step%02[2]d_eq]
`, n, n-1)
}

const marked = `
theorem %s (a b : Nat) (h : a ≤ b) : a < b + 1 := by
  have mark : 0 = 0 := rfl
  omega
`

// fillers are the theorems in between, which take turns. Each has its number in it.
var fillers = [...]string{`
theorem long%03[1]d (a b c : Nat) (h : a + %[1]d ≤ b) (k : b + c < %[2]d) :
    step10 a + c / 3 < b + c + %[3]d := by
  rw [step10_eq]
  omega
`, `
theorem long%03[1]d (xs ys : List Nat) :
    ((xs ++ ys).map (· + %[1]d)).reverse.length = ys.length + xs.length := by
  induction xs with
  | nil => simp
  | cons x xs ih => simp <;> omega
`, `
theorem long%03[1]d : ∀ a b : Fin 3, (a.val * b.val + %[1]d) %% 7 = (%[1]d + b.val * a.val) %% 7 := by
  decide
`}

func long() string {
	var b strings.Builder
	b.WriteString("import Bench.Chain10\n")
	fmt.Fprintf(&b, marked, "edit_start")
	for n := 1; n <= theorems-2; n++ {
		fmt.Fprintf(&b, fillers[n%len(fillers)], n, n+900, n+20)
	}
	fmt.Fprintf(&b, marked, "edit_end")
	return b.String()
}
