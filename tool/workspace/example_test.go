package workspace_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/lode-agent/lode/policy"
	"github.com/lode-agent/lode/repo"
	"github.com/lode-agent/lode/tool"
	"github.com/lode-agent/lode/tool/workspace"
)

// The file tools on a plain directory, called as a session would call them.
func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	root, err := filepath.EvalSymlinks(dir)
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(root)

	ws := &repo.Workspace{Root: root}
	tools, err := tool.NewSet(workspace.Read(ws), workspace.Write(ws), workspace.Edit(ws))
	if err != nil {
		panic(err)
	}
	allowed := policy.New(policy.Allow("read", "write", "edit"))
	run := func(name, arguments string) {
		call, err := tools.Prepare(allowed, name, []byte(arguments))
		if err != nil {
			panic(err)
		}
		fmt.Println(call.Run(context.Background()).Content)
	}

	run("write", `{"path": "Main.lean", "content": "def answer := 41\n"}`)
	run("edit", `{"path": "Main.lean", "old": "41", "new": "42"}`)
	run("read", `{"path": "Main.lean"}`)
	run("read", `{"path": "../secret"}`)
	// Output:
	// Wrote 17 bytes to Main.lean.
	// Replaced 1 occurrence in Main.lean.
	// 1	def answer := 42
	// '../secret' leaves the workspace
}

// These tools go in a lode.Config, and need nothing else.
func ExampleReadOnly() {
	for _, t := range workspace.ReadOnly(".") {
		fmt.Println(t.Name(), t.Err())
	}
	// Output:
	// read <nil>
	// ls <nil>
	// grep <nil>
	// glob <nil>
}
