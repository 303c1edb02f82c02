package leanhost_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/lode-agent/lode/lode/mcpserver/leanhost"
	"github.com/lode-agent/lode/policy/sandbox"
)

func ExampleHost_Call() {
	runner, err := sandbox.New(sandbox.None(), sandbox.Options{Environ: os.Environ()}) // or bwrap.New
	if err != nil {
		log.Fatal(err)
	}
	state, _ := os.MkdirTemp("", "state")
	defer os.RemoveAll(state)
	host, _ := leanhost.Open(leanhost.Options{Dir: state, Sandbox: runner})
	defer host.Close()

	// For MCP, run what host.Server returns on a transport.
	root, _ := leanhost.Root(".")
	result, err := host.Call(context.Background(), root, "lean_open_files", nil)
	fmt.Println(result.Content, err)
	// Output: {"files":[]} <nil>
}
