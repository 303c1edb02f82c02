package writer_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/lode-agent/lode/lode"
	"github.com/lode-agent/lode/lode/writer"
	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/provider/scripted"
)

// The plan agent may look at a project, and cannot change it.
func ExampleConfig() {
	ctx := context.Background()
	runner, warning, err := writer.NewSandbox(ctx, "auto", sandbox.Options{Environ: os.Environ()})
	if err != nil {
		log.Fatal(err)
	} else if warning != "" {
		log.Print(warning)
	}
	cfg, err := writer.Config(writer.Settings{Sandbox: runner, Model: scripted.New()})
	if err != nil {
		log.Fatal(err)
	}
	engine, err := lode.Open(ctx, cfg)
	if err != nil {
		log.Fatal(err)
	}
	defer engine.Close()

	// This directory has no lakefile and no manifest, so there is neither lsp nor check.
	session, err := engine.Create(ctx, lode.Spec{Dir: ".", Agent: "plan"})
	if err != nil {
		fmt.Println(err)
		return
	}
	tools, err := session.Tools(ctx)
	for _, tool := range tools {
		fmt.Print(tool.Name(), " ")
	}
	fmt.Println(err)
	// Output: read ls grep todo glob <nil>
}
