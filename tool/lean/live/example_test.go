package live_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool/lean/live"
)

// Check a file of the project in the working directory, and list its goals at a line.
func Example() {
	dir, err := os.Getwd()
	if err != nil {
		log.Fatal(err)
	}
	runner, err := sandbox.New(sandbox.None(), sandbox.Options{Environ: os.Environ()})
	if err != nil {
		log.Fatal(err)
	}
	server := live.New(&repo.Workspace{Root: dir, Box: runner.Box(sandbox.Mounts{Dir: dir})}, live.Options{})
	defer server.Close()

	verdict, err := server.Sync(context.Background(), "Shop/Cart.lean")
	if err != nil {
		fmt.Println(err)
		return
	}
	at := live.At{Path: verdict.Path, Version: verdict.Version, Position: live.Position{Line: 4, Character: 2}}
	state, err := server.Goals(context.Background(), at, live.Before)
	fmt.Println(verdict.Ready, state.Goals, err)
	// Output: read Shop/Cart.lean: no such file or directory
}

// Take one step in a proof, and try two ways on from there. The file is not changed.
func ExampleServer_RunWith() {
	server := live.New(&repo.Workspace{Root: "/work/shop"}, live.Options{}) // and a Box, as in the package's example
	defer server.Close()
	ctx := context.Background()

	at := live.At{Path: "Shop/Cart.lean", Position: live.Position{Line: 4, Character: 2}}
	step, err := server.RunAt(ctx, at, live.Probe{Text: "intro h", Keep: true})
	if err != nil || !step.Success {
		fmt.Println(step.Messages, err)
		return
	}
	for _, text := range []string{"simp_all", "omega"} {
		end, err := server.RunWith(ctx, at.Path, step.Handle, live.Probe{Text: text, Verify: true})
		fmt.Println(text, end.Verified, err)
	}
	// Output: [] read Shop/Cart.lean: no such file or directory
}
