package landlock_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/lode-agent/lode/policy/sandbox"
	"github.com/lode-agent/lode/policy/sandbox/landlock"
)

func Example() {
	landlock.Init() // the first line of main

	backend, err := landlock.New(context.Background())
	if err != nil {
		log.Fatal(err) // says why, and what to do
	}
	runner, err := sandbox.New(backend, sandbox.Options{Environ: os.Environ()})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(runner.Info().Gaps)
}
