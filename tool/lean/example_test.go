package lean_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/bwrap"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/lean"
)

func ExampleBuild() {
	ctx := context.Background()
	backend, err := bwrap.New(ctx)
	if err != nil {
		log.Fatal(err)
	}
	runner, err := sandbox.New(backend, sandbox.Options{Environ: os.Environ(), Network: true})
	if err != nil {
		log.Fatal(err)
	}
	ws := &repo.Workspace{
		Root: "/srv/proofs",
		Box:  runner.Box(sandbox.Mounts{Dir: "/srv/proofs", Scratch: "/srv/scratch"}),
	}

	report, err := lean.Build(ctx, ws, lean.Options{Cache: "/srv/cache", Sandbox: runner})
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range report.Diagnostics {
		if d.IsSorry() {
			fmt.Printf("left to prove: %s:%d\n", d.File, d.Line)
		}
	}
}

func ExampleReport() {
	report := &lean.Report{
		Outcome:     lean.Succeeded,
		Diagnostics: []lean.Diagnostic{{Severity: lean.Warning, File: "Sum.lean", Line: 3, Column: 8, Message: "declaration uses `sorry`"}},
		Warnings:    1,
		Sorries:     1,
	}
	fmt.Println(report)
	fmt.Println("clean:", report.Clean())
	// Output:
	// Build succeeded with 1 warning(s):
	//
	// Sum.lean:3:8: warning: declaration uses `sorry`
	// clean: false
}
