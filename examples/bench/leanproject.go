package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	// leanFile is the long file of the Lean project. It imports the last of a chain of modules.
	leanFile    = "Bench/Long.lean"
	leanModules = 10
)

// writeLeanProject writes a Lake package in which module Bench.ChainN defines
// stepN, and proves stepN_eq.
func writeLeanProject(dir string, theorems int) error {
	files := map[string]string{
		"lakefile.toml":      "name = \"bench\"\ndefaultTargets = [\"Bench\"]\n\n[[lean_lib]]\nname = \"Bench\"\n",
		"lake-manifest.json": `{"version":"1.1.0","name":"bench","packages":[]}`,
		"Bench.lean":         "import Bench.Long\n",
		"Bench/Chain1.lean":  "def step1 (n : Nat) := n + 1\ntheorem step1_eq (n : Nat) : step1 n = n + 1 := rfl\n",
		leanFile:             longLeanFile(theorems, 0),
	}
	for i := 2; i <= leanModules; i++ {
		files[fmt.Sprintf("Bench/Chain%d.lean", i)] = fmt.Sprintf(`import Bench.Chain%[2]d
/-- Adds %[1]d. -/
def step%[1]d (n : Nat) := step%[2]d n + 1
theorem step%[1]d_eq (n : Nat) : step%[1]d n = n + %[1]d := by rw [step%[1]d, step%[2]d_eq]
`, i, i-1)
	}
	if err := os.Mkdir(filepath.Join(dir, "Bench"), 0o700); err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// longLeanFile has theorems of three kinds, and one more that holds the number
// mark. Its last line is that theorem's "  omega".
func longLeanFile(theorems, mark int) string {
	kinds := []string{
		"(x y z : Nat) (low : x + %[1]d ≤ y) (high : y + z < %[1]d + 900) : step10 x + z / 3 < y + z + %[1]d + 20 := by\n  rw [step10_eq]\n  omega",
		"(l r : List Nat) : ((l ++ r).map (· + %[1]d)).reverse.length = r.length + l.length := by\n  induction l with\n  | nil => simp\n  | cons _ _ _ => simp <;> omega",
		": ∀ x y : Fin 3, (x.val * y.val + %[1]d) %% 7 = (%[1]d + y.val * x.val) %% 7 := by\n  decide",
	}
	var file strings.Builder
	fmt.Fprintf(&file, "import Bench.Chain%d\n\n", leanModules)
	for i := 1; i < theorems; i++ {
		fmt.Fprintf(&file, "theorem fact%[1]d "+kinds[i%len(kinds)]+"\n\n", i)
	}
	fmt.Fprintf(&file, "theorem last (a b : Nat) (h : a ≤ b) : a < b + 1 := by\n  have mark : %[1]d = %[1]d := rfl\n  omega\n", mark)
	return file.String()
}
