package leantest_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/lode-agent/lode/tool/lean/leantest"
)

func ExampleLongProject() {
	dir, err := os.MkdirTemp("", "bench")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	if err := leantest.LongProject(dir); err != nil {
		fmt.Println(err)
		return
	}

	long, _ := os.ReadFile(filepath.Join(dir, "Bench/Long.lean"))
	theorems := strings.Split(string(long), "\n\n")
	fmt.Print(theorems[len(theorems)-1])
	// Output:
	// theorem edit_end (a b : Nat) (h : a ≤ b) : a < b + 1 := by
	//   have mark : 0 = 0 := rfl
	//   omega
}
