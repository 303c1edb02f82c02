package gvisor_test

import (
	"context"
	"log"
	"os"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/gvisor"
)

func ExampleNew() {
	ctx := context.Background()
	backend, err := gvisor.New(ctx)
	if err != nil {
		log.Fatal(err)
	}
	runner, err := sandbox.New(backend, sandbox.Options{Environ: os.Environ()})
	if err != nil {
		log.Fatal(err)
	}
	box := runner.Box(sandbox.Mounts{Dir: "/srv/checkout"})
	if _, err := box.Run(ctx, sandbox.Command{Args: []string{"dmesg"}, Stdout: os.Stdout}); err != nil {
		log.Fatal(err)
	}
}
