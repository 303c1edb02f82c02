package prove_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/lode-agent/lode/lode/prove"
	"github.com/lode-agent/lode/policy/sandbox"
)

// A sorry in a statement is no proof's to close, which Run sees without starting Lean.
func ExampleRun() {
	dir, err := os.MkdirTemp("", "prove")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "Draft.lean"), []byte("theorem draft : sorry := sorry\n"), 0o600); err != nil {
		log.Panic(err)
	}
	runner, err := sandbox.New(sandbox.None(), sandbox.Options{}) // see writer.NewSandbox for one that confines
	if err != nil {
		log.Panic(err)
	}

	report, err := prove.Run(context.Background(), prove.Options{Dir: dir, StateDir: filepath.Join(dir, "state"), Sandbox: runner})
	if err != nil {
		log.Panic(err)
	}
	for _, g := range report.Goals {
		fmt.Printf("%s:%d: %s is %s: %s\n", g.File, g.Line, g.Name, g.Status, g.Reason)
	}
	// Output: Draft.lean:1: draft is open: its statement has a sorry
}
